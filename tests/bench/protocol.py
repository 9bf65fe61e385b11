"""The trials behind docs/accuracy.md and docs/methods.md."""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage, signal

RATE = 16000
SNRS = (20, 15, 10, 5, 0)


def clips_of(path):
    return [
        (row.split("\t")[0], path.parent / row.split("\t")[1])
        for row in path.read_text().splitlines()
    ]


def recordings_of(path):
    """Each speaker's samples."""
    speakers = {}
    for speaker, clip in clips_of(path):
        speakers.setdefault(speaker, []).append(soundfile.read(clip, dtype="float32")[0])
    return speakers


def enrolled(speakers, setup=None):
    """Each one's voiceprint or None, leaving out any take that is refused, as the tool does."""
    import spkv

    voiceprints = dict.fromkeys(speakers)
    for speaker, clips in speakers.items():
        enrollment = spkv.Enrollment(RATE, setup)
        for clip in clips:
            with contextlib.suppress(spkv.Error):
                enrollment.add_session(spkv.Session.of(clip, RATE, setup))
        with contextlib.suppress(spkv.Error):
            voiceprints[speaker] = enrollment.finish()
    return voiceprints


def sounds_in(folder):
    return [soundfile.read(path, dtype="float32")[0] for path in sorted(folder.iterdir())]


def unchanged(clip, _):
    return clip


def first_two_seconds(clip, _):
    return clip[: 2 * RATE]


