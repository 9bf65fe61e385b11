"""Turns a speaker network in ONNX into a model. See docs/networks.md, or run with --help.

Only `writer` can be imported without the packages of the extra spkv[convert].
"""


class ConversionError(Exception):
    """The network, or something else that was given, cannot be used. The message says why."""
