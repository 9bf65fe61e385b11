"""The tool's commands on stores."""

import pytest


def test_speakers_move_between_a_file_and_a_server(tool, store, server, reader, cards):
    there = ["--store", server.new_address()]
    assert "no store yet" in tool.error("list", *there)
    tool("export", *store, "--out", "all.spkv", "reader", "reader")
    tool("import", *there, "all.spkv")
    tool("enroll", *there, "cards", *cards[:4])
    assert tool.json("verify", *there, "reader", reader[3]) == tool.json(
        "verify", *store, "reader", reader[3]
    )
    assert tool.json("identify", *there, cards[4])["id"] == "cards"
    tool("remove", *there, "reader")
    tool("export", *there, "--out", "back.spkv")
    tool("import", *store, "back.spkv")
    assert tool.json("list", *store) == ["cards", "reader"]


@pytest.mark.parametrize("offset", [2, 100], ids=["id", "voiceprint"])
def test_damage_is_named_and_the_rest_goes_on(tool, store, cards, tmp_path, offset):
    tool("enroll", *store, "cards", *cards[:4])
    data = bytearray((tmp_path / "voices.db").read_bytes())
    data[data.index(b"reader\0SPKV") + offset] ^= 2
    (tmp_path / "voices.db").write_bytes(data)
    listed = tool("list", *store)
    name = "reader" if offset == 100 else "damaged#1"
    assert listed.stdout.split() == ["cards", name] and f"'{name}'" in listed.stderr
    assert f"left out '{name}'" in tool("export", *store, "--out", "rest.spkv").stderr
    assert "damaged" in tool.error("export", *store, "--out", "one.spkv", "reader")
    tool("import", "--store", "other.db", "rest.spkv")
    assert tool.json("list", "--store", "other.db") == ["cards"]
    tool("remove", *store, name)
    assert tool("list", *store).stderr == ""
