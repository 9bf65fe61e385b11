"""Prints the tables of docs/conversations.md on one voice, and of docs/call-centre.md.

All of the audio is made from speakers whom the built-in network has never heard.
"""

import argparse
import functools
import itertools
import re
import time
from pathlib import Path

import numpy as np
import spkv
from made_up import (
    RATE,
    any_of,
    by_speaker,
    held_out_speakers,
    in_room,
    populations,
    read,
    read_list,
    through_telephone,
    training_sounds,
    without_long_pauses,
)

CONDITIONS = ["clean", "telephone", "microphone", "room", "noise at 15 dB", "noise at 5 dB"]
PACKET = RATE // 10


class Bench:
    def __init__(self, corpus, model, share):
        self.corpus, self.model, self.share = corpus, model, share
        self.readers, self.learners = populations(corpus)

    def setup(self, **options):
        return spkv.Setup(model=self.model, **options)

    def draws(self, count, purpose):
        return [np.random.default_rng([purpose, i]) for i in range(max(int(count * self.share), 1))]

    def people(self, random, count, learners=False):
        """Each one's speech in one sitting."""
        people = self.learners if learners else self.readers
        chosen = random.choice(len(people), count, replace=False)
        return [speech_of(random.permutation(people[i]), random) for i in chosen]

    def degraded(self, samples, condition, random):
        noises, microphones, rooms = training_sounds(self.corpus)
        if condition in ("microphone", "room"):
            samples = in_room(
                samples, any_of(rooms if condition == "room" else microphones, random)
            )
        noise = np.resize(any_of(noises, random), len(samples))
        snr_db = int(condition.split()[2]) if condition.startswith("noise") else 35
        samples = samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)
        if condition == "telephone":
            samples = through_telephone(samples)
        return (0.7 * samples / np.abs(samples).max()).astype(np.float32)

    def enrolled(self, samples, **options):
        """A voiceprint, or else None and the reason."""
        with spkv.Enrollment(RATE, self.setup(enroll_seconds=0, **options)) as enrollment:
            enrollment.feed(samples)
            try:
                return enrollment.finish(), "none"
            except spkv.Error:
                return None, enrollment.progress.reason

    def running(self, voiceprint, samples, **options):
        """The result after each packet."""
        with spkv.Session(RATE, self.setup(**options)) as session:
            for start in range(0, len(samples), PACKET):
                session.feed(samples[start : start + PACKET])
                yield session.verify(voiceprint)

    @functools.cached_property
    def anyone(self):
        return self.enrolled(speech_of(self.readers[0][:3], np.random.default_rng(0)))[0]


@functools.cache
def clip(path):
    return without_long_pauses(read(path))


def speech_of(paths, random):
    return np.concatenate([clip(path) for path in paths]) * 10 ** random.uniform(-0.15, 0.15)


def talk(voices, turns, random):
    """Takes each (speaker, seconds) from the front of that voice. Also gives where each starts."""
    pieces = []
    for speaker, seconds in turns:
        words, voices[speaker] = np.split(voices[speaker], [int(seconds * RATE)])
        pieces.append(np.append(words, np.zeros(int(random.uniform(0, 0.5) * RATE))))
    return np.concatenate(pieces), np.cumsum([0, *map(len, pieces)]) / RATE


