"""Holds .tflite files against TensorFlow's reference kernels: the codes of every operator's output,
or a float model's outputs. It needs TensorFlow.

Usage: compare.py build/bin/dump_tflite FILE...
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

SAMPLES = 4


def interpreter_of(path):
    kernels = tf.lite.experimental.OpResolverType
    load = partial(tf.lite.Interpreter, str(path), experimental_preserve_all_tensors=True)
    try:
        interpreter = load(experimental_op_resolver_type=kernels.BUILTIN_REF)
    except ValueError as error:  # the reference lacks ELU, and some forms of weights-only layers
        print(f"{path.name}: not by the reference: {str(error).split('. ')[0]}")
        interpreter = load(experimental_op_resolver_type=kernels.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    interpreter.allocate_tensors()
    return interpreter


def as_uint8(codes):
    return (codes.astype(int) + (128 if codes.dtype == np.int8 else 0)).astype(np.uint8)


def channels_first(tensor):
    return np.moveaxis(tensor, -1, 1) if tensor.ndim > 2 else tensor


def both_orders(values):
    return values[:, 0].ravel(), channels_first(values[:, 0]).ravel()


def inputs_for(port):
    """From smooth to rough, as the input's type has them and as real values. models_test.cpp has the
    same formula, which counts with the channels first."""
    shape = channels_first(np.empty(port["shape"])).shape
    i = np.arange(np.prod(shape)).reshape(shape)
    codes = [(i * i * (n + 3) // 7 + 29 * i) % (64 * n + 64) + 96 - 32 * n for n in range(SAMPLES)]
    codes = [np.moveaxis(x, 1, -1) for x in codes]
    if port["dtype"] == np.float32:
        reals = [(x / 128 - 0.75).astype(np.float32) for x in codes]
        return reals, reals
    scale, zero_point = port["quantization"]
    given = [(x + np.iinfo(port["dtype"]).min).astype(port["dtype"]) for x in codes]
    return given, [np.float32(scale) * (x.astype(np.float32) - zero_point) for x in given]


def outputs_by_operator(interpreter, inputs):
    """For each operator before a final softmax: its name, its output's details, and that output."""
    details = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    operators = interpreter._get_ops_details()
    names = [op["op_name"] for op in operators]
    idle = {"QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "SHAPE", "STRIDED_SLICE", "PACK"}
    endings = [i for i, name in enumerate(names) if "SOFTMAX" in name and idle >= {*names[i + 1 :]}]
    operators = operators[: endings[0]] if endings else operators
    found = [(op["op_name"], details[index], []) for op in operators for index in op["outputs"]]
    for x in inputs:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
        interpreter.invoke()
        for _, tensor, values in found:
            values.append(interpreter.get_tensor(tensor["index"]))
    return [(name, tensor, np.array(values)) for name, tensor, values in found]


def with_codes(outputs):
    """Without those that only give codes another shape, which may be no layer here, and without the
    blocks that a dilated convolution puts into the batch."""
    views = "RESHAPE", "TRANSPOSE", "EXPAND_DIMS", "SQUEEZE"
    codes = [one for one in outputs if one[2].dtype in (np.int8, np.uint8)]
    return [one for one in codes if one[0] not in views and one[2].shape[1] == 1]


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip().splitlines()[-1] if done.stderr else done.returncode)
    return done.stdout


def compare(dump, path, folder):
    model = json.loads(run(dump, path))  # a refusal comes before TensorFlow's own
    interpreter = interpreter_of(path)
    given, reals = inputs_for(interpreter.get_input_details()[0])
    first = reals[0][:1]
    is_moved = first.ndim > 2 and first.shape[-1] == model["input"][0]
    np.array([(channels_first(x) if is_moved else x)[0] for x in reals]).tofile(folder / "in")
    ours = json.loads(run(dump, path, folder / "in", folder / "codes"))
    theirs = outputs_by_operator(interpreter, given)

    if not ours["frozen"]:
        wanted = theirs[-1][2].astype(float)
        error = min(np.abs(ours["output"] - one).max() for one in both_orders(wanted))
        return f"float, off by {error / max(np.abs(wanted).max(), 1e-9):.1e} of the largest"
    layers = np.split(np.fromfile(folder / "codes", np.uint8), np.cumsum(ours["sizes"]))
    checked = 0
    for name, tensor, values in with_codes(theirs):
        same_size = [layer for layer in layers if layer.size == values[:, 0].size]
        wrong = min(
            ((layer != one).sum() for layer in same_size for one in both_orders(as_uint8(values))),
            default=-1,
        )
        if wrong != 0:
            return f"DIFFERS in {wrong} of {values.size} codes of {name} {tensor['name'][-40:]}"
        checked += values[:, 0].size
    return f"all {checked} codes are equal"


if __name__ == "__main__":
    for path in map(Path, sys.argv[2:]):
        with tempfile.TemporaryDirectory() as folder:
            try:
                verdict = compare(sys.argv[1], path, Path(folder))
            except (RuntimeError, ValueError) as error:
                verdict = "refused: " + str(error).replace(f"{path}: ", "")[:300]
        print(f"{path.name}: {verdict}", flush=True)
