"""The Python binding."""

import copy
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spkv
from spkv import _abi

RATE = 16000


def test_it_declares_the_whole_header(root):
    header = (root / "include/spkv.h").read_text()
    declared = dict(re.findall(r"SPKV_API [^;(]*spkv_(\w+)\(([^;]*)\);", header))
    counts = {name: 0 if text == "void" else text.count(",") + 1 for name, text in declared.items()}
    assert counts == {name: len(function.argtypes) for name, function in _abi.FUNCTIONS.items()}


def test_it_says_what_the_tool_says(owner, voice, other, tool, store, reader):
    result = spkv.verify(owner, voice[3], RATE)
    expected = tool.json("verify", *store, "reader", reader[3])
    for name, value in expected.items():
        assert getattr(result, name) == (pytest.approx(value) if type(value) is float else value)
    assert (
        result
        and not spkv.verify(owner, other[4], RATE)
        and not spkv.verify(owner, np.zeros(9), RATE)
    )


def test_any_layout_of_the_same_samples_scores_the_same(owner, voice):
    clip = voice[3]
    forms = [
        clip / 32768,
        clip.astype(np.int32) << 16,
        np.repeat(clip, 2)[::2],
        np.array([clip, clip]).T,
    ]
    assert {spkv.verify(owner, form, RATE).score for form in forms} == {
        spkv.verify(owner, clip, RATE).score
    }


def test_mistakes_raise(owner, voice):
    with pytest.raises(spkv.Error, match="16-bit scale") as caught:
        spkv.verify(owner, voice[3].astype(float), RATE)
    assert caught.value.status == "audio"
    with pytest.raises(spkv.Error, match="channels"):
        spkv.verify(owner, np.zeros((40, 900)), RATE)
    with pytest.raises(TypeError):
        spkv.verify(owner, voice[3].astype(np.uint8), RATE)
    with pytest.raises(spkv.Error, match="unknown option 'false-acept'"):
        spkv.Session(RATE, spkv.Setup(false_acept=0.1))
    with pytest.raises(ValueError, match="NUL"):
        spkv.Store().put("a\0b", owner)
    with spkv.Session(RATE) as session, pytest.raises(TypeError):
        copy.copy(session)
    with pytest.raises(spkv.Error, match="closed"):
        session.feed(voice[0])


def test_streaming_enrolment_and_adaptation(voice):
    with spkv.Enrollment(RATE) as enrollment:
        enrollment.feed(voice[1])
        assert (enrollment.progress.reason, enrollment.progress.takes) == ("needs-more-speech", 0)
        enrollment.end_take()
        enrollment.feed(voice[2])
        voiceprint = enrollment.finish()
    session = spkv.Session.of(voice[3], RATE)
    assert voiceprint.info.takes == 2
    assert session.verify(session.adapt(voiceprint)).score > session.verify(voiceprint).score


def test_store_gallery_and_matrix(owner, voice, other, tmp_path):
    both = {"Zoë": owner, "cards": pickle.loads(pickle.dumps(spkv.enroll(other[:4], RATE)))}
    with spkv.Store(tmp_path / "s.db", create_missing=True) as first, spkv.Store() as second:
        first.put_batch(both)
        second.import_bytes(first.export_bytes())
        first.remove("Zoë")
        assert (first.ids(), second.ids()) == (["cards"], ["Zoë", "cards"])
        voiceprint, model = second.get("Zoë")
        assert (voiceprint.to_bytes(), model.info.fingerprint) == (
            owner.to_bytes(),
            owner.info.model_fingerprint,
        )
        gallery = spkv.Gallery()
        gallery.add_store(second)
    matches = spkv.Session.of(other[4], RATE).identify(gallery, 5)
    assert [(name, bool(result)) for name, result in matches] == [("cards", True), ("Zoë", False)]
    clips = [voice[3], voice[4], other[4]]
    expected = [[spkv.verify(v, clip, RATE).score for v in both.values()] for clip in clips]
    np.testing.assert_allclose(spkv.score_matrix(both.values(), clips, RATE), expected, atol=1e-5)


def test_embeddings_from_many_threads(voice, other):
    with ThreadPoolExecutor(4) as pool:
        vectors = list(
            pool.map(lambda clip: spkv.embed(clip, RATE), [voice[0], voice[3], other[4]] * 4)
        )
    np.testing.assert_array_equal(vectors[:3], vectors[9:])
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_features_and_training(voice, other):
    assert spkv.extract(other[0], RATE, {"cepstra": 12}).rows.shape == (108, 12)
    trainer = spkv.Trainer("full-band", mixtures=8)
    for clip in voice + other:
        trainer.add("anyone", clip, RATE)
    with pytest.raises(ZeroDivisionError):
        trainer.finish(lambda done: 1 / 0)
    reports = []
    assert (trainer.finish(reports.append).info.mixtures, reports[-1]) == (8, 1)


class MeanSpectrum(spkv.Strategy):
    name, model = "mean-spectrum", "full-band"

    def plan(self, context):
        return context.model.dimension + 1, context.model.dimension + 1

    def feed(self, context, state, features, powers, speech):
        state += np.append(speech @ features, speech.sum())

    def enroll(self, context, state, payload):
        payload[:] = state

    def score(self, context, state, payload):
        return -float(np.linalg.norm(state / state[-1] - payload / payload[-1]))


def test_a_strategy_in_python(voice, other):
    setup = spkv.Setup(MeanSpectrum())
    voiceprint = spkv.enroll(voice[:3], RATE, setup)
    assert voiceprint.info.strategy == "mean-spectrum"
    assert (
        0
        > spkv.verify(voiceprint, voice[3], RATE, setup).score
        > spkv.verify(voiceprint, other[4], RATE, setup).score
    )
