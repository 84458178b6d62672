"""C++, Python and the command write the same model from the same data."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tiny

PROGRAM = Path(__file__).parents[2] / "build/bin/train_plainly"


def digits_file():
    sample = tiny.load_data(tiny.bundled_sample()).train.first(300)
    np.savez("data.npz", x=sample.inputs[:, 0], y=sample.labels)
    return "lenet", "data.npz", tiny.Dataset(sample.inputs, sample.labels)


def table_file():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "income": np.exp(random.normal(9, 2, 120)).round(),
            "town": random.choice(["north", "south", None], 120),
        }
    )
    frame["label"] = 1 + np.digitize(frame["income"], [3000, 20000])
    frame.to_csv("data.csv", index=False)
    return "mlp", "data.csv", frame


def rows_file():
    x = np.random.default_rng(1).normal(size=(120, 3)) * [1, 100, 0.01]
    y = 1 + (x[:, 0] > 0)
    np.savez("data.npz", x=x, y=y)
    return "mlp", "data.npz", tiny.Dataset(x, y)


def signals_file():
    y = np.arange(24) % 2
    steps = np.arange(32)[:, np.newaxis] * (1 + y[:, np.newaxis, np.newaxis])
    x = np.sin(steps / 3 + np.random.default_rng(1).normal(size=(24, 1, 3))) * [1, 50, 0.1]
    np.savez("data.npz", x=x, y=y)
    return "conv1d", "data.npz", tiny.Dataset(x, y)


@pytest.mark.skipif(not PROGRAM.exists(), reason="./run build makes the C++ program")
@pytest.mark.parametrize("make", [digits_file, table_file, rows_file, signals_file])
def test_every_front_end_writes_the_same_file(make, command):
    preset, path, in_memory = make()
    command("train", preset, "--data", path, "--out", "command.tiny")
    subprocess.run([PROGRAM, preset, path, "cpp.tiny"], check=True)
    for name, source in ("file.tiny", path), ("memory.tiny", in_memory):
        data = tiny.load_data(source)
        tiny.train(tiny.Network(tiny.preset(preset, data)), data, checkpoint=name)

    expected = Path("command.tiny").read_bytes()
    for name in "cpp.tiny", "file.tiny", "memory.tiny":
        assert Path(name).read_bytes() == expected, name
    info = tiny.load_network("cpp.tiny").info
    assert (info.prepare == "digits") if preset == "lenet" else info.recipe.input.mean
