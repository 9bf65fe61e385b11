"""Prints the tables of docs/accuracy.md.

A SYSTEM is a strategy, "resemblyzer", or a command that behaves like `spkv score`.
"""

import argparse
import functools
import shlex
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from protocol import (
    Corpus,
    clips_of,
    command_system,
    enrolled,
    print_table,
    recordings_of,
    spkv_system,
)


def resemblyzer_system():
    import resemblyzer

    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def prepared(path):
        clip = soundfile.read(path, dtype="float32")[0]
        trimmed = resemblyzer.preprocess_wav(clip)
        return trimmed if len(trimmed) else clip

    @functools.cache
    def embeddings(path):
        clips = defaultdict(list)
        for speaker, clip in clips_of(path):
            clips[speaker].append(prepared(clip))
        return {speaker: encoder.embed_speaker(some) for speaker, some in clips.items()}

    def system(enrolment, tests):
        for _, path in clips_of(tests):
            vector = encoder.embed_utterance(prepared(path))
            yield from (
                (speaker, str(path), own @ vector, "")
                for speaker, own in embeddings(enrolment).items()
            )

    return system


def system_named(name, *more):
    if name == "resemblyzer":
        return resemblyzer_system()
    return command_system(*shlex.split(name)) if "/" in name else spkv_system(name, *more)


def alone(strategy):
    """As if each speaker were the only one enrolled, and so had no peers."""
    import spkv

    setup = spkv.Setup(strategy)

    def system(enrolment, tests):
        voiceprints = enrolled(recordings_of(enrolment), setup)
        for _, path in clips_of(tests):
            session = spkv.Session.of(*soundfile.read(path, dtype="float32"), setup)
            for speaker, voiceprint in voiceprints.items():
                result = voiceprint and session.verify(voiceprint)
                yield speaker, str(path), 0, "accept" if result else ""

    return system


def print_both_sides(corpus, systems):
    """For each kind of channel, the one that lets most impostors in."""
    rows = []
    for kind, changes in corpus.shared_conditions().items():
        rows.append([kind])
        for system in systems.values():
            runs = [
                corpus.run(system, "cross", f"shared {kind} {number}", change, True)
                for number, change in enumerate(changes)
            ]
            impostors, owners = max(
                (run.accepted[~run.owner].mean(), run.accepted[run.owner].mean()) for run in runs
            )
            rows[-1].append(f"{100 * impostors:.1f} / {100 * owners:.0f}")
    print_table("Impostors / owners accepted, in %", ["both sides", *systems], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("systems", metavar="SYSTEM", nargs="+")
    parser.add_argument("--work", type=Path, default=Path("build-accuracy"))
    parser.add_argument(
        "--false-accept", default="0.01", help="the rate that strategies are asked for"
    )
    parser.add_argument("--both-sides", action="store_true", help="change the enrolment too")
    parser.add_argument("--alone", action="store_true", help="and also try without peers")
    args = parser.parse_args()
    corpus = Corpus(args.corpus, args.work)
    if args.both_sides:
        systems = {name: system_named(name) for name in args.systems}
        if args.alone:
            systems |= {f"{name}, alone": alone(name) for name in args.systems}
        return print_both_sides(corpus, systems)
    headings = [
        "condition",
        "EER",
        "rejected at 1 %",
        "rejected at 0.1 %",
        "impostors accepted",
        "owners not accepted",
    ]
    for name in args.systems:
        system, rows = system_named(name, "--false-accept", args.false_accept), []
        for (part, condition), change in corpus.conditions().items():
            trials = corpus.run(system, part, condition, change)
            rejected = [trials.rejected_at(trials.threshold_for(rate)) for rate in (0.01, 0.001)]
            decided = [
                trials.accepted[~trials.owner].mean(),
                1 - trials.accepted[trials.owner].mean(),
            ]
            rows.append([f"{part}, {condition}", trials.eer, *rejected, *np.multiply(decided, 100)])
        groups = {
            f"{part}, noise": [
                row for row in rows if row[0].startswith(part) and row[0].endswith("dB")
            ]
            for part in ("same", "cross")
        }
        means = [
            [label, *np.mean([row[1:] for row in some], 0)]
            for label, some in (groups | {"all": rows}).items()
        ]
        print_table(f"{name}, in %", headings, rows + means)


if __name__ == "__main__":
    main()
