"""Writes the small models in samples/, and what ONNX Runtime makes of a clip with each.

test_graph.c runs them where Python cannot go, and they are the fuzzer's seeds. They also pin model
format 2, so add to them and do not replace them.
"""

from pathlib import Path

import graphs
import numpy as np
import soundfile
from spkv.convert.check import Reference
from spkv.convert.network import Network

FOLDER = Path(__file__).parent / "samples"
CLIP = sorted(Path("/usr/share/pocketsphinx/test/data/librivox").glob("*.wav"))[0]
FRAMES = 251

for name, build in graphs.SMALL.items():
    if not (FOLDER / f"{name}.model").exists():
        network = Network(build(graphs.Graph(filters=32)))
        network.convert().save(FOLDER / f"{name}.model")
        powers = network.features.powers(soundfile.read(CLIP)[0])[:FRAMES]
        np.savetxt(FOLDER / f"{name}.embedding", Reference(network).embed(powers), "%.6f")
