# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 14. Finding the layer that hurts
#
# **A network is good in float and bad at 8 bits. Which layer causes that?**
#
# There are two ways to find out:
#
# - Compare each layer's output with its output in the float network, as a signal-to-noise ratio. A
#   part of the noise is the layer's *own*, from its rounding. The rest is *inherited*: it was
#   already in the layer's input. A healthy 8-bit layer has a ratio of 35 dB or more.
# - Do a *sensitivity analysis*. Quantize one layer at a time, leave the others in float, and
#   measure the accuracy.
#
# A LeNet works well at 8 bits, so we add a fault on purpose. It is an *outlier channel*, which
# large networks often develop during training. We make one filter of `conv2` 256 times larger, and
# the weights that read its output 256 times smaller. A positive factor passes unchanged through
# ReLU and max pooling, so in float the network's answers stay the same.

# %%
import copy
import warnings
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)


def score(model: tiny.Network | tiny.FrozenModel) -> float:
    return tiny.evaluate(model, data.validation).accuracy


def channel_tops(net: tiny.Network) -> Floats:
    net.forward(data.train.first(256))
    return np.asarray(net.values("conv2").max(axis=(0, 2, 3)))


def scale_channels(net: tiny.Network, factors: Floats) -> None:
    """Multiplies conv2's channels by the factors, undoes that in fc1, and calibrates."""
    filters, bias, readers = map(net.parameter, ("conv2.weight", "conv2.bias", "fc1.weight"))
    filters.value = filters.value * factors[:, None, None, None]
    bias.value = bias.value * factors
    readers.value = readers.value / np.repeat(factors, 5 * 5)  # fc1 reads 5x5 values of a channel
    tiny.calibrate(net, data.train, samples=256)


networks = [tiny.Network(tiny.preset("lenet"), arithmetic="float", seed=seed) for seed in (1, 2, 3)]
for net in networks:
    tiny.train(net, data.train, epochs=3, plot=False)
    tops = channel_tops(net)
    scale_channels(net, np.where(tops == tops.max(), 256, 1).astype(np.float32))
report = tiny.compare(networks[0], data.validation)
print(report)

# %% [markdown]
# ## One layer at a time, and a cure
#
# A layer in `int8` rounds its input, its weights and its output. We first set one layer at a time
# to `int8`. Then we try a cure, *cross-layer equalization*. It multiplies channels by factors, just
# as our fault did. But it chooses the factors so that all channels get the same range.

# %%
LAYERS = ["conv1", "conv2", "fc1", "fc2", "fc3"]
alone = np.zeros((len(networks), len(LAYERS)))
in_float, broken, cured = np.zeros((3, len(networks)))
for row, net in enumerate(networks):
    in_float[row], broken[row] = score(net), score(tiny.freeze(net))
    for column, name in enumerate(LAYERS):
        net.set_arithmetic("int8", layer=name)
        alone[row, column] = score(net)
        net.set_arithmetic(None, layer=name)
    equalized, tops = copy.deepcopy(net), channel_tops(net)
    scale_channels(equalized, np.reciprocal(np.where(tops > 0, tops, 1)))
    cured[row] = score(tiny.freeze(equalized))
print(f"Float {in_float.mean():.1%}, frozen {broken.mean():.1%}, equalized {cured.mean():.1%}")

# %%
found = {layer.name: layer for layer in report.layers}
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
places = np.arange(len(LAYERS))
left.bar(places - 0.2, [found[name].own_snr for name in LAYERS], 0.4, label="own")
left.bar(places + 0.2, [found[name].inherited_snr for name in LAYERS], 0.4, label="inherited")
left.axhline(35, color="grey", linestyle="--", label="healthy")
left.set(title="The first network: higher is better", ylim=(0, 65))
left.set(xlabel="layer", ylabel="signal-to-noise ratio, dB (cut off at 65)")
left.set_xticks(places, LAYERS)
left.legend(loc="upper right", ncols=3)
right.bar(LAYERS, 100 * alone.mean(axis=0), 0.6, color="lightgrey", label="mean")
right.plot(LAYERS * len(networks), 100 * alone.ravel(), "k.", label="each network")
right.axhline(100 * in_float.mean(), color="grey", linestyle="--", label="float")
right.set(title="Sensitivity", xlabel="the only layer in int8", ylabel="accuracy, %")
right.set(ylim=(0, 112), yticks=range(0, 101, 20))
right.legend(loc="upper center", ncols=3)
plt.show()

