"""Text models beside PyTorch and llama2.c. Prints rows of a Markdown table."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from networks import row
from torch import nn

BATCH, CONTEXT, CHANNELS, HEADS = 12, 64, 128, 4


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Sequential(
            nn.LayerNorm(CHANNELS, bias=False), nn.Linear(CHANNELS, 3 * CHANNELS, False)
        )
        self.mix = nn.Linear(CHANNELS, CHANNELS, False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(CHANNELS, bias=False), nn.Linear(CHANNELS, 4 * CHANNELS, False),
            nn.GELU(), nn.Linear(4 * CHANNELS, CHANNELS, False),
        )  # fmt: skip

    def forward(self, x):
        q, k, v = self.project(x).view(len(x), CONTEXT, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        means = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(means.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Gpt(nn.Module):
    """The preset gpt."""

    def __init__(self, tokens):
        super().__init__()
        self.tokens = nn.Embedding(tokens, CHANNELS)
        self.positions = nn.Parameter(torch.zeros(CONTEXT, CHANNELS))
        self.rest = nn.Sequential(
            *(Block() for _ in range(4)),
            nn.LayerNorm(CHANNELS, bias=False), nn.Linear(CHANNELS, tokens, False),
        )  # fmt: skip

    def forward(self, x):
        return self.rest(self.tokens(x) + self.positions)


def torch_step(text, steps, in_bfloat16):
    """Returns the mean seconds of a step. The first three steps are not timed."""
    torch.set_num_threads(2)
    characters, tokens = torch.tensor(list(map(ord, text))).unique(return_inverse=True)
    windows = tokens.unfold(0, CONTEXT + 1, 1)
    net = Gpt(len(characters))
    adam = torch.optim.AdamW(net.parameters(), 0.001, (0.9, 0.99), weight_decay=0.1, fused=True)
    losses = []
    for step in range(-3, steps):
        if step == 0:
            start = time.perf_counter()
        batch = windows[torch.randint(len(windows), (BATCH,))]
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
            logits = net(batch[:, :-1]).flatten(0, 1)
            loss = nn.functional.cross_entropy(logits, batch[:, 1:].flatten())
        adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        adam.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0]
    return (time.perf_counter() - start) / steps


def medians(rounds, *runs):
    return map(statistics.median, zip(*([run() for run in runs] for _ in range(rounds))))


def training(options, tiny, folder):
    text = options.text.read_text()
    in_bfloat16 = min(False, True, key=lambda form: torch_step(text, 2, form))

    def our_step():
        words = "--data", options.text, "--steps", options.steps, "--threads", 2
        epochs = tiny("train", "gpt", *words, "--out", folder / "gpt.tiny")["epochs"]
        return sum(epoch["train_seconds"] for epoch in epochs) / options.steps

    ours, theirs = medians(
        options.rounds, our_step, lambda: torch_step(text, options.steps, in_bfloat16)
    )
    peer = "bfloat16" if in_bfloat16 else "float32"
    row(f"`gpt` `int8` step, batch 12, beside PyTorch's {peer}", 2, ours * 1e3, theirs * 1e3, "ms")


def writing(options, tiny, folder):
    program, checkpoint, tokenizer = options.llama
    real, frozen, sample = folder / "float.tiny", folder / "frozen.tiny", folder / "sample.txt"
    tiny("convert", checkpoint, real, "--tokenizer", tokenizer)
    sample.write_text(tiny("generate", real, "--length", 5000, "--temperature", 1)["text"])
    tiny("quantize", real, "--data", sample, "--out", frozen)

    def our_speed(model):
        words = "--length", 256, "--temperature", 0, "--threads", 1
        return tiny("generate", model, *words)["tokens_per_second"]

    def their_speed():
        command = [program, checkpoint, "-z", tokenizer, "-t", "0", "-n", "256"]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        return float(re.search(r"tok/s: ([\d.]+)", report)[1])

    *ours, theirs = medians(
        5 * options.rounds, lambda: our_speed(frozen), lambda: our_speed(real), their_speed
    )
    for form, speed in zip(("frozen", "in float"), ours):
        work = f"a token of `{checkpoint.stem}` {form}, beside llama2.c"
        row(work, 1, 1e6 / speed, 1e6 / theirs, "µs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", default="build/bin/tiny")
    parser.add_argument("--text", type=Path, help="a text to train on")
    parser.add_argument("--llama", type=Path, nargs=3, metavar=("RUN", "CHECKPOINT", "TOKENIZER"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()

    def tiny(*words):
        command = [options.tiny, *map(str, words), "--json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    with tempfile.TemporaryDirectory() as folder:
        if options.text:
            training(options, tiny, Path(folder))
        if options.llama:
            writing(options, tiny, Path(folder))


if __name__ == "__main__":
    main()
