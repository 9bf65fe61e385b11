"""examples/web, with three pre-forked workers on loopback."""

import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import spkv

for package in ("flask", "gunicorn"):
    pytest.importorskip(package, reason=f"{package} is not installed; .ci/postgres installs it")

WORKERS = 3


@pytest.fixture
def ask(place, root, tmp_path):
    """Makes a request, and returns its status and its answer."""

    def request(method, path, audio=None):
        with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=120)) as client:
            client.request(method, path, None if audio is None else audio.tobytes())
            response = client.getresponse()
            return response.status, json.load(response)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--preload --workers {WORKERS} --timeout 120 --bind fd://{listener.fileno()}"
        command = [sys.executable, "-m", "gunicorn", *options.split(), "service:app"]
        with subprocess.Popen(
            [*command, "--pythonpath", root / "examples/web"],
            cwd=tmp_path,
            env=os.environ | {"SPKV_STORE": place},
            pass_fds=[listener.fileno()],
        ) as service:
            try:
                yield request
            finally:
                service.terminate()


def at_once(count, function):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


def test_every_worker_knows_who_has_come_and_gone(ask, takes, place, root):
    def identified(audio, round_name):
        answers = at_once(9, lambda n: ask("POST", f"/identify?caller={round_name}{n}", audio))
        return {answer["id"] for _, answer in answers}

    reader, cards = takes["reader"], takes["cards"]
    assert identified(reader[3], "empty") == {None}
    assert ask("PUT", "/speakers/Zo%C3%AB", np.concatenate(reader[:3]))[0] == 201
    assert ask("PUT", "/speakers/Zo%C3%AB", np.concatenate(cards))[0] == 409
    assert ask("PUT", "/speakers/bob", np.zeros(16000, np.int16))[0] == 422
    assert ask("PUT", "/speakers/bob?rate=1", np.concatenate(cards))[0] == 400
    assert ask("PUT", "/speakers/bob", np.concatenate(cards))[0] == 201
    assert ask("POST", "/speakers/Zo%C3%AB/verify", reader[3])[1]["decision"] == "accept"
    assert identified(reader[3], "enrolled") == {"Zoë"}
    own = (root / "tests/released/1.0/embedding.calibration").read_bytes()
    spkv.Store(place).put_calibration(spkv.Calibration.from_bytes(own))
    assert identified(reader[3], "recalibrated") == {"Zoë"}
    assert ask("DELETE", "/speakers/Zo%C3%AB")[0] == 200
    assert identified(reader[3], "erased") == {None}
    assert ask("POST", "/speakers/Zo%C3%AB/verify", reader[3])[0] == 404


def test_tries_are_limited_across_workers(ask, takes):
    owner, stranger = takes["reader"][3], takes["stranger"][0]
    ask("PUT", "/speakers/alice", np.concatenate(takes["reader"][:3]))
    decisions = [
        ask("POST", "/speakers/alice/verify", audio)[1]["decision"] for audio in (stranger, owner)
    ]
    assert decisions == ["reject", "accept"]
    for path in ("/speakers/alice/verify", "/identify?caller=1"):
        answers = at_once(8, lambda _, path=path: ask("POST", path, stranger))
        assert sorted(status for status, _ in answers) == [200] * 3 + [429] * 5
        assert ask("POST", path, owner)[0] == 429
