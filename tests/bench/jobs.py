"""Whole jobs on logs, sound, masks and text, beside PyTorch. Prints rows of a Markdown table.

A job reads its files, trains a preset for one epoch, and scores it on a tenth of the samples.
Usage: python tests/bench/jobs.py [COMMAND]    (in an environment with tiny, pandas and PyTorch)
"""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
import wave
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from text import CONTEXT, Gpt
from torch import nn

import tiny

random = np.random.default_rng(1)


def normed(*layers, channels, norm=nn.BatchNorm1d):
    return nn.Sequential(*layers, norm(channels), nn.ReLU())


def classifier(*layers, channels):
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(channels, 4))


class Log:
    preset, batch, sizes, unit = "conv1d", 64, (10_000, 500_000), "rows of a log"
    options = ("window", 64), ("stride", 16)

    def write(self, folder, size):
        table = pd.DataFrame(random.normal(size=(size, 3)).round(4), columns=list("xyz"))
        table.insert(0, "time", np.arange(size) * 20)
        table["label"] = np.array(["sit", "walk", "run", "jump"])[np.arange(size) // 500 % 4]
        table.to_csv(folder / "log.csv", index=False)
        return folder / "log.csv"

    def read(self, path):
        table = pd.read_csv(path)
        values = torch.tensor(table[list("xyz")].to_numpy(np.float32))
        windows = ((values - values.mean(0)) / values.std(0)).unfold(0, 64, 16)
        labels = torch.tensor(table["label"].factorize()[0]).unfold(0, 64, 16)
        has_one_class = labels[:, 0] == labels[:, -1]
        return windows[has_one_class], labels[has_one_class, 0]

    def network(self, _):
        def block(inputs, filters):
            return normed(nn.Conv1d(inputs, filters, 5, padding=2, bias=False), channels=filters)

        pool = nn.MaxPool1d(2)
        return classifier(block(3, 16), pool, block(16, 32), pool, block(32, 32), channels=32)


class Sound:
    preset, batch, sizes, unit = "keywords", 64, (100, 3000), "sounds of one second"
    options = ()

    def write(self, folder, size):
        for i in range(size):
            with wave.open(str(folder / f"{i % 4}_{i}.wav"), "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                file.writeframes(random.integers(-9000, 9000, 16000, np.int16).tobytes())
        return folder

    def read(self, path):
        def samples(name):
            with wave.open(str(name)) as file:
                return np.frombuffer(file.readframes(16000), np.int16)

        files = list(path.iterdir())
        sounds = torch.from_numpy(np.stack([samples(file) for file in files]))
        mels = 1127 * (torch.linspace(0, 8000, 257) / 700).log1p()
        centres = torch.linspace(93, 2731, 34)
        bands = (1 - (mels[:, None] - centres[1:-1]).abs() / (centres[1] - centres[0])).relu()

        def features(some):
            frames = some.float().unfold(1, 480, 320) * torch.hann_window(480)
            mel = torch.fft.rfft(frames, 512).abs() @ bands
            return (mel / mel.amax((1, 2), keepdim=True)).clamp(0.001).log().transpose(1, 2)

        labels = torch.tensor([int(file.name[0]) for file in files])
        return torch.cat([features(some) for some in sounds.split(32)]), labels

    def network(self, _):
        def block(stride):
            over_time = nn.Conv1d(64, 64, 5, stride, 2, groups=64, bias=False)
            return normed(over_time, nn.Conv1d(64, 64, 1, bias=False), channels=64)

        first = normed(nn.Conv1d(32, 64, 3, padding=1, bias=False), channels=64)
        return classifier(first, *map(block, (2, 1, 2, 1)), channels=64)


class Unet(nn.Module):
    def __init__(self):
        super().__init__()

        def conv(inputs, filters):
            layer = nn.Conv2d(inputs, filters, 3, padding=1, bias=False)
            return normed(layer, channels=filters, norm=nn.BatchNorm2d)

        def block(inputs, filters):
            return nn.Sequential(conv(inputs, filters), conv(filters, filters))

        self.encode = nn.ModuleList(map(block, (3, 8, 16), (8, 16, 32)))
        self.middle = block(32, 64)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * n, n, 2, 2) for n in (32, 16, 8))
        self.decode = nn.ModuleList(block(2 * n, n) for n in (32, 16, 8))
        self.scores = nn.Conv2d(8, 2, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, x):
        earlier = []
        for encode in self.encode:
            earlier.append(encode(x))
            x = nn.functional.max_pool2d(earlier[-1], 2)
        x = self.middle(x)
        for up, decode in zip(self.up, self.decode):
            x = decode(torch.cat([earlier.pop(), up(x)], 1))
        return self.scores(x)


