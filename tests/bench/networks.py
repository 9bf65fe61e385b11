"""Times converted networks beside ONNX Runtime, and prints the tables of docs/networks.md.

usage: networks.py [NETWORK.onnx...]

Without files it makes the three published architectures with random weights, which take the same
time. It needs the environment that .ci/networks makes, and times sherpa-onnx too if that is
installed and the file is prepared for it.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1] / "network"))

import graphs
import numpy as np
import soundfile
import spkv
from spkv.convert.check import Reference
from spkv.convert.network import Network, load

BUILD = Path(os.environ["SPKV_BUILD"])
FILES = sorted(Path("/usr/share/pocketsphinx/test/data/librivox").glob("*.wav"))
TAKES = [soundfile.read(path, dtype="int16")[0] for path in FILES]
RUNS = {1: 15, 4: 9, 60: 2}  # for each length in seconds


def processor_ms():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (time.process_time() + children.ru_utime + children.ru_stime)


def fastest(runs, job, *arguments):
    times = []
    for _ in range(runs):
        start = processor_ms()
        job(*arguments)
        times.append(processor_ms() - start)
    return min(times)


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode == 2 or done.returncode < 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def sherpa_for(network, path):
    try:
        import sherpa_onnx as sherpa
    except ImportError:
        return None
    if not path or "output_dim" not in {entry.key for entry in network.model.metadata_props}:
        return None
    config = sherpa.SpeakerEmbeddingExtractorConfig(model=str(path), num_threads=1)
    extractor = sherpa.SpeakerEmbeddingExtractor(config)

    def embed(samples):
        stream = extractor.create_stream()
        stream.accept_waveform(16000, samples)
        stream.input_finished()
        extractor.compute(stream)

    return embed


def measure(name, network, path, work):
    model, reference, sherpa = network.convert(), Reference(network), sherpa_for(network, path)
    model.save(file := work / "model")
    setup = spkv.Setup(model=model)
    voiceprint = spkv.enroll(TAKES[:3], 16000, setup)
    tool, store = BUILD / "examples/cli/spkv", ("--store", work / "voices.db")
    run(tool, "enroll", *store, "--model", file, "reader", *FILES[:3])
    for seconds, runs in RUNS.items():
        samples = np.resize(np.concatenate(TAKES)[8000:], 16000 * seconds)
        samples.tofile(raw := work / "clip.raw")
        soundfile.write(clip := work / "clip.wav", samples, 16000)
        lines = run(BUILD / "tests/network/bench_model", file, spkv.KERNELS, raw, runs).splitlines()
        in_c = {key: float(value) for key, value in map(str.split, lines)}
        times = [
            in_c["decision-ms"],
            fastest(runs, spkv.verify, voiceprint, samples, 16000, setup),
            fastest(runs, run, tool, "verify", *store, "reader", clip),
            fastest(runs, reference.embed, network.features.powers(samples / 32768)),
            fastest(runs, sherpa, samples / np.float32(32768)) if sherpa else np.nan,
        ]
        print(f"| {name}, {seconds} s |", *(f"{ms / seconds:.1f} |" for ms in times), flush=True)
    sizes = file.stat().st_size / 1e6, in_c["ready-ms"], in_c["session-bytes"] / 1e6
    return "| {} | {:.1f} | {:.0f} | {:.1f} |".format(name, *sizes)


def main():
    given = {Path(path).stem: path for path in sys.argv[1:]}
    print(f"Processor ms for each second of audio, with the {spkv.KERNELS} kernels\n")
    print("| | C | Python | tool | ONNX Runtime | sherpa-onnx |\n|---|---|---|---|---|---|")
    sizes = []
    for name in given or graphs.PUBLISHED:
        network = Network(load(given[name]) if given else graphs.PUBLISHED[name]())
        with tempfile.TemporaryDirectory() as work:
            sizes.append(measure(name, network, given.get(name), Path(work)))
    print("\n| | file, MB | ready, ms | session, MB |\n|---|---|---|---|", *sizes, sep="\n")


if __name__ == "__main__":
    main()
