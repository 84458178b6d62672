"""Frozen models at batch 1, beside ONNX Runtime and XNNPACK. Prints rows of a Markdown table.

The torchvision networks have random weights, which take as long as trained ones. Their batch norm
gets its statistics from random pictures, so that every layer's values fill its range.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

NETWORKS = ["efficientnet_b0", "mobilenet_v2", "mobilenet_v3_small", "squeezenet1_1", "resnet18"]


def median_time(run, seconds):
    times = []
    while len(times) < 5 or sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_in_tensorflow(path, threads, seconds):
    """This runs in TensorFlow's own environment. Its interpreter uses XNNPACK by default."""
    import tensorflow

    interpreter = tensorflow.lite.Interpreter(model_path=path, num_threads=int(threads))
    interpreter.allocate_tensors()
    port = interpreter.get_input_details()[0]
    codes = np.random.default_rng(1).integers(0, 256, port["shape"]).astype(port["dtype"])
    interpreter.set_tensor(port["index"], codes)
    print(median_time(interpreter.invoke, float(seconds)))


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.ratios = {1: [], 2: []}
        self.pictures = np.random.default_rng(1).normal(size=(8, 3, 224, 224)).astype(np.float32)

    def tiny(self, *words):
        command = [self.options.tiny, *map(str, words), "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def compare(self, work, model, *peers):
        """Each peer is a function of the number of threads. The fastest peer counts."""

        def ours(threads):
            words = "--batch", 1, "--threads", threads, "--seconds", 2 * self.options.seconds
            return self.tiny("bench", model, *words)["seconds_per_batch"]

        for threads, ratios in self.ratios.items():
            rounds = [[run(threads) for run in (ours, *peers)] for _ in range(self.options.rounds)]
            own, *others = (statistics.median(times) * 1e3 for times in zip(*rounds))
            ratios.append(min(others) / own)
            times = f"{own:.3g} ms | {min(others):.3g} ms"
            print(f"| {work} | {threads} | {times} | {ratios[-1]:.2f} |", flush=True)

    def tflite(self, path):
        def theirs(threads):
            words = self.options.tensorflow, __file__, "peer", path, threads, self.options.seconds
            return float(subprocess.run([*map(str, words)], check=True, capture_output=True).stdout)

        self.compare(f"`{path.name}`, beside XNNPACK", path, theirs)

    def make_files(self, name, real, int8, frozen):
        import torch
        import torchvision
        from onnxruntime import quantization

        torch.manual_seed(1)
        net = torchvision.models.get_model(name)
        for layer in net.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
        with torch.no_grad():
            net(torch.from_numpy(self.pictures))
        picture = torch.from_numpy(self.pictures[:1])
        torch.onnx.export(net.eval(), picture, real, input_names=["x"], dynamo=False)

        class Samples(quantization.CalibrationDataReader):
            left = ({"x": picture[None]} for picture in self.pictures)

            def get_next(self):
                return next(self.left, None)

        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            real, int8, Samples(), activation_type=unsigned, per_channel=True
        )
        np.save(self.folder / "pictures.npy", self.pictures)
        self.tiny("quantize", real, "--data", self.folder / "pictures.npy", "--out", frozen)

    def network(self, name):
        import onnxruntime

        onnxruntime.set_default_logger_severity(3)  # errors only
        real, int8, frozen = (self.folder / (name + end) for end in (".onnx", "-8.onnx", ".tiny"))
        if not frozen.exists():
            self.make_files(name, real, int8, frozen)

        def theirs(path, threads):
            settings = onnxruntime.SessionOptions()
            settings.intra_op_num_threads = threads
            session = onnxruntime.InferenceSession(path, settings)
            feed = {"x": self.pictures[:1]}
            return median_time(lambda: session.run(None, feed), self.options.seconds)

        peers = (lambda threads: theirs(real, threads), lambda threads: theirs(int8, threads))
        self.compare(f"`{name}`, beside ONNX Runtime", frozen, *peers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", default="build/bin/tiny")
    parser.add_argument("--networks", nargs="*", default=NETWORKS, help="torchvision's names")
    parser.add_argument("--tflite", nargs="*", type=Path, default=[], help="8-bit .tflite files")
    parser.add_argument("--tensorflow", default=sys.executable, help="a Python that has TensorFlow")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models between runs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each side in each round")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, options.keep or Path(folder))
        bench.folder.mkdir(exist_ok=True)
        for path in options.tflite:
            bench.tflite(path)
        for name in options.networks:
            bench.network(name)
    for threads, ratios in bench.ratios.items():
        print(f"| geometric mean | {threads} | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    time_in_tensorflow(*sys.argv[2:]) if sys.argv[1:2] == ["peer"] else main()
