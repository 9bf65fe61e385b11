import pytest
import soundfile
import spkv


@pytest.fixture(scope="module")
def voice(reader):
    return [soundfile.read(path, dtype="int16")[0] for path in reader]


@pytest.fixture(scope="module")
def other(cards):
    return [soundfile.read(path)[0] for path in cards]


@pytest.fixture(scope="module")
def owner(voice):
    return spkv.enroll(voice[:3], 16000)
