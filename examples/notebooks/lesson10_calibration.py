# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Calibration and outliers
#
# **A trained network needs a range for the activations of each layer. How should we choose it?**
#
# We can find the range of the weights by looking at them. But activations depend on the input. So
# *calibration* runs some samples through the float network, while a *range observer* records the
# output of each layer. Calibration needs no labels.
#
# A wide range has large steps, so it rounds coarsely. A narrow range clips more values. There are
# three common ways to choose:
#
# | method | its range |
# | --- | --- |
# | `minmax` | includes every value that was seen |
# | `percentile` | leaves out a fixed percentage of the values at each end |
# | `mse` | has the lowest mean squared error, from rounding and clipping together |

# %%
from collections.abc import Callable
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)
samples = (data.train.inputs[:2000] / 255).astype(np.float32)

networks = [tiny.Network(tiny.preset("mlp"), arithmetic="float", seed=seed) for seed in (1, 2, 3)]
for net in networks:
    tiny.train(net, data.train, epochs=5, plot=False)
in_float = np.mean([tiny.evaluate(net, data.validation).accuracy for net in networks])
print(f"In float: {in_float:.1%}")

# %% [markdown]
# ## Rounding against clipping
#
# We take the activations of the hidden layer, after the ReLU. Their range starts at 0, and we try
# different values for its upper end, the *top*. We use 4 bits, so that both errors are large enough
# to see.

# %%
networks[0].forward(samples)
hidden = networks[0].values("fc1")
tops = np.linspace(0.2, 1, 33) * hidden.max()
rounding, clipping = np.zeros((2, len(tops)))
for i, top in enumerate(tops):
    grid = tiny.Quantization.of((0, top), bits=4)
    errors = (tiny.dequantize(tiny.quantize_on(hidden, grid)) - hidden) ** 2
    rounding[i], clipping[i] = np.mean(errors * (hidden <= top)), np.mean(errors * (hidden > top))
best_top = tops[np.argmin(rounding + clipping)]
print(f"The largest value is {hidden.max():.2f}, and the best top {best_top:.2f}")

# %% [markdown]
# ## One bad sample
#
# Now we use 8 bits. We make one of the 2,000 calibration samples up to 255 times too bright. That
# happens if you forget to divide one picture by 255. The validation samples do not change.

# %%
METHODS: dict[str, tuple[Literal["minmax", "percentile", "mse"], float]] = {
    "minmax": ("minmax", 100),
    "mse": ("mse", 100),
    "percentile 99.99": ("percentile", 99.99),
    "percentile 99.9": ("percentile", 99.9),
}
FACTORS = [1, 4, 16, 64, 128, 255]
accuracy = {name: np.zeros((len(networks), len(FACTORS))) for name in METHODS}
for column, factor in enumerate(FACTORS):
    spoiled = samples.copy()
    spoiled[0] *= factor
    for name, (method, percentile) in METHODS.items():
        for row, net in enumerate(networks):
            tiny.calibrate(net, spoiled, method=method, percentile=percentile)
            answers = tiny.freeze(net).run(data.validation).argmax(axis=1)
            accuracy[name][row, column] = np.mean(answers == data.validation.labels)
for name, scores in accuracy.items():
    print(f"{name:17} clean {scores[:, 0].mean():.1%}, at 255 times {scores[:, -1].mean():.1%}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.plot(tops, rounding, "--", color="grey", label="rounding")
left.plot(tops, clipping, ":", color="grey", label="clipping")
left.plot(tops, rounding + clipping, color="black", label="both")
left.set(title="The hidden layer at 4 bits", ylim=(0, 2 * rounding.max()))
left.set(xlabel="top of the range", ylabel="mean squared error")
left.legend()
for (name, scores), marker in zip(accuracy.items(), "os^D"):
    right.plot(FACTORS, 100 * scores.mean(axis=0), marker=marker, label=name)
    right.fill_between(FACTORS, 100 * scores.min(axis=0), 100 * scores.max(axis=0), alpha=0.15)
right.set(title="8 bits: mean, best and worst of three networks", xscale="log")
right.set(xlabel="brightness factor of one calibration sample", ylabel="accuracy, %")
right.set_xticks(FACTORS, [str(factor) for factor in FACTORS])
right.minorticks_off()
right.legend()
plt.show()

# %% [markdown]
# ## What to see
#
# - In the left plot, the best top is well below the largest value. It is worth clipping a few
#   values, because all other values then get finer steps.
# - In the right plot, all methods score about the same if the samples are clean. 8 bits are plenty
#   for these digits.
# - One outlier is enough to ruin `minmax`. The range becomes so wide that the ordinary values get
#   only a few codes.
# - `mse` does not help. It squares the errors, so it will not clip one huge value.
# - A percentile works if it leaves out more values than there are outliers. One sample in 2,000 is
#   0.05%. So 99.9, which leaves out 0.1%, is safe, but 99.99 is not. Always look at your
#   calibration data.
#
# ## Exercise
#
# Write the percentile observer, for values that are never negative. A real observer cannot store
# all the values, so it counts them in a histogram:
#
# 1. Leave out the zeros, because every grid holds 0 exactly.
# 2. Count the other values in 4,096 equal bins, from 0 to the largest value.
# 3. Drop as many bins from the top as you can. Together, the dropped bins may hold at most `100 -
#    percentile` percent of the count.
# 4. Return the upper edge of the highest bin that is left.


# %%
def percentile_top(values: NDArray[np.float64], percentile: float) -> float:
    """Returns the top of the range for a flat array of values that are 0 or more."""
    raise NotImplementedError


# %%
def check(function: Callable[[NDArray[np.float64], float], float]) -> str:
    """Compares with tiny.calibrate, on a network whose input is our hidden activations."""
    probe = tiny.Network(hidden.shape[1], [tiny.FullyConnected(2)])
    for percentile in 99, 99.9, 99.99, 100:
        try:
            yours = float(np.float32(function(hidden.astype(np.float64).ravel(), percentile)))
        except NotImplementedError:
            return "Not done yet: fill in percentile_top, and run both cells again."
        tiny.calibrate(probe, hidden, method="percentile", percentile=percentile)
        ours = probe.range("input")
        assert ours is not None
        if yours != ours.max:
            bins = (yours - ours.max) / (hidden.max() / 4096)
            hint = "Is it a bin's upper edge?" if abs(bins) < 1.5 else "Are the zeros left out?"
            return (
                f"Not right: at {percentile} your top is {yours:.6g}, but ours is {ours.max:.6g}, "
                f"a difference of {bins:+.1f} bins. {hint}"
            )
    return "Right: your ranges are exactly the same as those of tiny.calibrate."


print(check(percentile_top))
