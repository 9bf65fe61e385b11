"""Fine-tunes the built-in network, or another of its shape, on your own speakers.

Run it again with the same work folder to resume. Then calibrate the result on other speakers:
spkv calibrate --model OUT --cohort LIST --out OUT HELD-OUT-LIST
"""

import argparse
from pathlib import Path

import model_file
import spkv
import torch
from augment import Augmenter
from corpus import read_list
from export import export, typical_planes
from fit import fit
from quantise import restore
from speech import load_speech


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="speaker<TAB>path rows")
    for name in ("noise", "microphones", "rooms"):
        parser.add_argument(f"--{name}", type=Path, required=True, help="a folder of sounds")
    parser.add_argument("--start", type=Path, help="a model file; the built-in one by default")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--rate", type=float, default=2e-4)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    args.work.mkdir(parents=True, exist_ok=True)
    start = spkv.Model.from_file(args.start) if args.start else spkv.Model.builtin()
    speech = load_speech(read_list(args.list), args.work / "speech.pt")
    augment = Augmenter(speech, args.noise, args.microphones, args.rooms)
    stored = model_file.from_bytes(start.to_bytes())
    network = restore(stored, typical_planes(augment, 8))
    fit(network, augment, args.work / "network.pt", args.steps, args.rate)
    spkv.Model.from_bytes(export(network, augment)).save(args.out)


if __name__ == "__main__":
    main()
