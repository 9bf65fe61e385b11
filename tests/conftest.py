"""What the Python test drivers share. `meson test` sets the environment that they read."""

import json
import os
import subprocess
import wave
from pathlib import Path

import pytest

DATA = Path("/usr/share/pocketsphinx/test/data")


class Tool:
    """Runs spkv in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.path = Path(os.environ["SPKV_BUILD"]) / "examples/cli/spkv"

    def __call__(self, *words, status=0, **more):
        done = subprocess.run(
            [self.path, *map(str, words)], cwd=self.folder, capture_output=True, timeout=600, **more
        )
        done.stdout, done.stderr = (
            done.stdout.decode(errors="replace"),
            done.stderr.decode(errors="replace"),
        )
        assert status is None or done.returncode == status, done.stderr + done.stdout[:500]
        return done

    def json(self, *words, **more):
        return json.loads(self(*words, "--json", **more).stdout)

    def error(self, *words, **more):
        return self(*words, status=2, **more).stderr


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


@pytest.fixture(scope="session")
def reader():
    return sorted(DATA.glob("librivox/*.wav"))


@pytest.fixture(scope="session")
def cards():
    return sorted(DATA.glob("cards/*.wav"))


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    """Unlike the card player, this voice is far enough from the reader's for a reject."""
    path = tmp_path_factory.mktemp("stranger") / "stranger.wav"
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, 16000, 0, "NONE", ""))
        out.writeframes((DATA / "numbers.raw").read_bytes())
    return path


@pytest.fixture
def store(tool, reader):
    """Options that name a store in which the reader is enrolled."""
    tool("enroll", "--store", "voices.db", "reader", *reader[:3])
    return ["--store", "voices.db"]


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("SPKV_CORPUS"):
        pytest.skip("there is no corpus; name one with -Dcorpus=FOLDER")
    return Path(os.environ["SPKV_CORPUS"])
