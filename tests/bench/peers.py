"""The peers' times, in nanoseconds per frame on one thread. Each is {} if it is absent."""

import importlib.util
import os
import struct
import subprocess
import timeit
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal


def best_ns(work, units=1, repeat=7):
    return min(timeit.repeat(work, number=1, repeat=repeat)) * 1e9 / units


def figures(*words, **more):
    lines = (
        subprocess.run(words, check=True, stdout=subprocess.PIPE, **more)
        .stdout.decode()
        .splitlines()
    )
    return {name: float(value) for name, value in (line.split("\t") for line in lines)}


def kaldi_library(prefix, audio, work):
    # Kaldi's headers take their integer names from a header that OpenFst no longer ships.
    (work / "fst").mkdir()
    names = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    (work / "fst/types.h").write_text(
        "#include <cstdint>\n" + "".join(f"typedef {name}_t {name};\n" for name in names)
    )
    flags = f"-O3 -march=native -w -DHAVE_CLAPACK -I{work} -I{prefix}/include "
    flags += f"-I{prefix}/include/kaldi -L{prefix}/lib -Wl,-rpath,{prefix}/lib"
    libraries = [f"-lkaldi-{name}" for name in ("feat", "gmm", "matrix", "util", "base")]
    source = Path(__file__).with_name("kaldi_peer.cc")
    subprocess.run(
        ["g++", *flags.split(), source, "-o", work / "peer", *libraries, "-lcblas"], check=True
    )
    narrow, wide = (
        (x * 32768).astype("f4").tobytes() for x in (signal.resample_poly(audio, 1, 2), audio)
    )
    found = figures(work / "peer", "8000", "33", "18", input=narrow)
    return found | {
        "features-16k": figures(work / "peer", "16000", "48", "48", input=wide)["features"]
    }


def kaldi_ivector(prefix, audio, work):
    """512 Gaussians and 200 dimensions, less the time that its programs take to start."""

    def shell(line):
        environment = os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
        subprocess.run(
            line, shell=True, check=True, cwd=work, env=environment, stderr=subprocess.DEVNULL
        )

    def features(clips):
        (work / "clips").write_text("".join(f"{i:04} {i % 8}.wav\n" for i in range(clips)))
        shell(
            "compute-mfcc-feats --num-mel-bins=30 --num-ceps=24 --dither=0 scp:clips "
            "ark:plain && compute-vad ark:plain ark:vad && "
            "add-deltas ark:plain ark:deltas && "
            "apply-cmvn-sliding --center ark:deltas ark:normal && "
            "select-voiced-frames ark:normal ark:vad ark:rows"
        )

    def ivectors(clips):
        features(clips)
        shell(
            "gmm-global-get-post --n=20 --min-post=0.025 ubm ark:rows ark:post && "
            "ivector-extract extractor ark:rows ark:post ark:out"
        )

    for i in range(8):
        soundfile.write(work / f"{i}.wav", audio[i * 64000 : (i + 1) * 64000], 16000)
    features(32)
    shell(
        "gmm-global-init-from-feats --num-gauss=512 --num-iters=3 --min-gaussian-occupancy=0 "
        "ark:rows ubm && "
        "gmm-global-to-fgmm ubm full && ivector-extractor-init --ivector-dim=200 full extractor"
    )
    few, many = (best_ns(lambda count=count: ivectors(count), repeat=2) for count in (8, 108))
    return {"ivector": (many - few) / (100 * 400)}


def kaldi(audio, work):
    prefix = os.environ.get("KALDI_PREFIX")
    return kaldi_library(prefix, audio, work) | kaldi_ivector(prefix, audio, work) if prefix else {}


def scikit_learn(rows):
    if not importlib.util.find_spec("sklearn"):
        return {}
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(
        160, covariance_type="diag", tol=1, reg_covar=0.1, random_state=0
    ).fit(rows)
    return {"sklearn": best_ns(lambda: mixture.score_samples(rows), len(rows))}


def onnx_graph(model):
    """The layers of a saved network (docs/formats.md) in float32, over 400 frames."""
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants = [], []

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
        return constants[-1].name

    def node(kind, *inputs, **attributes):
        names = [x if isinstance(x, str) else constant(x) for x in inputs]
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    count, trunk, size = struct.unpack_from("<3I", model, 128)
    position, x, inputs, bands = 140, "planes", 4, 64
    for index in range(count):
        outputs, band_taps, time_taps, band_stride, time_stride, dilation, flags = (
            struct.unpack_from("<7I", model, position)
        )
        position = (position + 28 + 63) // 64 * 64
        if flags == 2:
            inputs, bands = inputs * bands, 1
            x = node(
                "Reshape", node("Transpose", x, perm=[0, 2, 1, 3]), np.array([1, inputs, 1, -1])
            )
        packed = np.frombuffer(model, "i1", outputs * inputs * band_taps * time_taps, position)
        scales, biases = np.frombuffer(model, "<f4", 2 * outputs, position + packed.size).reshape(
            2, -1
        )
        position += packed.size + 4 * outputs * (2 + (flags == 1))
        weights = (
            packed.reshape(outputs // 16, -1, 16, 4)
            .swapaxes(1, 2)
            .reshape(outputs, time_taps, band_taps, inputs)
            .transpose(0, 3, 2, 1)
        )
        pads = [band_taps // 2, time_taps // 2 * dilation] * 2
        y = node(
            "Conv",
            x,
            weights * scales[:, None, None, None],
            biases,
            strides=[band_stride, time_stride],
            dilations=[1, dilation],
            pads=pads,
        )
        x = node("Relu", node("Add", y, x) if flags == 1 else y)
        inputs, bands = outputs, (bands - 1) // band_stride + 1
        if index == trunk - 1:
            values = x
    weighted = node("Mul", node("Softmax", node("Mul", x, np.array(0.06, "f4")), axis=3), values)
    mean, square = (
        node("ReduceSum", term, np.array([2, 3]), keepdims=0)
        for term in (weighted, node("Mul", weighted, values))
    )
    pooled = node(
        "Concat",
        mean,
        node("Sqrt", node("Abs", node("Sub", square, node("Mul", mean, mean)))),
        axis=1,
    )
    out = node("MatMul", pooled, np.ones((2 * inputs, size), "f4"))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("planes", [1, 4, 64, 200]), (out, [1, size]))
    ]
    return helper.make_model(
        helper.make_graph(nodes, "network", *ends, constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


def onnx_runtime(model, work):
    if not (importlib.util.find_spec("onnx") and importlib.util.find_spec("onnxruntime")):
        return {}
    import onnxruntime
    from onnxruntime import quantization

    feed = {"planes": np.random.default_rng(0).uniform(30, 100, (1, 4, 64, 200)).astype("f4")}

    class Samples(quantization.CalibrationDataReader):
        left = iter([feed])

        def get_next(self):
            return next(self.left, None)

    (work / "onnx-float").write_bytes(onnx_graph(model).SerializeToString())
    quantization.quantize_static(
        work / "onnx-float",
        work / "onnx-8-bit",
        Samples(),
        quantization.QuantFormat.QOperator,
        ["Conv", "Relu", "Add", "Transpose", "Reshape"],
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = {
        name: onnxruntime.InferenceSession(str(work / name), options)
        for name in ("onnx-float", "onnx-8-bit")
    }
    return {
        name: best_ns(lambda session=session: session.run(None, feed), 400, 200)
        for name, session in sessions.items()
    }
