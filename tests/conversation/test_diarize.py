"""Who spoke when, through the tool and through Python; and the measure of it."""

from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import spkv
from error_rate import speakers_of, tally, turns_of

RATE = 16000
SVG = "{http://www.w3.org/2000/svg}"


def samples_of(*paths):
    return np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])


@pytest.fixture(scope="module")
def dialogue(reader, cards):
    """Samples, and the true turns."""
    parts = [samples_of(reader[3]), samples_of(*cards), samples_of(reader[4])]
    ends = np.cumsum([len(part) / RATE for part in parts])
    return np.concatenate(parts), list(zip("aba", [0, *ends[:-1]], ends, strict=True))


@pytest.fixture
def call(tmp_path, dialogue):
    soundfile.write(tmp_path / "the call.1.wav", dialogue[0], RATE)
    return "the call.1.wav"


def confusion(found, dialogue):
    _, _, confused, speech = tally(dialogue[1], found, np.ones(len(dialogue[0]) // 160, bool))
    assert sum(end - start for _, start, end in found) > 0.8 * len(dialogue[0]) / RATE
    return confused / speech


def test_the_measure_counts_each_kind_of_error():
    truth, counted = [("a", 0, 4), ("b", 4, 8)], np.ones(1000, bool)
    assert list(tally(truth, [(2, 0, 4.2), (1, 4.2, 8)], counted)) == [0, 0, 0, 698]
    assert list(tally(truth, [(2, 0, 1), (2, 2, 4), (1, 4, 8)], counted)[:3]) == [100, 0, 0]
    assert list(tally(truth, [(2, 0, 4), (1, 4, 8), (1, 9, 9.5)], counted)[:3]) == [0, 50, 0]
    assert list(tally(truth, [(2, 0, 4), (1, 4, 5), (3, 5, 6), (1, 6, 8)], counted)[:3]) == [
        0,
        0,
        100,
    ]
    assert list(tally(truth, [], counted)) == [698, 0, 0, 698]


def test_rttm_json_and_python_agree(tool, call, dialogue):
    rttm = tool("diarize", call).stdout
    for line in rttm.splitlines():
        assert line.split()[:3] == ["SPEAKER", r"the\x20call.1", "1"] and len(line.split()) == 10
    turns = turns_of(rttm)
    assert speakers_of(turns) == ["speaker-1", "speaker-2"]
    assert confusion(turns, dialogue) < 0.01
    rows = [(int(name[-1]) - 1, start, end) for name, start, end in turns]
    printed = tool.json("diarize", call)
    np.testing.assert_allclose(
        [(t["speaker"], t["start"], t["end"]) for t in printed["turns"]], rows
    )
    assert [speaker["id"] for speaker in printed["speakers"]] == [None, None]
    found = spkv.diarize(dialogue[0], RATE)
    np.testing.assert_allclose([(turn.speaker, turn.start, turn.end) for turn in found], rows)


def test_a_pipe_and_a_given_number(tool, call, tmp_path):
    piped = tool("diarize", "--speakers", 1, "-", input=(tmp_path / call).read_bytes()).stdout
    assert speakers_of(turns_of(piped)) == ["speaker-1"] and piped.startswith("SPEAKER stdin ")
    assert "--speakers" in tool.error("diarize", "--speakers", 0, call)
    assert "embeddings" in tool.error("diarize", "--strategy", "full-band", call)


def test_silence_has_no_turns(tool, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(RATE), RATE)
    done = tool("diarize", "--timeline", "quiet.svg", "quiet.wav")
    assert done.stdout == "" and "no speech" in done.stderr
    assert "no speech" in "".join(ElementTree.parse(tmp_path / "quiet.svg").getroot().itertext())
    assert tool.json("diarize", "quiet.wav") == {"seconds": 1, "speakers": [], "turns": []}
    assert spkv.diarize(np.zeros(RATE), RATE) == []


@pytest.mark.parametrize(
    ("name", "in_rttm"),
    [
        ('Zoë <b>&"\u00a0O', r'Zoë\x20<b>&"\xc2\xa0O'),
        ("speaker-2", r"\x73peaker-2"),
        ("<NA>", r"\x3cNA>"),
    ],
)
def test_only_an_accepted_speaker_is_named_and_the_id_stays_text(tool, call, reader, name, in_rttm):
    store = ["--store", "voices.db"]
    tool("enroll", *store, name, *reader[:3])
    turns = turns_of(tool("diarize", *store, "--timeline", "call.svg", call).stdout)
    assert turns[0][0] == in_rttm and speakers_of(turns) == sorted([in_rttm, "speaker-2"])
    speakers = tool.json("diarize", *store, call)["speakers"]
    assert [s["id"] for s in speakers] == [name, None] and speakers[0]["decision"] == "accept"
    picture = ElementTree.parse(tool.folder / "call.svg")
    assert name in [text.text for text in picture.iter(SVG + "text")]
    assert len([bar for bar in picture.iter(SVG + "rect") if bar.get("x")]) == len(turns)


def test_an_id_goes_to_one_speaker_at_most(tool, store, reader, tmp_path):
    samples = samples_of(*reader)
    soundfile.write(tmp_path / "alone.wav", samples, RATE)
    speakers = tool.json("diarize", *store, "--speakers", 2, "alone.wav")["speakers"]
    assert [speaker["decision"] for speaker in speakers] == ["accept", "accept"]
    speakers.sort(key=lambda speaker: speaker["llr"])
    assert [speaker["id"] for speaker in speakers] == [None, "reader"]
    gallery = spkv.Gallery()
    gallery.add("reader", spkv.enroll([samples_of(path) for path in reader[:3]], RATE))
    turns = spkv.diarize(samples, RATE, speakers=2, gallery=gallery)
    named = sum(turn.end - turn.start for turn in turns if turn.name)
    assert named == pytest.approx(speakers[1]["seconds"])


def test_the_timeline_never_replaces_the_recording(tool, call, tmp_path):
    before = (tmp_path / call).read_bytes()
    tool.error("diarize", "--timeline", call, call)
    assert (tmp_path / call).read_bytes() == before
    assert (
        ElementTree.fromstring(tool("diarize", "--timeline", "-", call).stdout).tag == SVG + "svg"
    )


def test_a_speaker_of_one_call_is_enrolled_and_named_in_another(dialogue, reader, cards):
    with spkv.Diarizer(RATE) as diarizer:
        for packet in np.array_split(dialogue[0], 100):
            diarizer.feed(packet)
        with pytest.raises(spkv.Error, match="not finished"):
            diarizer.session(0)
        diarizer.finish()
        session = diarizer.session(0)
    with pytest.raises(spkv.Error, match="finished"):
        session.feed(dialogue[0])
    enrollment, gallery = spkv.Enrollment(RATE), spkv.Gallery()
    enrollment.add_session(session)
    gallery.add("reader", enrollment.finish())
    turns = spkv.diarize(samples_of(*cards, reader[0]), RATE, gallery=gallery)
    assert {(turn.speaker, turn.name) for turn in turns} == {(0, None), (1, "reader")}


def test_python_refuses_what_ctypes_would_take(dialogue):
    with pytest.raises(ValueError, match="speakers"):
        spkv.Diarizer(RATE, speakers=1 << 32)
    with pytest.raises(TypeError, match="setup"):
        spkv.Diarizer(RATE, spkv.Gallery())
    with pytest.raises(TypeError, match="gallery"):
        spkv.diarize(dialogue[0][:RATE], RATE, gallery=spkv.Setup())