def with_noise(noises, snr):
    """The noises take turns. The ratio is of the whole clip, below 4 kHz."""

    def change(clip, number):
        noise = noises[(number + snr // 5) % len(noises)]
        part = np.resize(
            np.roll(noise, -np.random.default_rng([number, snr]).integers(len(noise))), len(clip)
        )
        clip_level, noise_level = (signal.resample_poly(x, 1, 2).std() for x in (clip, part))
        return clip + part * (clip_level / noise_level * 10 ** (-snr / 20))

    return change


def through(responses):
    def change(clip, number):
        heard = signal.fftconvolve(clip, responses[number % len(responses)])[: len(clip)]
        return heard * (clip.std() / heard.std())

    return change


def by_telephone(clip, _):
    line = signal.butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    narrow = signal.sosfilt(line, signal.resample_poly(clip, 1, 2))
    steps = np.rint(127 * np.log(1 + 127.5 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256))
    return signal.resample_poly(np.copysign((256 ** (steps / 127) - 1) / 255, narrow), 2, 1)


def filtered(kind, hertz):
    sections = signal.butter(4, hertz, kind, fs=RATE, output="sos")
    return lambda clip, _: signal.sosfilt(sections, clip)


def in_frames(change):
    """`change` takes a short-time spectrum, each row's hertz, and a random generator."""

    def changed(clip, number):
        hertz, _, spectrum = signal.stft(clip, RATE, nperseg=512)
        spectrum = change(spectrum, hertz[:, None], np.random.default_rng(number))
        heard = signal.istft(spectrum, nperseg=512)[1][: len(clip)]
        return heard * (clip.std() / heard.std())

    return changed


def tilted(decibels_an_octave):
    return in_frames(
        lambda spectrum, hertz, _: spectrum * np.maximum(hertz, 100) ** (decibels_an_octave / 6)
    )


@in_frames
def subtracted(spectrum, _, __):
    """Spectral subtraction of a noise that is taken to be far louder than it is."""
    size = np.abs(spectrum) + 1e-9
    return spectrum * np.maximum(1 - 2 * size.mean() / size, 0.03)


@in_frames
def whispered(spectrum, _, random):
    envelope = ndimage.gaussian_filter1d(np.abs(spectrum), 6, axis=0)
    return envelope * np.exp(2j * np.pi * random.random(spectrum.shape))


def recorded_at(true_rate):
    return lambda clip, _: signal.resample_poly(clip, true_rate, RATE)


def with_lost_packets(clip, number):
    kept = np.random.default_rng(number).random(len(clip) // 320 + 1) > 0.05
    return clip * np.repeat(kept, 320)[: len(clip)]


@dataclass
class Trials:
    scores: np.ndarray
    owner: np.ndarray
    accepted: np.ndarray

    def __post_init__(self):
        self.scores = np.nan_to_num(self.scores, nan=-np.inf)

    def rejected_at(self, threshold):
        return 100 * np.mean(self.scores[self.owner] <= threshold)

    def accepted_at(self, threshold):
        return 100 * np.mean(self.scores[~self.owner] > threshold)

    def threshold_for(self, rate):
        return np.quantile(self.scores[~self.owner], 1 - rate, method="higher")

    @property
    def eer(self):
        order = np.argsort(self.scores)
        last_of_ties = np.append(self.scores[order][1:] != self.scores[order][:-1], True)
        missed, stopped = (
            np.append(0, kind[order].cumsum()[last_of_ties] / kind.sum())
            for kind in (self.owner, ~self.owner)
        )
        return 100 * np.interp(1, missed + stopped, missed)


class Corpus:
    def __init__(self, root, work):
        self.root, self.work = root.resolve(), work.resolve()
        self.noises, self.microphones, self.rooms = (
            sounds_in(root / kind / "test") for kind in ("noise", "microphone", "room")
        )

    def lists(self, part):
        if part == "phrase":
            return [
                (word / "enroll.tsv", word / "test.tsv")
                for word in sorted((self.root / "phrase").iterdir())
            ]
        return [(self.root / "read/enroll.tsv", self.root / f"read/{part}-session.tsv")]

    def conditions(self):
        noisy = {f"{snr} dB": with_noise(self.noises, snr) for snr in SNRS}
        usual = {"clean": unchanged, "microphone": through(self.microphones)}
        more = {"telephone": by_telephone, "room": through(self.rooms), "2 s": first_two_seconds}
        parts = {
            "same": {"clean": unchanged} | noisy,
            "cross": usual | noisy | more,
            "phrase": usual | {"10 dB": noisy["10 dB"]},
        }
        return {
            (part, name): change
            for part, changes in parts.items()
            for name, change in changes.items()
        }

    def shared_conditions(self):
        """Each kind's particular channels, for the enrolment and the tests alike."""
        return {
            "telephone": [by_telephone],
            "noise": [with_noise([self.noises[i]], 15) for i in (0, 4, 5)],
            "microphone": [through([response]) for response in self.microphones],
            "room": [through([response]) for response in self.rooms[::2]],
            "lost packets": [with_lost_packets],
            "muffled": [filtered("lowpass", 1000)],
            "thin": [filtered("highpass", 900)],
            "tilted": [tilted(-12), tilted(12)],
            "noise suppressor": [subtracted],
            "whisper": [whispered],
            "wrong rate": [recorded_at(8000), recorded_at(32000)],
        }

    def changed_list(self, tests, name, change):
        folder = self.work / f"{tests.parent.name}-{tests.stem}-{name}".replace(" ", "")
        if not (folder / "list.tsv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rows = ""
            for number, (speaker, path) in enumerate(clips_of(tests)):
                clip = change(soundfile.read(path, dtype="float32")[0], number)
                soundfile.write(
                    folder / f"{number}.wav",
                    clip * min(1, 0.98 / np.abs(clip).max()),
                    RATE,
                    "PCM_16",
                )
                rows += f"{speaker}\t{folder}/{number}.wav\n"
            (folder / "list.tsv").write_text(rows)
        return folder / "list.tsv"

    def run(self, system, part, name, change, both_sides=False):
        """`system` takes two lists, and yields (speaker, path, score, decision) for every pair."""
        rows = []
        for enrolment, tests in self.lists(part):
            changed = self.changed_list(tests, name, change)
            if both_sides:
                enrolment = self.changed_list(enrolment, name, change)
            truth = {str(path): speaker for speaker, path in clips_of(changed)}
            rows += [
                (float(score), truth[path] == speaker, decision == "accept")
                for speaker, path, score, decision in system(enrolment, changed)
            ]
        return Trials(*map(np.array, zip(*rows, strict=True)))


def command_system(*words):
    def system(enrolment, tests):
        done = subprocess.run(
            [*words, "--enroll", enrolment, "--test", tests], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return [line.split("\t")[:4] for line in done.stdout.splitlines()]

    return system


def spkv_system(strategy, *more):
    tool = Path(os.environ.get("SPKV_BUILD", "build")) / "examples/cli/spkv"
    return command_system(tool, "score", "--strategy", strategy, *more)


def print_table(title, headings, rows):
    print(f"\n{title}\n\n| {' | '.join(map(str, headings))} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(
            "|",
            " | ".join(cell if isinstance(cell, str) else f"{cell:.2f}" for cell in row),
            "|",
            flush=True,
        )
