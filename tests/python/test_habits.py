"""What a PyTorch user tries first. Each call works, or its error says what to write."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset

import tiny

X = np.random.default_rng(1).normal(size=(90, 2)).astype(np.float32) / 4
NUMBERS = np.arange(90) % 3
X += np.float32([[0, 2], [2, 0], [-2, 0]])[NUMBERS]
WORDS = np.array(["owl", "cat", "dog"])[NUMBERS]


def small(outputs=3, **options):
    return tiny.Network(
        2, [tiny.FullyConnected(8), tiny.Relu(), tiny.FullyConnected(outputs)], **options
    )


def learn(net, data, **options):
    tiny.train(net, data, epochs=20, optimizer=tiny.Adam(lr=0.05), **options)
    return net


def test_a_model_is_called_like_a_module(lenet, frozen, digits):
    images = torch.tensor(digits.test.inputs[:9] / 255, requires_grad=True)
    assert_array_equal(lenet.to(torch.device("cpu")).eval()(images), lenet.forward(images))
    assert_array_equal(frozen.cpu().eval()(images), frozen.run(images))
    assert_array_equal(frozen.predict(images), frozen(images).argmax(axis=1))
    assert lenet.predict(images[:0]).shape == (0,)


def test_train_and_eval_set_the_mode_of_a_call_only():
    net = tiny.Network(2, [tiny.Dropout(0.5)], arithmetic="float", task="regress")
    assert_array_equal(net(X), X)
    assert (copy.deepcopy(net.train())(X) == 0).any()
    assert_array_equal(net.forward(X), X)
    assert_array_equal(net.predict(np.tile(X, (3, 1))), np.tile(X, (3, 1)))
    assert_array_equal(net.eval()(X), X)


def test_backward_takes_a_loss():
    first, second = small().train(), small()
    loss = tiny.cross_entropy(first(X), torch.tensor(NUMBERS))
    assert loss.item() == loss.value > 0
    first.backward(loss)
    second.backward(tiny.cross_entropy(second(X, "train"), NUMBERS).gradient)
    gradients = [net.parameter("fc1.weight").gradient for net in (first, second)]
    assert gradients[0].any()
    assert_array_equal(*gradients)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical])
def test_words_become_classes(form):
    data = pickle.loads(pickle.dumps(tiny.Dataset(X, form(WORDS))))
    assert (data.classes, list(data.labels[:3])) == (["cat", "dog", "owl"], [2, 0, 1])


def test_words_are_matched_by_name():
    net = learn(small(), tiny.Dataset(X, WORDS))
    assert list(tiny.freeze(net).predict(X)) == list(WORDS)
    no_cats = tiny.Dataset(X[WORDS != "cat"], WORDS[WORDS != "cat"])
    assert tiny.evaluate(net, no_cats).accuracy == 1
    assert tiny.evaluate(net, tiny.load_data(no_cats, model=net).train).accuracy == 1
    assert tiny.train(net, no_cats, epochs=1)[0].loss < 0.1
    assert net.info.classes == ["cat", "dog", "owl"]
    both = tiny.Data(tiny.Dataset(X, WORDS), no_cats)
    assert [both.classes[i] for i in both.test.labels] == list(WORDS[WORDS != "cat"])

    eels = tiny.Dataset(X[:1], ["eel"])
    with pytest.raises(tiny.Error, match="class 'eel'"):
        tiny.evaluate(net, eels)
    assert net.predict(eels) == ["owl"]
    with pytest.raises(tiny.Error, match="one of them is None"):
        tiny.Dataset(X[:2], ["cat", None])


def test_words_survive_a_split():
    whole = tiny.Dataset(X, WORDS)
    for samples in whole, whole.subset(WORDS != "dog"), whole.subset(WORDS != "cat"):
        data = tiny.load_data(samples)
        places = [np.flatnonzero((X == row).all(axis=1))[0] for row in data.train.inputs]
        assert [data.classes[i] for i in data.train.labels] == list(WORDS[places])
    assert tiny.Network(tiny.preset("mlp", whole)).output_shape.channels == 3


def test_words_for_a_model_without_names():
    net = learn(small(), tiny.Dataset(X, NUMBERS))
    some = NUMBERS > 0
    assert tiny.evaluate(net, tiny.Dataset(X[some], NUMBERS[some].astype(str))).accuracy == 1
    with pytest.warns(tiny.TinyWarning, match="no names"):
        tiny.evaluate(net, tiny.Dataset(X[some], WORDS[some]))


def test_predict_gives_values_and_reads_one_probability():
    line = learn(small(1, task="regress"), tiny.Dataset(X, targets=100 * X[:, 0] + 5000))
    assert_array_equal(line.predict(X), line(X)[:, 0])
    assert np.abs(line.predict(X) - (100 * X[:, 0] + 5000)).mean() < 50
    net = tiny.Network(2, [tiny.FullyConnected(1), tiny.Sigmoid()], arithmetic="float")
    net.parameter("fc1.weight").value = [1, 0]
    net.set_info(classes=["left", "right"])
    assert list(net.predict([[-1, 0], [1, 0]])) == ["left", "right"]


class Stream(IterableDataset):
    def __iter__(self):
        row = torch.zeros(2)  # the same tensor for every sample
        return ((row.copy_(torch.tensor(x)), str(word)) for x, word in zip(X, WORDS))


def test_pytorchs_data_is_read():
    pairs = TensorDataset(torch.tensor(X), torch.tensor(NUMBERS))
    for source in pairs, DataLoader(pairs, 32), DataLoader(pairs, None):
        data = tiny.Dataset.from_torch(source)
        assert_array_equal(data.inputs, X)
        assert_array_equal(data.labels, NUMBERS)
    assert_array_equal(tiny.Dataset.from_torch(Stream()).inputs, X)
    assert tiny.Dataset.from_torch(DataLoader(Stream(), 7)).classes == ["cat", "dog", "owl"]
    assert_array_equal(tiny.Dataset.from_torch(pairs, "regress").targets[:, 0], NUMBERS)
    assert_array_equal(tiny.Dataset.from_torch(TensorDataset(*[torch.tensor(X)] * 2)).targets, X)

    torch.manual_seed(1)
    pairs.classes = ["owl", "cat", "dog"]
    loader, batches = DataLoader(Subset(pairs, range(60)), 20, shuffle=True), set()
    net = learn(small(), loader, after_batch=lambda batch, _: batches.add(batch.batches))
    assert batches == {3}
    assert list(net.predict(pairs)) == list(WORDS)
    assert tiny.evaluate(tiny.freeze(net, loader), Stream()).accuracy == 1

    with pytest.raises(tiny.Error, match=r"one shape, got \(2,\) and \(3,\)"):
        tiny.Dataset.from_torch([(torch.ones(2), 0), (torch.ones(3), 1)])
    with pytest.raises(tiny.Error, match="a pair"):
        tiny.Dataset.from_torch(DataLoader([{"x": 1}]))


def test_one_layer_gets_its_own_bit_width(lenet, digits):
    def sizes(model):
        return {x.name: (x.weight_bits, x.weight_bytes) for x in model.layers() if x.weight_bits}

    weights, before = lenet.parameter("fc1.weight"), lenet.describe()
    weights.gradient = 1
    lenet.set_precision(layer="fc1", weight_bits=2)
    lenet.set_precision(layer="fc2", weight_bits=3, group_size=16)
    assert weights.gradient.all()
    assert sizes(lenet) == {
        "conv1": (8, 150),
        "conv2": (8, 2400),
        "fc1": (2, 120 * 400 // 4),
        "fc2": (3, 84 * (120 + 8) // 2),
        "fc3": (8, 840),
    }
    assert sizes(tiny.freeze(lenet)) == sizes(lenet)
    assert re.search(r"fc1 .* 2 +12,000\n", repr(lenet))
    for layer in "fc1", "fc2":
        lenet.set_precision(layer=layer, weight_bits=None, group_size=None)
    for layer, changes, words in [
        ("fc1", {"weight_bits": 9}, "weight_bits"),
        ("fc1", {"activation_bits": 4}, "leave out `layer`"),
        ("relu1", {"weight_bits": 4}, "conv1, conv2, fc1, fc2, fc3"),
    ]:
        with pytest.raises(tiny.Error, match=words):
            lenet.set_precision(layer=layer, **changes)
    assert lenet.describe() == before

    net = small(arithmetic="float")
    assert sizes(net)["fc1"] == (32, 64)
    net.set_precision(layer="fc2", weight_bits=4)
    assert sizes(net) == {"fc1": (8, 16), "fc2": (4, 12)}


def test_a_dense_layers_weights_are_pytorchs_matrix(lenet, digits):
    lenet.set_arithmetic("float")
    weights = lenet.parameter("fc1.weight")
    assert weights.shape == weights.gradient.shape == np.asarray(weights).shape == (120, 400)
    weights.value = weights.value * (np.arange(400) % 2)
    lenet(digits.test.first(3))
    state = {name: torch.tensor(array) for name, array in lenet.state_dict().items()}
    inputs = torch.tensor(lenet.values("maxpool2")).flatten(1)
    wanted = nn.functional.linear(inputs, state["fc1.weight"], state["fc1.bias"]).relu()
    np.testing.assert_allclose(lenet.values("fc1"), wanted, atol=1e-4)
    assert state.keys() == dict(lenet.named_parameters()).keys()
    assert sum(p.numel() for p in lenet.parameters()) == 61706

    weights.value = np.ones((120, 16, 5, 5))  # the shape that a model file has
    with pytest.raises(tiny.Error, match=r"\(120, 400\), got \(400, 120\)"):
        weights.value = weights.value.T


ADVICE = {
    "tiny.Conv2d(1, 6, 5)": "write tiny.Conv2d(6, 5)",
    "tiny.Conv2d(1, 6, 3, 2, padding=1)": "write tiny.Conv2d(6, 3, stride=2, padding=1)",
    "tiny.Conv2d(1, 6, kernel_size=5)": "write tiny.Conv2d(6, 5)",
    "tiny.Conv2d(6, kernel_size=5)": "write tiny.Conv2d(6, 5)",
    "tiny.Conv2d(in_channels=1, out_channels=6, kernel_size=5)": "write tiny.Conv2d(6, 5)",
    "tiny.FullyConnected(784, 10)": "write tiny.FullyConnected(10)",
    "tiny.MaxPool2d(3, 2)": "write tiny.MaxPool2d(size=3, stride=2)",
    "tiny.BatchNorm(16)": "write tiny.BatchNorm()",
    "tiny.RmsNorm(16)": "write tiny.RmsNorm()",
    "tiny.Dropout(p=0.1)": "write tiny.Dropout(rate=0.1)",
    "tiny.Softmax(dim=1)": "write tiny.Softmax()",
    "tiny.Linear": "tiny.FullyConnected(out_features)",
    "tiny.ReLU": "write tiny.Relu",
    "tiny.Network([tiny.Relu()])": "shape comes first",
    "tiny.Network(2, [nn.ReLU()])": "tiny.from_torch(",
    "tiny.train(nn.ReLU(), data)": "tiny.from_torch(",
    "tiny.evaluate(nn.ReLU(), data)": "tiny.from_torch(",
    "tiny.train(net, X, NUMBERS)": "tiny.train(net, tiny.Dataset(x, labels))",
    "tiny.train(net, (X, NUMBERS))": "tiny.Dataset(x, labels)",
    "tiny.train(net, data, 5)": "write epochs=5",
    "tiny.train(net, data, lr=0.1)": "optimizer=tiny.Adam(lr=",
    "tiny.evaluate(net, X, NUMBERS)": "tiny.evaluate(net, tiny.Dataset(x, labels))",
    "tiny.Dataset(DataLoader([1]))": "Dataset.from_torch(",
    "tiny.from_torch(DataLoader([1]), X)": "Dataset.from_torch(",
    "tiny.Adam(net.parameters(), lr=0.1)": "tiny.Adam(lr=0.1), and then optimizer.step(net.",
    "tiny.Adam(betas=(0.9, 0.99))": "beta2=",
    "tiny.Adam().step()": "optimizer.step(net.parameters())",
    "tiny.Adam().zero_grad()": "step clears the gradients",
    "tiny.Adam().lr = 0.1": "optimizer.learning_rate",
    "loss.backward()": "net.backward(loss)",
    "net.backward(loss.value)": "net.backward(tiny.cross_entropy(",
    "net.train(data)": "tiny.train(net, data)",
    "net.train(X, NUMBERS)": "tiny.train(net, tiny.Dataset(",
    "net.to('cuda')": 'only on the device "cpu"',
    "net.fc1.weight": 'net.parameter("fc1.weight")',
    "net.load_state_dict({})": "tiny.load_network(path)",
    "net.parameters()[0].requires_grad = False": "net.set_trainable(layer, False)",
    "net.parameters()[0].data = 0": "`value`",
    "tiny.freeze(net).parameters()": "model.describe().layers",
}


@pytest.mark.parametrize("habit", ADVICE)
def test_a_habit_is_told_what_to_write(habit):
    net = small()
    loss = tiny.cross_entropy(net(X, "train"), NUMBERS)
    names = globals() | {"net": net, "loss": loss, "data": tiny.Dataset(X, NUMBERS)}
    with pytest.raises((TypeError, AttributeError, tiny.Error), match=re.escape(ADVICE[habit])):
        exec(habit, names)  # noqa: S102


def test_other_mistakes_get_no_advice():
    with pytest.raises(TypeError, match="'colour'$"):
        tiny.Conv2d(6, 5, colour=1)
    assert not hasattr(tiny, "Nothing") and not hasattr(small(), "nothing")
