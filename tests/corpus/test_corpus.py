"""What only many speakers can show. These need the corpus of docs/training.md."""

import numpy as np
import protocol
import pytest
import soundfile
import spkv
from protocol import RATE, enrolled, recordings_of

HOLDING_SPEECH = {"airport", "babble", "restaurant"}


def unmet(shortfall):
    """A goal that docs/accuracy.md lists as unmet. Meeting it fails too, until the mark goes."""
    return pytest.mark.xfail(reason=shortfall, raises=Shortfall, strict=True)


class Shortfall(AssertionError):
    """Only this is excused, so a test's other checks still count."""


def goal(is_met):
    if not is_met:
        raise Shortfall


@pytest.fixture(scope="module")
def read(corpus):
    return {
        name: recordings_of(corpus / f"read/{name}.tsv")
        for name in ("enroll", "same-session", "cross-session")
    }


@pytest.fixture(scope="module")
def voiceprints(read):
    return {speaker: spkv.enroll(clips, RATE) for speaker, clips in read["enroll"].items()}


def gallery_of(voiceprints, setup=None):
    gallery = spkv.Gallery(setup)
    for speaker, voiceprint in voiceprints.items():
        if voiceprint:
            gallery.add(speaker, voiceprint)
    return gallery


def sessions_of(speakers, change=protocol.unchanged, setup=None):
    clips = [(speaker, clip) for speaker, some in speakers.items() for clip in some]
    for number, (speaker, clip) in enumerate(clips):
        yield speaker, spkv.Session.of(change(clip, number), RATE, setup)


def percent(name, outcomes):
    assert len(outcomes) > 0
    value = 100 * np.mean(outcomes)
    print(f"{name}: {value:.2f} % of {len(outcomes)}")
    return value


def decisions(sessions, voiceprints):
    """Those of the owners and those of the impostors, with no peers to help."""
    owners, impostors = [], []
    for speaker, session in sessions:
        for claimed, voiceprint in voiceprints.items():
            decision = session.verify(voiceprint).decision if voiceprint else "undecided"
            (owners if claimed == speaker else impostors).append(decision)
    return np.array(owners), np.array(impostors)


@unmet("a chainsaw and sneezes hold some speech")
def test_noise_is_no_voice(corpus, voiceprints):
    noises = [path for path in corpus.glob("noise/*/*") if path.stem not in HOLDING_SPEECH]
    assert len(noises) >= 30
    heard = set()
    for path in noises:
        session = spkv.Session.of(soundfile.read(path)[0], RATE)
        results = [session.verify(voiceprint) for voiceprint in voiceprints.values()]
        assert is_refused([session]) and not any(results)
        if results[0].reason != "no-speech":
            heard.add(path.stem)
    assert heard <= {"esc-chainsaw", "esc-person-sneeze"}
    goal(not heard)


def is_refused(sessions, resumed=None):
    with spkv.Enrollment(RATE) as enrollment:
        if resumed:
            enrollment.resume(resumed)
        try:
            for session in sessions:
                enrollment.add_session(session)
            enrollment.finish()
        except spkv.Error:
            return True
    return False


@unmet("too many owners' top-ups are refused")
def test_enrolment_refuses_strangers_and_not_owners(corpus, read, voiceprints):
    lists = [read["enroll"], *map(recordings_of, corpus.glob("phrase/*/enroll.tsv"))]
    refused = [
        is_refused([spkv.Session.of(clip, RATE) for clip in clips])
        for some in lists
        for clips in some.values()
    ]
    owners, strangers = [], []
    for number, (speaker, session) in enumerate(sessions_of(read["cross-session"])):
        owners.append(is_refused([session], voiceprints[speaker]))
        others = [print_ for name, print_ in voiceprints.items() if name != speaker]
        strangers += [is_refused([session], other) for other in others[number % 6 :: 6]]
    assert percent("enrolments refused", refused) < 1
    assert percent("strangers' top-ups refused", strangers) >= 97
    goal(percent("owners' top-ups refused", owners) <= 8)


def one_second(clip, _):
    return clip[RATE : 2 * RATE]


@unmet("too many owners are rejected on 1 s")
def test_a_reject_means_a_stranger(read, voiceprints):
    owners, _ = decisions(sessions_of(read["cross-session"], one_second), voiceprints)
    _, impostors = decisions(sessions_of(read["cross-session"]), voiceprints)
    assert percent("1 s, owners accepted", owners == "accept") >= 45
    assert percent("3 to 4 s, impostors undecided", impostors == "undecided") <= 10
    goal(percent("1 s, owners rejected", owners == "reject") <= 8)


def test_further_utterances_help_owners_within_the_rate(read, voiceprints):
    owners, impostors = [], []
    for speaker, clips in read["cross-session"].items():
        for first in range(0, len(clips) - 2, 3):
            session, outcomes = spkv.Session(RATE), dict.fromkeys(voiceprints, "undecided")
            for clip in clips[first : first + 3]:
                session.feed(one_second(clip, 0))
                session.finish()
                for claimed in [name for name in outcomes if outcomes[name] == "undecided"]:
                    outcomes[claimed] = session.verify(voiceprints[claimed]).decision
                session.continue_()
            owners.append(outcomes.pop(speaker) == "accept")
            impostors += [outcome == "accept" for outcome in outcomes.values()]
    assert percent("up to three utterances of 1 s, impostors accepted", impostors) <= 1
    assert percent("up to three utterances of 1 s, owners accepted", owners) >= 70


