"""Transfer learning has the same defaults in Python as in the command."""

from pathlib import Path

import numpy as np
import pytest

import tiny


def write_photos(folder, classes):
    random = np.random.default_rng(1)
    for channel, name in enumerate(classes):
        Path(folder, name).mkdir(parents=True)
        for number in range(10):
            pixels = random.integers(0, 100, (8, 8, 3), dtype=np.uint8)
            pixels[:, :, channel] += 100
            Path(folder, name, f"{number}.ppm").write_bytes(b"P6 8 8 255\n" + pixels.tobytes())


@pytest.mark.parametrize("gives_rate", [False, True])
def test_new_classes_of_photos_give_the_commands_model(command, gives_rate):
    write_photos("old", ["a", "b", "c"])
    write_photos("new", ["red", "green"])
    command("train", "mlp", "--data", "old", "--out", "old.tiny")
    flags = ["--lr", 0.003, "--crop", 0.9] if gives_rate else []
    command("train", "old.tiny", "--data", "new", "--out", "command.tiny", *flags)

    net = tiny.load_network("old.tiny")
    options = {"optimizer": tiny.Adam(learning_rate=0.003), "crop": 0.9} if gives_rate else {}
    epochs = tiny.train(net, tiny.load_data("new", model=net), checkpoint="python.tiny", **options)
    assert len(epochs) == 60
    assert Path("python.tiny").read_bytes() == Path("command.tiny").read_bytes()
