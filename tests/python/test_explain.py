import json
from pathlib import Path

import jupytext
import numpy as np
import pytest
from nbclient import NotebookClient

import tiny

SEVEN = tiny.bundled_sample().parent / "pictures/7.png"


def test_a_trace_is_arrays_that_add_up(trained, command):
    recording = tiny.Recording(trained, tiny.load_picture(SEVEN, trained))
    trace = recording.trace("conv1", (2, 1, 14))
    first, second = trace.terms["first"], trace.terms["second"]
    zero_points = [operand.grid.zero_point for operand in trace.operands]
    products = (first["code"] - zero_points[0]) * (second["code"] - zero_points[1])
    assert products.tolist() == trace.terms["product"].tolist()
    assert first["is_padding"].tolist() == [True] * 5 + [False] * 20
    assert second["at"][-1].tolist() == [2, 0, 4, 4]
    assert trace.accumulator == trace.terms["sum"][-1] + trace.bias
    assert trace.result.code == max(trace.rescale.apply(trace.accumulator), 0)
    assert trace.result.code == recording.codes("conv1").codes[0, 2, 1, 14]

    tiny.save(trained, "lenet.tiny")
    assert str(trace) in command("step", "lenet.tiny", SEVEN, "--layer", "conv1", "--at", "2,1,14")


def test_a_text_model_is_recorded_on_a_prompt_or_on_tokens(command):
    Path("text.txt").write_text("to be, or not to be\n" * 9)
    net = tiny.Network(tiny.gpt(context=8, blocks=1, heads=2, channels=8))
    tiny.train(net, tiny.load_text("text.txt", model=net), steps=2)
    recording = tiny.Recording(net, "to be")
    trace = recording.trace("block1_attention", (5, 0, 4), key=2)
    assert trace.tokens == list("to be")
    assert trace.head[:3] == (1, 4, 2)
    weights = np.array(trace.tables[1].rows)[:, trace.tables[1].headings.index("weight")]
    assert recording.attention("block1_attention")[0, 1, 4] == pytest.approx(weights / sum(weights))

    tiny.save(net, "text.tiny")
    assert str(trace) in command(
        "step", "text.tiny", "--prompt", "to be", "--at", "5,0,4", "--key", "2"
    )
    frozen = tiny.Recording(tiny.freeze(net), tiny.to_tokens(net, "to be"))
    assert frozen.trace("block1_attention", (5, 0, 4), key=2).tables == trace.tables


def test_other_layers_and_passes(trained, frozen, digits):
    sample = digits.test.first(1)
    recording = tiny.Recording(trained, sample, label=4, learning_rate=0.5)
    pool = recording.trace("maxpool1", (0, 7, 7))
    assert pool.result.code == pool.readings["code"].max()
    assert len(pool.terms) == 0
    expected = tiny.softmax(recording.values("fc3")) - np.eye(10)[4]
    np.testing.assert_allclose(recording.gradient("fc3"), expected, atol=1e-6)
    update = recording.trace("fc3", (4, 5), "weight-grad").update
    assert update.before == trained.parameter("fc3.weight").value[4, 5]
    assert update.learning_rate == 0.5
    assert tiny.Recording(frozen, sample).codes("fc3") == frozen.codes("fc3", sample)
    with pytest.raises(tiny.Error, match="C is 0 to 5"):
        recording.trace("conv1", (6, 0, 0))


def test_compare_is_the_commands(lenet, digits, command):
    lenet.set_range("conv2", (0, 0.5))
    comparison = tiny.compare(lenet, digits.test)
    tiny.save(lenet, "lenet.tiny")
    theirs = json.loads(command("compare", "lenet.tiny", "--json"))
    assert {name: s.accuracy for name, s in comparison.scores.items()} == theirs["accuracy"]
    assert comparison.fell == theirs["fell"]
    ours = comparison.layers[3]
    assert (ours.name, ours.cause) == ("conv2", "clipping")
    assert (ours.own_snr, ours.clipped) == tuple(
        theirs["layers"][3][k] for k in ("own_snr_db", "clipped")
    )
    assert "conv2: " in repr(comparison)


def test_what_jupyter_shows():
    source = """
import tiny
net = tiny.Network((1, 28, 28), [tiny.FullyConnected(10)])
net.set_info(classes=["</iframe><b>"] + list("123456789"))
net
# %%
data = tiny.load_data(tiny.bundled_sample())
epochs = tiny.train(net, data, epochs=3, validation=0.1)
# %%
tiny.Recording(net, data.test.first(1))
"""
    notebook = NotebookClient(jupytext.reads("# %%" + source, "py:percent"), kernel_name="python3")
    (table,), (plot,), (page,) = ([o.data for o in c.outputs] for c in notebook.execute().cells)
    assert ">7,850</td>" in table["text/html"]
    assert "epoch 3: loss" in plot["image/svg+xml"]
    assert plot["image/svg+xml"].count("<polyline") == 2
    assert page["text/html"].count("<") == 2


def test_names_stay_text():
    assert "<b>" not in tiny._display.html_table("<b>", [["<b>"], ["<b>"]], ["<b>"])
