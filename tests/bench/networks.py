"""Whole networks beside PyTorch and ONNX Runtime. Prints rows of a Markdown table."""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime import quantization
from torch import nn

PRESETS = ["mlp", "lenet", "convnet", "autoencoder", "resnet"]


def lenet():
    return nn.Sequential(
        nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(),
        nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10),
    )  # fmt: skip


def convnet():
    def block(inputs, filters):
        conv = nn.Conv2d(inputs, filters, 3, padding=1, bias=False)
        return conv, nn.BatchNorm2d(filters), nn.ReLU()

    return nn.Sequential(
        *block(1, 32), *block(32, 32), nn.MaxPool2d(2),
        *block(32, 64), *block(64, 64), nn.MaxPool2d(2), nn.Flatten(),
        nn.Linear(3136, 128), nn.ReLU(), nn.Dropout(0.3), nn.Linear(128, 10),
    )  # fmt: skip


class Residual(nn.Module):
    def __init__(self, inputs, filters):
        super().__init__()
        stride = filters // inputs
        self.main = nn.Sequential(
            nn.Conv2d(inputs, filters, 3, stride, 1, bias=False), nn.BatchNorm2d(filters),
            nn.ReLU(), nn.Conv2d(filters, filters, 3, 1, 1, bias=False), nn.BatchNorm2d(filters),
        )  # fmt: skip
        match = nn.Conv2d(inputs, filters, 1, stride, bias=False), nn.BatchNorm2d(filters)
        self.shortcut = nn.Sequential(*match) if stride > 1 else nn.Identity()

    def forward(self, x):
        return (self.shortcut(x) + self.main(x)).relu()


def resnet20():
    widths = [16] * 4 + [32] * 3 + [64] * 3
    return nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1, bias=False), nn.BatchNorm2d(16), nn.ReLU(),
        *map(Residual, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10),
    )  # fmt: skip


def read_idx(folder, name, header):
    packed = folder / f"{name}.gz"
    raw = gzip.decompress(packed.read_bytes()) if packed.exists() else (folder / name).read_bytes()
    return np.frombuffer(raw, np.uint8, offset=header).copy()


