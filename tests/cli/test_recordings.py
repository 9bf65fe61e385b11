"""Recordings from phones, browsers and exchanges, and ones that are joined, cut or mislabelled."""

import io
import json
import struct
import subprocess
import time

import numpy as np
import pytest
import soundfile


@pytest.fixture
def hear(tool, store, tmp_path):
    """What verify makes of some bytes, and what it says of them. A pipe must give the same."""

    def run(data, *options, name="clip", piped=True):
        (tmp_path / name).write_bytes(data)
        words = ["verify", *store, "--json", *options, "reader"]
        done = tool(*words, name, status=None)
        assert done.returncode != 2, done.stderr
        assert not piped or tool(*words, "-", input=data, status=None).stdout == done.stdout
        return json.loads(done.stdout) | {"notes": done.stderr}

    return run


@pytest.fixture
def wav(reader):
    return reader[3].read_bytes()


@pytest.fixture
def clean(hear, wav):
    return hear(wav, piped=False)


@pytest.fixture
def convert(tmp_path, wav):
    """The clip through ffmpeg, which writes to a file if the options end with a name."""

    def run(options):
        words = options.split()
        command = ["ffmpeg", "-v", "error", "-y", "-i", "-", *words]
        done = subprocess.run(command, input=wav, cwd=tmp_path, stdout=subprocess.PIPE, check=True)
        return done.stdout if words[-1] == "-" else (tmp_path / words[-1]).read_bytes()

    return run


def assert_whole(heard, clean, loss=0.06):
    assert heard["speech_seconds"] == pytest.approx(clean["speech_seconds"], abs=0.25)
    assert heard["raw_score"] == pytest.approx(clean["raw_score"], abs=loss)


@pytest.mark.parametrize(
    "options",
    [
        "-ar 44100 -ac 2 -b:a 192k memo.m4a",
        "-f lavfi -i color=s=32x32:d=7 -c:v mpeg4 video.mp4",
        "-c:a aac phone.3gp",
        "-c:a libopus -f webm -",
        "-f adts -",
        "-q:a 4 -f mp3 -",
        "-c:a libspeex -f ogg -",
        "-c:a flac -f ogg -",
        "-c:a alac voice.caf",
        "-c:a libmp3lame mp3.wav",
        "-c:a g722 -f wav -",
        "-c:a adpcm_ms -f wav -",
        "-c:a aac -f mpegts -",
        "-c:a aac -f flv -",
        "-b:a 64k old.wma",
    ],
)
def test_each_kind_is_heard_whole(hear, convert, clean, options):
    heard = hear(convert(options))
    assert_whole(heard, clean)
    assert heard["notes"] == ""


def test_amr_is_read_whole(tool):
    """Debian's FFmpeg has no encoder for it, so these are 2 s of random frames at 12.2 kbit/s."""
    random = np.random.default_rng(0)
    data = b"#!AMR\n" + b"".join(b"\x3c" + random.bytes(31) for _ in range(100))
    silence = tool("features", "--rate", 8000, "-", input=bytes(32000))
    assert tool("features", "-", input=data).stdout.count("\n") == silence.stdout.count("\n")


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("a.sln", "-ar 8000 -c:a pcm_s16le -f s16le"),
        ("a.sln16", "-c:a pcm_s16le -f s16le"),
        ("a.ulaw", "-ar 8000 -c:a pcm_mulaw -f mulaw"),
        ("A.ALAW", "-ar 8000 -c:a pcm_alaw -f alaw"),
        ("a.g722", "-c:a g722 -f g722"),
        ("a.gsm", "-ar 8000 -c:a libgsm -f gsm"),
    ],
)
def test_telephone_files_go_by_their_endings(hear, convert, name, coding):
    container = "caf" if name == "a.gsm" else "wav"
    with_header = hear(convert(f"{coding} -f {container} headed"))
    assert hear(convert(f"{coding} -"), name=name, piped=False) == with_header


def test_a_header_wins_over_rate_and_ending(hear, convert, clean, wav):
    for options in ("a.flac", "a.aiff", "-c:a alac a.m4a"):
        assert hear(convert(options), "--rate", 8000, "--encoding", "ulaw") == clean
    assert_whole(hear(convert("-ar 48000 -b:a 320k a.mp3"), "--rate", 8000), clean)
    assert hear(wav, name="a.gsm") == clean
    mislabelled = hear(wav[44:], "--rate", 16000, name="a.sln")
    assert "its ending says" in mislabelled["notes"] and mislabelled | {"notes": ""} == clean


def test_silence_before_raw_audio_is_no_header(hear, convert):
    for encoding, form, silence in (("alaw", "alaw", b"\xd5"), ("ulaw", "mulaw", b"\xff")):
        data = silence * 16000 + convert(f"-f {form} -")
        assert hear(data, "--rate", 16000, "--encoding", encoding)["speech_seconds"] > 5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("-f mp3", "-f mp3"),
        ("-f mp3", "-ar 44100 -ac 2 -f mp3"),
        ("-f ogg", "-f ogg"),
        ("-f ogg", "-ar 44100 -ac 2 -f ogg"),
        ("-f opus", "-f opus"),
        ("-f flac", "-f flac"),
        ("-f adts", "-f adts"),
        ("-f webm", "-f webm"),
        ("-f wav", "-f wav"),
        ("-f wav", "-ar 48000 -ac 2 -c:a pcm_s24le -f wav"),
    ],
)
def test_joined_files_are_heard_whole(hear, convert, clean, first, second):
    assert_whole(hear(convert(f"-t 1 {first} part") + convert(f"-ss 1 {second} part")), clean)


