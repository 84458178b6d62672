from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tiny


def trained_on(source, checkpoint=None, **options):
    data = tiny.load_data(source, **options)
    net = tiny.Network(tiny.preset("mlp", data))
    tiny.train(net, data, checkpoint=checkpoint)
    return net, data


def test_a_frame_trains_to_the_commands_file(cells, command):
    frame = pd.read_csv(cells)
    net, _ = trained_on(frame, "python.tiny")
    command("train", "mlp", "--data", cells, "--out", "command.tiny")
    assert Path("python.tiny").read_bytes() == Path("command.tiny").read_bytes()

    expected = net.forward(frame.drop(columns="diagnosis").to_numpy())
    assert_array_equal(net.forward(frame), expected)
    assert_array_equal(net.forward(frame[frame.columns[::-1]][:1]), expected[:1])
    with pytest.raises(tiny.Error, match="DataFrame.*radius"):
        net.forward(frame.drop(columns="radius"))


@pytest.mark.parametrize(
    "name, options, flags",
    [
        ("penguins.csv", {"label_columns": "species"}, "--label-column species"),
        (
            "mpg.csv",
            {"label_columns": "mpg", "ignored_columns": ["name"], "task": "regress"},
            "--label-column mpg --ignore name --task regress",
        ),
    ],
)
@pytest.mark.parametrize("dtypes", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_published_tables_with_words_and_gaps(name, options, flags, dtypes, published, command):
    path = published / "tables" / name
    frame = dtypes(pd.read_csv(path))
    net, _ = trained_on(frame, **options)
    command("train", "mlp", "--data", path, "--out", "command.tiny", *flags.split())
    assert net.describe() == tiny.load_description("command.tiny")
    model = tiny.freeze(net)
    assert_array_equal(model.run(frame), model.run(tiny.load_samples(path, model)))
    assert tiny.evaluate(model, frame).samples == len(frame)


def test_a_frame_with_numbered_columns_loses_no_row():
    x = np.random.default_rng(1).normal(size=(100, 3))
    frame = pd.DataFrame(np.c_[x[:, 0] > 0, x], index=np.arange(100)[::-1])
    net, data = trained_on(frame, label_columns=0)
    assert (len(data.train) + len(data.test), data.train.shape) == (100, (3, 1, 1))
    assert_array_equal(net.forward(frame), net.forward(x))
    assert_array_equal(net.forward(frame[[3, 1, 2]]), net.forward(x))


def test_data_that_was_read_without_the_model_is_not_misread(cells):
    frame = pd.read_csv(cells)
    net, _ = trained_on(frame)
    swapped = frame[["texture", "radius", *frame.columns[2:]]]
    with pytest.raises(tiny.Error, match="columns differently"):
        tiny.evaluate(net, tiny.load_data(swapped).test.first(9))
    assert tiny.evaluate(net, tiny.load_data(swapped, model=net).test).accuracy > 0.9


def test_a_remedy_names_the_keyword():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(50, 3)), columns=list("abc"))
    with pytest.raises(tiny.Error, match='label_columns=.*task="regress"'):
        tiny.load_data(frame)


def test_a_row_is_read_by_name(cells):
    frame = pd.read_csv(cells)
    net, _ = trained_on(frame)
    row = frame[frame.columns[::-1]].iloc[3]
    assert_array_equal(net.forward(row), net.forward(frame[3:4]))


def test_typed_columns_keep_their_types():
    frame = pd.DataFrame(
        {
            "size": pd.Categorical([10, 20, 30] * 20),
            "region": ["NA", "EU", None] * 20,
            "day": pd.date_range("2020-01-01", periods=60),
            "is_new": [True, False] * 30,
            "label": ["NA", "EU"] * 30,
        }
    )
    data = tiny.load_data(frame)
    assert data.columns == ["size=10", "size=20", "size=30", "region=EU", "region=NA", "is_new"]
    assert (data.classes, data.recipe.split.by) == (["EU", "NA"], "time")


def test_arrays_of_a_table_train_as_the_frame_does():
    x = np.random.default_rng(1).normal(size=(200, 2)) * [0.01, 1000] + [0, 50000]
    x[:, 0] += 0.01 * np.sign(x[:, 0])
    y = np.where(x[:, 0] > 0, 2, 1)  # two classes, which are numbered from 1
    net = tiny.Network(tiny.preset("mlp", 2, 2))
    epochs = tiny.train(net, tiny.Dataset(x, y))
    assert len(epochs) > 5
    assert epochs[-1].test.accuracy is None
    assert net.info.classes == ["1", "2"]
    assert tiny.evaluate(net, tiny.Dataset(x, y)).accuracy == 1


def test_an_array_loses_no_digits_that_its_frame_keeps():
    hertz = 433920000 + np.random.default_rng(1).uniform(0, 20, 200)
    frame = pd.DataFrame({"hertz": hertz, "label": hertz > 433920010})
    net, _ = trained_on(frame)
    assert_array_equal(net.forward(hertz[:, np.newaxis]), net.forward(frame))