def dialogue(seconds, random, speakers=(1, 0)):
    turns = []
    for speaker in itertools.cycle(speakers):
        if sum(length for _, length in turns) >= seconds:
            return turns
        turns.append((speaker, np.exp(random.uniform(0, np.log(6)))))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def several(bench):
    kinds = {
        "one voice, 3.5 s": lambda _: [(0, 3.5)],
        "one voice, 12 s": lambda _: [(0, 12)],
        "one voice, 45 s": lambda _: [(0, 45)],
        "two, 3.5 s each": lambda _: [(0, 3.5), (1, 3.5)],
        "two, 6 s each": lambda _: [(0, 6), (1, 6)],
        "two in turns, 20 s": functools.partial(dialogue, 20),
    }
    row("% called several", *CONDITIONS, "all")
    for name, turns in kinds.items():
        found = [[] for _ in CONDITIONS]
        for i, random in enumerate(bench.draws(300 if "45" in name else 600, 1)):
            voices = bench.people(random, 2, learners=i // 6 % 3 == 2 and "45" not in name)
            samples = talk(voices, turns(random), random)[0]
            samples = bench.degraded(samples, CONDITIONS[i % 6], random)
            reason = spkv.verify(bench.anyone, samples, RATE, bench.setup()).reason
            found[i % 6].append(reason == "several-voices")
        row(name, *map(percent, found), percent(np.concatenate(found)))


def shared(bench):
    """Each take and test begins with the same third voice."""
    row("on both sides", "voices", "% enrolled", "% of owners pass", "% of strangers pass")
    for name, seconds, condition in [("1.5 s prompt", 1.5, "clean"), ("agent", 4, "telephone")]:
        for voices in ("unchecked", "one"):
            enrolled, passes = [], []
            for random in bench.draws(150, 2):
                third, *callers = bench.people(random, 6)
                clips = [
                    bench.degraded(
                        talk([third, voice], [(0, seconds), (1, 4)], random)[0], condition, random
                    )
                    for voice in (callers[0][10 * RATE :], *callers)
                ]
                voiceprint, _ = bench.enrolled(clips[0], voices=voices)
                enrolled.append(voiceprint is not None)
                setup = bench.setup(voices=voices)
                passes.append(
                    [
                        bool(voiceprint and spkv.verify(voiceprint, c, RATE, setup))
                        for c in clips[1:]
                    ]
                )
            passes = np.array(passes)
            row(name, voices, percent(enrolled), percent(passes[:, 0]), percent(passes[:, 1:]))


def handovers(bench):
    row("call", "% of handovers reported", "median delay, s", "% of minutes with a false one")
    for name, conditions in [
        ("any condition", CONDITIONS),
        ("telephone", ["telephone"]),
        ("with the agent, ignored", ["telephone"]),
    ]:
        delays, false = [], []
        for i, random in enumerate(bench.draws(200, 3)):
            owner, other, agent = bench.people(random, 3)
            heard = functools.partial(
                bench.degraded, condition=conditions[i % len(conditions)], random=random
            )
            before, after, alone, ignored = [(0, random.uniform(6, 14))], [(2, 12)], [(0, 60)], []
            if "agent" in name:
                before, after = dialogue(20, random), dialogue(24, random, (2, 1))
                alone, ignored = (
                    dialogue(56, random),
                    [bench.enrolled(heard(agent[-10 * RATE :]))[0]],
                )
            follow = functools.partial(
                bench.running, bench.anyone, follow=1, ignore=[v for v in ignored if v]
            )
            samples, starts = talk([owner, agent, other], before + after, random)
            changes = [result.changes for result in follow(heard(samples))]
            changes = np.array(changes[int(starts[len(before)] * 10) :])
            delays.append(np.argmax(changes > changes[0]) / 10 or np.inf)
            samples = talk([owner, agent], alone, random)[0]
            minutes = len(samples) / RATE / 60
            false.append(min(list(follow(heard(samples)))[-1].changes, 1) / minutes)
        row(name, percent(np.isfinite(delays)), f"{np.median(delays):.1f}", percent(false))


def long_strangers(bench):
    """Nobody has ten minutes, so their speech comes round again, in other orders and cuts."""
    row("a stranger's ten minutes on the telephone", "% ever accepted", "pairs")
    draws = bench.draws(len(bench.readers), 4)
    heard = functools.partial(bench.degraded, condition="telephone", random=draws[0])
    names = []
    for i, paths in enumerate(bench.readers):
        if voiceprint := bench.enrolled(heard(speech_of(paths, draws[0])[: 12 * RATE]))[0]:
            names.append((i, voiceprint))
    for name, options in [("`follow`", {"follow": 1}), ("`window=3`", {"window": 3})]:
        ever = []
        for i, random in enumerate(draws):
            rounds = [speech_of(random.permutation(bench.readers[i]), random) for _ in range(15)]
            samples = heard(np.concatenate(rounds)[: 600 * RATE])
            others = [voiceprint for owner, voiceprint in names if owner != i]
            accepted = np.zeros(len(others), bool)
            with spkv.Session(RATE, bench.setup(**options)) as session:
                last = None
                for start in range(0, len(samples), RATE // 2):
                    session.feed(samples[start : start + RATE // 2])
                    if last != (last := session.verify(others[0]).end_sample):
                        accepted |= [bool(session.verify(other)) for other in others]
            ever.extend(accepted)
        row(name, percent(ever), len(ever))


def sittings(corpus):
    """Two for each held-out reader: their two longest chapters, or else the halves of one."""
    held_out = held_out_speakers(corpus)
    for speaker, clips in sorted(by_speaker(read_list(corpus / "train.tsv")).items()):
        if speaker in held_out and speaker.startswith("ls"):
            chapters = by_speaker([(path.name.split("-")[0], path) for _, path in sorted(clips)])
            first, *others = sorted(([path for _, path in c] for c in chapters.values()), key=len)[
                ::-1
            ]
            if others and sum(len(clip(path)) for path in others[0]) > 20 * RATE:
                yield first, others[0]
            else:
                yield first[::2], first[1::2]


def call_centre(bench):
    people = list(sittings(bench.corpus))
    apart = sum(a[0].name.split("-")[0] != b[0].name.split("-")[0] for a, b in people)
    print(f"{apart} of {len(people)} readers have two chapters")
    row("calls", "% enrolled", "% of owners pass", "% of strangers pass", "% of agents alone pass")
    for name in ("the caller's channel", "mixed, the agent ignored", "mixed, `voices=any`"):
        enrolled, passes = [], []
        for random in bench.draws(200, 5):
            owner, agent, *strangers = (
                people[i] for i in random.choice(len(people), 7, replace=False)
            )

            def call(caller, turns, random=random, agent=agent):
                voices = [
                    speech_of(random.permutation(paths), random) for paths in (caller, agent[1])
                ]
                return bench.degraded(talk(voices, turns, random)[0], "telephone", random)

            def turns(seconds, random=random, name=name):
                return [
                    turn for turn in dialogue(seconds, random) if "mixed" in name or not turn[0]
                ]

            known = bench.enrolled(call(agent[0], [(0, 12)]))[0]
            ignored = [known] if known and "mixed" in name else []
            voiceprint, _ = bench.enrolled(call(owner[0], turns(30)), ignore=ignored)
            enrolled.append(voiceprint is not None)
            setup = bench.setup(voices="any") if "any" in name else bench.setup(ignore=ignored)
            calls = [call(caller[1], turns(20)) for caller in (owner, *strangers)]
            if voiceprint:
                calls.append(call(owner[1], [(1, 12)]))
                passes.append([bool(spkv.verify(voiceprint, c, RATE, setup)) for c in calls])
        passes = np.array(passes)
        row(name, percent(enrolled), *map(percent, (passes[:, 0], passes[:, 1:-1], passes[:, -1])))


def cost(bench):
    row("audio", "CPU time over that with `voices=unchecked`", "with `follow`")
    speech = bench.people(np.random.default_rng(6), 1)[0]
    setups = [bench.setup(voices="unchecked"), bench.setup(), bench.setup(follow=1)]
    sessions = [spkv.Session(RATE, setup) for setup in setups]
    for seconds in (4, 40):
        samples, best = (speech[: seconds * RATE] / 10).astype(np.float32), np.full(3, np.inf)
        for _, (i, session) in itertools.product(range(30), enumerate(sessions)):
            session.reset()
            start = time.process_time()
            session.feed(samples)
            session.finish()
            session.verify(bench.anyone)
            best[i] = min(best[i], time.process_time() - start)
        row(f"{seconds} s", *(f"{ratio:.2f}" for ratio in best[1:] / best[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=spkv.Model.from_file, help="instead of the built-in one")
    parser.add_argument("--only", default="", help="a pattern for the names of the tables")
    parser.add_argument("--share", type=float, default=1, help="of the recordings to run")
    given = parser.parse_args()
    bench = Bench(given.corpus, given.model, given.share)
    for table in (several, shared, handovers, long_strangers, call_centre, cost):
        if re.search(given.only, table.__name__):
            print(f"\n{table.__name__}")
            table(bench)


if __name__ == "__main__":
    main()
