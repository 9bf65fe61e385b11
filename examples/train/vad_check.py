"""Measures the library's VAD on speakers and music that it was not trained on."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import corpus
import numpy as np
import spkv
from files import Samples, read_audio, sound_files
from non_speech import RATE
from scipy import signal
from vad_sounds import crowd, over, plain_music, talk_of

CLIPS = 200
Row = tuple[str, list[Samples], int]


def filtered(samples: Samples, hertz: float | list[float], kind: str, order: int = 4) -> Samples:
    sections = signal.butter(order, hertz, kind, fs=RATE, output="sos")
    passed: Samples = signal.sosfilt(sections, samples).astype(np.float32)
    return passed


def narrow(samples: Samples, peak: float) -> Samples:
    """At 8 kHz, in 16 bits, with its highest sample at `peak`."""
    halved = signal.resample_poly(samples, 1, 2)
    rounded: Samples = np.rint(halved * (32768 * peak / (np.abs(halved).max() + 1e-12))) / 32768
    return rounded


def by_telephone(samples: Samples) -> Samples:
    return narrow(filtered(samples, [300, 3400], "band"), 0.5)


def tightly_cut(samples: Samples) -> Samples:
    loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 10)
    return samples[loud[0] : loud[-1]]


def tilted(samples: Samples, db_per_octave: float) -> Samples:
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE).clip(100)
    sloped = np.fft.irfft(np.fft.rfft(samples) * hertz ** (db_per_octave / 6.02))
    scaled: Samples = (sloped * 0.5 / np.abs(sloped).max()).astype(np.float32)
    return scaled


def rows(root: Path, folder: Path) -> Iterator[Row]:
    random, held_out = np.random.default_rng(0), corpus.held_out_speakers(root)

    def some(clips: list[corpus.Clip], count: int) -> list[Samples]:
        paths = [path for speaker, path in clips if speaker in held_out]
        return [read_audio(paths[i])[0] for i in random.permutation(len(paths))[:count]]

    def each(change: Callable[[Samples], Samples], clips: list[Samples]) -> list[Samples]:
        return [change(clip) for clip in clips]

    def pick(clips: list[Samples]) -> Samples:
        return clips[random.integers(len(clips))]

    clips = corpus.read_list(root / "train.tsv")
    voices = some(clips, CLIPS)
    words = some([clip for word in corpus.phrases(root).values() for clip in word], 2 * CLIPS)
    music = plain_music(folder)
    talk = talk_of(some(clips, CLIPS))
    crowds = {n: [crowd(talk, n, random) for _ in range(CLIPS // 2)] for n in (3, 4, 6, 12)}
    rooms = [read_audio(path)[0][: RATE // 2] for path in sound_files(root / "room/train")]

    yield "music", music, RATE
    yield "music, telephone", each(by_telephone, music), RATE // 2
    yield "music, 1 s", [piece[:RATE] for piece in music], RATE
    for talkers, mixtures in crowds.items():
        yield f"crowd of {talkers}", mixtures, RATE
    yield "crowd of 6, telephone", each(by_telephone, crowds[6]), RATE // 2
    yield "speech", voices, RATE
    for name, sounds in ("music", music), ("crowd of 6", crowds[6]):
        for snr in 10, 5, 0:
            yield f"speech in {name}, {snr} dB", [over(x, pick(sounds), snr) for x in voices], RATE
    calls = [np.concatenate([pick(music), x]) for x in voices]
    yield "speech after music, telephone", each(by_telephone, calls), RATE // 2
    yield "speech, muffled", each(lambda x: filtered(x, 1000, "low"), voices), RATE
    yield "speech, thin", each(lambda x: filtered(x, 900, "high"), voices), RATE
    for slope in -12, 12:
        yield f"speech, {slope} dB an octave", [tilted(x, slope) for x in voices], RATE
    echoes = [tilted(signal.fftconvolve(x, pick(rooms)), 0) for x in voices]
    yield "speech in a room", echoes, RATE
    yield "word", words, RATE
    cut = each(tightly_cut, words)
    yield "word, cut", cut, RATE
    for hertz, peak_db in (400, -40), (900, -40), (400, -66):
        thin = [narrow(filtered(x, hertz, "high"), 10 ** (peak_db / 20)) for x in cut]
        yield f"word, cut, above {hertz} Hz, peak {peak_db} dB", thin, RATE // 2


def enrols(samples: Samples, rate: int, setup: spkv.Setup) -> bool:
    """Whether it is taken as a take of an enrolment."""
    try:
        spkv.Enrollment(rate, setup).add_session(spkv.Session.of(samples, rate, setup))
    except spkv.Error:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("music", type=Path, help="a folder with Ogg tracks somewhere under it")
    args = parser.parse_args()
    # Every strategy hears the same speech, and this one is quick.
    setup = spkv.Setup("full-band")
    takes = max(corpus.by_speaker(corpus.training_clips(args.corpus)).values(), key=len)
    anyone = spkv.enroll([read_audio(path)[0] for _, path in takes], RATE, setup)
    print("sound\tclips\twith speech, %\tmean seconds of speech\tenrol, %")
    for name, clips, rate in rows(args.corpus, args.music):
        seconds = np.array([spkv.verify(anyone, x, rate, setup).speech_seconds for x in clips])
        taken = np.mean([enrols(x, rate, setup) for x in clips])
        figures = f"{100 * np.mean(seconds > 0):.1f}\t{seconds.mean():.2f}\t{100 * taken:.1f}"
        print(f"{name}\t{len(clips)}\t{figures}")


if __name__ == "__main__":
    main()
