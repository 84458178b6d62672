# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 15. Why gradients need stochastic rounding
#
# **Rounding to nearest has the smallest error. So why do we round gradients at random?**
#
# To train in integers, we must turn each layer's gradient into codes too. A few large values decide
# its range, and most other values are much smaller. Rounding to nearest turns every value under
# half a step into 0, every time. Such an error is called a *bias*. It does not average out, however
# many training steps we add up.
#
# *Stochastic rounding* adds a random fraction and then rounds down. So 0.2 becomes 1 one time in
# five, and 0 otherwise. Each result has more noise, but it is right on average. The average is what
# matters, because training adds up many small updates.

# %%
import copy
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)
ROUNDINGS = ["stochastic", "nearest"]

# %% [markdown]
# ## Bias and noise
#
# We send the same batch through a half-trained LeNet many times, with 4-bit gradients, and we do
# not update the weights. Then we average the weight gradient of the first layer over these passes.
#
# The true gradient comes from `simulated` arithmetic. Its forward pass rounds like `int8`, but its
# backward pass uses float.

# %%
start = tiny.Network(tiny.preset("lenet"))
tiny.train(start, data.train, epochs=1, plot=False)
batch = next(data.train.batches(64))


def weight_gradient(net: tiny.Network) -> Floats:
    net.clear_gradients()
    net.backward(tiny.cross_entropy(net.forward(batch.images, "train"), batch.labels).gradient)
    return net.parameter("conv1.weight").gradient.ravel()


net = copy.deepcopy(start)
net.set_arithmetic("simulated")
truth = weight_gradient(net)

passes = np.arange(1, 201)
errors = {}
for rounding in ROUNDINGS:
    net.set_precision(arithmetic="int8", gradient_bits=4, rounding=rounding)
    means = np.cumsum([weight_gradient(net) for _ in passes], axis=0) / passes[:, None]
    errors[rounding] = np.linalg.norm(means - truth, axis=1) / np.linalg.norm(truth)
    first, last = errors[rounding][[0, -1]]
    print(f"{rounding:10} is off by {first:.1%} after one pass, and {last:.1%} after {len(passes)}")

# %% [markdown]
# ## Training
#
# Now we train new LeNets in `int8`. The runs differ only in the bit width and the rounding of the
# gradients.

# %%
SEEDS = [1, 2, 3]
BITS = [8, 4, 3, 2]
accuracy = {rounding: np.zeros((len(SEEDS), len(BITS))) for rounding in ROUNDINGS}
for rounding, scores in accuracy.items():
    for row, seed in enumerate(SEEDS):
        for column, bits in enumerate(BITS):
            net = tiny.Network(tiny.preset("lenet"), seed=seed)
            net.set_precision(gradient_bits=bits, rounding=rounding)
            tiny.train(net, data.train, epochs=2, plot=False)
            scores[row, column] = tiny.evaluate(net, data.validation).accuracy
    print(f"{rounding:10}", *(f" {b} bits {s:.1%}" for b, s in zip(BITS, scores.mean(axis=0))))

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
places = range(len(BITS))
for (rounding, scores), marker in zip(accuracy.items(), "os"):
    left.loglog(passes, 100 * errors[rounding], label=rounding)
    right.plot(places, 100 * scores.mean(axis=0), marker=marker, label=rounding)
    right.fill_between(places, 100 * scores.min(axis=0), 100 * scores.max(axis=0), alpha=0.15)
ideal = 100 * errors["stochastic"][0] / np.sqrt(passes)
left.loglog(passes, ideal, "--", color="grey", label="falling as 1 / √passes")
left.set(title="conv1's weight gradient, from 4-bit gradients")
left.set(xlabel="passes averaged", ylabel="error, % of the true gradient")
left.xaxis.set_major_formatter("{x:g}")
left.set_yticks([3, 10, 30, 100], ["3", "10", "30", "100"])
left.legend()
right.set(
    title="Mean, best and worst of three LeNets", xlabel="bits of a gradient", ylabel="accuracy, %"
)
right.set_xticks(places, [str(bits) for bits in BITS])
right.legend()
plt.show()

# %% [markdown]
# ## What to see
#
# - Rounding to nearest makes the same error in every pass. The error of stochastic rounding
#   averages out: after a hundred passes, about a tenth of it is left.
# - At 8 bits, the two methods score the same in this short run on easy data. At 4 bits they are
#   still very close.
# - With fewer bits, rounding to nearest loses more and more of the gradient, and the network learns
#   less. With stochastic rounding it still learns at 2 bits, which is only four codes.
#
# ## Exercise
#
# Write stochastic rounding. Divide each value by the scale. Add the zero point and the value's
# random fraction, and round down. Then clamp the result between `grid.min_code` and
# `grid.max_code`. Take care that negative values are also rounded down.


# %%
def stochastic_codes(
    values: Floats, fractions: Floats, grid: tiny.Quantization
) -> NDArray[np.int64]:
    """Returns a code for each value. `fractions` has a random number in [0, 1) for each value."""
    raise NotImplementedError


# %%
def check(function: Callable[[Floats, Floats, tiny.Quantization], NDArray[np.int64]]) -> str:
    """Compares exact codes for fractions of 1/2. For random fractions, it compares the means."""
    grid = tiny.Quantization(scale=2**-10, zero_point=7, max_code=15)
    real = tiny.cross_entropy(start.forward(batch.images), batch.labels).gradient
    # The values include both ends of the grid, so that the kernel chooses the same grid.
    values = np.append(grid.range(), np.clip(real[:20], *grid.range())).astype(np.float32)
    try:
        halves = np.asarray(function(values, np.full_like(values, 0.5), grid))
    except NotImplementedError:
        return "Not done yet: fill in stochastic_codes, and run both cells again."
    if halves.shape != values.shape:
        return f"Not right: expected codes of the shape {values.shape}, got {halves.shape}."
    if wrong := np.count_nonzero(halves != tiny.quantize_on(values, grid).codes):
        return f"Not right: fractions of 1/2 should round to nearest, but {wrong} codes differ."

    # A layer's bias gradient for one sample is its output's gradient, as the kernel rounded it.
    probe = tiny.Network(1, [tiny.FullyConnected(len(values))], gradient_bits=4)
    probe.parameter("fc1.weight").value = 127  # a weight scale of 1
    random = np.random.default_rng(1)
    yours, ours = np.zeros((2, 2000, len(values)))
    for draw in range(len(ours)):
        yours[draw] = function(values, random.random(len(values), np.float32), grid)
        probe.clear_gradients()
        probe.forward(np.ones((1, 1)), "train")
        probe.backward(values[None])
        ours[draw] = grid.code(probe.parameter("fc1.bias").gradient)
    gaps = np.abs(yours.mean(axis=0) - ours.mean(axis=0))
    if not gaps.max() < 0.08:  # five standard errors
        i = gaps.argmax()
        return (
            f"Not right: for a value that lies at {values[i] / grid.scale + grid.zero_point:.2f}, "
            f"our codes average {ours[:, i].mean():.2f} and yours {yours[:, i].mean():.2f}."
        )
    return "Right: your codes equal ours for fractions of 1/2, and on average for random ones."


print(check(stochastic_codes))
