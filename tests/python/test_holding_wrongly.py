"""Threads, Ctrl-C and callbacks neither crash the interpreter nor lose audio."""

import ctypes
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spkv
from spkv import _abi, _core

RATE = 16000


class Counting(spkv.Strategy):
    """Its score is the number of rows that it was fed."""

    name, model = "counting", "full-band"

    def __init__(self, in_feed=lambda *_: None, in_score=lambda: None):
        self.in_feed, self.in_score = in_feed, in_score

    def plan(self, context):
        return 1, 1

    def feed(self, context, state, features, powers, speech):
        self.in_feed(context, features)
        state += len(features)

    def enroll(self, context, state, payload):
        payload[:] = state

    def score(self, context, state, payload):
        self.in_score()
        return state[0]


@pytest.fixture(scope="module")
def counted(voice):
    return spkv.enroll(voice[0], RATE, spkv.Setup(Counting()))


def test_a_storm_of_calls_closes_and_interrupts():
    # glibc then overwrites freed memory, so that using it shows.
    environment = os.environ | {"MALLOC_PERTURB_": "165"}
    command = [sys.executable, Path(__file__).with_name("storm.py"), "1", "4"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr[-4000:]) == (0, "")
    assert json.loads(done.stdout).keys() == {"done", "Error", "KeyboardInterrupt"}


def test_feeds_from_many_threads_all_arrive(owner, voice):
    with spkv.Session(RATE) as session, ThreadPoolExecutor(4) as pool:
        list(pool.map(session.feed, [voice[1]] * 8))
        session.finish()
        assert session.verify(owner) == spkv.verify(owner, np.tile(voice[1], 8), RATE)


def test_threads_search_one_gallery_at_once(counted, voice):
    setup = spkv.Setup(Counting(in_score=threading.Barrier(2, timeout=60).wait))
    gallery = spkv.Gallery(setup)
    gallery.add("a", counted)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda x: spkv.Session.of(x, RATE, setup).identify(gallery), voice[:2])
        assert [matches[0][0] for matches in found] == ["a", "a"]


def test_a_handle_is_freed_when_its_last_user_lets_go():
    freed = []
    model = spkv.Model.builtin("full-band")
    free = model._owned.free
    model._owned.free = lambda: freed.append(free())
    pointers = (ctypes.c_void_p * 1)(_core.pointer_of(model))
    setup = spkv.Setup(model=model)._as_parameter_
    model.close()
    del pointers
    assert not freed
    del setup
    assert freed


def test_a_callback_can_close_its_session_but_not_use_it(voice):
    strategy = Counting(lambda *_: session.reset())
    session = spkv.Session(RATE, spkv.Setup(strategy))
    with pytest.raises(spkv.Error, match="within its own call"):
        session.feed(voice[0])
    session.reset()
    strategy.in_feed = lambda *_: session.close()
    session.feed(voice[0])
    with pytest.raises(spkv.Error, match="closed"):
        session.finish()


def test_what_a_strategy_keeps_stays_safe(voice):
    kept = []
    setup = spkv.Setup(Counting(lambda context, rows: kept.append((context, rows, rows.copy()))))
    spkv.Session.of(voice[0], RATE, setup).close()
    context, rows, then = kept[0]
    np.testing.assert_array_equal(rows, then)
    with pytest.raises(spkv.Error, match="only during"):
        context.statistics(rows)


@pytest.fixture
def ctrl_c_in(monkeypatch):
    """Has SIGINT arrive in C, just before the library's call: Python acts on it in a callback."""

    def arrange(name):
        function = _abi.FUNCTIONS[name]
        raw, send = function.raw, ctypes.CDLL(None)["raise"]

        def interrupted(*values):
            function.raw = raw
            # starmap calls both from C, and so no Python runs between them.
            steps = [(send, signal.SIGINT), (raw, *values)]
            return list(itertools.starmap(ctypes._CFuncPtr.__call__, steps))[1]

        monkeypatch.setattr(function, "raw", interrupted)

    return arrange


def test_ctrl_c_in_a_strategy_is_raised_and_spoils_the_session(ctrl_c_in, counted, voice):
    setup = spkv.Setup(Counting())
    session = spkv.Session(RATE, setup)
    # The last rows reach the strategy only when a result is asked for.
    for call in ("session_feed", "session_verify"):
        ctrl_c_in(call)
        with pytest.raises(KeyboardInterrupt):
            session.feed(voice[0])
            session.finish()
            session.verify(counted)
        with pytest.raises(spkv.Error, match="lost audio"):
            session.verify(counted)
        session.reset()
    session.feed(voice[0])
    session.finish()
    assert session.verify(counted).score == spkv.verify(counted, voice[0], RATE, setup).score


def test_a_score_that_raises_leaves_the_session_whole(counted, voice):
    strategy = Counting(in_score=lambda: 1 / 0)
    session = spkv.Session.of(voice[0], RATE, spkv.Setup(strategy))
    with pytest.raises(ZeroDivisionError):
        session.verify(counted)
    strategy.in_score = lambda: None
    whole = spkv.verify(counted, voice[0], RATE, spkv.Setup(strategy))
    assert session.verify(counted).score == whole.score


def test_ctrl_c_in_a_listing_is_raised(ctrl_c_in, owner):
    store = spkv.Store()
    store.put("a", owner)
    ctrl_c_in("store_list")
    with pytest.raises(KeyboardInterrupt):
        store.ids()
    assert store.ids() == ["a"]
