"""Saves what users of a release would have saved, with that release's own build.

usage: make.py FOLDER TOOL LIST. LIST names speakers to calibrate on, such as the held-out
LibriSpeech readers of docs/training.md. The voices are those of pocketsphinx-testdata.

Also copy spkv.h into the folder, and record the ABI of a build with debugging information:
abidw --headers-dir include --drop-private-types --no-corpus-path --no-comp-dir-path --no-show-locs
--short-locs LIBRARY > FOLDER/libspkv.abi
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import spkv
from scipy import signal

DATA = Path("/usr/share/pocketsphinx/test/data")
RATE = 16000
reader = [soundfile.read(path)[0] for path in sorted(DATA.glob("librivox/*.wav"))]
stranger = np.fromfile(DATA / "numbers.raw", "<i2")


def own_calibration(strategy, tool, speakers):
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(
            [tool, "calibrate", "--strategy", strategy, "--out", out.name, speakers], check=True
        )
        return spkv.Setup(strategy, spkv.Model.from_file(out.name)).calibration


def outcome(name, strategy, calibration, voiceprint, setup):
    owner, other = (spkv.verify(voiceprint, clip, RATE, setup) for clip in (reader[3], stranger))
    results = (f"{result.raw_score:.5f} {result.decision}" for result in (owner, other))
    return " ".join([name, strategy, calibration, *results]) + "\n"


def main(folder, tool, speakers):
    prints = {name: spkv.enroll(reader[:3], RATE, spkv.Setup(name)) for name in spkv.strategies()}
    prints["adapted"] = spkv.Session.of(reader[4], RATE).adapt(prints["embedding"])
    own = {name: own_calibration(name, tool, speakers) for name in ("embedding", "full-band")}
    rows = []
    with spkv.Store(folder / "voices.db", create_missing=True) as store:
        for name, voiceprint in prints.items():
            strategy = voiceprint.info.strategy
            voiceprint.save(folder / f"{name}.voiceprint")
            store.put(name, voiceprint)
            rows.append(outcome(name, strategy, "built-in", voiceprint, spkv.Setup(strategy)))
        for name, calibration in own.items():
            calibration.save(folder / f"{name}.calibration")
            setup = spkv.Setup(name, calibration=calibration)
            rows.append(outcome(name, name, "own", prints[name], setup))
        store.put_calibration(own["full-band"])
        (folder / "voices.export").write_bytes(store.export_bytes())
    takes = [signal.resample_poly(reader[1], pace, 160) for pace in (157, 159, 163)]
    spkv.enroll(takes, RATE, spkv.Setup(phrase=1)).save(folder / "phrase.voiceprint")
    (folder / "outcomes.txt").write_text("".join(rows))
    models = ("embedding", "full-band", "multi-band", "codebook")
    (folder / "fingerprints.txt").write_text(
        "".join(f"{name} {spkv.Model.builtin(name).info.fingerprint:016x}\n" for name in models)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
