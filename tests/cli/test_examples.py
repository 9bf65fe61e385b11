"""The programs in examples/ do what they say."""

import subprocess

import numpy as np
import pytest
import soundfile


@pytest.fixture
def example(tool):
    def run(name, *words, status=0):
        done = subprocess.run(
            [tool.path.parents[1] / name, *words], cwd=tool.folder, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def test_verify_stream_and_own_storage(example, reader, cards, tmp_path):
    soundfile.write(
        tmp_path / "long.wav",
        np.concatenate([soundfile.read(path)[0] for path in reader[:3]]),
        16000,
    )
    assert example("verify", reader[0], reader[3]).startswith("accept")
    assert example("stream", reader[0], reader[3]).startswith("early accept")
    assert "which accepts" in example("own_storage", "long.wav", reader[3])
    for name in ("verify", "stream", "own_storage"):
        example(name, reader[0], cards[4], status=1)


def test_enroll_and_identify(example, reader, cards):
    assert (
        example("enroll", "s.db", "reader", reader[1], reader[4])
        .splitlines()[-1]
        .startswith("100 %")
    )
    assert example("identify", "s.db", reader[3]) == "reader\n"
    assert example("identify", "s.db", cards[4], status=1) == "unknown\n"


def test_features_train_and_own_strategy(example, tool, reader, cards):
    rows = example("features", reader[1]).splitlines()
    assert 200 < len(rows) < 300 and len(rows[0].split()) == 13
    example("train", "own.model", *reader, *cards)
    assert "not calibrated" in tool("info", "--model", "own.model").stdout
    owner, other = (
        float(line.split()[0])
        for line in example("own_strategy", reader[0], reader[3], cards[4]).splitlines()
    )
    assert owner > other + 0.1


def test_each_is_under_100_lines(root):
    for path in [*root.glob("examples/*.[ch]"), *root.glob("examples/*.rs")]:
        assert len(path.read_text().splitlines()) < 100, path
