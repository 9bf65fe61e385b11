"""Measures the figures of docs/phrases.md, through the Python package."""

import argparse
import contextlib
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
import spkv

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))
from protocol import (
    RATE,
    Trials,
    by_telephone,
    clips_of,
    filtered,
    print_table,
    sounds_in,
    subtracted,
    through,
    tilted,
    unchanged,
    with_noise,
)

ACCEPT, WRONG_PHRASE = 1, 9


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def heard(change, clip, number):
    changed = change(clip, number)
    return changed * min(1, 0.98 / np.abs(changed).max())


def enroll_all(words, setup, change=unchanged):
    """Voiceprints by word and speaker, without those that are refused."""
    takes, voiceprints = defaultdict(list), {}
    for word in words:
        for speaker, path in clips_of(word / "enroll.tsv"):
            takes[word.name, speaker].append(path)
    for number, (key, paths) in enumerate(takes.items()):
        try:
            with spkv.Enrollment(RATE, setup) as enrollment:
                for take, path in enumerate(paths):
                    enrollment.feed(heard(change, read(path), 10_000 + 3 * number + take))
                    enrollment.end_take()
                voiceprints[key] = enrollment.finish()
        except spkv.Error as error:
            print(*key, "is not enrolled:", error, file=sys.stderr)
    return voiceprints


def galleries_of(voiceprints, setup):
    """One for each word, as a site has one phrase."""
    galleries = defaultdict(lambda: spkv.Gallery(setup))
    for (word, speaker), voiceprint in voiceprints.items():
        galleries[word].add(speaker, voiceprint)
    return galleries


def measure(session, voiceprints, galleries, tests, change):
    """An owner who could not enrol counts as turned away."""
    same_word, owner, wrong = [], [], []
    for number, (word, speaker, clip) in enumerate(tests):
        session.reset()
        session.feed(heard(change, clip, number))
        session.finish()
        same_word.append(session.verify_each(galleries[word]))
        owner += [claimed == speaker for claimed in galleries[word]]
        others = [(w, speaker) for w in galleries if w != word and (w, speaker) in voiceprints]
        wrong += [session.verify(voiceprints[key]) for key in others]
    results, owner = np.concatenate(same_word), np.array(owner)
    accepted = results["decision"] == ACCEPT
    missing = len(tests) - owner.sum()
    scores = np.append(results["score"], np.full(missing, np.nan))
    return [
        Trials(scores, np.append(owner, np.ones(missing, bool)), accepted).eer,
        100 * accepted[owner].sum() / len(tests),
        100 * accepted[~owner].mean(),
        100 * np.mean([bool(result) for result in wrong]),
        100 * np.mean(results["reason"][owner] == WRONG_PHRASE),
        100 * np.mean([result.reason == "wrong-phrase" for result in wrong]),
    ]


def odd_takes_refused(tests, setup):
    """The share of enrolments that refuse a third take of the speaker's next word."""
    clips, refused = defaultdict(list), []
    for word, speaker, clip in tests:
        clips[word, speaker].append(clip)
    words = sorted({word for word, _ in clips})
    for (word, speaker), own in clips.items():
        with spkv.Enrollment(RATE, setup) as enrollment:
            for take in (*own[:2], clips[words[words.index(word) - 1], speaker][0]):
                with contextlib.suppress(spkv.Error):
                    enrollment.add_session(spkv.Session.of(take, RATE, setup))
            refused.append(enrollment.progress.reason == "wrong-phrase")
    return 100 * np.mean(refused)


def longer_phrases(tests, setup):
    """Three words in a row: owners who enrol, who then pass, and who pass with one word changed."""
    clips, enrols, right, changed = defaultdict(list), [], [], []
    for word, speaker, clip in tests:
        clips[speaker, word].append(clip)
    words = sorted({word for _, word in clips})
    for speaker, first in clips:
        own = [clips[speaker, words[words.index(first) - back]] for back in range(4)]
        sayings = list(zip(*own, strict=True))
        try:
            voiceprint = spkv.enroll([np.concatenate(s[:3]) for s in sayings[:3]], RATE, setup)
        except spkv.Error:
            voiceprint = None
        enrols.append(voiceprint is not None)
        for place, saying in enumerate(sayings[3:] if voiceprint else []):
            other = [saying[3 if i == place % 3 else i] for i in range(3)]
            for results, said in ((right, saying[:3]), (changed, other)):
                results.append(bool(spkv.verify(voiceprint, np.concatenate(said), RATE, setup)))
    return [100 * np.mean(each) for each in (enrols, right, changed)]


