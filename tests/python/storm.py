"""Calls, closes and interrupts every kind of handle from several threads.

usage: storm.py SEED SECONDS
It prints how many calls ended in each way. Any other exception, a crash or a hang is a fault.
"""

import collections
import faulthandler
import json
import random
import signal
import sys
import threading
import time

import soundfile
import spkv

RATE = 16000
CLIP = soundfile.read("/usr/share/pocketsphinx/test/data/cards/005.wav", dtype="float32")[0][:32000]


class Sum(spkv.Strategy):
    name, model = "sum", "full-band"

    def plan(self, context):
        return context.statistics_size, context.statistics_size

    def feed(self, context, state, features, powers, speech):
        state += context.statistics(features)

    def enroll(self, context, state, payload):
        payload[:] = state

    def score(self, context, state, payload):
        return float(state @ payload)


SETUP, OWN = spkv.Setup("full-band", enroll_seconds=0), spkv.Setup(Sum(), enroll_seconds=0)
VOICEPRINT, OWN_VOICEPRINT = spkv.enroll(CLIP, RATE, SETUP), spkv.enroll(CLIP, RATE, OWN)


def fill(holder, add):
    for number in range(20):
        add(holder, str(number), VOICEPRINT)
    return holder


MAKERS = {
    "model": lambda: spkv.Model.builtin("full-band"),
    "calibration": lambda: SETUP.calibration,
    "voiceprint": lambda: spkv.Voiceprint.from_bytes(VOICEPRINT.to_bytes()),
    "session": lambda: spkv.Session(RATE, spkv.Setup("full-band", now["model"])),
    "own": lambda: spkv.Session(RATE, OWN),
    "enrollment": lambda: spkv.Enrollment(RATE, SETUP),
    "extractor": lambda: spkv.Extractor(RATE, model=now["model"]),
    "gallery": lambda: fill(spkv.Gallery(SETUP), spkv.Gallery.add),
    "store": lambda: fill(spkv.Store(), spkv.Store.put),
    "trainer": lambda: spkv.Trainer("full-band", mixtures=2),
    "calibrator": lambda: spkv.Calibrator(SETUP),
}
now = {}
for kind, make in MAKERS.items():
    now[kind] = make()

CALLS = [
    lambda: now["model"].with_calibration(now["calibration"]).info,
    lambda: (now["model"].info, now["calibration"].info, now["voiceprint"].info),
    lambda: now["voiceprint"].to_bytes(),
    lambda: now["session"].feed(CLIP),
    lambda: now["session"].feed(CLIP[:9000]),
    lambda: now["session"].finish(),
    lambda: now["session"].reset(),
    lambda: now["session"].verify(now["voiceprint"]),
    lambda: now["session"].verify_each(now["gallery"]),
    lambda: now["session"].identify(now["gallery"], 3),
    lambda: now["session"].adapt(now["voiceprint"]),
    lambda: now["own"].feed(CLIP),
    lambda: now["own"].verify(OWN_VOICEPRINT),
    lambda: now["own"].reset(),
    lambda: now["enrollment"].feed(CLIP),
    lambda: now["enrollment"].add_session(now["session"]),
    lambda: now["enrollment"].progress,
    lambda: now["enrollment"].finish(),
    lambda: now["extractor"].feed(CLIP[:9000]),
    lambda: now["extractor"].finish(),
    lambda: now["gallery"].add(str(time.monotonic_ns()), now["voiceprint"]),
    lambda: now["gallery"].add_store(now["store"]),
    lambda: now["gallery"][0],
    lambda: now["store"].put_batch({"a": now["voiceprint"]}, now["model"], replace=True),
    lambda: now["store"].get("1"),
    lambda: now["store"].ids(),
    lambda: now["store"].import_bytes(now["store"].export_bytes(["1"]), replace=True),
    lambda: now["trainer"].add("a", CLIP, RATE),
    lambda: now["trainer"].finish(),
    lambda: now["calibrator"].add_voiceprint("a", now["voiceprint"]),
    lambda: now["calibrator"].add_session("a", now["session"]),
    lambda: now["calibrator"].finish(),
]


def replace(kind):
    now[kind].close()
    now[kind] = MAKERS[kind]()


def act(chance):
    if chance.random() < 0.15:
        replace(chance.choice(list(MAKERS)))
    else:
        chance.choice(CALLS)()


def interrupt(*_):
    if getattr(armed, "now", False):
        armed.now = False
        raise KeyboardInterrupt


def work(seed):
    chance = random.Random(seed)
    while time.monotonic() < deadline:
        try:
            try:
                armed.now = True
                act(chance)
            finally:
                armed.now = False
            endings.append("done")
        except (spkv.Error, KeyboardInterrupt) as exception:
            endings.append(type(exception).__name__)
        except Exception as exception:
            endings.append(repr(exception))


seed, seconds = int(sys.argv[1]), float(sys.argv[2])
armed, endings, deadline = threading.local(), [], time.monotonic() + seconds
faulthandler.enable()
faulthandler.dump_traceback_later(seconds + 120, exit=True)
sys.setswitchinterval(1e-4)
signal.signal(signal.SIGALRM, interrupt)
threads = [threading.Thread(target=work, args=(10 * seed + number,)) for number in range(1, 5)]
for thread in threads:
    thread.start()
signal.setitimer(signal.ITIMER_REAL, 0.003, 0.003)
work(10 * seed)
signal.setitimer(signal.ITIMER_REAL, 0)
for thread in threads:
    thread.join()
print(json.dumps(collections.Counter(endings)))
