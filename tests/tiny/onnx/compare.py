"""Holds tiny against PyTorch and ONNX Runtime, in both directions. It fails on any miss.

Needs torch, onnx, onnxscript, onnxruntime and a C compiler. For example:

    compare.py build/bin/tiny data/mnist
"""

import argparse
import gzip
import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import peers
import torch
from onnx import helper
from peers import Values

PRESETS = ["mlp", "lenet", "convnet", "resnet", "autoencoder"]

# Prints every layer's codes for each sample. The exported C gives the library's codes, bit for bit.
TRACER = """
#include <stdio.h>
#define TINY_AFTER_LAYER(layer, codes, size) fwrite(codes, 1, size, stdout)
#include "net.c"
int main(void) {
  static uint8_t input[NET_INPUT_SIZE], output[NET_OUTPUT_SIZE];
  while (fread(input, sizeof input, 1, stdin)) net_run(input, output);
}
"""


class Comparison:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.misses = 0

    def tiny(self, *arguments: str | Path) -> Any:
        words = [self.program, *arguments, "--json", "--threads", "1"]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return json.loads(done.stdout)

    def report(self, name: str, what: str, value: float, limit: float) -> None:
        self.misses += not value <= limit
        verdict = "ok" if value <= limit else "MISSED"
        print(f"{name:32}{what:40}{value:<10.2g}limit {limit:<8g}{verdict}", flush=True)

    def outputs(self, model: Path, samples: Values, *options: str) -> Values:
        plain, data = self.folder / "plain.tiny", self.folder / "samples.npz"
        self.tiny("convert", model, plain, "--task", "regress")
        np.savez(data, x_test=samples.transpose(0, 2, 3, 1))
        rows = self.tiny("predict", plain, data, *options)
        return np.array([row["outputs"] for row in rows], np.float32)

    def export(self, model: Path) -> Path:
        path = self.folder / "exported.onnx"
        self.tiny("convert", model, path)
        onnx.checker.check_model(path, full_check=True)
        return path

    def check_float(self, name: str, model: Path, graph: Path, samples: Values, batch: int) -> None:
        ours = self.outputs(model, samples, "--arithmetic", "float")
        difference = np.abs(ours - peers.run(graph, samples, batch)).max()
        self.report(name, "float: largest difference", difference, 1e-4)

    def check_layers(self, name: str, frozen: Path, samples: Values) -> None:
        """Cuts the graph at each layer's codes, and feeds every layer the codes that tiny had."""
        model = onnx.shape_inference.infer_shapes(onnx.load(self.export(frozen)))
        graph = model.graph
        self.tiny("convert", frozen, self.folder / "net.json")
        layers = json.loads((self.folder / "net.json").read_text())["layers"]
        nodes = {node.name: node for node in graph.node}
        names = [nodes[f"{layer['name']}.reals"].input[0] for layer in [{"name": "input"}, *layers]]
        types = {value.name: value.type for value in graph.value_info}
        for node in graph.node:
            if node.output[0] in names:
                codes = node.output[0]
                graph.input.append(helper.make_value_info(codes, types[codes]))
                node.output[0] = f"their {codes}"
                graph.output.append(helper.make_value_info(node.output[0], types[codes]))
        del graph.value_info[:]
        session = peers.open_session(model.SerializeToString())

        shapes = [[-1] + [d.dim_value for d in types[n].tensor_type.shape.dim[1:]] for n in names]
        blank = {n: np.zeros([len(samples), *s[1:]], np.uint8) for n, s in zip(names, shapes)}
        first = session.run([f"their {names[0]}"], {"input": samples, **blank})[0]
        trace = np.frombuffer(self.trace(frozen, first.tobytes()), np.uint8)
        ends = np.cumsum([np.prod(shape[1:]) for shape in shapes[1:-1]], dtype=int)
        parts = [first, *np.split(trace.reshape(len(samples), -1), ends, axis=1)]
        ours = {n: part.reshape(shape) for n, part, shape in zip(names, parts, shapes)}
        theirs = session.run([f"their {n}" for n in names], {"input": samples, **ours})
        worst = max(np.abs(a.astype(int) - b).max() for a, b in zip(ours.values(), theirs))
        self.report(name, "frozen: codes apart in the worst layer", worst, 1)

    def trace(self, frozen: Path, codes: bytes) -> bytes:
        self.tiny("convert", frozen, self.folder / "net.c")
        (self.folder / "trace.c").write_text(TRACER)
        subprocess.run(["cc", "-O1", "trace.c", "-o", "trace"], cwd=self.folder, check=True)
        done = subprocess.run(self.folder / "trace", input=codes, capture_output=True, check=True)
        return done.stdout

    def check_classes(self, name: str, frozen: Path, graph: Path, data: Path, batch: int) -> None:
        ours = np.array(self.tiny("eval", frozen, "--data", data)["predictions"])
        theirs = peers.run(graph, read_digits(data), batch).argmax(axis=1)
        self.report(
            name, "frozen: % of digits in another class", 100 * (ours != theirs).mean(), 0.2
        )

    def check_preset(self, name: str, data: Path) -> None:
        model, frozen = self.folder / f"{name}.tiny", self.folder / "frozen.tiny"
        digits = read_digits(data)
        self.tiny("train", name, "--epochs", "1", "--out", model)
        self.tiny("quantize", model, "--out", frozen)
        self.check_float(f"out: {name}", model, self.export(model), digits[:100], 50)
        self.check_layers(f"out: {name}", frozen, digits[:10])
        if name != "autoencoder":
            self.check_classes(f"out: {name}", frozen, self.export(frozen), data, 50)

    def check_every_layer(self) -> None:
        """From PyTorch, and then out again: as it came, and frozen in each weight scheme."""
        samples = np.random.default_rng(2).random((50, 2, 9, 10), np.float32)
        network = peers.make_lively(peers.EveryLayer(), 1.5)
        graph, frozen = self.folder / "torch.onnx", self.folder / "frozen.tiny"
        with torch.no_grad():
            expected = network(torch.from_numpy(samples)).numpy()
        for exporter in ("dynamo", "torchscript"):
            peers.export(network, samples[0], graph, dynamo=exporter == "dynamo", free=False)
            difference = np.abs(self.outputs(graph, samples) - expected).max()
            self.report(f"in: {exporter}", "float: largest difference", difference, 1e-4)
        self.check_float("out: every layer", graph, self.export(graph), samples, 25)
        for options in (["--weights", "per-channel"], ["--weights", "per-tensor"], ["--bits", "4"]):
            self.tiny(
                "quantize", graph, "--data", self.folder / "samples.npz", "--out", frozen, *options
            )
            self.check_layers(f"out: every layer, {options[1]}", frozen, samples)

    def check_quantizer(self, data: Path) -> None:
        """A LeNet that PyTorch trains and ONNX Runtime quantizes."""
        network = peers.trained_lenet(*read_split(data, "train"))
        digits = read_split(data, "train")[0][:100]
        source, graph = self.folder / "torch.onnx", self.folder / "quantized.onnx"
        peers.export(network, digits[0], source, dynamo=True, free=False)
        for form in ("qdq", "qoperator"):
            for codes in ("uint8", "int8"):
                peers.quantize(source, graph, digits, qdq=form == "qdq", signed=codes == "int8")
                self.check_classes(f"in: {form}, {codes}", graph, graph, data, 1)


def read_idx(folder: Path, pattern: str, header: int) -> Any:
    path = min(folder.glob(pattern))
    raw = path.read_bytes()
    return np.frombuffer(gzip.decompress(raw) if raw[0] else raw, np.uint8, offset=header)


def read_split(folder: Path, stem: str) -> tuple[Values, Any]:
    pixels = read_idx(folder, f"{stem}-images*", 16).reshape(-1, 1, 28, 28)
    return pixels.astype(np.float32) / 255, read_idx(folder, f"{stem}-labels*", 8)


def read_digits(folder: Path) -> Values:
    return read_split(folder, "t[1e][0s][kt]")[0]  # t10k in MNIST, test in the bundled sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiny", type=Path, help="the command")
    parser.add_argument("data", type=Path, help="a folder with MNIST")
    parts = [*PRESETS, "layers", "quantizer"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    torch.manual_seed(2)
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(arguments.tiny, Path(folder))
        for part in arguments.only:
            if part == "layers":
                comparison.check_every_layer()
            elif part == "quantizer":
                comparison.check_quantizer(arguments.data)
            else:
                comparison.check_preset(part, arguments.data)
    sys.exit(comparison.misses > 0)


if __name__ == "__main__":
    main()