def cost(speech):
    """Milliseconds for a decision in a reused session and in a new one, and bytes."""
    for name, setup in (("voice alone", spkv.Setup()), ("phrase", spkv.Setup(phrase=1))):
        voiceprint, session = spkv.enroll([speech] * 3, RATE, setup), spkv.Session(RATE, setup)
        times = np.empty((200, 2))
        for row in times:
            start = time.process_time()
            session.reset()
            session.feed(speech)
            session.finish()
            assert session.verify(voiceprint)
            middle = time.process_time()
            spkv.verify(voiceprint, speech, RATE, setup)
            row[:] = middle - start, time.process_time() - middle
        yield [name, *1000 * np.median(times, 0), str(len(voiceprint.to_bytes()))]


def materials(description):
    """The arguments, the words' folders, the test clips, and the noises, microphones and rooms."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--strategy")
    parser.add_argument("--model", type=lambda path: spkv.Model.from_bytes(Path(path).read_bytes()))
    parser.add_argument("--tuning", action="store_true", help="use nothing of the testing part")
    args = parser.parse_args()
    part, sounds = ("tuning/phrase", "train") if args.tuning else ("phrase", "test")
    words = sorted((args.corpus / part).iterdir())
    tests = [(w.name, s, read(path)) for w in words for s, path in clips_of(w / "test.tsv")]
    noises, microphones, rooms = (
        sounds_in(args.corpus / kind / sounds) for kind in ("noise", "microphone", "room")
    )
    # Some training noises have stretches of digital silence, which no gain brings to an SNR.
    random = np.random.default_rng(0)
    noises = [noise + random.normal(0, 1e-4 * noise.std(), len(noise)) for noise in noises]
    return args, words, tests, (noises, microphones, rooms)


def shared_channels(args, words, tests, changes):
    """The owners and the strangers who pass, without the option and with it."""
    for name, change in changes.items():
        row = [name]
        for phrase in (0, 1):
            setup = spkv.Setup(args.strategy, args.model, phrase=phrase)
            voiceprints, session = enroll_all(words, setup, change), spkv.Session(RATE, setup)
            galleries = galleries_of(voiceprints, setup)
            row += measure(session, voiceprints, galleries, tests, change)[1:3]
        yield row


def main():
    args, words, tests, (noises, microphones, rooms) = materials(__doc__)

    def amid_words(clip, number):
        word, speaker, _ = tests[number]
        others = [other for w, s, other in tests if s == speaker and w != word]
        return np.concatenate([others[number % len(others)], clip, others[number % 5]])

    changes = {
        "clean": unchanged,
        "10 dB of noise": with_noise(noises, 10),
        "backwards": lambda clip, _: clip[::-1].copy(),
    }
    more = {
        "other microphones": through(microphones),
        "room": through(rooms),
        "telephone": by_telephone,
        "between two other words": amid_words,
    }
    rows = []
    for phrase, conditions in ((0, changes), (1, changes | more)):
        setup = spkv.Setup(args.strategy, args.model, phrase=phrase)
        voiceprints = enroll_all(words, setup)
        galleries = galleries_of(voiceprints, setup)
        session = spkv.Session(RATE, setup)
        for name, change in conditions.items():
            figures = measure(session, voiceprints, galleries, tests, change)
            if change is amid_words:  # those words are the owner's other phrases
                figures[3] = figures[5] = "-"
            rows.append(["phrase" if phrase else "voice alone", name, *figures])
    headings = ["voiceprint", "test", "EER", "owner passes", "stranger passes"]
    headings += ["owner's wrong word passes", "right word called wrong", "wrong word called wrong"]
    print_table("In %", headings, rows)
    print(f"\nTakes of another word refused: {odd_takes_refused(tests, setup):.1f} %")
    headings = ["enrols", "owner passes", "passes with one word wrong"]
    print_table("Three words, in %", headings, [longer_phrases(tests, setup)])
    shared = {
        "microphone": through(microphones[:1]),
        "room": through(rooms[:1]),
        "15 dB of one noise": with_noise(noises[:1], 15),
        "telephone": by_telephone,
        "noise suppressor": subtracted,
        "muffled": filtered("lowpass", 1000),
        "thin": filtered("highpass", 900),
        "tilted down": tilted(-12),
        "tilted up": tilted(12),
    }
    headings = [
        f"{kind}: {who}" for kind in ("voice alone", "phrase") for who in ("owners", "strangers")
    ]
    rows = shared_channels(args, words, tests, shared)
    print_table("Passing, in %", ["on both sides", *headings], rows)
    speech = read(clips_of(args.corpus / "train.tsv")[0][1])[RATE // 2 :][: 2 * RATE]
    print_table("A phrase of 2 s", ["voiceprint", "ms", "ms, new session", "bytes"], cost(speech))


if __name__ == "__main__":
    main()
