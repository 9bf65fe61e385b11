"""The converter and the graph runtime against ONNX Runtime. .ci/networks runs these."""

import subprocess
import sys

import graphs
import numpy as np
import onnx
import pytest
import soundfile
import spkv
from graphs import Graph
from spkv.convert import ConversionError, check, network, speech
from spkv.convert.network import Network
from spkv.convert.simulation import simulate
from spkv.convert.writer import Code

NETWORKS = {
    "campplus": lambda: graphs.campplus(Graph()),
    "campplus, opset 11": lambda: graphs.campplus(Graph(48, 11)),
    "resnet": lambda: graphs.resnet(Graph(opset=14)),
    "resnet, opset 18": lambda: graphs.resnet(Graph(64, 18)),
    "speechbrain's ecapa": lambda: graphs.ecapa(Graph()),
    "wespeaker's ecapa": lambda: graphs.ecapa(Graph(opset=14), "wespeaker"),
}


def usable_kernels():
    for name in ("portable", "avx2", "avx512", "neon", "neon-dot"):
        try:
            spkv.Session(16000, spkv.Setup(kernels=name))
        except spkv.Error:
            continue
        yield name


@pytest.fixture(scope="module")
def sounds(reader, cards):
    clips = [soundfile.read(path, dtype="float32")[0] for path in reader + cards]
    return np.concatenate(clips[:2]), np.concatenate(clips[5:])


@pytest.mark.parametrize("name", NETWORKS)
def test_lowering_is_exact_at_lengths_that_were_not_traced(name, sounds):
    source = Network(NETWORKS[name]())
    result, reference = source.nodes(), check.Reference(source)
    powers = source.features.powers(sounds[0])[50:]
    for frames in (420, 401, 200, 77, 25):
        found = simulate(result, source.features.logs(powers[:frames]), {}).ravel()
        np.testing.assert_allclose(check.unit(found), reference.embed(powers[:frames]), atol=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_embeddings_are_those_of_onnx_runtime(name, sounds):
    source = Network(NETWORKS[name]())
    model, reference = source.convert(), check.Reference(source)
    one, other = (spkv.extract(sound, 16000, model=model).rows[50:] for sound in sounds)
    for frames in (420, 401, 200, 77, 25):
        expected = reference.embed(one[:frames])
        # Random weights put all audio close together, so the error is set against that.
        apart = np.linalg.norm(expected - reference.embed(other[:frames]))
        for kernels in usable_kernels():
            found = check.embed_segments(model, [one[:frames]], kernels)
            assert found @ expected > 0.995
            assert np.linalg.norm(found - expected) < 0.2 * apart, (frames, kernels)


@pytest.mark.parametrize("name", graphs.SMALL)
def test_any_length_fits_and_segments_add(name, sounds):
    model = Network(graphs.SMALL[name](Graph())).convert()
    rows = spkv.extract(sounds[0], 16000, model=model).rows
    for frames in range(1, 12):
        assert np.linalg.norm(check.embed_segments(model, [rows[:frames]])) == pytest.approx(1)
    a, b = rows[:300], rows[300:700]
    only_a, both = check.embed_segments(model, [a]), check.embed_segments(model, [a, b])
    assert np.allclose(both, check.embed_segments(model, [b, a]), atol=1e-4)
    assert not np.allclose(both, only_a, atol=1e-2)
    assert np.allclose(only_a, check.embed_segments(model, [a] * 50), atol=5e-3)


def test_dense_blocks_are_joined_without_copies():
    operations = Network(graphs.campplus(Graph(), blocks=(6, 4))).graph().operations
    # The input's mean takes two, each layer's gate three, and the deviation one.
    assert sum(op.code == Code.MAP for op in operations) == 2 + 3 * 10 + 1


def pooled(g, x, channels=16, **more):
    return g.model(g.dense(g.mean(x, 0), channels, 16), "wespeaker", **more)


def frames_of(g, outputs=16, **attributes):
    return g.conv(g.Transpose("x", perm=[0, 2, 1]), g.filters, outputs, (3,), **attributes)


def time_first(g):
    x = g.Relu(g.conv(g.with_axes("Unsqueeze", "x", [1]), 1, 16, (5, 3), strides=[2, 4]))
    x = g.Reshape(g.Transpose(x, perm=[0, 2, 1, 3]), [1, 0, -1])
    x = g.Relu(g.MatMul(x, g.weights(32, 16 * 20).T))
    return pooled(g, g.Transpose(x, perm=[0, 2, 1]), 32)


def zeros_by_pad(g):
    x = g.Pad(g.Relu(frames_of(g)), [0, 0, 2] * 2)
    return pooled(g, g.Relu(g.conv(x, 16, 16, (5,), padded=False)))


@pytest.mark.parametrize(
    "build", [time_first, zeros_by_pad, lambda g: pooled(g, g.Relu(frames_of(g)), frames=200)]
)
def test_operators_are_lowered_whatever_the_architecture(build, sounds):
    source = Network(build(Graph()))
    assert check.agreement(source, source.convert(), [(s, 16000) for s in sounds]).min() > 0.999


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g: pooled(g, g.Erf(frames_of(g))), "Erf .* no such operator"),
        (lambda g: pooled(g, g.Clip(frames_of(g), 0.0, 20.0)), "Clip .* upper limit"),
        (lambda g: pooled(g, frames_of(g, padded=False)), "Conv .* padding"),
        (lambda g: pooled(g, g.Conv(frames_of(g), g.weights(16, 8, 1), group=2)), "groups"),
        (lambda g: pooled(g, g.Softmax(frames_of(g), axis=1)), "Softmax .* other than time"),
        (lambda g: pooled(g, g.Slice(frames_of(g), [5], [50], [2])), "other than time"),
        (lambda g: pooled(g, frames_of(g, 24), 24), "24 channels"),
        (lambda g: pooled(g, g.Mul(frames_of(g), np.nan)), "Mul .* not finite"),
        (lambda g: g.model(frames_of(g), "wespeaker", rank=3), "not a speaker network"),
        (lambda g: g.model(g.dense(g.mean(frames_of(g), 0), 16, 1024), "wespeaker"), "512"),
        (lambda g: g.model(g.mean(frames_of(g), 0), None), "--features"),
    ],
)
def test_what_cannot_be_converted_is_named(build, message):
    with pytest.raises(ConversionError, match=message):
        Network(build(Graph())).convert()


