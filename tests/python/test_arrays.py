"""Inputs as people have them."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal

import tiny


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)


FORMS = {
    "float64": lambda x: x.astype(np.float64),
    "longdouble": lambda x: x.astype(np.longdouble),
    "big-endian": lambda x: x.astype(">f4"),
    "objects": lambda x: x.astype(object),
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
    "strided": lambda x: np.repeat(x, 2, axis=0)[::2],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "memoryview": memoryview,
    "no channel": lambda x: x[:, 0],
    "grey last": lambda x: np.moveaxis(x, 1, -1),
    "flat": lambda x: x.reshape(len(x), -1),
    "frame": lambda x: pd.DataFrame(x.reshape(len(x), -1)),
    "torch": lambda x: torch.tensor(x, requires_grad=True),
    "pixels": lambda x: np.rint(x * 255).astype(np.uint8),
    "dataset": tiny.Dataset,
}


@pytest.fixture
def images(digits):
    return digits.test.inputs[:3] / np.float32(255)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answer(form, images, frozen, trained):
    assert_array_equal(frozen.run(FORMS[form](images)), frozen.run(images))
    assert_array_equal(trained.forward(FORMS[form](images)), trained.forward(images))


def test_narrow_floats(images, frozen):
    half = images.astype(np.float16)
    assert_array_equal(frozen.run(half), frozen.run(half.astype(np.float32)))
    brain = torch.tensor(images).bfloat16()
    assert_array_equal(frozen.run(brain), frozen.run(brain.float().numpy()))


def test_any_number_of_samples(digits, frozen):
    pixels = digits.test.inputs
    everything = frozen.run(pixels)
    assert_array_equal(everything.argmax(axis=1), tiny.evaluate(frozen, digits.test).predictions)
    for one in pixels[999], pixels[999, 0], pixels[999].ravel():
        assert_array_equal(frozen.run(one), everything[999:])
    assert frozen.run(pixels[:0]).shape == (0, 10)


def test_what_cannot_be_a_sample_is_refused(images, frozen, trained):
    for run in frozen.run, trained.forward:
        with pytest.raises(tiny.Error, match=r"\(1, 28, 28\), got an array of \(3, 1, 14, 56\)"):
            run(images.reshape(3, 1, 14, 56))
        for bad in np.nan, np.inf:
            with pytest.raises(tiny.Error, match=f"sample 2 has {bad}"):
                run(np.where(np.arange(3)[:, None, None, None] == 2, bad, images))
        with pytest.raises(tiny.Error, match="masked"):
            run(np.ma.masked_equal(images, 0))
        for other in images.astype(complex), images.astype(str), None:
            with pytest.raises(TypeError, match="real numbers"):
                run(other)


@pytest.mark.parametrize("shape", [(3, 8, 9), (3, 8, 1), (3, 1, 8)])
def test_the_channels_may_come_last(shape):
    net = tiny.Network(shape, [tiny.Conv2d(1, 1)], arithmetic="float")
    ours = np.random.default_rng(1).random((2, *shape))
    last = np.moveaxis(ours, 1, -1)
    for given in last, last.squeeze():
        assert_array_equal(net.forward(given), net.forward(ours))
        assert_array_equal(net.forward(given[0]), net.forward(ours[:1]))


def test_too_bright_pixels_are_warned_of_at_the_callers_line(images, frozen, trained):
    for run in frozen.run, trained.forward, frozen.input_codes:
        with pytest.warns(tiny.TinyWarning, match="far outside") as caught:
            run(images * 16)
        assert caught[0].filename == __file__
        with warnings.catch_warnings(action="error"), pytest.raises(tiny.TinyWarning):
            run(images * 16)
        with pytest.raises(tiny.Error, match="divide them by 255"):
            run(images * 255)


def test_a_stretched_range_does_not_make_pictures_black(lenet, digits):
    lenet.set_range("input", (0, 255))
    with warnings.catch_warnings(action="error"):
        assert tiny.evaluate(lenet, digits.test).samples == 1000


@pytest.mark.parametrize("columns", [4, 100])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
@pytest.mark.parametrize("task", ["classify", "regress"])
def test_bytes_mean_the_same_in_training_and_after(columns, dtype, task):
    x = np.random.default_rng(1).integers(0, 256, (300, 1)).repeat(columns, axis=1)
    y = x[:, 0] > 127
    answers = {"labels": y} if task == "classify" else {"targets": np.c_[~y, y]}
    net = tiny.Network(columns, [tiny.FullyConnected(2)], task=task)
    samples = tiny.Dataset(x.astype(dtype), **answers)
    tiny.train(net, samples, epochs=40, optimizer=tiny.Adam(0.02))
    assert (net.forward(x.astype(dtype)).argmax(axis=1) == y).mean() > 0.9
    assert_array_equal(net.forward(samples), net.forward(x.astype(dtype)))
    if dtype == np.int64:
        as_bytes = tiny.Dataset(x.astype(np.uint8), **answers)
        assert tiny.evaluate(net, as_bytes) == tiny.evaluate(net, samples)


def test_a_dataset_is_a_copy_that_cannot_change():
    x = np.ones((3, 2), np.float32)
    data = tiny.Dataset(x, [0, 1.0, True])
    x[:] = 5
    assert data.inputs.tolist() == [[1, 1]] * 3
    with pytest.raises(ValueError, match="read-only"):
        data.inputs[0] = 2
    assert data.subset(data.labels == 1).labels.tolist() == [1, 1]
    assert data.subset([2, 0]).labels.tolist() == [1, 0]
    assert [len(batch.images) for batch in data.batches(2)] == [2, 1]


def test_a_dataset_survives_pickling(cells, digits):
    bytes_with_targets = tiny.Dataset(digits.test.inputs[:3], targets=[1, 2, 3])
    for data in tiny.load_data(cells).train, digits.test, bytes_with_targets, tiny.Dataset():
        copied = pickle.loads(pickle.dumps(data))
        assert repr(copied) == repr(data)
        for part in "inputs", "labels", "targets":
            assert_array_equal(getattr(copied, part), getattr(data, part))
        if len(data.labels):  # a table's rows also keep what decides their split
            assert_array_equal(tiny.load_data(copied).test.inputs, tiny.load_data(data).test.inputs)


def test_batches_have_the_pixel_range_of_the_model(digits):
    batch = next(digits.test.batches(8, model=tiny.ModelInfo(pixels="-1..1")))
    assert (batch.images.min(), batch.images.max()) == (-1, 1)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"labels": [0, 1]}, "3 samples needs as many labels, got 2"),
        ({"labels": []}, "got 0"),
        ({"labels": [0, 1, 0.5]}, "unlike targets"),
        ({"labels": np.eye(3)}, "one class number"),
        ({"targets": [0, 1, np.nan]}, "nan among its targets"),
        ({"labels": [0, 1, 1], "targets": [0, 1, 1]}, "not both"),
    ],
)
def test_answers_must_fit(arguments, message):
    with pytest.raises(tiny.Error, match=message):
        tiny.Dataset(np.ones((3, 2)), **arguments)


def test_pictures_may_have_their_channels_last():
    pictures = np.random.default_rng(1).integers(0, 256, (6, 32, 32, 3), np.uint8)
    data = tiny.Dataset(pictures, [0, 1] * 3)
    assert tiny.preset("lenet", tiny.Data(data)).input == (3, 32, 32)
    assert_array_equal(data.inputs[:, 2], pictures[..., 2])
    with pytest.raises(tiny.Error, match=r"\(1, 28, 28\)"):
        tiny.Network((28, 28, 1))


def test_softmax_is_over_the_channels_as_the_layer_is():
    logits = np.random.default_rng(1).normal(size=(2, 3, 5, 4))
    layer = tiny.Network((3, 5, 4), [tiny.Softmax()], arithmetic="float")
    np.testing.assert_allclose(tiny.softmax(logits), layer.forward(logits), atol=1e-6)


def test_a_width_is_set_by_name_and_takes_effect(lenet, digits):
    with pytest.raises(AttributeError, match="set_precision"):
        lenet.weight_bits = 4
    lenet.set_arithmetic("float")
    lenet.set_precision(weight_bits=2, activation_bits=2)
    assert lenet.precision.arithmetic == "int8"
    assert tiny.evaluate(lenet, digits.test).accuracy < 0.8


def test_pixels_in_the_other_scale_are_refused(digits):
    floats = tiny.Dataset(digits.train.inputs[:64].astype(np.float32), digits.train.labels[:64])
    net = tiny.Network(tiny.preset("mlp"))
    tiny.train(net, floats, epochs=1)
    with pytest.raises(tiny.Error, match="0 to 1"):
        net.forward(digits.test.inputs[:4] / 255)


def test_an_empty_subset_of_pixels_is_still_bytes():
    pictures = tiny.Dataset(np.zeros((10, 1, 8, 8), np.uint8))
    assert pictures.subset([]).inputs.dtype == np.uint8
    assert len(pictures.first(-1)) == 9
