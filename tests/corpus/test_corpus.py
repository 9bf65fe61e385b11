"""What only many speakers can show. These need the corpus of docs/training.md."""

from collections import defaultdict

import numpy as np
import pytest
import soundfile
import spkv
from scipy import signal

RATE = 16000
HOLDING_SPEECH = {"airport", "babble", "restaurant"}


def speakers(path):
    clips = defaultdict(list)
    for line in path.read_text().splitlines():
        speaker, name = line.split("\t")
        clips[speaker].append(soundfile.read(path.parent / name, dtype="float32")[0])
    return clips


@pytest.fixture(scope="module")
def read(corpus):
    return {
        name: speakers(corpus / f"read/{name}.tsv")
        for name in ("enroll", "same-session", "cross-session")
    }


@pytest.fixture(scope="module")
def voiceprints(read):
    return {speaker: spkv.enroll(clips, RATE) for speaker, clips in read["enroll"].items()}


def gallery_of(voiceprints, setup=None):
    gallery = spkv.Gallery(setup)
    for speaker, voiceprint in voiceprints.items():
        gallery.add(speaker, voiceprint)
    return gallery


def percent(name, outcomes):
    value = 100 * np.mean(outcomes)
    print(f"{name}: {value:.2f} % of {len(outcomes)}")
    return value


def test_noise_is_no_voice(corpus):
    for path in corpus.glob("noise/*/*"):
        if path.stem not in HOLDING_SPEECH:
            with pytest.raises(spkv.Error, match="no speech"):
                spkv.embed(soundfile.read(path)[0], RATE)


def is_refused(clips, resumed=None):
    with spkv.Enrollment(RATE) as enrollment:
        if resumed:
            enrollment.resume(resumed)
        try:
            for clip in clips:
                enrollment.add_session(spkv.Session.of(clip, RATE))
            enrollment.finish()
        except spkv.Error:
            return True
    return False


def test_enrolment_refuses_strangers_and_not_owners(corpus, read, voiceprints):
    lists = [read["enroll"], *map(speakers, corpus.glob("phrase/*/enroll.tsv"))]
    assert (
        percent(
            "enrolments refused", [is_refused(clips) for some in lists for clips in some.values()]
        )
        < 1
    )
    later = read["cross-session"]
    assert (
        percent(
            "top-ups refused",
            [is_refused([clip], voiceprints[s]) for s in later for clip in later[s]],
        )
        < 1
    )
    pairs = [(s, other) for s in later for other in later if s != other]
    assert (
        percent(
            "strangers refused",
            [is_refused(later[other][:3], voiceprints[s]) for s, other in pairs],
        )
        > 70
    )


def test_identification(read, voiceprints):
    gallery = gallery_of(dict(list(voiceprints.items())[::2]))
    named, mistaken = [], []
    for session in ("same-session", "cross-session"):
        for speaker, clips in read[session].items():
            for clip in clips:
                [(name, result)] = spkv.Session.of(clip, RATE).identify(gallery)
                if speaker not in gallery:
                    mistaken.append(bool(result))
                elif session == "same-session":
                    named.append(bool(result) and name == speaker)
    assert percent("strangers identified", mistaken) <= 2
    assert percent("owners named", named) >= 90


def test_no_run_of_results_accepts_more_impostors_than_asked(read, voiceprints):
    gallery, accepted = gallery_of(voiceprints), []
    for speaker, clips in read["cross-session"].items():
        session, ever = spkv.Session(RATE), np.zeros(len(gallery), bool)
        for chunk in np.array_split(np.concatenate(clips), 200):
            session.feed(chunk)
            ever |= session.verify_each(gallery)["decision"] == 1
        accepted += [value for name, value in zip(gallery, ever, strict=True) if name != speaker]
    assert percent("impostors accepted at any time in 45 s", accepted) <= 1


def degradations(corpus):
    noise = soundfile.read(corpus / "noise/test/street.opus")[0]
    microphones, rooms = (
        [soundfile.read(path)[0] for path in sorted((corpus / kind / "test").iterdir())]
        for kind in ("microphone", "room")
    )
    band = signal.butter(4, [300, 3400], "band", fs=8000, output="sos")
    random = np.random.default_rng(0)

    def noisy(x):
        added = np.roll(noise, random.integers(len(noise)))[: len(x)]
        return x + added * x.std() / added.std() * 10 ** (-15 / 20)

    def through(response):
        return lambda x: signal.fftconvolve(x, response)[: len(x)]

    return {
        "telephone": lambda x: signal.resample_poly(
            signal.sosfilt(band, signal.resample_poly(x, 1, 2)), 2, 1
        ),
        "lost packets": lambda x: x
        * np.repeat(random.random(len(x) // 320 + 1) > 0.05, 320)[: len(x)],
        "noise": noisy,
        "microphone": through(microphones[0]),
        "odd microphone": through(microphones[2]),
        "room": through(rooms[0]),
    }


def decisions_with_both_sides(read, change, strategy="embedding"):
    """Whether each impostor, and each owner, is accepted."""
    setup = spkv.Setup(strategy)

    def degrade(clip):
        changed = change(clip)
        return changed * 0.5 / np.abs(changed).max()

    gallery = gallery_of(
        {
            s: spkv.enroll(list(map(degrade, clips)), RATE, setup)
            for s, clips in read["enroll"].items()
        },
        setup,
    )
    owners, impostors = [], []
    for speaker, clips in read["cross-session"].items():
        for clip in clips[::2]:
            decisions = spkv.Session.of(degrade(clip), RATE, setup).verify_each(gallery)["decision"]
            for claimed, decision in zip(gallery, decisions, strict=True):
                (owners if claimed == speaker else impostors).append(decision == 1)
    return impostors, owners


@pytest.mark.parametrize(
    "name", ["telephone", "lost packets", "noise", "microphone", "odd microphone", "room"]
)
def test_the_rate_holds_with_the_same_on_both_sides(corpus, read, name):
    impostors, owners = decisions_with_both_sides(read, degradations(corpus)[name])
    assert percent(f"{name} on both sides, impostors accepted", impostors) <= 2
    assert percent(f"{name} on both sides, owners accepted", owners) >= 60


@pytest.mark.parametrize("strategy", ["full-band", "reliable-selection", "bias-compensation"])
def test_a_mixture_holds_three_times_the_rate_with_one_odd_microphone(corpus, read, strategy):
    impostors, _ = decisions_with_both_sides(read, degradations(corpus)["odd microphone"], strategy)
    assert percent(f"{strategy}, impostors accepted", impostors) <= 3


def test_a_calibration_on_ones_own_speakers_reaches_the_store(corpus, tool, store, reader):
    before = tool.json("verify", *store, "reader", reader[3])
    rows = [
        line for line in (corpus / "train.tsv").read_text().splitlines() if line.startswith("so")
    ][:260]
    (tool.folder / "own.tsv").write_text(
        "".join(row.replace("\t", f"\t{corpus}/") + "\n" for row in rows)
    )
    tool("calibrate", *store, "own.tsv")
    after = tool.json("verify", *store, "reader", reader[3])
    assert after["score"] == before["score"] and after["llr"] != before["llr"]
