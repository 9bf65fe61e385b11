"""Regenerates both papers' tables on the corpus, for docs/methods.md."""

import argparse
import functools
from collections import defaultdict
from pathlib import Path

import numpy as np
from protocol import (
    RATE,
    SNRS,
    Corpus,
    Trials,
    clips_of,
    print_table,
    sounds_in,
    spkv_system,
    through,
    unchanged,
    with_noise,
)
from scipy import signal

ALL = ":frames=all"
SELECTION = "reliable-selection:noise-weighting=0" + ALL
SNR_RULE = ALL + ":frame-snr=15"
TABLES = {
    "1": {
        "full-band": "full-band" + ALL,
        "feature rec.": "feature-recombination" + ALL,
        "modified rec.": "modified-recombination" + ALL,
    },
    "2": {
        "feature rec., SNR frames": "feature-recombination" + SNR_RULE,
        "modified rec., SNR frames": "modified-recombination" + SNR_RULE,
    },
    "3": {
        "whole-vector selection": SELECTION + ":selection=whole-vector",
        "per-band selection": SELECTION + ":selection=per-band",
    },
    "4": {"per-band, dropping": SELECTION + ":selection=per-band:unreliable=drop"},
    "-": {
        "per-band, first 10 frames": SELECTION + ":selection=per-band:noise-detector=first-frames",
        **{
            f"`{name}`": name
            for name in (
                "full-band",
                "feature-recombination",
                "modified-recombination",
                "reliable-selection",
            )
        },
        **{
            f"`reliable-selection`, {kind}": f"reliable-selection:selection={kind}"
            for kind in ("whole-vector", "per-band")
        },
    },
}
NOISE_BANDS = ((100, 700), (900, 1700), (2200, 3600))


def sub_band_tables(corpus):
    @functools.cache
    def eer(strategy, name):
        return corpus.run(spkv_system(strategy), "same", name, changes[name]).eer

    hiss = np.random.default_rng(0).standard_normal(30 * RATE)
    limited = [
        signal.sosfilt(signal.butter(8, band, "bandpass", fs=RATE, output="sos"), hiss)
        for band in NOISE_BANDS
    ]
    noisy = {f"{snr} dB": with_noise(corpus.noises, snr) for snr in SNRS}
    in_one_band = {f"one band, {snr} dB": with_noise(limited, snr) for snr in (10, 0)}
    changes = {"clean": unchanged} | noisy | in_one_band
    rows = (
        [
            table,
            label,
            *(eer(strategy, name) for name in ("clean", *noisy)),
            np.mean([eer(strategy, name) for name in noisy]),
            *(eer(strategy, name) for name in in_one_band),
        ]
        for table, systems in TABLES.items()
        for label, strategy in systems.items()
    )
    print_table(
        "Sub-band paper: EER in %", ["table", "system", "clean", *noisy, "mean", *in_one_band], rows
    )


class TuningWords(Corpus):
    """The twelve words of the tuning part, and its microphones."""

    def __init__(self, root, work):
        self.root, self.work = root.resolve() / "tuning", work.resolve() / "tuning"
        self.microphones = sounds_in(self.root / "microphone/test")


class HeldOutWords(Corpus):
    """The ten training words, by the speakers who are in no model, and the tuning microphones."""

    def __init__(self, root, work):
        self.root = self.work = work.resolve() / "held-out"
        self.microphones = sounds_in(root / "tuning/microphone/test")
        trained = {speaker for speaker, _ in clips_of(root / "train.tsv")}
        for word in (root.resolve() / "train-phrases").iterdir():
            rows = defaultdict(list)
            for speaker, path in clips_of(word / "clips.tsv"):
                if speaker not in trained:
                    rows[speaker].append(f"{speaker}\t{path}\n")
            (folder := self.root / "phrase" / word.name).mkdir(parents=True, exist_ok=True)
            for name, takes in (("enroll.tsv", slice(3)), ("test.tsv", slice(3, None))):
                (folder / name).write_text("".join("".join(own[takes]) for own in rows.values()))


def by_headset(microphones):
    """Each microphone's response, with hiss 25 dB below the clip and a gentle overload."""
    hiss = with_noise([np.random.default_rng(0).standard_normal(3 * RATE)], 25)

    def change(clip, number):
        heard = through(microphones)(hiss(clip, number), number)
        return np.tanh(2 * heard / np.abs(heard).max()) / 2

    return change


def uncalibrated(mode):
    """Only `bias` has a calibration, which would refuse enrolments that the others keep."""
    return spkv_system(f"bias-compensation:compensation={mode}", "--set", "model-calibration=0")


def eer_of_scored(run):
    """Without the trials in which no speech was heard, which no compensation can change."""
    scored = run.scores > -1e300
    return Trials(run.scores[scored], run.owner[scored], run.accepted[scored]).eer


def bias_against_cms(parts):
    rows, passing = [], []
    for words, corpus in parts.items():
        changes = {
            "clean": unchanged,
            "microphone": through(corpus.microphones),
            "headset": by_headset(corpus.microphones),
        }
        for mode in ("cms", "bias"):
            system = uncalibrated(mode)
            runs = [corpus.run(system, "phrase", name, change) for name, change in changes.items()]
            rows.append([words, mode, *map(eer_of_scored, runs)])
        system = spkv_system("bias-compensation")
        runs = [corpus.run(system, "phrase", name, change) for name, change in changes.items()]
        shares = [100 * run.accepted[who].mean() for run in runs for who in (run.owner, ~run.owner)]
        passing.append([words, *(f"{shares[i]:.1f} / {shares[i + 1]:.2f}" for i in (0, 2, 4))])
    headings = ["words", "compensation", "same microphone", "other microphones", "headsets"]
    print_table("EER in %", headings, rows)
    print_table("Owners / strangers who pass with `bias`, in %", ["words", *headings[2:]], passing)


def bias_tables(corpus):
    """As in the paper, one threshold for all microphones passes 0.8 % of impostors on the first."""
    changes = {"clean": unchanged} | {
        f"microphone {i + 2}": through([one]) for i, one in enumerate(corpus.microphones)
    }
    errors = []
    for mode in ("none", "cms", "bias"):
        system = uncalibrated(mode)
        runs = [corpus.run(system, "phrase", name, change) for name, change in changes.items()]
        threshold = runs[0].threshold_for(0.008)
        errors.append(
            [
                mode,
                *(
                    f"{run.rejected_at(threshold):.1f} / {run.accepted_at(threshold):.2f}"
                    for run in runs
                ),
            ]
        )
    print_table(
        "Bias paper, tables 1-5: false rejects / false accepts in %",
        ["microphone", "1 (same)", 2, 3, 4, 5],
        errors,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build-accuracy"))
    parser.add_argument("--only", choices=("sub-band", "bias"), help="one paper's tables")
    args = parser.parse_args()
    corpus = Corpus(args.corpus, args.work)
    if args.only != "bias":
        sub_band_tables(corpus)
    if args.only != "sub-band":
        others = {"tuning": TuningWords, "held out": HeldOutWords}
        parts = {name: kind(args.corpus, args.work) for name, kind in others.items()}
        bias_against_cms({"testing": corpus} | parts)
        bias_tables(corpus)


if __name__ == "__main__":
    main()
