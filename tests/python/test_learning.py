"""Frozen models that learn."""

import numpy as np
import pytest

import tiny


@pytest.fixture
def start(digits):
    return tiny.freeze_for_learning(tiny.Network(tiny.preset("lenet")), digits)


def test_it_learns_to_the_commands_file(start, digits, tmp_path, command):
    seen = []
    epochs = tiny.train(
        start,
        digits,
        epochs=2,
        checkpoint=tmp_path / "ours.tiny",
        after_epoch=lambda _, model: seen.append(tiny.evaluate(model, digits.test).accuracy),
    )
    assert seen == [epoch.test.accuracy for epoch in epochs] and seen[-1] > 0.93
    assert tiny.find_outgrown_grids(start, digits.train) == []
    theirs = tmp_path / "theirs.tiny"
    command("train", "lenet", "--arithmetic", "integer", "--epochs", 2, "--out", theirs)
    assert theirs.read_bytes() == (tmp_path / "ours.tiny").read_bytes()


def test_a_learner_and_its_trace_agree(start, digits, tmp_path):
    sample = digits.train.inputs[:1]
    learner = tiny.Learner(start, fixed="conv1")
    assert learner.learn(start.input_codes(sample), np.int64(3)) == start.run(sample).argmax()
    trace = tiny.Recording(start, sample, label=3).trace("fc3", [3, 5], "weight-grad")
    layers = {layer.name: layer for layer in learner.model().describe().layers}
    assert trace.integer_update.low_after == layers["fc3"].arrays["weight_low"][3, 5].item()
    assert layers["conv1"].options["trainable"] is False
    needs = tiny.export_c(start, tmp_path / "m.c", learn="fc3")
    assert needs.arena > tiny.export_c(start, tmp_path / "m.c").arena + 1680


def test_what_it_cannot_do_is_refused(start, digits):
    with pytest.raises(tiny.Error, match="plain gradient descent"):
        tiny.train(start, digits, optimizer=tiny.Adam())
    with pytest.raises(tiny.Error, match="set_trainable"):
        tiny.train(tiny.Network(tiny.preset("mlp")), digits, fixed="fc1")
    with pytest.warns(tiny.TinyWarning) as said:
        tiny.train(start, digits, epochs=1, learning_rate=0.5)
    assert any("outgrown" in str(one.message) for one in said)