def row(work, threads, ours, theirs, unit):
    times = f"{ours:.3g} {unit} | {theirs:.3g} {unit}"
    print(f"| {work} | {threads} | {times} | {theirs / ours:.2f} |", flush=True)


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = Path(folder)
        pixels = read_idx(options.data, "train-images-idx3-ubyte", 16).reshape(-1, 1, 28, 28)
        self.images = torch.from_numpy(pixels).float() / 255
        self.labels = torch.from_numpy(read_idx(options.data, "train-labels-idx1-ubyte", 8)).long()
        # resnet20 is made for CIFAR-10, so it gets the digits in that data set's shape, 3x32x32.
        border = [(0, 0), (0, 0), (2, 2), (2, 2)]
        colour = np.pad(pixels[: options.samples + 500], border).repeat(3, axis=1)
        self.colour_images = torch.from_numpy(colour).float() / 255
        self.colour_file = self.folder / "colour.npz"
        labels = self.labels[: len(colour)].numpy()
        splits = {"x_train": colour[:-500], "y_train": labels[:-500]}
        np.savez(self.colour_file, **splits, x_test=colour[-500:], y_test=labels[-500:])

    def tiny(self, *words):
        command = [self.options.tiny, *map(str, words), "--json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    def our_epoch(self, preset, arithmetic, samples):
        data = self.colour_file if preset == "resnet20" else self.options.data
        epoch = self.tiny(
            "train", preset, "--data", data, "--out", self.folder / f"{preset}.tiny",
            "--epochs", 1, "--limit", samples, "--arithmetic", arithmetic, "--threads", 2,
        )["epochs"][0]  # fmt: skip
        assert epoch["test_mse"] < 0.08 if "test_mse" in epoch else epoch["test_accuracy"] > 0.7
        return epoch["train_seconds"]

    def torch_epoch(self, make, samples, in_bfloat16):
        """Returns the seconds of the epoch, and whether the loss fell."""
        torch.set_num_threads(2)
        net = make().to(memory_format=torch.channels_last)
        adam = torch.optim.Adam(net.parameters(), 0.002, fused=True)
        all_images = self.colour_images if make is resnet20 else self.images

        def train(batches):
            for batch in batches:
                images = all_images[batch].contiguous(memory_format=torch.channels_last)
                with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
                    loss = nn.functional.cross_entropy(net(images), self.labels[batch])
                adam.zero_grad()
                loss.backward()
                adam.step()
            return loss.item()

        first_loss = train(torch.arange(128).split(64))  # PyTorch's planning is not timed
        start = time.perf_counter()
        last_loss = train(torch.randperm(samples).split(64))
        return time.perf_counter() - start, last_loss < first_loss

    def torch_peer(self, make, samples):
        """Returns the name of PyTorch's faster form, and a function that times an epoch in it.

        A short trial chooses the form, because bfloat16 is very slow on a processor that has no
        instructions for it.
        """
        trial = samples // 50 // 64 * 64 + 64
        in_bfloat16 = min(False, True, key=lambda form: self.torch_epoch(make, trial, form)[0])

        def run():
            seconds, has_learned = self.torch_epoch(make, samples, in_bfloat16)
            assert has_learned
            return seconds

        return "PyTorch's " + ("bfloat16" if in_bfloat16 else "float32"), run

    def medians(self, *runs, repeats=1):
        rounds = [[run() for run in runs] for _ in range(repeats * self.options.rounds)]
        return [statistics.median(times) for times in zip(*rounds)]

    def lenet(self):
        samples = len(self.labels)
        peer, run_peer = self.torch_peer(lenet, samples)
        ours, in_integers, theirs = self.medians(
            lambda: self.our_epoch("lenet", "int8", samples),
            lambda: self.our_epoch("lenet", "integer", samples),
            run_peer,
        )
        row(f"`lenet` `int8` epoch, beside {peer}", 2, ours, theirs, "s")
        row(f"`lenet` `integer` first epoch, at batch 1, beside {peer}", 2, in_integers, theirs, "s")

    def beside_torch(self, make, samples):
        preset = make.__name__
        peer, run_peer = self.torch_peer(make, samples)
        int8, real, theirs = self.medians(
            lambda: self.our_epoch(preset, "int8", samples),
            lambda: self.our_epoch(preset, "float", samples),
            run_peer,
        )
        row(f"`{preset}` `int8`, {samples:,} samples, beside {peer}", 2, int8, theirs, "s")
        row(f"`{preset}` `float`, {samples:,} samples, beside {peer}", 2, real, theirs, "s")

    def convnet(self):
        self.beside_torch(convnet, self.options.samples)

    def resnet20(self):
        self.beside_torch(resnet20, self.options.samples)

    def mlp(self):
        samples = len(self.labels)
        int8, real = self.medians(
            lambda: self.our_epoch("mlp", "int8", samples),
            lambda: self.our_epoch("mlp", "float", samples),
            repeats=3,  # these are short, and so vary most
        )
        row("`mlp` `int8` epoch, beside our `float`", 2, int8, real, "s")

    def presets(self):
        """A training step without its optimizer, and inference, in int8 beside our own float."""
        for preset in PRESETS:
            rounds = [
                [
                    self.tiny(
                        "bench", preset, "--arithmetic", kind, "--threads", 2, "--seconds", 0.1
                    )
                    for kind in ("int8", "float")
                ]
                for _ in range(3 * self.options.rounds)
            ]
            for work, passes in ("step", ["forward", "backward"]), ("inference", ["inference"]):
                int8, real = (
                    statistics.median(sum(run[p]["seconds"] for p in passes) for run in runs) * 1e3
                    for runs in zip(*rounds)
                )
                row(f"`{preset}` `int8` {work}, beside our `float`", 2, int8, real, "ms")

    def inference(self):
        """The same trained LeNet, frozen here, and in float and int8 in ONNX Runtime."""
        model, frozen, real, int8 = (
            self.folder / name for name in ("lenet.tiny", "frozen.tiny", "float.onnx", "int8.onnx")
        )
        self.our_epoch("lenet", "int8", 20_000)
        self.tiny("quantize", model, "--out", frozen)
        self.tiny("convert", model, real)
        name = onnxruntime.InferenceSession(real).get_inputs()[0].name
        feeds = [{name: image[None].numpy()} for image in self.images[-200:]]

        class Samples(quantization.CalibrationDataReader):
            left = iter(feeds)

            def get_next(self):
                return next(self.left, None)

        quantization.quantize_static(
            real, int8, Samples(), activation_type=quantization.QuantType.QUInt8, per_channel=True
        )
        assert self.tiny("eval", frozen, "--data", self.options.data)["accuracy"] > 0.9

        def theirs(path):
            settings = onnxruntime.SessionOptions()
            settings.intra_op_num_threads = 1
            session = onnxruntime.InferenceSession(path, settings)
            answers = [session.run(None, feed)[0].argmax() for feed in feeds]
            assert np.mean(answers == self.labels[-200:].numpy()) > 0.9
            times = []
            for feed in feeds * 20:
                start = time.perf_counter()
                session.run(None, feed)
                times.append(time.perf_counter() - start)
            return statistics.median(times)

        ours, *peers = self.medians(
            lambda: self.tiny("bench", frozen, "--batch", 1, "--threads", 1)["seconds_per_batch"],
            lambda: theirs(real),
            lambda: theirs(int8),
        )
        work = "frozen `lenet`, batch 1, beside ONNX Runtime's faster"
        row(work, 1, ours * 1e6, min(peers) * 1e6, "µs")


def main():
    parts = ["lenet", "convnet", "resnet20", "mlp", "inference", "presets"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", default="build/bin/tiny")
    parser.add_argument("--data", type=Path, default="data/mnist", help="all of MNIST")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--samples", type=int, default=6400, help="for convnet and resnet20")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, folder)
        for part in options.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
