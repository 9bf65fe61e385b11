"""Writes the fuzzers' first inputs. usage: seeds.py FOLDER"""

import sys
from pathlib import Path

import spkv

RELEASED = Path(__file__).parents[1] / "released/1.0/small"
GRAPHS = Path(__file__).parents[1] / "network/samples"
SPEECH = Path("/usr/share/pocketsphinx/test/data")
CLIP = (SPEECH / "cards/005.wav").read_bytes()[44:]
READING = (SPEECH / "librivox/sense_and_sensibility_01_austen_64kb-0870.wav").read_bytes()[44:]
PHRASE = READING[32000:56000]  # what fuzz_voiceprint.c hears, so that it finds the phrase


def voiceprint(strategy, clip=CLIP, **options):
    samples = memoryview(clip).cast("h")
    return spkv.enroll([samples] * 3, 16000, spkv.Setup(strategy, **options)).to_bytes()


SEEDS = {
    "model": [
        path.read_bytes()
        for folder in (RELEASED, GRAPHS)
        for path in sorted(folder.glob("*.model"))
    ]
    + [spkv.Setup(name).calibration.to_bytes() for name in ("full-band", "embedding")],
    "voiceprint": [
        *map(voiceprint, spkv.strategies()),
        *(voiceprint(name, PHRASE, phrase=1) for name in ("embedding", "bias-compensation")),
        voiceprint("embedding", phrase=1),
        (RELEASED / "voices.export").read_bytes(),
    ],
    "options": [
        b"false-accept=1e-2\nwindow=1\nenroll-seconds=0.5\nkernels=portable",
        b"relevance=2.5\nadapt=means\nframes=all\ncompensation=bias",
        b"noise-detector=first-frames\nframe-snr=9\nselection=per-band\nunreliable=drop\nnoise-weighting=1",
        b"features=lpcc\nfilters=40\nbands=1\ncepstra=12\nlow-hz=0\nhigh-hz=8000\nframe-ms=32\npreemphasis=1",
    ],
    "audio": [
        bytes([40, 100, 0, encoding, strategy, 9, 9, 1]) + CLIP[9000:25000]
        for encoding in range(4)
        for strategy in (0, 4, 5)
    ],
    "list": [
        b'\xef\xbb\xbfspeaker,path\r\n"a ""b""";001.wav\n# note\nc\t002.wav\t\nd  003.wav\n',
        b'sep=;\nTitle\nnote;path;speaker\n"a\r\nb";001.wav;c\n',
        b"1 a b\ntest,label,enrolled\na,target,b\n",
    ],
    "wav": [b"RF64\0\0\0\0WAVEdata\3\0\0\0abc\0LIST\4\0\0\0INFO" * 2, "=é\u202e<".encode()],
}

for target, inputs in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(data)
