"""Quantises a speaker network in ONNX, checks it against ONNX Runtime, and calibrates it."""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from .. import Error, Model, Setup, calibrate
from . import ConversionError
from .features import MAKERS, RATE
from .voices import made_up_voice

try:
    import soundfile

    from .check import agreement
    from .network import Network, fetch, load
    from .speech import Clip, find_clips, read_audio
except ModuleNotFoundError as missing:
    print(f"spkv.convert: {missing}; install the extra spkv[convert]", file=sys.stderr)
    sys.exit(2)

CHECKED_CLIPS = 12
LEAST_COSINE = 0.98


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m spkv.convert", description=__doc__)
    parser.add_argument("network", help="an ONNX file, or hf://OWNER/REPO/FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument(
        "--speech", type=Path, metavar="LIST", help="a list or folder of speakers, to calibrate on"
    )
    parser.add_argument(
        "--features",
        choices=MAKERS,
        help="whose the network was trained on, if the file does not say",
    )
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1, metavar="N")
    arguments = parser.parse_args()
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return arguments


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check_output(out: Path) -> None:
    """So that an input or a store is never lost, and no work is done for nothing."""
    if not out.parent.is_dir():
        raise ConversionError(f"cannot write {out}: there is no folder {out.parent}")
    if out.exists():
        with out.open("rb") as file:
            if file.read(8) not in (b"", b"SPKVMODL"):
                raise ConversionError(f"{out} exists and is not a model; choose another --out")


def check(network: Network, model: Model, clips: list[Clip]) -> None:
    some = clips[:: max(len(clips) // CHECKED_CLIPS, 1)][:CHECKED_CLIPS]
    made_up = ((made_up_voice(seed), RATE) for seed in range(CHECKED_CLIPS // 2))
    cosines = agreement(network, model, [read_audio(path) for _, path in some] or list(made_up))
    say(
        f"cosine with ONNX Runtime on {len(cosines)} {'clips' if some else 'made-up voices'}: "
        f"mean {cosines.mean():.4f}, least {cosines.min():.4f}"
    )
    if not cosines.mean() >= LEAST_COSINE:
        raise ConversionError(f"the model differs too much from the network (under {LEAST_COSINE})")


def calibrated(model: Model, clips: list[Clip], threads: int) -> Model:
    shown = 0

    def show(done: float) -> None:
        nonlocal shown
        if (percent := int(done * 20) * 5) > shown:
            say(f"calibrating: {percent} %")
            shown = percent

    say(f"calibrating on {len(dict(clips))} speakers, which takes minutes")
    population = [(speaker, partial(read_audio, path)) for speaker, path in clips]
    calibration = calibrate(Setup(model=model), [population], threads=threads, progress=show)
    say(f"it vouches for false-accept rates down to {calibration.info.strictest_rate:.2g}")
    return model.with_calibration(calibration)


def convert(arguments: argparse.Namespace) -> None:
    check_output(arguments.out)
    clips = find_clips(arguments.speech) if arguments.speech else []
    say(f"reading {arguments.network}")
    network = Network(load(fetch(arguments.network)), arguments.features)
    say(f"quantising, for {network.filters} filters as in --features {network.maker}")
    model = network.convert()
    check(network, model, clips)
    if clips:
        model = calibrated(model, clips, arguments.threads)
    model.save(arguments.out)
    say(f"wrote {arguments.out}")
    if not clips:
        say(
            "It gives scores and embeddings, but no decisions until it is calibrated. Convert it "
            "with --speech, or run\n"
            f"  spkv calibrate --model {arguments.out} --out {arguments.out} LIST"
        )


def main() -> int:
    try:
        convert(parse_arguments())
    except (ConversionError, Error, OSError, UnicodeError, soundfile.SoundFileError) as error:
        say(f"spkv.convert: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
