"""Outputs spare stores and inputs, and exit status 2 means that the store is as it was."""

import os
import shutil
import subprocess

import pytest

WRITERS = [
    ["export", "--store", "voices.db", "--out"],
    ["train", "--strategy", "full-band", "--set", "mixtures=2", "all.tsv", "--out"],
    ["calibrate", "all.tsv", "--noise", "noise.wav", "--out"],
    ["eval", "all.tsv", "--noise", "noise.wav", "--det"],
    ["eval", "all.tsv", "--noise", "noise.wav", "--histogram"],
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def files(store, reader, cards, root, tmp_path):
    for name, path in zip("abcd", [*reader[:2], *cards[3:]], strict=True):
        shutil.copy(path, tmp_path / f"{name}.wav")
    (tmp_path / "all.tsv").write_text("r\ta.wav\nr\tb.wav\nc\tc.wav\nc\td.wav\n")
    shutil.copy(cards[0], tmp_path / "noise.wav")
    shutil.copy(tmp_path / "voices.db", tmp_path / "other.db")
    shutil.copy(root / "lib/model/data/full-band.model", tmp_path / "model")
    (tmp_path / "link").symlink_to("other.db")
    os.link(tmp_path / "all.tsv", tmp_path / "alias")
    return contents(tmp_path)


@pytest.mark.parametrize("words", WRITERS, ids=lambda words: words[0] + words[-1])
def test_an_output_replaces_no_store_and_no_input(tool, files, words):
    for name in ("other.db", "link"):
        assert "overwrite the store" in tool.error(*words, name)
    inputs = ["./all.tsv", "alias", "d.wav"] * ("all.tsv" in words)
    for name in inputs + ["noise.wav"] * ("noise.wav" in words):
        assert "overwrite the input" in tool.error(*words, name)
    assert contents(tool.folder) == files


def test_a_model_and_another_output_are_spared(tool, files):
    assert "the input" in tool.error("eval", "all.tsv", "--model", "model", "--det", "model")
    assert "two outputs" in tool.error("eval", "all.tsv", "--det", "x", "--histogram", "./x")
    with (tool.folder / "all.tsv").open() as listing:
        assert "the input" in tool.error("eval", "-", "--det", "all.tsv", stdin=listing)
    assert contents(tool.folder) == files


def test_an_earlier_output_is_replaced(tool, files):
    for _ in range(2):
        tool("export", "--store", "voices.db", "--out", "backup")
    # It gets as far as the trials, of which these clips give too few.
    assert "add speakers" in tool.error(
        "calibrate", "--model", "model", "--out", "model", "all.tsv"
    )


@pytest.fixture(params=["a full disk", "a closed pipe"])
def unwritable(request):
    if request.param == "a full disk":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        other_end, descriptor = os.pipe()
        os.close(other_end)
    yield descriptor
    os.close(descriptor)


def test_the_exit_status_tells_whether_the_store_changed(tool, store, reader, unwritable):
    tool("export", *store, "--out", "backup")
    for words, changes in (
        (["verify", "--adapt", "reader", reader[3]], False),
        (["enroll", "second", reader[0]], True),
        (["enroll", "--add", "--json", "reader", reader[3]], True),
        (["remove", "reader"], True),
        (["import", "backup"], True),
    ):
        before = contents(tool.folder)
        done = subprocess.run([tool.path, *words, *store], cwd=tool.folder, stdout=unwritable)
        assert (done.returncode == 0, contents(tool.folder) != before) == (changes, changes)
