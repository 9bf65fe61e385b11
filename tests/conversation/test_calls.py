"""Ignoring a voice and following a call, through the tool, Python and the example."""

import json
import pickle
import subprocess
import time

import numpy as np
import pytest
import soundfile
import spkv

RATE = 16000


def samples_of(*paths):
    return np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])


@pytest.fixture
def mixed(tmp_path, reader, stranger):
    samples = samples_of(stranger, reader[3], stranger, reader[4])
    soundfile.write(tmp_path / "mixed.wav", samples, RATE)
    return samples


def test_the_tool_ignores_a_voice(tool, store, mixed, reader, stranger):
    assert "more than one voice" in tool.error("enroll", *store, "caller", "mixed.wav")
    assert (
        tool.json("verify", *store, "reader", "mixed.wav", status=3)["reason"] == "several-voices"
    )
    tool("verify", *store, "--set", "voices=any", "reader", "mixed.wav")
    tool("enroll", *store, "--set", "enroll-seconds=0", "agent", stranger)
    ignoring = [*store, "--ignore", "agent"]
    tool("verify", *ignoring, "reader", "mixed.wav")
    assert tool("identify", *ignoring, "mixed.wav").stdout.startswith("reader")
    assert tool.json("verify", *ignoring, "reader", stranger, status=3)["reason"] == "no-speech"
    tool("enroll", *ignoring, "caller", "mixed.wav")
    tool("verify", *store, "caller", reader[0])
    tool("verify", *store, "caller", stranger, status=1)
    assert "both verified and ignored" in tool.error("verify", *ignoring, "agent", stranger)
    assert "nobody" in tool.error("verify", *store, "--ignore", "nobody", "reader", stranger)


def test_python_ignores_a_voice(mixed, reader, stranger):
    owner = spkv.enroll(samples_of(*reader[:3]), RATE)
    agent = spkv.enroll(samples_of(stranger), RATE, spkv.Setup(enroll_seconds=0))
    assert spkv.verify(owner, mixed, RATE).reason == "several-voices"
    setup = pickle.loads(pickle.dumps(spkv.Setup(ignore=[agent], follow=1)))
    result = spkv.verify(owner, mixed, RATE, setup)
    assert result and result.changes == 0
    with pytest.raises(TypeError):
        spkv.Setup(ignore=[spkv.Model.builtin()])


def test_the_tool_prints_a_handover(tool, store, reader, stranger, tmp_path):
    handed = len(samples_of(*reader[3:])) / RATE
    soundfile.write(tmp_path / "call.wav", samples_of(*reader[3:], stranger, stranger), RATE)
    command = ["verify", *store, "--follow", "reader", "call.wav"]
    events = list(map(json.loads, tool(*command, "--json", status=1).stdout.splitlines()))
    names = [event["event"] for event in events]
    assert names[:2] == ["accept", "change"] and names[-1] == "end" and "accept" not in names[1:]
    assert events[1]["change_time"] == pytest.approx(handed, abs=1)
    assert handed < events[1]["time"] < handed + 3
    lines = [line.split("\t") for line in tool(*command, status=1).stdout.splitlines()]
    assert [line[:2] for line in lines] == [[f"{e['time']:.1f}", e["event"]] for e in events]


def test_a_silent_live_pipe_ends(tool, store):
    commands = [["verify", "reader"], ["verify", "--follow", "reader"], ["enroll", "new"]]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    processes = [
        subprocess.Popen(
            [tool.path, *words, *store, "--rate", "8000", "-"],
            cwd=tool.folder,
            stderr=subprocess.STDOUT,
            bufsize=0,
            **pipes,
        )
        for words in commands
    ]
    listening = set(processes)
    for _ in range(300):
        for process in list(listening):
            try:
                process.stdin.write(bytes(1600))
            except BrokenPipeError:
                listening.remove(process)
        time.sleep(0.1 if listening else 0)
    outputs = [process.communicate()[0].decode() for process in processes]
    assert not listening
    assert [process.returncode for process in processes] == [3, 3, 2]
    assert "no-speech" in outputs[0] and "no-speech" in outputs[1] and "no speech" in outputs[2]


def test_the_call_centre_example(tool, reader, stranger):
    third = tool.folder / "third.wav"
    # At another speed, the reader is someone else.
    words = samples_of(*reader[:3]) / 32768
    soundfile.write(third, np.interp(np.arange(0, len(words), 1.4), range(len(words)), words), RATE)
    calls = {
        "agent": [stranger] * 3,
        "first": [stranger, reader[0], stranger, *reader[1:3]],
        "next": [stranger, reader[3], stranger, reader[4], third],
    }
    for name, paths in calls.items():
        narrow = np.convolve(
            samples_of(*paths) / 32768, np.sinc(np.arange(-40, 41) / 2.2) * np.hanning(81) / 2.2
        )[::2]
        soundfile.write(tool.folder / name, narrow, 8000, "ULAW", format="RAW")
    command = [tool.path.parents[1] / "call_centre", *calls]
    done = subprocess.run(command, cwd=tool.folder, capture_output=True, text=True)
    events = [line.split(": ")[1] for line in done.stdout.splitlines()]
    assert done.returncode == 1, done.stderr + done.stdout
    assert events[0] == "the customer is verified" and "no longer" in events[2]
    assert events[1].startswith("someone else")
