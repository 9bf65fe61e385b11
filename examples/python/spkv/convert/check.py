"""Comparing a converted model with ONNX Runtime, on the same rows of features."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime

from .. import Model, Session, Setup, _abi, extract
from .._strategy import address_of
from . import ConversionError
from .features import RATE
from .network import Network
from .writer import Array

# From a word to the longest segment, on both sides of the windows that networks pool over.
LENGTHS = (420, 301, 250, 199, 150, 101)


def embed_segments(model: Model, segments: Sequence[Array], kernels: str = "auto") -> Array:
    """The unit embedding of just these rows of mel powers, where a session would choose and cut
    them. So this is a strategy which, once a session has given it memory, runs the built-in one."""
    builtin, sizes = _abi.Strategy.from_address(address_of("embedding")), _abi.Plan()
    embedding = np.zeros(512, np.float32)

    def plan(context: Any, wanted: Any) -> int:
        status: int = builtin.plan(context, wanted)
        sizes.payload, sizes.embedding = wanted.contents.payload, wanted.contents.embedding
        return status

    def reset(context: Any, state: int) -> None:
        for segment in segments:
            powers, speech = (
                np.array(segment, np.float32, order="C"),
                np.ones(len(segment), np.float32),
            )
            rows = powers.ctypes.data
            builtin.feed(context, state, _abi.Frames(len(powers), rows, rows, speech.ctypes.data))
        payload = np.zeros(sizes.payload, np.uint8)
        builtin.enroll(context, state, payload.ctypes.data)
        builtin.embed(context, payload.ctypes.data, embedding.ctypes.data)

    if any(len(segment) > max(LENGTHS) for segment in segments):
        raise ValueError("a segment is too long")
    table = _abi.Strategy.from_buffer_copy(builtin)
    table.name = b"direct"
    table.plan, table.reset = _abi.STRATEGY_CALLS["plan"](plan), _abi.STRATEGY_CALLS["reset"](reset)
    setup = Setup(model=model, kernels=kernels)
    setup._strategy = ctypes.addressof(table)
    Session(RATE, setup).close()
    return unit(embedding[: sizes.embedding])


def unit(vector: Array) -> Array:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-30))


class Reference:
    """The network as ONNX Runtime computes it, in floats."""

    def __init__(self, network: Network) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._network = network
        self._session = onnxruntime.InferenceSession(network.model.SerializeToString(), options)

    def embed(self, powers: Array) -> Array:
        given = {self._network.input: self._network.features.of_powers(powers)[None]}
        return unit(self._session.run([self._network.output], given)[0].ravel())


def agreement(network: Network, model: Model, clips: Sequence[tuple[Array, int]]) -> Array:
    """The cosine of the two embeddings of a stretch of each clip, given as samples and a rate."""
    reference, cosines = Reference(network), []
    for index, (samples, rate) in enumerate(clips):
        length = network.fixed_frames or LENGTHS[index % len(LENGTHS)]
        powers = extract(samples, rate, model=model).rows
        if len(powers) == 0:
            continue
        powers = np.resize(powers, (length, network.filters))
        cosines.append(embed_segments(model, [powers]) @ reference.embed(powers))
    if not cosines:
        raise ConversionError("the clips are too short to check the model on")
    return np.array(cosines)
