"""Lists of clips, and the split of the public corpus into training and calibration speakers."""

import zlib
from collections import Counter, defaultdict
from pathlib import Path

Clip = tuple[str, Path]


def read_list(path: Path) -> list[Clip]:
    """Reads `speaker<TAB>path` rows; a path is relative to the list."""
    rows = (line.split("\t") for line in path.read_text("utf-8-sig").splitlines() if line.strip())
    return [(speaker, (path.parent / clip).resolve()) for speaker, clip in rows]


def write_list(path: Path, clips: list[Clip]) -> Path:
    path.write_text("".join(f"{speaker}\t{clip}\n" for speaker, clip in clips), "utf-8")
    return path


def by_speaker(clips: list[Clip]) -> dict[str, list[Clip]]:
    speakers = defaultdict(list)
    for clip in clips:
        speakers[clip[0]].append(clip)
    return speakers


def phrases(corpus: Path) -> dict[str, list[Clip]]:
    lists = sorted(corpus.glob("train-phrases/*/clips.tsv"))
    return {path.parent.name: read_list(path) for path in lists}


def held_out_speakers(corpus: Path) -> set[str]:
    """Speakers that no model sees, so that their scores are like those of a new user."""
    counts = Counter(speaker for speaker, _ in read_list(corpus / "train.tsv"))
    one_in = {"ls": 4, "cv": 5}
    chosen = {
        speaker
        for speaker, clips in counts.items()
        if clips >= 6 and zlib.crc32(speaker.encode()) % one_in.get(speaker[:2], 10) == 0
    }
    return chosen | {s for clips in phrases(corpus).values() for s, _ in clips if s not in counts}


def training_clips(corpus: Path) -> list[Clip]:
    held_out = held_out_speakers(corpus)
    words = [clip for clips in phrases(corpus).values() for clip in clips]
    return [clip for clip in read_list(corpus / "train.tsv") + words if clip[0] not in held_out]


def training_sounds(corpus: Path) -> tuple[Path, Path, Path]:
    """The folders of noises, microphones and rooms."""
    return corpus / "noise/train", corpus / "microphone/train", corpus / "room/train"
