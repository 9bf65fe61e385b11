"""Trains and calibrates the built-in models. Run it again with the same work folder to resume."""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path

import corpus
import numpy as np
import soundfile
import spkv
from corpus import Clip, by_speaker, write_list

STRATEGIES = {
    "embedding": ["embedding"],
    "full-band": ["full-band"],
    "multi-band": ["feature-recombination", "modified-recombination", "reliable-selection"],
    "codebook": ["bias-compensation"],
}
STEPS = 26000
RATE = 4e-3
COHORT_EACH = {"ls": 290, "cv": 300, "so": 70, "cr": 40, "sc": 100}


def two_word_phrase(first: list[Clip], second: list[Clip], work: Path) -> list[Clip]:
    """A longer phrase helps an impostor who knows it more than a single word does."""
    joined, endings = [], by_speaker(second)
    for speaker, clips in by_speaker(first).items():
        for (_, start), (_, end) in zip(clips, endings.get(speaker, []), strict=False):
            path = work.resolve() / f"{start.parents[1].name}-{speaker}-{start.stem}.flac"
            soundfile.write(
                path, np.concatenate([soundfile.read(p)[0] for p in (start, end)]), 16000
            )
            joined.append((speaker, path))
    return joined


def calibration_lists(root: Path, work: Path) -> list[Path]:
    """One list for each source, and one for each phrase, whose impostors say the owner's word."""
    held_out = corpus.held_out_speakers(root)
    phrases = corpus.phrases(root)
    groups = defaultdict(list, phrases)
    for clip in corpus.read_list(root / "train.tsv"):
        groups[clip[0][:2]].append(clip)
    kept = {name: [clip for clip in clips if clip[0] in held_out] for name, clips in groups.items()}
    # Half of the words are joined in pairs instead, so that phrases do not outweigh all else.
    words = list(phrases)[len(phrases) // 2 - 1 :]
    for first, second in zip(words[::2], words[1::2], strict=False):
        kept[f"{first}-{second}"] = two_word_phrase(kept.pop(first), kept.pop(second), work)
    return [
        write_list(work / f"held-out-{name}.tsv", clips) for name, clips in kept.items() if clips
    ]


def cohort_list(root: Path, work: Path) -> Path:
    """A few clips of each source's best-recorded training speakers."""
    speakers = sorted(by_speaker(corpus.training_clips(root)).values(), key=len, reverse=True)
    rows = [
        clip
        for source, count in COHORT_EACH.items()
        for clips in [clips for clips in speakers if clips[0][0].startswith(source)][:count]
        for clip in clips[:3]
    ]
    return write_list(work / "cohort.tsv", rows)


def train_network(root: Path, work: Path, out: Path) -> None:
    # Imported here, since the other models need no PyTorch.
    import torch
    from augment import Augmenter
    from export import export
    from fit import fit
    from network import EMBEDDING, Network
    from speech import load_speech
    from teacher import load_targets

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    clips = corpus.training_clips(root)
    augment = Augmenter(load_speech(clips, work / "speech.pt"), *corpus.training_sounds(root))
    targets = load_targets(clips, work / "teacher.pt")
    network = Network(EMBEDDING + targets.shape[1])
    fit(network, augment, work / "network.pt", STEPS, RATE, targets)
    spkv.Model.from_bytes(export(network, augment)).save(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tool", required=True, help="the spkv program")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "lib/model/data")
    parser.add_argument("--only", choices=STRATEGIES, action="append")
    parser.add_argument("--recalibrate", action="store_true", help="keep the weights in --out")
    args = parser.parse_args()
    root, work = args.corpus, args.work
    work.mkdir(parents=True, exist_ok=True)
    noise, microphones, rooms = corpus.training_sounds(root)

    def run(*words: str | Path) -> None:
        subprocess.run([args.tool, *words], check=True)

    for name in args.only or STRATEGIES:
        model = work / f"{name}.model"
        if args.recalibrate:
            model = args.out / model.name
        elif name == "embedding" and not model.exists():
            train_network(root, work, model)
        elif not model.exists():
            clips = write_list(work / "training.tsv", corpus.training_clips(root))
            run("train", "--strategy", STRATEGIES[name][0], "--uncalibrated", "--out", model, clips)
        cohort: list[str | Path] = (
            ["--cohort", cohort_list(root, work)] if name == "embedding" else []
        )
        for strategy in STRATEGIES[name]:
            calibrated = work / f"{strategy}.calibrated"
            if not calibrated.exists():
                lists = calibration_lists(root, work)
                sounds: list[str | Path] = ["--noise", noise, "--impulse", rooms]
                sounds += ["--impulse", microphones, "--set", "model-calibration=0"]
                paths: list[str | Path] = ["--model", model, "--out", calibrated]
                run("calibrate", "--strategy", strategy, *paths, *sounds, *cohort, *lists)
            model = calibrated
        (args.out / f"{name}.model").write_bytes(model.read_bytes())


if __name__ == "__main__":
    main()
