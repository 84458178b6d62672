# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. Folding batch norm
#
# **A frozen model has no batch norm. Where did it go, and does that change anything?**
#
# After training, batch norm uses a fixed mean and variance. So for each channel it is a straight
# line:
#
#     y = gamma * (x - mean) / sqrt(variance + epsilon) + beta
#
# The convolution before it is linear too. So one convolution, with new weights and a new bias, can
# do the work of both layers. Computing that convolution is called *folding*.
#
# In float, folding only saves time. In integers it also removes one rounding, because the values
# between the two layers no longer have to become codes.

# %%
from collections.abc import Callable
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)
samples = data.validation.first(200)


def trained(seed: int) -> tiny.Network:
    layers = [tiny.Conv2d(8, 5, stride=2), tiny.BatchNorm(), tiny.Relu()]
    layers += [tiny.Conv2d(16, 3, stride=2), tiny.BatchNorm(), tiny.Relu(), tiny.FullyConnected(10)]
    net = tiny.Network((1, 28, 28), layers, arithmetic="float", seed=seed)
    tiny.train(net, data.train, epochs=3, optimizer=tiny.Adam(0.01), plot=False)
    tiny.calibrate(net, data.train, samples=512)
    return net


networks = [trained(seed) for seed in range(1, 6)]
frozen = tiny.freeze(networks[0])
print(networks[0], frozen, sep="\n\n")

# %% [markdown]
# ## Apart and folded
#
# A network in `int8` keeps the two layers apart, and `tiny.freeze` folds them. So we can run the
# same weights in both ways. We compare the output of the second ReLU with its values in the float
# network.


# %%
def decibels(exact: NDArray[np.float32], rounded: NDArray[np.float32]) -> float:
    """The signal-to-noise ratio. One more bit adds 6 dB."""
    return float(10 * np.log10(np.sum(exact**2) / np.sum((rounded - exact) ** 2)))


BITS = [8, 6, 5, 4, 3]
ratios = {way: np.zeros((len(networks), len(BITS))) for way in ("folded", "apart")}
accuracy = {way: np.zeros((len(networks), len(BITS))) for way in ratios}
for row, net in enumerate(networks):
    net.set_arithmetic("float")
    net.forward(samples)
    exact = net.values("batchnorm2")
    for column, bits in enumerate(BITS):
        net.set_precision(arithmetic="int8", activation_bits=bits)
        net.forward(samples)
        ratios["apart"][row, column] = decibels(exact, net.values("batchnorm2"))
        accuracy["apart"][row, column] = tiny.evaluate(net, data.validation).accuracy
        folded = tiny.freeze(net)
        values = tiny.dequantize(folded.codes("conv2", samples))
        ratios["folded"][row, column] = decibels(exact, values)
        accuracy["folded"][row, column] = tiny.evaluate(folded, data.validation).accuracy
print(f"Folding gains {np.mean(ratios['folded'] - ratios['apart']):.1f} dB")
for way, scores in accuracy.items():
    print(f"{way:7}", *(f" {b} bits {s:.1%}" for b, s in zip(BITS, scores.mean(axis=0))))

# %% [markdown]
# Folding also multiplies the weights of each filter by a different factor. Do the filters then
# differ more in size? We divide the size of the first layer's largest filter by the size of its
# smallest, before and after folding. After folding, we use a filter's scale as its size.

# %%
spreads = np.zeros((2, len(networks)))
for i, net in enumerate(networks):
    before = np.abs(net.parameter("conv1.weight").value).max(axis=(1, 2, 3))
    after = tiny.freeze(net).describe().layers[0].arrays["weight_scale"]
    spreads[:, i] = before.max() / before.min(), after.max() / after.min()
print(f"Largest over smallest: {spreads[0].mean():.1f} before, {spreads[1].mean():.1f} after")

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for way, marker in zip(ratios, "os"):
    for plot, results in zip(axes, (ratios[way], 100 * accuracy[way])):
        plot.plot(BITS, results.mean(axis=0), marker=marker, label=way)
        plot.fill_between(BITS, results.min(axis=0), results.max(axis=0), alpha=0.15)
axes[0].set(title="After the second ReLU", ylabel="signal-to-noise ratio, dB")
axes[1].set(title="Mean, best and worst of five networks", ylabel="accuracy, %")
for plot in axes:
    plot.set(xlabel="bits of an activation", xticks=BITS)
    plot.invert_xaxis()
    plot.legend()
plt.show()

# %% [markdown]
# ## What to see
#
# - Folding gains about 6 dB, or one bit, at every bit width. The rounding that it removes is
#   coarse, because that grid must also hold the negative values, which the ReLU then throws away.
# - The accuracy improves only at the smallest bit widths. At 8 bits, both ways are good enough for
#   these digits.
# - After folding, the filters differ more in size, though here only a little more. That does not
#   matter with per-channel scales, but it costs precision with a per-tensor scale (lesson 11). So
#   fold first, and quantize afterwards.
#
# ## Exercise
#
# Fold a batch norm into the convolution before it. Put `x = weights · window + bias` into the
# formula at the top of this notebook. The part that multiplies the window gives the new weights,
# and the rest is the new bias.

# %%
Reals = NDArray[np.float64]


class Norm(NamedTuple):
    """Each array has one value for each filter."""

    gamma: Reals
    beta: Reals
    mean: Reals
    variance: Reals
    epsilon: float


def fold(weights: Reals, bias: Reals, norm: Norm) -> tuple[Reals, Reals]:
    """Returns the new weights and bias. Weights are filters x channels x height x width."""
    raise NotImplementedError


# %%
def check(function: Callable[[Reals, Reals, Norm], tuple[Reals, Reals]]) -> str:
    """Runs your convolution on our kernel, and compares it with the frozen model's conv2."""

    def read(name: str) -> Reals:
        return networks[0].parameter(name).value.astype(np.float64)

    gamma, beta = read("batchnorm2.weight"), read("batchnorm2.bias")
    mean, variance = read("batchnorm2.mean"), read("batchnorm2.variance")
    norm = Norm(gamma, beta, mean, variance, epsilon=float(np.float32(1e-5)))
    try:
        weights, bias = map(np.asarray, function(read("conv2.weight"), read("conv2.bias"), norm))
    except NotImplementedError:
        return "Not done yet: fill in fold, and run both cells again."
    if (weights.shape, bias.shape) != ((16, 8, 3, 3), (16,)):
        return f"Not right: expected (16, 8, 3, 3) and (16,), got {weights.shape} and {bias.shape}."

    arrays = frozen.describe().layers[1].arrays
    quantized = tiny.quantize(weights, type="int8", symmetric=True, axis=0)
    if not np.array_equal(quantized.codes, arrays["weight"]):
        return "Not right: the weights' codes differ. All of a filter's weights share one factor."
    for i, (grid, scale) in enumerate(zip(quantized.grids, arrays["weight_scale"])):
        if grid.scale != scale:
            ratio = grid.scale / float(scale)
            return (
                f"Not right: filter {i} is {ratio:.8f} times ours. Check sqrt, gamma and epsilon."
            )
    conv = tiny.Operation.conv2d(quantized, bias, stride=2, relu=True)
    yours = conv.codes(frozen.codes("conv1", samples), frozen.quantization("conv2")).codes
    if wrong := np.count_nonzero(yours != frozen.codes("conv2", samples).codes):
        return f"Not right: the weights agree, but {wrong} output codes differ. Look at the bias."
    return f"Right: your layer gives the same {yours.size:,} codes as the frozen model."


print(check(fold))
