"""spkv eval, against figures worked out here from spkv score."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile


@pytest.fixture
def lists(tmp_path, reader, cards):
    """Four speakers, of whom each two are really one voice, so that there are errors to count."""
    clips = {"r1": reader[:2], "r2": reader[2:], "c1": [cards[4], cards[0]], "c2": cards[1:4]}
    for speaker, paths in clips.items():
        (tmp_path / "voices" / speaker).mkdir(parents=True)
        for i, path in enumerate(paths):
            (tmp_path / "voices" / speaker / f"{i}.wav").symlink_to(path)
    (tmp_path / "e.tsv").write_text("".join(f"{s}\tvoices/{s}/0.wav\n" for s in clips))
    (tmp_path / "t.tsv").write_text(
        "".join(f"{s}\tvoices/{s}/{i}.wav\n" for s in clips for i in range(1, len(clips[s])))
    )
    return ["--enroll", "e.tsv", "--test", "t.tsv"]


def scored(tool, lists):
    return [
        json.loads(line)
        for line in tool("score", *lists, "--set", "enroll-seconds=0", "--json").stdout.splitlines()
    ]


def values(run):
    return {name: figure["value"] for name, figure in run.items() if isinstance(figure, dict)}


def test_the_figures_follow_their_definitions(tool, lists):
    trials = scored(tool, lists)
    owner = np.array([t["speaker"] in t["path"] for t in trials])
    score, llr, decision = (
        np.array([t[key] for t in trials]) for key in ("score", "llr", "decision")
    )
    thresholds = [*sorted(score), np.inf]
    miss = np.array([np.mean(score[owner] < t) for t in thresholds])
    accept = np.array([np.mean(score[~owner] >= t) for t in thresholds])
    [run] = tool.json("eval", *lists)
    assert 0 < run["eer"]["value"] < 0.5
    assert values(run) == pytest.approx(
        {
            "eer": np.interp(0, miss - accept, miss),
            "min_dcf": min(miss + 99 * accept),
            "cllr": (np.logaddexp(0, -llr[owner]).mean() + np.logaddexp(0, llr[~owner]).mean())
            / np.log(4),
            "false_accept": np.mean(decision[~owner] == "accept"),
            "false_reject": np.mean(decision[owner] != "accept"),
        },
        abs=1e-4,
    )
    assert run["eer"]["low"] < run["eer"]["value"] < run["eer"]["high"]


def test_every_kind_of_input_gives_the_same_figures(tool, lists, tmp_path):
    pairs = [(t["speaker"], t["path"], t["speaker"] in t["path"]) for t in scored(tool, lists)]
    (tmp_path / "vox").write_text(
        "".join(f"{same:d} voices/{s}/0.wav {path}\n" for s, path, same in pairs)
    )
    (tmp_path / "kaldi").write_text(
        "".join(f"{s} u-{path} {'target' if same else 'nontarget'}\r\n" for s, path, same in pairs)
    )
    (tmp_path / "wav.scp").write_text("".join({f"u-{path} {path}\n" for _, path, _ in pairs}))
    expected = pytest.approx(values(tool.json("eval", *lists)[0]), abs=1e-4)
    for words in (
        ["voices", "--takes", 1],
        ["--trials", "vox"],
        ["--trials", "kaldi", "--enroll", "e.tsv", "--test", "wav.scp"],
        lists * 2,
    ):
        assert values(tool.json("eval", *words)[0]) == expected
    (tmp_path / "vox").write_text("1 a.wav b.wav\nyes a.wav b.wav\n")
    assert "line 2" in tool.error("eval", "--trials", "vox")


def test_conditions_strategies_and_pictures(tool, lists, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 30000), 22050)
    soundfile.write(tmp_path / "<a&b>.wav", [0.5, 0, 0], 16000)
    words = [
        "--strategy",
        "embedding",
        "--strategy",
        "full-band:relevance=4",
        "--noise",
        "hiss.wav",
        "--snr",
        "80,0",
        "--impulse",
        "<a&b>.wav",
    ]
    runs = tool.json("eval", *lists, *words, "--det", "det.svg", "--histogram", "bars.svg")
    assert [run["condition"] for run in runs[::2]] == [
        "clean",
        "noise 80 dB",
        "noise 0 dB",
        "<a&b>.wav",
    ]
    clean, faint, loud, unchanged = (run["cllr"]["value"] for run in runs[::2])
    assert [faint, unchanged] == pytest.approx([clean] * 2, rel=0.05)
    assert loud != pytest.approx(clean, rel=0.05)
    assert runs[1]["cllr"]["value"] is None
    for name in ("det.svg", "bars.svg"):
        assert "<a&b>.wav" in "".join(ElementTree.parse(tmp_path / name).getroot().itertext())
    assert "noise 0 dB" in tool("eval", *lists, *words).stdout
