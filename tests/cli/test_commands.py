"""The tool's commands, as its manual describes them."""

import json
import os
import pty
import resource
import subprocess
import time

import pytest
import soundfile

STRATEGIES = [
    "embedding",
    "full-band",
    "feature-recombination",
    "modified-recombination",
    "reliable-selection",
    "bias-compensation",
]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_verify_exits_by_its_decision(tool, reader, cards, stranger, strategy):
    tool("enroll", "--store", "s.db", "--strategy", strategy, "reader", *reader[:3])
    verify = ("verify", "--store", "s.db", "reader")
    accepted = tool.json(*verify, reader[4 if strategy == "reliable-selection" else 3])
    similar = tool.json(*verify, cards[4], status=3)
    assert (accepted["decision"], similar["reason"]) == ("accept", "needs-more-speech")
    assert accepted["score"] > similar["score"]
    if strategy == "embedding":
        assert tool.json(*verify, stranger, status=1)["decision"] == "reject"
    silent = tool.json(
        "verify", "--store", "s.db", "--rate", 8000, "reader", "-", input=bytes(32000), status=3
    )
    assert (silent["reason"], silent["score"]) == ("no-speech", None)


def test_score_is_what_verify_says(tool, store, reader, cards, tmp_path):
    (tmp_path / "e.tsv").write_text("".join(f"reader\t{path}\n" for path in reader[:3]))
    (tmp_path / "t.tsv").write_text(f"x\t{reader[3]}\nx\t{cards[4]}\n")
    rows = [
        line.split("\t")
        for line in tool("score", "--enroll", "e.tsv", "--test", "t.tsv").stdout.splitlines()
    ]
    assert [row[1] for row in rows] == [str(reader[3]), str(cards[4])]
    for speaker, path, score, decision, _ in rows:
        alone = tool.json("verify", *store, speaker, path, status=None)
        assert (float(score), decision) == (
            pytest.approx(alone["score"], abs=1e-4),
            alone["decision"],
        )


def test_only_the_owner_moves_to_another_model(tool, store, reader, cards, tmp_path):
    move = ("enroll", *store, "--move", "--strategy", "full-band", "reader")
    before = (tmp_path / "voices.db").read_bytes()
    assert "clear accept" in tool.error(*move, "--set", "enroll-seconds=1", cards[4])
    assert "--model or --strategy" in tool.error("enroll", *store, "--move", "reader", reader[0])
    assert (tmp_path / "voices.db").read_bytes() == before
    assert tool.json(*move, reader[0])["takes"] == 1
    assert "full-band" in str(tool.json("list", *store, "--models"))


def test_an_id_is_replaced_or_topped_up_only_on_request(tool, store, reader, cards, tmp_path):
    before = (tmp_path / "voices.db").read_bytes()
    assert "--add" in tool.error("enroll", *store, "reader", *cards)
    assert "another voice" in tool.error("enroll", *store, "--add", "reader", cards[4])
    assert "more seconds" in tool.error("enroll", *store, "brief", cards[0])
    assert "missing.wav" in tool.error("enroll", *store, "other", cards[4], "missing.wav")
    assert (tmp_path / "voices.db").read_bytes() == before
    assert tool.json("enroll", *store, "--add", "reader", reader[3])["takes"] == 4
    tool("enroll", *store, "--replace", "reader", *cards[:4])
    tool("verify", *store, "reader", cards[4])


def test_adaptation_changes_the_store_only_for_the_owner(tool, store, reader, cards, tmp_path):
    before = (tmp_path / "voices.db").read_bytes()
    tool("verify", *store, "--adapt", "reader", cards[4], status=3)
    assert (tmp_path / "voices.db").read_bytes() == before
    first, second = (
        tool.json("verify", *store, "--adapt", "reader", reader[3])["raw_score"] for _ in range(2)
    )
    assert second > first


def test_identify_and_compare(tool, store, reader, cards, stranger):
    tool("identify", *store, cards[4], status=3)
    assert tool("identify", *store, stranger, status=1).stdout.startswith("unknown\n")
    tool("enroll", *store, "cards", *cards[:4])
    found = tool.json("identify", *store, cards[4])
    assert (found["id"], [match["id"] for match in found["matches"]]) == (
        "cards",
        ["cards", "reader"],
    )
    tool("compare", reader[1], reader[4])
    assert tool("compare", reader[1], cards[4], status=None).returncode in (1, 3)
    tool("compare", reader[1], stranger, status=1)
    tool("compare", "--rate", 16000, "-", reader[1], input=bytes(32000), status=3)


def test_ids_stay_text_through_list_export_import_and_remove(tool, store, reader):
    odd = 'Zoë "q"\\ \'); --\n\t<b>'
    tool("enroll", *store, odd, reader[0])
    assert tool.json("list", *store) == [odd, "reader"]
    assert len(tool("list", *store).stdout.splitlines()) == 2
    tool("export", *store, "--out", "one.spkv", odd)
    tool("import", "--store", "other.db", "one.spkv")
    assert "--replace" in tool.error("import", "--store", "other.db", "one.spkv")
    assert tool.json("identify", "--store", "other.db", reader[3])["id"] == odd
    tool("remove", *store, odd)
    assert tool("list", *store).stdout == "reader\n"
    assert "overwrite the store" in tool.error("export", *store, "--out", "./voices.db")


