"""A speaker network in an ONNX file, and its conversion."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from .. import Error, Model
from . import ConversionError, writer
from .emission import emit
from .features import MAKERS, RATE
from .fusion import fuse, split_at_pooling
from .lowering import lower
from .nodes import Builder, Kind, Node
from .voices import made_up_voice

# Long enough for several windows of any pooling, and with no factor in common with them.
TRACED_FRAMES = 419
MOST_FILTERS = 128
TYPICAL_SEEDS = range(100, 108)
# The names that each maker's own export gives to the input and the output.
EXPORTED_NAMES = {("feats", "embs"): "wespeaker", ("feature", "embedding"): "3d-speaker"}


def fetch(name: str) -> Path:
    """The file for a path, or for hf://OWNER/REPO/FILE."""
    if not name.startswith("hf://"):
        return Path(name)
    import huggingface_hub

    parts = name.removeprefix("hf://").split("/", 2)
    if len(parts) < 3 or not all(parts):
        raise ConversionError(f"{name} is not of the form hf://OWNER/REPO/FILE")
    return Path(huggingface_hub.hf_hub_download("/".join(parts[:2]), parts[2]))


def load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise ConversionError(f"{path} is not an ONNX file: {error}") from error
    return model


class Network:
    def __init__(self, model: onnx.ModelProto, maker: str | None = None) -> None:
        self.model = model
        self.input, self.fixed_frames, self.filters = self._find_input()
        self.output: str = model.graph.output[-1].name
        notes = {entry.key: entry.value for entry in model.metadata_props}
        if notes.get("sample_rate", str(RATE)) != str(RATE):
            raise ConversionError(f"the network is for {notes['sample_rate']} Hz, not {RATE}")
        maker = maker or notes.get("framework") or self._likely_maker()
        if maker not in MAKERS:
            raise ConversionError(
                "the file does not say which of the known features the network was trained on: "
                f"give --features {'|'.join(MAKERS)}"
            )
        self.maker, self.features = maker, MAKERS[maker](self.filters)

    def _likely_maker(self) -> str | None:
        """Exports of SpeechBrain's networks borrow those names, and alone pad by reflection."""
        nodes = self.model.graph.node
        if any(attribute.s == b"reflect" for node in nodes for attribute in node.attribute):
            return None
        return EXPORTED_NAMES.get((self.input, self.output))

    def _find_input(self) -> tuple[str, int, int]:
        """Its name, its frames or 0 if any number will do, and its filters."""
        constants = {saved.name for saved in self.model.graph.initializer}
        inputs = [given for given in self.model.graph.input if given.name not in constants]
        if len(inputs) == 1 and self.model.graph.output:
            tensor = inputs[0].type.tensor_type
            sizes = [dimension.dim_value for dimension in tensor.shape.dim]
            is_float = tensor.elem_type == onnx.TensorProto.FLOAT
            if is_float and len(sizes) == 3 and sizes[0] <= 1 and 0 < sizes[2] <= MOST_FILTERS:
                return inputs[0].name, max(sizes[1], 0), sizes[2]
        found = " and ".join(onnx.helper.printable_value_info(given) for given in inputs)
        raise ConversionError(
            f"not a speaker network of a known kind: it takes {found or 'nothing'}, where one "
            "input of floats (batch, frames, filters) is expected"
        )

    def nodes(self) -> Node:
        """The embedding's node, after fusion."""
        builder = Builder(self.fixed_frames or TRACED_FRAMES)
        logs = builder.centred(Node(Kind.LOGS, self.filters, 1))
        given = builder.scaled(logs, self.features.log_factor)
        return fuse(split_at_pooling(lower(self.model, self.input, given, builder)))

    def graph(self) -> writer.Graph:
        voices = [self.features.powers(made_up_voice(seed, 2)) for seed in TYPICAL_SEEDS]
        return emit(self.nodes(), self.features, [self.features.logs(powers) for powers in voices])

    def convert(self) -> Model:
        try:
            return Model.from_bytes(writer.to_bytes(self.graph()))
        except Error as error:
            raise ConversionError(f"the network is past the library's limits ({error})") from error
