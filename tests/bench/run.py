"""Times the library beside its peers, and prints the tables of docs/performance.md.

Run it by `meson test --benchmark`. KALDI_PREFIX can name an installed Kaldi.
"""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import peers
import soundfile
import spkv
from peers import best_ns, figures
from protocol import print_table
from scipy import signal

BUILD = Path(os.environ["SPKV_BUILD"])
TOOL = BUILD / "examples/cli/spkv"
DATA = Path("/usr/share/pocketsphinx/test/data")
FILES = sorted(DATA.glob("librivox/*.wav")) + sorted(DATA.glob("cards/*.wav"))
AUDIO = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in FILES])[: 32 * 16000]
KERNELS = [spkv.KERNELS, "avx2"] if spkv.KERNELS == "avx512" else [spkv.KERNELS]


def beside_peers(ours, work):
    rows = spkv.extract(AUDIO, 16000).rows
    theirs = (
        peers.kaldi(AUDIO, work)
        | peers.scikit_learn(rows)
        | peers.onnx_runtime(spkv.Model.builtin().to_bytes(), work)
    )
    if "features" in theirs:
        theirs["score"] = theirs["features"] + 2 * theirs["likelihood"]
    steps = [
        ("MFCC, 8 kHz, 33 filters", "mfcc-8k", "Kaldi", "features"),
        ("MFCC, 16 kHz, 48 filters", "mfcc-16k", "Kaldi", "features-16k"),
        ("likelihood, 160 x 18", "likelihood", "Kaldi", "likelihood"),
        ("likelihood, 160 x 18", "likelihood", "scikit-learn", "sklearn"),
        ("one EM pass, 160 x 18", "em-pass", "Kaldi", "em-pass"),
        (
            "PCM to `full-band` decision",
            "full-band",
            "Kaldi's features and two likelihoods",
            "score",
        ),
        ("PCM to `reliable-selection` decision", "reliable-selection", "the same", "score"),
        ("PCM to default decision", "embedding", "Kaldi's i-vector programs", "ivector"),
        ("the network alone", "network", "ONNX Runtime, float32", "onnx-float"),
        ("the network alone", "network", "ONNX Runtime, 8-bit", "onnx-8-bit"),
    ]
    table = [
        [
            step,
            peer,
            f"{theirs.get(key, np.nan):.0f}",
            *(f"{own[name]:.0f} ({theirs.get(key, np.nan) / own[name]:.1f}x)" for own in ours),
        ]
        for step, name, peer, key in steps
    ]
    print_table("Nanoseconds per frame", ["step", "peer", "its time", *KERNELS], table)
    shown = {step[1] for step in steps}
    print_table(
        "The rest of bench.c",
        ["name", *KERNELS],
        [[name, *(f"{own[name]:.0f}" for own in ours)] for name in ours[0] if name not in shown],
    )


def binding(in_c):
    voiceprint = spkv.enroll([soundfile.read(path)[0] for path in FILES[:3]], 16000)
    session, clips = spkv.Session(16000), np.split(np.rint(AUDIO * 32767).astype(np.int16), 8)

    def reusing(session=session):
        for clip in clips:
            session.reset()
            session.feed(clip)
            session.finish()
            session.verify(voiceprint)

    def on_two_threads():
        threads = [
            threading.Thread(target=lambda own=own: [reusing(own) for _ in range(10)])
            for own in (session, spkv.Session(16000))
        ]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]

    timings = {
        "one session, reused": best_ns(reusing, 3200, 30),
        "`spkv.verify`, which makes a session": best_ns(
            lambda: [spkv.verify(voiceprint, clip, 16000) for clip in clips], 3200, 30
        ),
        "two threads": best_ns(on_two_threads, 20 * 3200),
    }
    print_table(
        "Python, 4 s clips",
        ["how", "ns per frame", "as a multiple of C"],
        [[name, f"{ns:.0f}", ns / in_c] for name, ns in timings.items()],
    )


def run_measured(*words, folder):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.004)
    assert process.returncode == 0, words
    return time.perf_counter() - start, peak / 1000


def tool(work):
    subprocess.run(
        [TOOL, "enroll", "--store", work / "s.db", "a", *FILES[:3]],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    starts = {"`spkv verify`": [TOOL, "verify", "--store", work / "s.db", "a", FILES[1]]}
    if shutil.which("ffprobe"):
        starts["`ffprobe`"] = ["ffprobe", "-v", "error", FILES[1]]
    rows = [
        [
            name,
            best_ns(
                lambda words=words: subprocess.run(words, check=True, stdout=subprocess.DEVNULL),
                1e6,
                50,
            ),
        ]
        for name, words in starts.items()
    ]
    print_table("A whole process, on a 3 s WAV file", ["command", "ms"], rows)

    # Forty voices, made by playing one at forty speeds.
    for voice in range(40):
        for take, clip in enumerate(
            np.split(signal.resample_poly(AUDIO[: 24 * 16000], 80 + voice, 100)[: 18 * 16000], 6)
        ):
            soundfile.write(work / f"{voice}-{take}.wav", clip, 16000)
    rows = "".join(f"{voice}\t{voice}-{take}.wav\n" for voice in range(40) for take in range(6))
    for name, copies in (("once", 1), ("5", 5), ("20", 20), ("200", 200)):
        (work / name).write_text(rows * copies)
    train = "train --strategy full-band --uncalibrated --out m"
    jobs = {
        "`score`, 40 speakers x 1 hour": "score --enroll once --test 5",
        "the same with `bias-compensation`": "score --strategy bias-compensation --enroll "
        "once --test 5",
        "`eval`, the same, clean and in noise": "eval --enroll once --test 5 --noise 0-0.wav",
        "`calibrate`, 40 speakers x 6 clips": "calibrate --out m once",
        "`train`, 4 hours": f"{train} 20",
        "`train`, 40 hours": f"{train} 200",
    }
    table = []
    for name, words in jobs.items():
        (one, _), (two, memory) = (
            run_measured(TOOL, *words.split(), "--threads", threads, folder=work)
            for threads in "12"
        )
        table.append([name, one, two, f"{memory:.0f}"])
    print_table("The tool", ["job", "1 thread, s", "2 threads, s", "peak MB"], table)


def scale():
    ours = figures(BUILD / "tests/bench_scale")
    vectors = np.random.default_rng(0).random((1_000_000, 160), np.float32)
    ours["numpy-search-ms"] = best_ns(lambda: vectors @ vectors[0], 1e6)
    print_table("A million voiceprints", ["name", "value"], ours.items())


with tempfile.TemporaryDirectory() as folder:
    in_c = [figures(BUILD / "tests/bench", name) for name in KERNELS]
    beside_peers(in_c, Path(folder))
    binding(in_c[0]["embedding"])
    tool(Path(folder))
    scale()
