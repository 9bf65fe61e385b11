"""Stores of both kinds, and voices to put in them."""

import pytest
import soundfile
import spkv
from server import MISSING, Server, programs

RATE = 16000


@pytest.fixture(scope="session")
def server():
    if not programs():
        pytest.skip(MISSING)
    with Server() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    """Where no store is yet."""
    if request.param == "sqlite":
        return str(tmp_path / "voices.db")
    return request.getfixturevalue("server").new_address()


@pytest.fixture(scope="session")
def takes(reader, cards, stranger):
    voices = {"reader": reader, "cards": cards, "stranger": [stranger]}
    return {
        name: [soundfile.read(path, dtype="int16")[0] for path in paths]
        for name, paths in voices.items()
    }


@pytest.fixture(scope="session")
def owner(takes):
    return spkv.enroll(takes["reader"][:3], RATE)


@pytest.fixture(scope="session")
def call(takes):
    """A finished session of the owner's."""
    return spkv.Session.of(takes["reader"][1], RATE)
