"""The binding takes audio as users hold it, and names what it cannot take."""

import array
import io
import pickle
import re

import numpy as np
import pytest
import soundfile
import spkv
from spkv import _abi, _core

RATE = 16000


class Tensor:
    """Like PyTorch's in this: numpy gets it only once it is detached."""

    def __init__(self, values, has_gradient=True):
        self.values, self.shape, self.has_gradient = values, values.shape, has_gradient

    def __array__(self, *_, **__):
        assert not self.has_gradient
        return self.values

    def detach(self):
        return Tensor(self.values, False)

    def is_floating_point(self):
        return True

    def cpu(self):
        return self

    float = cpu


def test_each_form_of_the_same_samples_gives_the_same(voice):
    clip = voice[0]
    floats = (clip / 32768).astype("<f4")
    expected = spkv.enroll(clip, RATE)
    for form, encoding in (
        (clip[None], None),
        (np.array([clip, clip]), None),
        (clip.astype(">i2"), None),
        (Tensor(floats[None]), None),
        (floats.tolist(), None),
        (array.array("h", clip), None),
        (clip, "s16"),
        (clip.tobytes(), "s16"),
        (bytearray(clip.tobytes()), "s16"),
        (memoryview(b"x" + floats.tobytes())[1:], "f32"),
    ):
        assert spkv.enroll(form, 16000.0, encoding=encoding).to_bytes() == expected.to_bytes()
    assert spkv.verify(expected, clip.tobytes(), RATE, encoding="s16") == spkv.verify(
        expected, clip, np.float32(RATE)
    )


@pytest.mark.parametrize("encoding", ["ulaw", "alaw"])
def test_interleaved_g711_bytes(owner, voice, encoding):
    file, raw = io.BytesIO(), {"format": "RAW", "subtype": encoding.upper()}
    soundfile.write(file, np.array([voice[3], voice[3] // 2]).T, RATE, **raw)
    decoded, _ = soundfile.read(io.BytesIO(file.getvalue()), channels=2, samplerate=RATE, **raw)
    with spkv.Session(RATE, channels=2, encoding=encoding) as session:
        with pytest.raises(ValueError, match="within a sample"):
            session.feed(file.getvalue()[:321])
        session.feed(file.getvalue())
        session.finish()
        assert session.verify(owner).score == pytest.approx(spkv.verify(owner, decoded, RATE).score)


def test_what_is_ambiguous_is_named(voice):
    with pytest.raises(TypeError, match="encoding='s16'"):
        spkv.embed(voice[0].tobytes(), RATE)
    with pytest.raises(TypeError, match="not str"):
        spkv.embed("owner.wav", RATE)
    with pytest.raises(ValueError, match=r"16000\.5 Hz"):
        spkv.embed(voice[0], 16000.5)
    with pytest.raises(ValueError, match="'mulaw'"):
        spkv.Session(RATE, encoding="mulaw")


def test_a_silent_take_is_left_out_and_reported(owner, voice):
    silence = np.zeros(RATE)
    with pytest.warns(UserWarning, match=r"takes\[1\] is left out: no speech"):
        voiceprint = spkv.enroll([voice[0], silence, *voice[1:3]], RATE)
    assert voiceprint.to_bytes() == owner.to_bytes()
    with pytest.raises(spkv.Error, match="no speech"):
        spkv.enroll([silence, silence], RATE)


def test_a_setup_pickles(voice):
    setup = spkv.Setup("full-band", spkv.Model.builtin("full-band"), relevance=4)
    voiceprint = spkv.enroll(voice[0], RATE, setup)
    first, copied, plain = (
        spkv.verify(voiceprint, voice[3], RATE, each).raw_score
        for each in (setup, pickle.loads(pickle.dumps(setup)), spkv.Setup("full-band"))
    )
    assert first == copied != plain


def test_a_wrong_handle_raises(owner, voice):
    session, model = spkv.Session.of(voice[3], RATE), spkv.Model.builtin()
    for mistake in (
        lambda: session.verify(model),
        lambda: session.verify(owner.to_bytes()),
        lambda: session.identify(spkv.Store()),
        lambda: session.verify_each([owner]),
        lambda: spkv.verify(owner, voice[3], RATE, model),
        lambda: spkv.Session(RATE, 2),
        lambda: spkv.Setup(model=owner),
        lambda: spkv.Store().put("a", model, owner),
        lambda: spkv.Gallery().add("a", session),
    ):
        with pytest.raises(TypeError, match="is needed, not"):
            mistake()


def test_the_kinds_of_handles_are_the_headers(root):
    header = (root / "include/spkv.h").read_text()
    declared = dict(re.findall(r"SPKV_API [^;(]*spkv_(\w+)\(([^;]*)\);", header))
    for name, kinds in _abi.HANDLE_ARGUMENTS.items():
        for position, kind in kinds.items():
            assert f"spkv_{kind} *" in declared[name].split(",")[position]


def test_bytes_past_2_gib(monkeypatch):
    """Pages that are never written take no memory, so only the copy does."""
    data = np.zeros((1 << 31) + 5, np.uint8)
    data[-1] = 7
    small = _core.Bytes._wrap(_core.create("bytes_create", b"x", 1))
    monkeypatch.setitem(_abi.FUNCTIONS, "bytes_size", lambda _: len(data))
    monkeypatch.setitem(_abi.FUNCTIONS, "bytes_data", lambda _: data.ctypes.data)
    copy = small.copy()
    assert (len(copy), copy[-1]) == (len(data), 7)