class Masks:
    preset, batch, sizes, unit = "unet", 4, (20, 200), "masks of 128x128"
    options = ()

    def write(self, folder, size):
        for name in "images", "masks":
            (folder / name).mkdir()
        for i in range(size):
            blots = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).resize((128, 128))
            blots.save(folder / f"images/{i}.png")
            blots.convert("L").point(lambda grey: 255 * (grey > 128)).save(
                folder / f"masks/{i}.png"
            )
        return folder

    def read(self, path):
        pictures, masks = (
            torch.from_numpy(np.stack([Image.open(file) for file in sorted(path.glob(pattern))]))
            for pattern in ("images/*", "masks/*")
        )
        return pictures.permute(0, 3, 1, 2) / 255, (masks > 0).long()

    def network(self, _):
        return Unet()


class Text:
    preset, batch, sizes, unit = "gpt", 12, (10_000, 100_000), "characters"
    options = ()

    def write(self, folder, size):
        manual = "".join(page.read_text() for page in sorted(Path("docs").glob("*.md")))
        (folder / "text.txt").write_text(manual[:size])
        return folder / "text.txt"

    def read(self, path):
        tokens = torch.tensor(list(map(ord, path.read_text()))).unique(return_inverse=True)[1]
        windows = tokens.unfold(0, CONTEXT + 1, CONTEXT)
        return windows[:, :-1], windows[:, 1:]

    def network(self, answers):
        return Gpt(int(answers.max()) + 1)


def in_pytorch(job, path, in_bfloat16):
    inputs, answers = job.read(path)
    net = job.network(answers)
    adam = torch.optim.Adam(net.parameters(), 0.002, fused=True)

    def loss(batch):
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
            scores, right = net(inputs[batch]), answers[batch]
            if isinstance(job, Text):
                scores, right = scores.flatten(0, 1), right.flatten()
            return nn.functional.cross_entropy(scores, right)

    test, train = torch.randperm(len(inputs)).tensor_split([len(inputs) // 10])
    for batch in train.split(job.batch):
        adam.zero_grad()
        loss(batch).backward()
        adam.step()
    net.eval()
    with torch.no_grad():
        return sum(map(loss, test.split(job.batch)))


def in_python(job, path):
    data = (
        tiny.load_text(path) if isinstance(job, Text) else tiny.load_data(path, **dict(job.options))
    )
    tiny.train(tiny.Network(tiny.preset(job.preset, data)), data, epochs=1)


def in_command(job, path):
    command = sys.argv[1] if len(sys.argv) > 1 else "build/bin/tiny"
    flags = [f"--{name}={value}" for name, value in job.options]
    words = ["train", job.preset, "--data", path, *flags, "--epochs=1", "--out=/dev/null"]
    subprocess.run([command, *words, "--threads=2"], check=True, capture_output=True)


def seconds(call, *values):
    start = time.perf_counter()
    call(*values)
    return time.perf_counter() - start


def main():
    warnings.simplefilter("ignore", tiny.TinyWarning)  # random data teaches a model nothing
    torch.set_num_threads(2)
    tiny.set_threads(2)
    for job in Log(), Sound(), Masks(), Text():
        for size in job.sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = job.write(Path(folder), size)
                if size == job.sizes[0]:  # the first of the two trials is PyTorch's planning
                    trials = [
                        [seconds(in_pytorch, job, path, form) for _ in "12"]
                        for form in (False, True)
                    ]
                    in_bfloat16 = trials[1][1] < trials[0][1]
                calls = (
                    (in_command, job, path),
                    (in_python, job, path),
                    (in_pytorch, job, path, in_bfloat16),
                )
                rounds = [[seconds(*call) for call in calls] for _ in range(3)]
            command, python, peer = map(statistics.median, zip(*rounds))
            times = " | ".join(f"{one:.3g} s" for one in (command, python, peer))
            ratios = f"{peer / command:.2f} | {peer / python:.2f}"
            print(f"| `{job.preset}`, {size:,} {job.unit} | {times} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
