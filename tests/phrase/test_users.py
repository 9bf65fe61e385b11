"""Pass phrases from the command line, from Python, and in the example of a door."""

import subprocess

import numpy as np
import pytest
import soundfile
import spkv
from scipy import signal

RATE = 16000
TAKES = range(3)


def said(path, saying):
    """The recording at another pace and in other hiss."""
    clip = signal.resample_poly(soundfile.read(path)[0], (160, 158, 162, 161)[saying], 160)
    return clip + np.random.default_rng(saying).normal(0, 0.001, len(clip))


@pytest.fixture
def sayings(tmp_path, reader):
    """Three of the reader's phrases, each as three takes and one more saying."""
    phrases = {"young": reader[1], "amiable": reader[4], "selfish": reader[2]}
    for name, path in phrases.items():
        for saying in range(4):
            soundfile.write(tmp_path / f"{name}{saying}.wav", said(path, saying), RATE)
    return {name: [f"{name}{saying}.wav" for saying in range(4)] for name in phrases}


def test_verify_checks_the_words_without_being_asked(tool, sayings):
    store = ["--store", "voices.db"]
    tool("enroll", "--phrase", *store, "reader", *sayings["young"][:3])
    tool("verify", *store, "reader", sayings["young"][3])
    wrong = tool.json("verify", *store, "reader", sayings["amiable"][3], status=1)
    assert (wrong["decision"], wrong["reason"]) == ("reject", "wrong-phrase")
    tool.error("identify", *store, sayings["young"][3])
    tool("identify", "--set", "phrase=1", *store, sayings["young"][3])
    tool("identify", "--set", "phrase=1", *store, sayings["amiable"][3], status=1)


def test_enroll_names_the_take_of_other_words(tool, sayings):
    takes = [*sayings["young"][:2], sayings["amiable"][0]]
    message = tool.error("enroll", "--phrase", "--store", "voices.db", "reader", *takes)
    assert "amiable0.wav" in message and "not the same phrase" in message
    assert not (tool.folder / "voices.db").exists()


def test_score_accepts_each_phrase_for_itself_alone(tool, sayings):
    rows = [f"{name}\t{paths[take]}\n" for name, paths in sayings.items() for take in TAKES]
    (tool.folder / "enroll.tsv").write_text("".join(rows))
    (tool.folder / "test.tsv").write_text("".join(f"-\t{name}3.wav\n" for name in sayings))
    done = tool("score", "--phrase", "--enroll", "enroll.tsv", "--test", "test.tsv")
    cells = [line.split("\t") for line in done.stdout.splitlines()]
    assert len(cells) == 9
    for name, path, _, decision, *_ in cells:
        assert decision == ("accept" if path.startswith(name) else "reject")


def test_python_needs_the_option_only_to_enrol(reader):
    takes = [said(reader[1], take) for take in TAKES]
    voiceprint = spkv.enroll(takes, RATE, spkv.Setup(phrase=1))
    assert spkv.verify(voiceprint, said(reader[1], 3), RATE)
    assert spkv.verify(voiceprint, said(reader[4], 3), RATE).reason == "wrong-phrase"


def opens(tool, sayings, answer):
    """Whether the door opens for a visitor who gives answer(prompt), and what it asked."""
    words = [word for name, paths in sayings.items() for word in (name, *paths[:3])]
    program = tool.path.parents[2] / "tests/phrase/door"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    asked = []
    with subprocess.Popen([program, *words], cwd=tool.folder, text=True, **pipes) as door:
        while (line := door.stdout.readline()).startswith("Say: "):
            asked.append(line.split()[1])
            print(answer(asked[-1]), file=door.stdin, flush=True)
    assert (door.returncode, line) in ((0, "The door opens.\n"), (1, "The door stays shut.\n"))
    return door.returncode == 0, tuple(asked)


def test_the_door_opens_for_its_owner_and_varies_its_order(tool, sayings):
    orders = set()
    for _ in range(20):
        opened, order = opens(tool, sayings, lambda prompt: sayings[prompt][3])
        assert opened and sorted(order) == sorted(sayings)
        orders.add(order)
        if len(orders) > 1:
            break
    assert len(orders) > 1


def test_the_door_stays_shut_for_one_recording(tool, sayings):
    assert not opens(tool, sayings, lambda _: sayings["young"][3])[0]

    def with_another(prompt):
        other = "amiable" if prompt == "young" else "young"
        clips = [soundfile.read(tool.folder / sayings[name][3])[0] for name in (other, prompt)]
        soundfile.write(tool.folder / "both.wav", np.concatenate(clips), RATE)
        return "both.wav"

    assert not opens(tool, sayings, with_another)[0]
