"""Prints the table of docs/conversations.md.

The command is run with a WAV file appended, and prints RTTM. It is not told how many people speak.
"""

import argparse
import itertools
import re
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from error_rate import speakers_of, tally, turns_of
from made_up import FRAME, RATE, SCENES, conversation

SECONDS_OF_EACH = 900


def made_up(corpus, scene, share):
    """The diarizer's constants were chosen on seeds from 100 on."""
    for seed in range(max(round(share * SECONDS_OF_EACH / scene.seconds), 1)):
        yield conversation(corpus, scene, seed)


def meetings(corpus):
    for audio in sorted((corpus / "meetings").iterdir()):
        labels = audio.with_suffix(".rttm")
        if audio != labels and labels.exists():
            samples = soundfile.read(audio, dtype="float32")[0]
            yield samples, turns_of(labels.read_text()), np.ones(len(samples) // FRAME, bool)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command, recordings, path):
    frames, surplus, seconds, before = np.zeros(4), [], 0, children_seconds()
    for samples, truth, counted in recordings:
        soundfile.write(path, samples, RATE)
        found = turns_of(subprocess.check_output([*command, path], text=True))
        frames += tally(truth, found, counted)
        surplus.append(len(speakers_of(found)) - len(speakers_of(truth)))
        seconds += len(samples) / RATE
    errors = 100 * frames[:3] / frames[3]
    counts = [np.sum(np.sign(surplus) == sign) for sign in (-1, 0, 1)]
    milliseconds = 1000 * (children_seconds() - before) / seconds
    cells = [f"{value:.1f}" for value in (errors.sum(), *errors)]
    return [*cells, " / ".join(map(str, counts)), f"{milliseconds:.1f}"]


def join(recordings, path):
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for samples, _, _ in recordings:
            file.write(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the names of the rows")
    parser.add_argument("--share", type=float, default=1, help="of the made-up recordings to run")
    parser.add_argument("--join", metavar="FILE", help="only save the recordings, end to end")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--command", type=shlex.split, default="spkv diarize")
    given = parser.parse_args()
    rows = {name: made_up(given.corpus, scene, given.share) for name, scene in SCENES.items()}
    rows["meetings"] = meetings(given.corpus)
    rows = {name: rows[name] for name in rows if re.search(given.only, name)}
    if given.join:
        join(itertools.chain(*rows.values()), given.join)
        return
    print("| | DER % | missed | added | confused | too few / right / too many | CPU ms/s |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, recordings in rows.items():
            cells = measure(given.command, recordings, Path(folder) / "recording.wav")
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
