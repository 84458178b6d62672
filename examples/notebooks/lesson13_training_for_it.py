# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 13. Quantizing after training, or training for it
#
# **When is it enough to round a network after it has been trained?**
#
# *Post-training quantization* (PTQ) calibrates a float network and rounds it. It is quick, and
# needs no labels. *Quantization-aware training* (QAT) continues the training with rounding in the
# forward pass, so that the weights adapt to the rounding.
#
# Rounding has a slope of 0 almost everywhere, so its true gradient would stop all learning. QAT
# therefore uses the *straight-through estimator*: the gradient passes back as if nothing had been
# rounded. Only a value that was clipped gets no gradient. The updates are added to float *master
# weights*.

# %%
import copy
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)


def score(model: tiny.Network | tiny.FrozenModel) -> float:
    return tiny.evaluate(model, data.validation).accuracy


def quantized(net: tiny.Network, bits: int) -> tiny.Network:
    """Returns a calibrated copy whose weights and activations have this bit width."""
    net = copy.deepcopy(net)
    net.set_precision(arithmetic="int8", weight_bits=bits, activation_bits=bits)
    tiny.calibrate(net, data.train, method="mse", samples=256)
    return net


# %% [markdown]
# ## A fair comparison
#
# We train a LeNet for three epochs in float. Then we train it for two more epochs: in float for
# PTQ, and with rounding for QAT. So both methods train equally long.
#
# For PTQ, we calibrate the ranges for the least squared error at each bit width (lesson 10). For
# QAT, the ranges follow the training batches. We freeze both networks, and measure their accuracy
# in integers.

# %%
SEEDS = [1, 2, 3]
BITS = [8, 4, 3, 2]
in_float = np.zeros(len(SEEDS))
accuracy = {way: np.zeros((len(SEEDS), len(BITS))) for way in ("QAT", "PTQ")}
for row, seed in enumerate(SEEDS):
    start = tiny.Network(tiny.preset("lenet"), arithmetic="float", seed=seed)
    tiny.train(start, data.train, epochs=3, plot=False)
    finished = copy.deepcopy(start)
    tiny.train(finished, data.train, epochs=2, plot=False)
    in_float[row] = score(finished)
    for column, bits in enumerate(BITS):
        accuracy["PTQ"][row, column] = score(tiny.freeze(quantized(finished, bits)))
        aware = quantized(start, bits)
        tiny.train(aware, data.train, epochs=2, plot=False)
        accuracy["QAT"][row, column] = score(tiny.freeze(aware))

print(f"In float: {in_float.mean():.1%}")
for way, scores in accuracy.items():
    print(way, *(f" {b} bits {s:.1%}" for b, s in zip(BITS, scores.mean(axis=0))))

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for plot, count in zip(axes, (4, 3)):
    for (way, scores), marker in zip(accuracy.items(), "os"):
        shown = 100 * scores[:, :count]
        plot.plot(range(count), shown.mean(axis=0), marker=marker, label=way)
        plot.fill_between(range(count), shown.min(axis=0), shown.max(axis=0), alpha=0.15)
    plot.axhline(100 * in_float.mean(), color="grey", linestyle="--", label="float")
    plot.set_xticks(range(count), [str(bits) for bits in BITS[:count]])
    plot.set(xlabel="bits of weights and activations", ylabel="accuracy, %")
    plot.legend(loc="lower left")
axes[0].set(title="Mean, best and worst of three LeNets")
axes[1].set(title="A closer look at 8 to 3 bits")
plt.show()

# %% [markdown]
# ## What to see
#
# - At 8 bits, both methods are as good as float. At 4 bits, the two methods score about the same.
#   So try PTQ first, and measure the result.
# - At 3 bits, PTQ begins to lose accuracy. QAT usually loses less, but not with every seed.
# - At 2 bits, the code of a weight is -1, 0 or 1. PTQ fails. QAT gives a network that works, though
#   not as well as in float.
#
# We score on only 800 samples, so a difference of under one percentage point may be chance. Also,
# digits are easy. With a harder task or a smaller network, expect PTQ to fall behind at more bits
# than here.
#
# ## Exercise
#
# Write the operation that QAT inserts into a float network. It is often called *fake quantization*.
#
# - In the forward pass, each value becomes a code, and the code becomes a real value again. The
#   code is `round(value / grid.scale) + grid.zero_point`, clamped between `grid.min_code` and
#   `grid.max_code`.
# - In the backward pass, the gradient stays the same. But it is 0 wherever the clamp changed the
#   code.
#
# Use only NumPy, and compute in float32.

# %%
Floats = NDArray[np.float32]
Pair = tuple[Floats, Floats]


def fake_quantize(values: Floats, gradient: Floats, grid: tiny.Quantization) -> Pair:
    """Returns the rounded values and the gradient for `values`. `gradient` is the output's."""
    raise NotImplementedError


# %%
def check(function: Callable[[Floats, Floats, tiny.Quantization], Pair]) -> str:
    """Compares with both passes of a network that does nothing but quantize its input."""
    batch = next(data.train.batches(64))
    values = finished.forward(batch.images)
    gradient = tiny.cross_entropy(values, batch.labels).gradient
    narrow = float(values.min()) / 2, float(values.max()) / 2  # so that some values are clipped
    for bits in BITS:
        grid = tiny.Quantization.of(narrow, bits)
        try:
            yours = function(values.copy(), gradient.copy(), grid)
        except NotImplementedError:
            return "Not done yet: fill in fake_quantize, and run both cells again."
        probe = tiny.Network(10, [tiny.Flatten()], activation_bits=bits, ranges="tracked")
        probe.set_range("input", narrow)
        ours = probe.forward(values, "train"), probe.backward(gradient, input_gradient=True)
        for name, got, wanted in zip(("output", "gradient"), yours, ours, strict=True):
            if np.shape(got) != wanted.shape:
                return f"Not right: the {name} should be {wanted.shape}, not {np.shape(got)}."
            if len(wrong := np.flatnonzero(np.float32(got) != wanted)):
                i = wrong[0]
                return (
                    f"Not right: {len(wrong)} {name}s differ. On codes 0 to {grid.max_code}, a "
                    f"value that lies at {values.flat[i] / grid.scale + grid.zero_point:.2f} has "
                    f"the {name} {wanted.flat[i]:.9g}, not {got.flat[i]:.9g}."
                )
    return "Right: both of your passes give exactly the same results as tiny.Network."


print(check(fake_quantize))
