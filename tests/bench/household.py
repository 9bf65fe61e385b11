"""Prints the table of docs/household.md: who of five people gave a command, on another day."""

import argparse
from pathlib import Path

import numpy as np
import protocol
import spkv
from protocol import RATE, enrolled, first_two_seconds, recordings_of, unchanged

HOMES = 8


def outcomes(takes, tests, setup):
    """Shares of members named rightly and wrongly, and of guests named at all."""
    homes = []
    for first in range(HOMES):
        names = list(takes)[first::HOMES]
        gallery = spkv.Gallery(setup)
        for name, voiceprint in enrolled({name: takes[name] for name in names}, setup).items():
            if voiceprint:
                gallery.add(name, voiceprint)
        homes.append((names, gallery))
    members, guests = [], []
    for speaker, clip in tests:
        session = spkv.Session.of(clip, RATE, setup)
        for names, gallery in homes:
            named = [name for name, result in session.identify(gallery) if result][:1]
            if speaker in names:
                members.append((named == [speaker], named not in ([], [speaker])))
            else:
                guests.append(bool(named))
    return *100 * np.mean(members, 0), 100 * np.mean(guests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    setup = spkv.Setup(model=args.model and spkv.Model.from_file(args.model))
    corpus = protocol.Corpus(args.corpus, args.corpus)
    takes = recordings_of(args.corpus / "read/enroll.tsv")
    later = recordings_of(args.corpus / "read/cross-session.tsv")
    room = protocol.through(corpus.rooms)
    # Each has a change to the takes, one to the commands, and their length.
    situations = {
        "close, 3 to 4 s": (unchanged, unchanged, unchanged),
        "close, 2 s": (unchanged, unchanged, first_two_seconds),
        "in 10 dB of noise, 2 s": (
            unchanged,
            protocol.with_noise(corpus.noises, 10),
            first_two_seconds,
        ),
        "across a room, 2 s": (unchanged, room, first_two_seconds),
        "the same, enrolled across it too": (room, room, first_two_seconds),
    }
    rows = []
    for name, (of_takes, of_tests, cut) in situations.items():
        changed = {
            speaker: [of_takes(clip, number) for number, clip in enumerate(clips)]
            for speaker, clips in takes.items()
        }
        tests = [
            (speaker, of_tests(cut(clip, number), number))
            for speaker, clips in later.items()
            for number, clip in enumerate(clips)
        ]
        rows.append([name, *outcomes(changed, tests, setup)])
    headings = ["command", "members named", "as another member", "guests named"]
    protocol.print_table("In %", headings, rows)


if __name__ == "__main__":
    main()
