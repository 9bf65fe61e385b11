"""Conversations made from speakers whom the built-in network has never heard."""

import functools
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage, signal

sys.path.insert(0, str(Path(__file__).parents[2] / "examples/train"))
from corpus import by_speaker, held_out_speakers, read_list, training_sounds

RATE = 16000
FRAME = RATE // 100


@dataclass(frozen=True)
class Scene:
    people: int
    seconds: float = 30
    turn_seconds: tuple = (1, 6)
    pause_seconds: tuple = (0, 0.6)  # below 0, the turns overlap
    telephone: bool = False
    room: bool = False
    snr_db: float = 40
    last_person_db: float = 0
    next_door: bool = False  # someone who is no part of it talks, 25 to 40 dB down


SCENES = {
    "one-voice": Scene(1),
    "one-voice-in-noise": Scene(1, room=True, snr_db=10),
    "call": Scene(2, telephone=True),
    "call-in-noise": Scene(2, snr_db=10),
    "four-voices": Scene(4, seconds=50),
    "round-table": Scene(3, turn_seconds=(0.5, 8), pause_seconds=(-0.5, 1), room=True, snr_db=20),
    "faint-caller": Scene(2, telephone=True, snr_db=45, last_person_db=-25),
    "talk-next-door": Scene(2, pause_seconds=(0, 4), snr_db=35, next_door=True),
    "long-talk": Scene(1, seconds=90),
    "long-meeting": Scene(8, seconds=300, turn_seconds=(1, 12), snr_db=25),
}


@functools.cache
def read(path):
    return soundfile.read(path, dtype="float32")[0]


def levels(samples):
    return np.sqrt(np.square(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(1))


def without_long_pauses(samples):
    level = levels(samples)
    kept = ndimage.binary_dilation(level > 0.1 * np.quantile(level, 0.95), iterations=15)
    return samples[: len(kept) * FRAME][np.repeat(kept, FRAME)] / np.quantile(level, 0.95)


@functools.cache
def populations(corpus):
    """Readers, each in one sitting; and learners of English, half of them children."""
    held_out, found = held_out_speakers(corpus), {"ls": [], "so": []}
    for speaker, clips in sorted(by_speaker(read_list(corpus / "train.tsv")).items()):
        if speaker in held_out and speaker[:2] in found:
            paths = sorted(path for _, path in clips)
            if speaker.startswith("ls"):
                chapters = [path.name.split("-")[0] for path in paths]
                longest = max(chapters, key=chapters.count)
                paths = [path for path in paths if path.name.startswith(longest + "-")]
            found[speaker[:2]].append(paths)
    return found["ls"], found["so"]


def any_of(folder, random):
    paths = sorted(folder.iterdir())
    return read(paths[random.integers(len(paths))])


def in_room(samples, response):
    return signal.fftconvolve(samples, response[np.abs(response).argmax() :])[: len(samples)]


def through_telephone(samples):
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    narrow = signal.sosfilt(band, samples)[::2]
    peak = np.abs(narrow).max()
    steps = np.round(127 * np.log1p(255 * np.abs(narrow) / peak) / np.log(256))
    return signal.resample_poly(np.sign(narrow) * (256 ** (steps / 127) - 1) / 255 * peak, 2, 1)


def conversation(corpus, scene, seed):
    """Samples; turns as (speaker, start, end) in seconds; and the frames that count.

    Nobody says anything twice, so a recording ends early if its speakers run out of words. A pause
    within a turn does not count, since it may be marked or not.
    """
    random = np.random.default_rng([seed, scene.people, int(scene.snr_db)])
    noises, _, rooms = training_sounds(corpus)
    readers, learners = populations(corpus)
    people = learners if seed % 3 == 2 and scene.seconds < 60 else readers
    voices = [
        np.concatenate([without_long_pauses(read(path)) for path in random.permutation(people[i])])
        for i in random.choice(len(people), scene.people, replace=False)
    ]
    gains = 10 ** random.uniform(-0.25, 0.25, scene.people)
    gains[-1] *= 10 ** (scene.last_person_db / 20)
    eagerness = random.uniform(1, 3, scene.people)
    samples = np.zeros(round((scene.seconds + 15) * RATE))
    counted = np.ones(len(samples) // FRAME, bool)
    turns, at, speaker = [], 20, None
    while at < scene.seconds * 100:
        ready = np.array([len(voice) > RATE for voice in voices])
        if not ready.any():
            break
        if ready.sum() > 1 and speaker is not None:
            ready[speaker] = False
        if len(turns) < scene.people:
            speaker = len(turns)
        else:
            speaker = random.choice(scene.people, p=eagerness * ready / (eagerness @ ready))
        wanted = round(100 * np.exp(random.uniform(*np.log(scene.turn_seconds))))
        words, voices[speaker] = np.split(voices[speaker], [wanted * FRAME])
        end = at + len(words) // FRAME
        samples[at * FRAME : end * FRAME] += words * gains[speaker] * random.uniform(0.8, 1.2)
        counted[at:end] = levels(words) > 0.12
        turns.append((speaker, at / 100, end / 100))
        at = end + round(100 * random.uniform(*scene.pause_seconds))
    counted = counted[: at + 60]
    samples = samples[: len(counted) * FRAME]
    if scene.room:
        samples = in_room(samples, any_of(rooms, random))
    if scene.next_door:
        talk = np.concatenate([read(path) for path in readers[random.integers(len(readers))]])
        talk = in_room(np.resize(talk, len(samples)), any_of(rooms, random))
        samples += talk * samples.std() / talk.std() * 10 ** (random.uniform(-40, -25) / 20)
    noise = np.resize(any_of(noises, random), len(samples))
    samples += noise * samples.std() / noise.std() * 10 ** (-scene.snr_db / 20)
    if scene.telephone:
        samples = through_telephone(samples)
    return (0.7 * samples / np.abs(samples).max()).astype(np.float32), turns, counted
