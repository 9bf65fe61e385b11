"""Audio files as people have them."""

import os
import resource
import struct

import numpy as np
import pytest
import soundfile

LOSSLESS = [
    ("WAV", "PCM_24", "FILE"),
    ("WAV", "PCM_32", "FILE"),
    ("WAV", "FLOAT", "FILE"),
    ("WAV", "DOUBLE", "FILE"),
    ("WAV", "PCM_16", "BIG"),
    ("WAVEX", "PCM_16", "FILE"),
    ("RF64", "PCM_16", "FILE"),
    ("FLAC", "PCM_16", "FILE"),
    ("NIST", "PCM_16", "FILE"),
    ("AIFF", "PCM_16", "FILE"),
]
LOSSY = [
    ("MP3", "MPEG_LAYER_III"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("WAV", "ULAW"),
    ("WAV", "ALAW"),
]


@pytest.fixture
def score_of(tool, store, tmp_path):
    """Of an accepted recording, which must be the same from a file and from a pipe."""

    def score(data, *options):
        (tmp_path / "clip").write_bytes(data)
        scores = [
            tool.json("verify", *store, *options, "reader", name, input=data)["raw_score"]
            for name in ("clip", "-")
        ]
        assert scores[0] == scores[1]
        return scores[0]

    return score


def encoded(path, tmp_path, kind, subtype, endian="FILE"):
    soundfile.write(tmp_path / "made", soundfile.read(path)[0], 16000, subtype, endian, kind)
    return (tmp_path / "made").read_bytes()


@pytest.mark.parametrize("form", LOSSLESS, ids="-".join)
def test_lossless_formats_score_the_same(score_of, reader, tmp_path, form):
    assert score_of(encoded(reader[3], tmp_path, *form)) == pytest.approx(
        score_of(reader[3].read_bytes()), abs=3e-3
    )


@pytest.mark.parametrize("form", LOSSY, ids="-".join)
def test_lossy_formats_score_nearly_the_same(score_of, reader, tmp_path, form):
    assert score_of(encoded(reader[3], tmp_path, *form)) == pytest.approx(
        score_of(reader[3].read_bytes()), abs=0.05
    )


def test_streamed_and_decorated_wav_and_raw_pcm(score_of, reader):
    data = reader[3].read_bytes()
    plain, form, samples = score_of(data), data[12:36], data[44:]
    extra = b"JUNK" + struct.pack("<I", 3001) + bytes(3002)
    for length in (0, 0x7FFFFFFF, 0xFFFFFFFF):
        sizes = struct.pack("<I", min(length + 36, 0xFFFFFFFF)), struct.pack("<I", length)
        assert score_of(b"RIFF" + sizes[0] + b"WAVE" + form + b"data" + sizes[1] + samples) == plain
    body = b"WAVE" + extra + form + extra + data[36:] + extra
    assert score_of(b"RIFF" + struct.pack("<I", len(body)) + body) == plain
    assert score_of(samples, "--rate", 16000) == plain
    stereo = np.repeat(np.frombuffer(samples, "<i2") / 32768, 2).astype("<f4")
    assert (
        score_of(stereo.tobytes(), "--rate", 16000, "--channels", 2, "--encoding", "f32") == plain
    )


def test_what_cannot_be_read_is_named(tool, store, reader, tmp_path):
    samples = soundfile.read(reader[3])[0]
    soundfile.write(tmp_path / "big.wav", samples * 32768, 16000, "FLOAT")
    soundfile.write(tmp_path / "nan.wav", np.append(samples, np.nan), 16000, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", samples, 4000)
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(500))
    (tmp_path / "a.raw").write_bytes(reader[3].read_bytes()[44:])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "cut.flac").write_bytes(encoded(reader[3], tmp_path, "FLAC", "PCM_16")[:200])
    causes = {
        "big.wav": "16-bit scale",
        "nan.wav": "NaN",
        "slow.wav": "4000 Hz",
        "a.m4a": "cut short",
        "a.raw": "--rate",
        "empty.wav": "empty",
        "cut.flac": "damaged",
        ".": "directory",
    }
    for name, cause in causes.items():
        message = tool.error("verify", *store, "reader", name)
        assert name in message and cause in message


def test_huge_inputs_are_refused_under_a_cap(tool, store, reader, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        if "ASAN_OPTIONS" not in os.environ:
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    with (tmp_path / "huge").open("wb") as file:
        file.truncate(50 << 30)
    (tmp_path / "liar").write_bytes(b"SPKVMODL" + struct.pack("<IIQ", 1, 0, 1 << 60) + bytes(99))
    soundfile.write(tmp_path / "wide.wav", np.zeros((10, 1000)), 16000)
    for words, cause in (
        (["info", "--model", "huge"], "limit"),
        (["info", "--model", "/dev/zero"], "limit"),
        (["info", "--model", "liar"], "damaged"),
        (["import", *store, "huge"], "limit"),
        (["score", "--enroll", "huge", "--test", "huge"], "limit"),
        (["list", "--store", "huge"], "not a libspkv store"),
        (["verify", *store, "reader", "wide.wav"], "1000 channels"),
        (["enroll", *store, "x" * 1025, reader[0]], "limit"),
        (
            ["train", "--strategy", "full-band", "--set", "mixtures=1e9", "--out", "m", "huge"],
            "mixtures",
        ),
    ):
        assert cause in tool.error(*words, preexec_fn=cap)
