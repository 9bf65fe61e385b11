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
def test_damage_is_named_and_the_rest_goes_on(tool, store, reader, cards, tmp_path, offset):
    tool("enroll", *store, "cards", *cards[:4])
    data = bytearray((tmp_path / "voices.db").read_bytes())
    data[data.index(b"reader\0SPKV") + offset] ^= 2
    (tmp_path / "voices.db").write_bytes(data)
    listed = tool("list", *store)
    name = "reader" if offset == 100 else "damaged#1"
    assert listed.stdout.split() == ["cards", name] and f"'{name}'" in listed.stderr
    assert tool.json("identify", *store, cards[4])["id"] == "cards"
    found = tool("identify", *store, reader[3], status=0 if name == "reader" else 1)
    assert found.stdout.startswith("reader\n") if name == "reader" else name in found.stderr
    assert f"left out '{name}'" in tool("export", *store, "--out", "rest.spkv").stderr
    assert "damaged" in tool.error("export", *store, "--out", "one.spkv", "reader")
    tool("import", "--store", "other.db", "rest.spkv")
    assert tool.json("list", "--store", "other.db") == ["cards"]
    tool("remove", *store, name)
    assert tool("list", *store).stderr == ""


def test_a_store_of_two_models_says_who_is_on_which(tool, store, reader, cards):
    tool("enroll", *store, "--strategy", "full-band", "cards", *cards[:4])
    rows = [line.split("\t") for line in tool("list", *store, "--models").stdout.splitlines()]
    assert [row[::2] for row in rows] == [["cards", "full-band"], ["reader", "embedding"]]
    assert [each["model"] for each in tool.json("list", *store, "--models")] == [
        row[1] for row in rows
    ]
    assert rows[0][1] != rows[1][1]
    assert "--model or --strategy" in tool.error("identify", *store, reader[3])
    for strategy, speaker in (("embedding", "reader"), ("full-band", "cards")):
        found = tool.json("identify", *store, "--strategy", strategy, reader[3], status=None)
        assert [match["id"] for match in found["matches"]] == [speaker]
