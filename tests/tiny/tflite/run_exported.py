"""Writes frozen models as .tflite files, and holds TensorFlow's answers to them against ours. It
needs TensorFlow, and fails on any miss.

Usage: run_exported.py build/bin/tiny data/mnist
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from compare import channels_first, run

TINY, MNIST = sys.argv[1], Path(sys.argv[2])
AWKWARD = Path(__file__).parents[1] / "explain/awkward.json"
KERNELS = tf.lite.experimental.OpResolverType


def tiny(*words):
    return json.loads(run(TINY, *words, "--json"))


def their_codes(path, samples, kernels):
    """And the grid that they are on."""
    interpreter = tf.lite.Interpreter(str(path), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    (given,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    assert given["dtype"] == result["dtype"] == np.int8
    scale, zero_point = given["quantization"]
    codes = np.clip(np.round(samples / np.float32(scale)) + zero_point, -128, 127).astype(np.int8)
    outputs = []
    for sample in codes:
        interpreter.set_tensor(given["index"], sample.reshape(given["shape"]))
        interpreter.invoke()
        outputs.append(channels_first(interpreter.get_tensor(result["index"])).ravel())
    return np.array(outputs, int), result["quantization"]


def freeze_and_export(model, folder, *options):
    tiny("quantize", model, "--out", folder / "frozen.tiny", *options)
    tiny("convert", folder / "frozen.tiny", folder / "frozen.tflite")
    return folder / "frozen.tiny", folder / "frozen.tflite"


def check_classes(name, folder, digits, *options, least=99.7):
    tiny("train", name, "--epochs", 1, "--out", folder / "net.tiny", *options)
    frozen, exported = freeze_and_export(folder / "net.tiny", folder)
    ours = tiny("eval", frozen, "--data", MNIST)["predictions"]
    for kernels in KERNELS.BUILTIN_REF, KERNELS.AUTO:
        same = 100 * np.mean(their_codes(exported, digits, kernels)[0].argmax(1) == ours)
        print(name, *options, f"{kernels.name}: {same:.2f}% of the classes are ours", flush=True)
        assert same >= least


def check_outputs(network, folder, *options):
    """With fresh weights, on noise."""
    tiny("convert", network, folder / "net.json")
    channels, height, width = json.loads((folder / "net.json").read_text())["input"]
    samples = np.random.default_rng(1).random((50, height, width, channels), np.float32)
    data, model = folder / "noise.npz", folder / "net.tiny"
    np.savez(data, x_train=samples, x_test=samples, y_train=np.arange(50) % 2, y_test=[0] * 50)
    tiny("train", network, "--data", data, "--epochs", 1, "--scaling", "none", "--out", model)
    tiny("convert", model, model, "--task", "regress")
    frozen, exported = freeze_and_export(model, folder, *options)
    ours = np.array([row["outputs"] for row in tiny("predict", frozen, data)])
    kernels = KERNELS.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # the reference has no ELU
    codes, (scale, zero_point) = their_codes(exported, samples, kernels)
    apart = np.abs(codes - zero_point - ours / scale)
    print(
        Path(network).name, *options, f"{apart.mean():.2f} codes apart, at most {apart.max():.1f}"
    )
    assert apart.mean() < 1


def main():
    raw = min(MNIST.glob("t10k-images*")).read_bytes()
    pixels = np.frombuffer(gzip.decompress(raw) if raw[0] else raw, np.uint8, offset=16)
    digits = pixels.reshape(-1, 28, 28, 1) / np.float32(255)
    with tempfile.TemporaryDirectory() as name:
        for network in "autoencoder", AWKWARD:
            check_outputs(network, Path(name))
        for preset in "mlp", "lenet", "convnet", "resnet":
            check_classes(preset, Path(name), digits)
        check_classes("lenet", Path(name), digits, "--weights", "per-tensor")
        for bits in 2, 3, 4:
            widths = "--weight-bits", bits, "--activation-bits", bits
            check_classes("resnet", Path(name), digits, *widths, least=98)


if __name__ == "__main__":
    main()
