"""Finding speakers' clips in a list or a folder."""

import csv
from collections.abc import Iterator
from pathlib import Path

import soundfile

from . import ConversionError
from .writer import Array

ENDINGS = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph"}

Clip = tuple[str, Path]


def read_audio(path: Path) -> tuple[Array, int]:
    samples, rate = soundfile.read(path, dtype="float32")
    return samples, rate


def clips_of_folder(folder: Path) -> Iterator[Clip]:
    """A speaker is a folder, with clips at any depth. Folders that only wrap those are passed
    through, as are the parts of LibriSpeech, whose clips are SPEAKER/CHAPTER/SPEAKER-CHAPTER-N."""
    paths = sorted(
        path.relative_to(folder)
        for top in folder.iterdir()
        for path in top.rglob("*")
        if path.suffix.lower() in ENDINGS
    )
    paths = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    depth = 0
    while paths and all(
        len(p.parts) > depth + 2 and p.parts[depth] == paths[0].parts[depth] for p in paths
    ):
        depth += 1
    for path in paths:
        *folders, name = (folder / path).parts
        is_librispeech = name.split("-")[:2] == folders[-2:]
        yield folders[-2] if is_librispeech else path.parts[depth], folder / path


def clips_of_list(listing: Path) -> Iterator[Clip]:
    """Rows of a speaker and a path, or any columns under headings that include those two words."""
    data = listing.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    lines = data.decode(encoding, "surrogateescape").splitlines()
    columns = 0, 1
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(("#", "sep=")):
            continue
        readings = [next(csv.reader([line], delimiter=mark)) for mark in "\t,;"]
        for fields in (*readings, line.split(maxsplit=1)):
            names = [field.strip().lower() for field in fields]
            if "speaker" in names and "path" in names:
                columns = names.index("speaker"), names.index("path")
                break
            if len(fields) > max(columns):
                speaker, path = (fields[column].strip() for column in columns)
                if speaker and (listing.parent / path).is_file():
                    yield speaker, listing.parent / path
                    break
        else:
            raise ConversionError(
                f"{listing}, line {number}: it is not a speaker and then a file that exists"
            )


def find_clips(place: Path) -> list[Clip]:
    clips = list(clips_of_folder(place) if place.is_dir() else clips_of_list(place))
    if not clips:
        raise ConversionError(f"{place} has no speakers' clips")
    return clips