# %% [markdown]
# ## What to see
#
# - `fc2` and `fc3` give bad outputs, but they are not the cause. Their noise is inherited.
# - `conv2` has good ratios, but it is the cause. Its one huge channel is nearly all of the signal,
#   so the ratio does not show that the other channels have almost no codes left. You can see the
#   damage only in the next layer, because `fc1` inherits a lot of noise. `fc1` also adds noise of
#   its own, because the weights that we made smaller round to 0.
# - The sensitivity analysis finds the right layers: `conv2`, which writes the bad tensor, and
#   `fc1`, which reads it. Equalizing that tensor restores the accuracy, with no training.
#
# ## A fault in real data
#
# The bundled table has ten measurements of cell nuclei, each in different units. Our network starts
# with a batch norm, which brings all columns to the same size. So it does well in float. Try to
# find the fault in the report before you read the explanation below it.

# %%
cells = tiny.load_data(tiny.bundled_sample().parent / "cells.csv", validation=0.3)
layers = [tiny.BatchNorm(), tiny.FullyConnected(16), tiny.Relu(), tiny.FullyConnected(2)]
raw, standardized = (tiny.Network(10, layers, arithmetic="float") for _ in range(2))
with warnings.catch_warnings(action="ignore", category=tiny.TinyWarning):  # it names the fault
    tiny.train(raw, cells.train, epochs=100, scaling="none", plot=False)
tiny.train(standardized, cells.train, epochs=100, scaling="standard", plot=False)
raw_report, standardized_report = (tiny.compare(n, cells.validation) for n in (raw, standardized))
print(raw_report)
print(f"\nStandardized first, and frozen: {standardized_report.scores['frozen'].accuracy:.2%}")

# %% [markdown]
# This is the same fault. The input has a good ratio, but the next layer inherits a very bad one.
# The column `area` has values in the thousands, and all columns share one grid. So the small
# columns are rounded to 0 before batch norm sees them. The cure is also the same: bring all columns
# to the same size (*standardize* them) before they are quantized.
#
# ## Exercise
#
# Split the noise of a fully connected layer into its own and its inherited part. You need three
# outputs, each taken after the ReLU:
#
# - *exact* is the output of the float layer for `float_input`.
# - *local* is the output of the float layer for `int8_input`, the input that it has in the int8
#   network.
# - `output` is the output of the int8 layer. It is given to you.
#
# For the layer's own ratio, compare `output` with the reference *local*. For the inherited ratio,
# compare *local* with the reference *exact*. A ratio in decibels is
#
#     10 * log10(sum(reference**2) / sum((other - reference)**2))


# %%
def split_noise(
    weights: Floats, bias: Floats, float_input: Floats, int8_input: Floats, output: Floats
) -> tuple[float, float]:
    """Returns the own and the inherited ratio.

    `weights` has one row for each unit. The inputs and `output` have one row for each sample.
    """
    raise NotImplementedError


# %%
def check(function: Callable[[Floats, Floats, Floats, Floats, Floats], tuple[float, float]]) -> str:
    """Compares with tiny.compare for fc2. Sums of floats vary a little, so we allow 0.01 dB."""
    exact, rounded = networks[0], copy.deepcopy(networks[0])
    rounded.set_arithmetic("int8")
    exact.forward(data.validation)
    rounded.forward(data.validation)
    weights, bias = exact.parameter("fc2.weight").value, exact.parameter("fc2.bias").value
    inputs = exact.values("fc1"), rounded.values("fc1")
    try:
        yours = function(weights, bias, *inputs, rounded.values("fc2"))
    except NotImplementedError:
        return "Not done yet: fill in split_noise, and run both cells again."
    ours = found["fc2"].own_snr, found["fc2"].inherited_snr
    for name, got, wanted in zip(("own", "inherited"), yours, ours, strict=True):
        if not abs(got - wanted) < 0.01:
            return (
                f"Not right: the {name} ratio is {wanted:.2f} dB, not {got:.2f}. Did you add the "
                "bias, apply the ReLU, and use the right output as the reference?"
            )
    return "Right: both of your ratios agree with tiny.compare."


print(check(split_noise))
