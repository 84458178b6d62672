"""C++, Python and the command write the same files from the same data."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tiny

PROGRAM = Path(__file__).parents[2] / "build/bin/train_plainly"
EXPORTER = PROGRAM.with_name("export_plainly")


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


@pytest.mark.skipif(not EXPORTER.exists(), reason="./run build makes the C++ program")
def test_every_front_end_prepares_a_board_alike(trained, command, tmp_path, monkeypatch):
    model, picture = tmp_path / "lenet.tiny", tiny.bundled_sample().parent / "pictures/7.png"
    tiny.save(trained, model)

    def by_command():
        command("quantize", model, "--flash", 50_000, "--out", "frozen.tiny")
        command("convert", "frozen.tiny", "Digits", "--arduino")
        command("vectors", "frozen.tiny", picture, "--out", "vectors")

    def by_cpp():
        subprocess.run([EXPORTER, model, picture, "50000"], check=True)

    def by_python():
        frozen = tiny.freeze(tiny.load_network(model), flash=50_000)
        tiny.save(frozen, "frozen.tiny")
        needs = tiny.export_arduino(frozen, "Digits")
        assert needs.constants + needs.code <= 50_000
        tiny.export_vectors(frozen, "vectors", tiny.load_picture(picture, frozen))

    def files_of(write):
        folder = tmp_path / write.__name__
        folder.mkdir()
        monkeypatch.chdir(folder)
        write()
        return {str(file): file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    expected = files_of(by_command)
    assert {"frozen.tiny", "Digits/src/Digits.c", "vectors/fc1.weight.hex"} < expected.keys()
    assert files_of(by_cpp) == expected
    assert files_of(by_python) == expected


def test_vectors_are_of_one_sample(frozen, digits):
    with pytest.raises(tiny.Error, match="one sample, got 2"):
        tiny.export_vectors(frozen, "vectors", digits.test.first(2))
    assert not Path("vectors").exists()


def test_messages_name_keywords_and_leave_the_users_text():
    labels = ["yes", "no", "NA"] * 10
    pd.DataFrame({"x": range(30), "label": labels}).to_csv("a --lr b.csv", index=False)
    with pytest.raises(tiny.Error, match='^a --lr b.csv: .*missing="NA".*missing="none"$'):
        tiny.load_data("a --lr b.csv", numbers="x")


def test_a_files_name_cannot_make_a_note_a_warning():
    table = pd.DataFrame({"x": [None, *np.sin(range(39))], "label": ["yes", "no"] * 20})
    table.to_csv("warning: x.csv", index=False)
    notes = tiny.load_data("warning: x.csv").notes
    assert any(note.startswith("warning: x.csv") for note in notes)
    assert not any(note.is_warning for note in notes)