def test_a_network_of_samples_is_no_speaker_network_of_ours():
    model = pooled(g := Graph(), frames_of(g))
    del model.graph.input[0].type.tensor_type.shape.dim[2]
    with pytest.raises(ConversionError, match=r"not a speaker network.*%x"):
        Network(model)


@pytest.mark.parametrize("maker", ["wespeaker", "speechbrain"])
def test_wespeakers_names_stand_for_its_features_unless_the_padding_is_not_its(maker):
    model = graphs.ecapa(Graph(), maker)
    del model.metadata_props[:]
    model.graph.input[0].name = model.graph.node[0].input[0] = "feats"
    model.graph.output[0].name = model.graph.node[-1].output[0] = "embs"
    if maker == "wespeaker":
        assert Network(model).maker == maker
    else:
        with pytest.raises(ConversionError, match="--features"):
            Network(model)
    assert Network(model, "3d-speaker").maker == "3d-speaker"


def test_a_hub_address_goes_to_the_hub(monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda repo, name: f"{repo} {name}")
    assert str(network.fetch("hf://owner/repo/onnx/a.onnx")) == "owner/repo onnx/a.onnx"
    with pytest.raises(ConversionError, match="OWNER/REPO/FILE"):
        network.fetch("hf://owner/a.onnx")


@pytest.mark.parametrize(
    ("names", "speakers"),
    [
        ("ann/1.wav ann/more/2.FLAC bob/1.ogg bob/notes.txt bob/._1.ogg", "ann ann bob"),
        ("corpus/wav/ann/v/1.wav corpus/wav/bob/v/1.wav", "ann bob"),
        ("LibriSpeech/dev/19/198/19-198-0.flac LibriSpeech/test/26/4/26-4-1.flac", "19 26"),
    ],
)
def test_speakers_are_found_in_folders(tmp_path, names, speakers):
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [speaker for speaker, _ in speech.find_clips(tmp_path)] == speakers.split()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë\ta, b.wav\n\n# a note\n", "utf-8"),
        ('Zoë,"a, b.wav"\r\n', "utf-8-sig"),
        ("Path;Age;Speaker\r\na, b.wav;7;Zoë\r\n", "utf-16"),
        ("Zoë  a, b.wav", "utf-8"),
    ],
)
def test_lists_are_read_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "a, b.wav").touch()
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert speech.find_clips(tmp_path / "list") == [("Zoë", tmp_path / "a, b.wav")]


@pytest.fixture
def convert(tmp_path):
    onnx.save(graphs.campplus(Graph()), tmp_path / "network.onnx")

    def run(words, status=0):
        command = [sys.executable, "-m", "spkv.convert", *words.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    return run


def test_without_speech_a_model_scores_and_does_not_decide(convert, tool, reader):
    assert "spkv calibrate --model own.model" in convert("network.onnx --out own.model")
    store = "--store", "voices.db"
    tool("enroll", *store, "--model", "own.model", "reader", *reader[:3])
    result = tool.json("verify", *store, "reader", reader[3], status=3)
    assert result["decision"] == "undecided" and 0.5 < result["score"] <= 1


def test_with_speech_a_model_is_calibrated(convert, tool, reader, tmp_path):
    # Each speaker is the reader at another speed.
    for number, path in enumerate(reader[:3]):
        samples = soundfile.read(path)[0][4000:44000]
        for speaker in range(18):
            (folder := tmp_path / f"speech/{speaker}").mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / f"{number}.wav", samples, 13000 + 400 * speaker)
    assert "calibrating: 100 %" in convert("network.onnx --speech speech --out own.model")
    assert spkv.Model.from_file(tmp_path / "own.model").info.calibrations == 1
    # Random weights do not know that two takes, or two halves of one, are of one voice.
    store = "--store", "voices.db", "--set", "voices=unchecked"
    tool("enroll", *store, "--model", "own.model", "reader", reader[0])
    result = tool.json("verify", *store, "reader", reader[3], "--false-accept", 0.3, status=None)
    assert np.isfinite(result["llr"]) and result["reason"] != "uncalibrated"


def test_bad_input_is_named_and_nothing_is_lost(convert, tmp_path):
    (tmp_path / "list").write_text("ann\tmissing.wav\n")
    before = (tmp_path / "network.onnx").read_bytes()
    assert "is not a model" in convert("network.onnx --out network.onnx", 2)
    assert "not an ONNX file" in convert("list --out own.model", 2)
    assert "absent.onnx" in convert("absent.onnx --out own.model", 2)
    assert "line 1" in convert("network.onnx --speech list --out own.model", 2)
    assert (tmp_path / "network.onnx").read_bytes() == before
    assert not (tmp_path / "own.model").exists()