def identified(sessions, galleries):
    """Whether each member's clip is named rightly, and whether each stranger's is named at all."""
    members, strangers = [], []
    for speaker, session in sessions:
        for gallery, names in galleries:
            named = [name for name, result in session.identify(gallery) if result]
            if speaker in names:
                members.append(named == [speaker])
            else:
                strangers.append(bool(named))
    return members, strangers


def test_identification_among_20(read, voiceprints):
    some = dict(list(voiceprints.items())[::2])
    galleries = [(gallery_of(some), some)]
    members, strangers = identified(sessions_of(read["same-session"]), galleries)
    strangers += identified(sessions_of(read["cross-session"]), galleries)[1]
    assert percent("among 20, strangers named", strangers) <= 2
    assert percent("among 20, same session, members named", members) >= 90


@unmet("too few members are named")
def test_identification_among_5(read, voiceprints):
    homes = [dict(list(voiceprints.items())[first::8]) for first in range(8)]
    sessions = sessions_of(read["cross-session"], protocol.first_two_seconds)
    members, strangers = identified(sessions, [(gallery_of(home), home) for home in homes])
    assert percent("among 5, strangers named", strangers) <= 2
    goal(percent("among 5, 2 s of another day, members named", members) >= 65)


@unmet("too few members are named")
def test_identification_among_2000(corpus, read, voiceprints):
    some = dict(list(voiceprints.items())[::2])
    gallery, brief = gallery_of(some), spkv.Setup(enroll_seconds=0)
    for speaker, path in dict(protocol.clips_of(corpus / "train.tsv")).items():
        if len(gallery) == 2000:
            break
        clip = soundfile.read(path, dtype="float32", frames=4 * RATE)[0]
        if voiceprint := enrolled({speaker: [clip]}, brief)[speaker]:
            gallery.add(speaker, voiceprint)
    assert len(gallery) == 2000
    members, strangers = identified(sessions_of(read["same-session"]), [(gallery, some)])
    strangers += identified(sessions_of(read["cross-session"]), [(gallery, some)])[1]
    assert percent("among 2,000, strangers named", strangers) <= 2
    goal(percent("among 2,000, same session, members named", members) >= 70)


def test_no_run_of_results_accepts_more_impostors_than_asked(read, voiceprints):
    gallery, accepted = gallery_of(voiceprints), []
    for speaker, clips in read["cross-session"].items():
        session, ever = spkv.Session(RATE), np.zeros(len(gallery), bool)
        for chunk in np.array_split(np.concatenate(clips), 200):
            session.feed(chunk)
            ever |= session.verify_each(gallery)["decision"] == 1
        accepted += [value for name, value in zip(gallery, ever, strict=True) if name != speaker]
    assert percent("impostors accepted at any time in 45 s", accepted) <= 1


def with_both_sides(corpus, read, kind, number=0, strategy="embedding"):
    """The decisions when the enrolment has come through the tests' channel."""
    setup, change = spkv.Setup(strategy), protocol.Corpus(corpus, corpus).shared_conditions()

    def degrade(clip, place):
        changed = change[kind][number](clip, place)
        return changed * 0.5 / np.abs(changed).max()

    takes = {
        speaker: [degrade(clip, 1000 + 10 * first + i) for i, clip in enumerate(clips)]
        for first, (speaker, clips) in enumerate(read["enroll"].items())
    }
    tests = {speaker: clips[::2] for speaker, clips in read["cross-session"].items()}
    return decisions(sessions_of(tests, degrade, setup), enrolled(takes, setup))


ODD_MICROPHONE = ("microphone", 2)
ORDINARY = [("telephone", 0), ("lost packets", 0), ("noise", 2), ("microphone", 0)]
WITHOUT_PEERS = unmet("it takes peers to hold the rate here")


@pytest.mark.parametrize(
    "channel", [*ORDINARY, ODD_MICROPHONE, pytest.param(("room", 0), marks=WITHOUT_PEERS)]
)
def test_the_rate_holds_with_the_same_on_both_sides(corpus, read, channel):
    owners, impostors = with_both_sides(corpus, read, *channel)
    assert percent(f"{channel} on both sides, owners accepted", owners == "accept") >= 60
    goal(percent(f"{channel} on both sides, impostors accepted", impostors == "accept") <= 2)


@pytest.mark.parametrize(
    "kind",
    [
        "muffled",
        "tilted",
        "whisper",
        pytest.param("noise suppressor", marks=WITHOUT_PEERS),
        pytest.param("wrong rate", marks=WITHOUT_PEERS),
    ],
)
def test_three_times_the_rate_holds_with_strong_processing(corpus, read, kind):
    _, impostors = with_both_sides(corpus, read, kind)
    goal(percent(f"{kind} on both sides, impostors accepted", impostors == "accept") <= 3)


@pytest.mark.parametrize("strategy", spkv.strategies()[1:])
def test_a_mixture_holds_three_times_the_rate_with_one_odd_microphone(corpus, read, strategy):
    _, impostors = with_both_sides(corpus, read, *ODD_MICROPHONE, strategy)
    assert percent(f"{strategy}, impostors accepted", impostors == "accept") <= 3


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