def with_length(wav, length):
    return (
        wav[:4] + struct.pack("<I", length + 36) + wav[8:40] + struct.pack("<I", length) + wav[44:]
    )


def test_a_wav_with_a_stale_length_is_heard_whole(hear, wav, clean):
    for length in (2, 8191, 32000, len(wav) - 1000):
        assert hear(with_length(wav, length)) == clean
    for tag in (b"TAG", b"ID3\4", b"APETAGEX"):
        assert hear(wav + tag.ljust(128, b"x")) == clean


def test_a_pipe_that_is_slow_to_start_is_not_live(tool, store, convert, clean):
    convert("a.flac")
    with subprocess.Popen(
        "sleep 1.5; cat a.flac", shell=True, cwd=tool.folder, stdout=subprocess.PIPE
    ) as slow:
        assert (
            tool.json("verify", *store, "reader", "-", stdin=slow.stdout) | {"notes": ""} == clean
        )


def test_piped_adpcm_and_gsm_end(hear, convert):
    for coding in ("-c:a adpcm_ima_wav", "-ar 8000 -c:a libgsm_ms"):
        streamed, saved = (hear(convert(f"{coding} -f wav {to}")) for to in ("-", "saved"))
        assert streamed == saved and saved["speech_seconds"] > 5


def test_audio_that_is_left_out_is_named(hear, convert, clean, wav):
    flac, aiff = convert("a.flac"), convert("a.aiff")
    assert_whole(hear(flac + b"TAG" + bytes(125)), clean)
    assert_whole(hear(convert("-f mp3 -")[777:]), clean)
    size = aiff.index(b"SSND") + 4
    for data, cause in (
        (flac[: len(flac) * 9 // 10], "left out"),
        (flac[:30000] + bytes(9000) + flac[39000:], "left out"),
        (aiff[:size] + struct.pack(">I", 64008) + aiff[size + 4 :], "is not read"),
        (wav + b"LIST\4\0\0\0INFO" + wav[44:], "is not read"),
        (convert("-t 3 -f ogg -") + convert("-ss 3 -f opus -"), "left out"),
        (convert("-map 0 -map 0 -c:a flac two.mkv"), "2 audio tracks"),
    ):
        heard = hear(data)
        assert cause in heard["notes"] and heard["speech_seconds"] > 1


def test_a_long_pipe_is_heard_as_its_file_is(hear, wav):
    assert hear(with_length(wav, 0) + bytes(5 << 20) + wav[44:])["speech_seconds"] > 10


def test_a_name_is_a_file_and_a_file_opens_no_other(tool, store, hear, wav, clean, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav)
    for name in ("file:a.wav", "concat:a.wav|a.wav", "pipe:0"):
        assert "No such file" in tool.error("verify", *store, "reader", name, input=wav)
        assert hear(wav, name=name, piped=False) == clean
    for name, text in {
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:6,\na.wav\n#EXT-X-ENDLIST\n",
        "list.ffconcat": "ffconcat version 1.0\nfile a.wav\n",
    }.items():
        (tmp_path / name).write_text(text)
        assert "does not read" in tool.error("verify", *store, "reader", name)


def test_a_file_with_nothing_to_decode_says_why(tool, store, convert, tmp_path):
    fields = "channel_count -i 1\nsample_rate -i 8000\nsample_n_bytes -i 1\nsample_coding -s27 "
    sphere = f"NIST_1A\n   1024\n{fields}ulaw,embedded-shorten-v2.00\nend_head\n".ljust(2048)
    film = convert("-f lavfi -i color=s=32x32:d=1 -an -c:v mpeg4 film.mp4")
    for data, cause in ((sphere.encode(), "shorten, unpack it with sph2pipe"), (film, "no audio")):
        message = tool.error("verify", *store, "reader", "-", input=data)
        assert cause in message and "--rate" not in message


def test_noises_and_responses_meet_the_limits(tool, reader, cards, tmp_path):
    (tmp_path / "all").write_text("".join(f"{p.parent.name} {p}\n" for p in reader[:2] + cards[3:]))
    for rate in (1, 2_000_000_000):
        soundfile.write(tmp_path / "odd.wav", np.full(32000, 0.1), rate, "PCM_U8")
        for option in ("--noise", "--impulse"):
            assert f"odd.wav: a rate of {rate} Hz" in tool.error("eval", "all", option, "odd.wav")


def test_a_wav_with_no_samples_has_no_speech(hear):
    empty = io.BytesIO()
    soundfile.write(empty, np.zeros(0), 16000, format="WAV")
    assert hear(empty.getvalue())["reason"] == "no-speech"


@pytest.mark.parametrize("form", ["-f wav", "-page_duration 100000 -f opus"])
def test_a_live_stream_with_a_header_is_answered_while_open(tool, store, convert, form):
    data = convert(f"{form} -")
    command = [tool.path, "verify", *store, "--json", "reader", "-"]
    with subprocess.Popen(
        command, cwd=tool.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        tenth = len(data) // 60
        with pytest.raises(BrokenPipeError):
            for start in range(0, 2 * len(data), tenth):
                process.stdin.write((data * 2)[start : start + tenth])
                time.sleep(0.1)
        assert json.load(process.stdout)["speech_seconds"] > 0.5