def test_list_can_name_the_models(tool, store):
    [embedding] = tool.json("info", "--strategy", "embedding")["strategies"]
    listed = tool("list", *store, "--models").stdout
    assert listed == f"reader\t{embedding['fingerprint']}\tembedding\n"


def test_a_mistyped_option_shows_no_password(tool):
    assert "secret" not in tool.error("list", "--stoer=postgresql://me:secret@/voices")


def test_failures_make_no_file(tool, reader, tmp_path):
    for words in (
        ["list"],
        ["verify", "a", reader[0]],
        ["remove", "a"],
        ["import", reader[0]],
        ["enroll", "a", "none.wav"],
        ["enroll", "", reader[0]],
    ):
        tool.error(words[0], "--store", "new.db", *words[1:])
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_the_old_file(tool, store, tmp_path):
    (tmp_path / "backup").write_text("old")
    message = tool.error(
        "export",
        *store,
        "--out",
        "backup",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)),
    )
    assert "cannot write backup" in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup", "voices.db"]
    assert (tmp_path / "backup").read_text() == "old"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--false-accept", "1e-8"], "vouches"),
        (["--false-accept", "1%"], "false-accept"),
        (["--set", "windw=3"], "unknown option 'windw'"),
        (["--strategy", "magic"], "no strategy 'magic'"),
        (["--strategy", "full-band"], "needs a full-band model"),
        (["--model", "voices.db"], "not a libspkv model"),
        (["--top", "3"], "takes no --top"),
    ],
)
def test_bad_options_are_named(tool, store, reader, words, cause):
    assert cause in tool.error("verify", *store, *words, "reader", reader[3])


def test_a_live_stream_is_answered_before_it_ends(tool, store, reader):
    terminal, its_end = pty.openpty()
    command = [tool.path, "verify", *store, "--rate", "16000", "--json", "reader", "-"]
    with subprocess.Popen(
        command,
        cwd=tool.folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=its_end,
        bufsize=0,
    ) as process:
        audio = reader[3].read_bytes()[44:] * 10
        with pytest.raises(BrokenPipeError):
            for start in range(0, len(audio), 3200):
                process.stdin.write(audio[start : start + 3200])
                time.sleep(0.1)
        assert json.load(process.stdout)["decision"] == "accept"
    assert b"listening" in os.read(terminal, 4096)


def test_features_and_info(tool, cards):
    rows = tool("features", "--set", "bands=3", "--set", "cepstra=5", cards[0]).stdout.splitlines()
    assert (len(rows), {len(row.split("\t")) for row in rows}) == (108, {15})
    assert sum(x * x for x in tool.json("features", "--embedding", cards[4])) == pytest.approx(
        1, abs=1e-4
    )
    info = tool.json("info")
    assert [s["name"] for s in info["strategies"] if s["calibrated"]] == STRATEGIES
    assert f"kernels: {info['kernels']}" in tool("info").stdout


def test_a_trained_model_is_used_and_kept(tool, reader, cards, tmp_path):
    (tmp_path / "all.tsv").write_text(
        "".join(f"{path.parent.name}\t{path}\n" for path in reader + cards)
    )
    for threads in (1, 3):
        done = tool(
            "train",
            "--strategy",
            "full-band",
            "--set",
            "mixtures=8",
            "--threads",
            threads,
            "--out",
            f"m{threads}",
            "all.tsv",
        )
        assert "\r" not in done.stderr
    assert (tmp_path / "m1").read_bytes() == (tmp_path / "m3").read_bytes()
    tool("enroll", "--store", "s.db", "--model", "m1", "reader", reader[0])
    (tmp_path / "m1").unlink()
    result = tool.json("verify", "--store", "s.db", "reader", reader[3], status=3)
    assert result["reason"] == "uncalibrated"
    assert (
        result["score"]
        > tool.json("verify", "--store", "s.db", "reader", cards[4], status=3)["score"]
    )
    assert "add speakers" in tool.error("calibrate", "--store", "s.db", "all.tsv")


def test_the_man_page_has_every_command_and_option(tool, root):
    page = (root / "docs/spkv.1").read_text().replace("\\-", "-")
    commands = [
        line.split()[0] for line in tool("--help").stdout.splitlines() if line.startswith("  ")
    ]
    assert len(commands) == 15
    for command in commands:
        assert f".B {command}" in page
        lines = tool(command, "--help").stdout.splitlines()
        assert lines[-1].startswith(f"example: spkv {command}")
        assert [
            line for line in lines if line.startswith("  --") and line.split()[0] not in page
        ] == []


def test_score_gives_each_clip_its_own_result_on_any_threads(tool, reader, cards, tmp_path):
    """A session is used again for the next clip, whose format can differ."""
    soundfile.write(tmp_path / "slow.wav", soundfile.read(reader[3])[0][::2], 8000)
    clips = [reader[3], cards[4], "slow.wav"]
    (tmp_path / "e.tsv").write_text(f"reader\t{reader[0]}\n")
    (tmp_path / "t.tsv").write_text("".join(f"x\t{path}\n" for path in clips + clips[::-1]))
    one, three = (
        tool("score", "--enroll", "e.tsv", "--test", "t.tsv", "--threads", n).stdout.splitlines()
        for n in (1, 3)
    )
    assert one == three == one[::-1] and len(set(one)) == 3
