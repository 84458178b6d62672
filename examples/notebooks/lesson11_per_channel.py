# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Per-tensor against per-channel
#
# **Should all weights of a layer share one scale, or should each filter have its own?**
#
# *Per-tensor* quantization uses one scale for the whole tensor. The filter with the largest weights
# decides that scale, so a filter with small weights gets only a few codes.
#
# *Per-channel* quantization gives each filter (each output channel) its own scale. That costs
# almost nothing. An accumulator sums over only one filter, so we can still move the scale out of
# the sum. Each channel just needs its own multiplier. Activations cannot have a scale for each
# channel, because the next layer's sum runs across their channels.
#
# The choice matters if some filters have much larger weights than others. That is common in a
# MobileNet. Its *depthwise* filters each read one channel, and have only nine weights. And when
# batch norm is folded in (lesson 12), it multiplies each filter by a different factor.

# %%
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)


def trained(seed: int) -> tiny.Network:
    """A plain, a depthwise and a 1x1 convolution, as at the start of a MobileNet."""
    net = tiny.Network((1, 28, 28), arithmetic="float", seed=seed)
    for name, conv in {
        "plain": tiny.Conv2d(16, 3, stride=2, padding=1, bias=False),
        "depthwise": tiny.Conv2d(16, 3, stride=2, padding=1, groups=16, bias=False),
        "pointwise": tiny.Conv2d(16, 1, bias=False),
    }.items():
        net.add(conv, name)
        net.add(tiny.BatchNorm())
        net.add(tiny.Relu())
    net.add(tiny.FullyConnected(10))
    tiny.train(net, data.train, epochs=3, optimizer=tiny.Adam(0.01), plot=False)
    tiny.calibrate(net, data.train, samples=512)
    return net


networks = [trained(seed) for seed in range(1, 9)]
in_float = np.mean([tiny.evaluate(net, data.validation).accuracy for net in networks])
print(f"In float: {in_float:.1%}")

# %% [markdown]
# ## The filters
#
# First we look at the weights of the depthwise layer, as they are in the frozen model. We quantize
# them to 3 bits with both methods, and measure the signal-to-noise ratio of each filter in decibels
# (dB). A higher ratio is better, and one more bit adds 6 dB.

# %%
layers = {layer.name: layer for layer in tiny.freeze(networks[0]).describe().layers}
arrays = layers["depthwise"].arrays
filters = (arrays["weight"].reshape(16, 9) * arrays["weight_scale"][:, None]).astype(np.float32)
sizes = np.abs(filters).max(axis=1)
print(f"The largest filter is {sizes.max() / sizes.min():.1f} times the smallest")

ratios = {}
for scheme, quantized in {
    "per-channel": tiny.quantize(filters, type="int8", symmetric=True, axis=0, bits=3),
    "per-tensor": tiny.quantize(filters, bits=3),
}.items():
    noise = tiny.dequantize(quantized) - filters
    ratios[scheme] = 10 * np.log10(np.sum(filters**2, axis=1) / np.sum(noise**2, axis=1))
    print(f"{scheme}: the worst filter has {ratios[scheme].min():.1f} dB")

# %% [markdown]
# ## The whole network
#
# We freeze each network with each bit width for the weights. The activations keep their 8 bits.

# %%
BITS = [8, 6, 5, 4, 3]
accuracy = {scheme: np.zeros((len(networks), len(BITS))) for scheme in ratios}
for scheme, scores in accuracy.items():
    for row, net in enumerate(networks):
        for column, bits in enumerate(BITS):
            net.set_precision(weights=scheme, weight_bits=bits)
            scores[row, column] = tiny.evaluate(tiny.freeze(net), data.validation).accuracy
    print(f"{scheme:12}", *(f" {b} bits {s:.1%}" for b, s in zip(BITS, scores.mean(axis=0))))

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for (scheme, scores), marker in zip(accuracy.items(), "os"):
    left.plot(sizes, ratios[scheme], marker, label=scheme)
    right.plot(BITS, 100 * scores.mean(axis=0), marker=marker, label=scheme)
    right.fill_between(BITS, 100 * scores.min(axis=0), 100 * scores.max(axis=0), alpha=0.15)
left.set(title="The 16 depthwise filters at 3 bits", xlim=0)
left.set(xlabel="the filter's largest absolute weight", ylabel="signal-to-noise ratio, dB")
left.legend()
right.axhline(100 * in_float, color="grey", linestyle="--", label="float")
right.set(title="Mean, best and worst of eight networks", xticks=BITS)
right.set(xlabel="bits of a weight", ylabel="accuracy, %")
right.invert_xaxis()
right.legend()
plt.show()

# %% [markdown]
# ## What to see
#
# - With per-channel scales, all filters have about the same ratio. With one scale for the whole
#   tensor, a filter with smaller weights has a lower ratio. (Per-tensor can be better for the
#   largest filter, because its grid has a zero point and one more code.)
# - At 8 bits, the two methods have the same accuracy here. The largest filter is only a few times
#   as large as the smallest. So the smallest filter loses two or three bits, and still has enough.
#   If it were 100 times smaller, it would lose nearly seven bits.
# - At 3 bits, no filter can afford to lose bits, and per-tensor is less accurate. How much it loses
#   depends on luck. The shaded band shows the differences between networks that differ only in
#   their seed.
#
# ## Exercise
#
# Quantize weights per channel. The grids are *symmetric*: the zero point is 0, and the codes run
# from `-last` to `last`. `last` is 127 at 8 bits, and 3 at 3 bits. In each filter, the weight with
# the largest absolute value gets the code `last` or `-last`. Round to nearest, and compute in
# float32.

# %%
Floats = NDArray[np.float32]
Quantized = tuple[NDArray[np.int8], Floats]


def quantize_per_channel(weights: Floats, bits: int) -> Quantized:
    """Each row of `weights` is a filter. Returns codes of that shape, and one scale per row."""
    raise NotImplementedError


# %%
def check(function: Callable[[Floats, int], Quantized]) -> str:
    """Compares with tiny.quantize, on the first convolution's trained weights."""
    weights = networks[0].parameter("plain.weight").value.reshape(16, 9)
    for bits in 8, 4, 3, 2:
        try:
            codes, scales = map(np.asarray, function(weights.copy(), bits))
        except NotImplementedError:
            return "Not done yet: fill in quantize_per_channel, and run both cells again."
        if (codes.shape, scales.shape) != ((16, 9), (16,)):
            return f"Not right: expected (16, 9) and (16,), got {codes.shape} and {scales.shape}."
        ours = tiny.quantize(weights, type="int8", symmetric=True, axis=0, bits=bits)
        for i, grid in enumerate(ours.grids):
            if np.float32(scales[i]) != grid.scale:
                return (
                    f"Not right: at {bits} bits filter {i}, from {weights[i].min():.4g} to "
                    f"{weights[i].max():.4g}, has the scale {grid.scale:.9g}, not {scales[i]:.9g}."
                )
            if not np.array_equal(codes[i], ours.codes[i]):
                return f"Not right: at {bits} bits filter {i} is {ours.codes[i]}, not {codes[i]}."
    return "Right: your codes and scales are exactly the same as those of tiny.quantize."


print(check(quantize_per_channel))
