"""Measures the figures of docs/door.md, by the rule of examples/door.c."""

import itertools
from collections import defaultdict

import numpy as np
import spkv
from bench import (
    ACCEPT,
    RATE,
    WRONG_PHRASE,
    enroll_all,
    galleries_of,
    heard,
    materials,
    print_table,
    through,
    unchanged,
    with_noise,
)


def right_answers(setup, voiceprints, tests, change):
    """For each word, [visitor, visit, owner]: whether it is accepted, and no other phrase heard."""
    galleries, session = galleries_of(voiceprints, setup), spkv.Session(RATE, setup)
    people = sorted({speaker for _, speaker, _ in tests})
    answers = defaultdict(lambda: defaultdict(list))
    for number, (word, visitor, clip) in enumerate(tests):
        session.reset()
        session.feed(heard(change, clip, number))
        session.finish()
        right = np.ones(len(people), bool)
        for phrase, gallery in galleries.items():
            results = session.verify_each(gallery)
            fits = results["decision"] == ACCEPT
            fits = fits if phrase == word else results["reason"] == WRONG_PHRASE
            of_owner = dict(zip(gallery, fits, strict=True))
            right &= [of_owner.get(owner, phrase != word) for owner in people]
        answers[word][visitor].append(right)
    return [np.array([own[visitor] for visitor in people]) for own in answers.values()]


def passing(answers, asked):
    """Owners and strangers in %, over every choice of so many phrases."""
    opened = np.mean([np.all(some, 0) for some in itertools.combinations(answers, asked)], (0, 2))
    owner = np.eye(len(opened), dtype=bool)
    return f"{100 * opened[owner].mean():.0f} / {100 * opened[~owner].mean():.2f}"


def main():
    args, words, tests, (noises, microphones, rooms) = materials(__doc__)

    def at_the_door(clip, number):
        return through(microphones[:1])(through(rooms[:1])(clip, number), number)

    def on_a_noisy_day(clip, number):
        in_the_room = with_noise(noises, 10)(through(rooms[:1])(clip, number), number)
        return through(microphones[:1])(in_the_room, number)

    places = {
        "close and quiet": (unchanged, unchanged),
        "close, 10 dB of noise": (unchanged, with_noise(noises, 10)),
        "in a room, enrolled there": (at_the_door, at_the_door),
        "the same, 10 dB of noise": (at_the_door, on_a_noisy_day),
        "in a room, enrolled close": (unchanged, at_the_door),
    }
    strict, lenient = (
        spkv.Setup(args.strategy, args.model, phrase=1, false_accept=rate) for rate in (0.01, 0.05)
    )
    rows = []
    for name, (enrolling, visiting) in places.items():
        voiceprints = enroll_all(words, strict, enrolling)
        answers = [right_answers(each, voiceprints, tests, visiting) for each in (strict, lenient)]
        rows.append([name, passing(answers[0], 1), *(passing(each, 3) for each in answers)])
    headings = ["the visitor is", "one phrase at 1 %", "three at 1 %", "three at 5 %"]
    print_table("Owners / strangers who pass, in %", headings, rows)


if __name__ == "__main__":
    main()
