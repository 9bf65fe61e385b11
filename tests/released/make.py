"""Makes samples of every saved format from pocketsphinx-testdata, for a new format version.

usage: make.py FOLDER. The network has random weights, which keeps it small.
"""

import struct
import sys
from pathlib import Path

import numpy as np
import soundfile
import spkv

DATA = Path("/usr/share/pocketsphinx/test/data")
RATE = 16000
reader = [soundfile.read(path)[0] for path in sorted(DATA.glob("librivox/*.wav"))]
cards = [soundfile.read(path)[0] for path in sorted(DATA.glob("cards/*.wav"))]


def fnv1a(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return struct.pack("<Q", value)


def tiny_network():
    random = np.random.default_rng(1)
    features = struct.pack("<9d", 2, 16, 1, 1, 40, 7600, 25, 1, 0.97)
    data = (
        bytearray(32)
        + struct.pack("<I12sI", 10, b"embedding", 1)
        + features
        + struct.pack("<4I", 3, 4, 3, 16)
    )
    for inputs, *shape in (
        (36, 3, 3, 2, 2, 1, 0),
        (48, 1, 3, 1, 1, 2, 1),
        (128, 1, 1, 1, 1, 1, 2),
        (16, 1, 1, 1, 1, 1, 0),
    ):
        data += struct.pack("<7I", 16, *shape)
        data += bytes(-len(data) % 64)
        weights = random.integers(-90, 90, (inputs // 4, 16, 4), np.int8)
        scale = 0.025 / inputs**0.5
        data += weights.tobytes() + np.full(16, scale, "<f4").tobytes()
        data += (40 - 50 * scale * weights.sum((0, 2))).astype("<f4").tobytes()
        data += np.full(16 * (shape[-1] == 1), 0.3, "<f4").tobytes()
    projection = random.integers(-90, 90, (32, 16), np.int8)
    data += np.array([0.03, *[0.1] * 16], "<f4").tobytes() + projection.tobytes()
    data += (
        np.full(32, 0.01, "<f4").tobytes()
        + (-0.04 * projection[:16].sum(0)).astype("<f4").tobytes()
    )
    data += struct.pack("<I", 2) + np.array([0, 0, 1, 0, 0, 1], "<f4").tobytes()
    data[24:32] = fnv1a(data[32:])
    data += bytes(4)
    data[:24] = struct.pack("<8sIIQ", b"SPKVMODL", 1, 0, len(data) + 8)
    return spkv.Model.from_bytes(bytes(data + fnv1a(data)))


def tiny_mixture(strategy):
    trainer = spkv.Trainer(strategy, mixtures=8)
    for i, clip in enumerate(reader + cards):
        trainer.add(str(i // 5), clip, RATE)
    return trainer.finish()


def calibrate(setup, owner):
    calibrator = spkv.Calibrator(setup)
    for _ in range(20):
        calibrator.add_voiceprint("reader", owner)
    for speaker, clip in (("reader", reader[3]), ("cards", cards[4])):
        for start in range(0, 24000, 400):
            calibrator.add_session(
                speaker, spkv.Session.of(clip[start : start + 32000], RATE, setup)
            )
    return calibrator.finish()


def main(folder):
    for name in ("embedding", "reliable-selection", "bias-compensation", "full-band"):
        model = tiny_network() if name == "embedding" else tiny_mixture(name)
        setup = spkv.Setup(model=model)
        voiceprint = spkv.enroll(reader[:3], RATE, setup)
        scores = [
            spkv.verify(voiceprint, clip, RATE, setup).raw_score for clip in (reader[3], cards[4])
        ]
        model.save(folder / f"{name}.model")
        voiceprint.save(folder / f"{name}.voiceprint")
        (folder / f"{name}.scores").write_text("".join(f"{score:.5f}\n" for score in scores))
    calibration = calibrate(setup, voiceprint)
    calibration.save(folder / "full-band.calibration")
    with spkv.Store(folder / "voices.db", create_missing=True) as store:
        store.put("reader", voiceprint, model)
        store.put_calibration(calibration)
        (folder / "voices.export").write_bytes(store.export_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
