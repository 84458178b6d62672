# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 17. Quantizing a language model
#
# **Why do large language models need groups of weights, and what is SmoothQuant for?**
#
# A language model is mostly the weights of its linear layers. Two methods make it cheaper:
#
# - *Weight-only quantization* stores the weights in 4 bits or fewer, and computes in float. It saves
#   memory.
# - *8-bit weights and activations* let the processor multiply integers. That saves time too.
#
# Each method has its own difficulty, and we meet both. Our model is a very small transformer. It
# learns the characters of Python's help texts, which every installation of Python has. We score it
# by its *loss*, in nats for each character. A lower loss is better.

# %%
import copy
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]

# The second half of the block is a layer norm, and a linear layer that reads it. We will need their
# biases, which the preset leaves out.
NORM, READER = "block1_norm2", "block1_up"
description = tiny.gpt(context=16, blocks=1, heads=4, channels=64)
for layer in description.layers:
    if layer.name in (NORM, READER):
        layer.options["bias"] = True
net = tiny.Network(description, arithmetic="float")
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "help.txt"
    path.write_text(" ".join(re.findall("[a-z]+", " ".join(topics.values()).lower())))
    text = tiny.load_text(path, model=net)
tiny.train(net, text, steps=400, optimizer=tiny.AdamW(0.005), plot=False)

# We choose settings on the training text, and only score on the held-out text.
calibration, held_out = text.train.first(128), text.test.first(256)


def loss(model: tiny.Network | tiny.FrozenModel) -> float:
    return tiny.evaluate(model, held_out).loss


in_float = loss(net)
print(f"Loss in float: {in_float:.3f}")
print(tiny.generate(net, "the ", length=70).text)

# %% [markdown]
# ## Groups
#
# Lesson 11 gave each filter its own scale. In a linear layer, a filter is one row of the weights.
# The row's largest weight decides that scale, and with few codes most other weights round to 0.
#
# So we cut each row into *groups*, and give each group its own scale. In tiny, that scale is the
# row's scale times a whole number from 1 to 16, the group's *factor*. A factor takes 4 bits, so
# groups of 16 cost a quarter of a bit for each weight. A 4-bit code times its factor is an ordinary
# int8 code, so the kernels do not change.
#
# The arithmetic `weight-only` rounds the weights and nothing else. It shows what they alone cost.

# %%
BITS, GROUP_SIZES = [4, 3, 2], [0, 32, 16, 8]  # 0 means one scale for the whole row
added = np.zeros((len(BITS), len(GROUP_SIZES)))
narrow = copy.deepcopy(net)
for row, bits in enumerate(BITS):
    for column, size in enumerate(GROUP_SIZES):
        narrow.set_precision(arithmetic="weight-only", weight_bits=bits, group_size=size)
        added[row, column] = loss(narrow) - in_float
    print(f"{bits} bits add", np.round(added[row], 3), "to the loss, in groups of", GROUP_SIZES)

# %% [markdown]
# ## Outliers
#
# In a large transformer, a few channels of the activations grow far larger than the rest. They are
# the same channels for every token. Our model is too small for that, so we add the fault on purpose.
# We add 1,000 to one channel of a layer norm. The bias of the layer that reads the channel takes the
# effect away again, so in float the model's answers stay the same.
#
# All channels of an activation share one grid, because the terms of an integer sum need one scale.
# So the outlier leaves the other channels only a few codes. `tiny.compare` estimates how much each
# layer's rounding adds to the loss, and names the worst layer.

# %%
OUTLIER, OFFSET = 5, 1000


def activations_of(model: tiny.Network) -> Floats:
    """The norm's output, with one row for each token and one column for each channel."""
    model.forward(calibration)
    values = model.values(NORM)
    return np.asarray(np.moveaxis(values, 1, -1).reshape(-1, values.shape[1]))


def weights_of(model: tiny.Network) -> Floats:
    """The reader's weights, with one row for each output and one column for each channel."""
    return np.asarray(model.parameter(f"{READER}.weight").value.squeeze())


broken = copy.deepcopy(net)
norm_bias, reader_bias = broken.parameter(f"{NORM}.bias"), broken.parameter(f"{READER}.bias")
norm_bias.value = norm_bias.value + OFFSET * (np.arange(64) == OUTLIER)
reader_bias.value = reader_bias.value - OFFSET * weights_of(net)[:, OUTLIER]
for model in (net, broken):
    tiny.calibrate(model, calibration)
healthy = loss(tiny.freeze(net))
print(f"Frozen without the outlier: {healthy:.3f}\n")
report = tiny.compare(broken, held_out)
print(report)
costs = {name: score.loss - in_float for name, score in report.scores.items()}
print(
    f"\nThe weights alone add {costs['weight-only']:.3f}, and freezing adds {costs['frozen']:.3f}"
)

# %% [markdown]
# ## SmoothQuant
#
# We may divide a channel by any number, if we multiply the weights that read it by the same number.
# *SmoothQuant* uses this to move a part of the difficulty from the activations to the weights. The
# division costs no time, because it becomes a part of the norm's weights and biases.
#
# Let X be a channel's largest absolute activation. Let W be the largest absolute weight that reads
# the channel. Then the channel's divisor is
#
#     X**alpha / W**(1 - alpha)
#
# With an alpha of 1, all channels of the activations get the same range, and the outlier moves to
# the weights. With an alpha of 0, it stays in the activations.

# %%
ALPHAS = [0, 0.25, 0.5, 0.75, 1]
tops, weight_tops = (
    np.abs(activations_of(broken)).max(axis=0),
    np.abs(weights_of(broken)).max(axis=0),
)


def smoothed(alpha: float) -> tiny.Network:
    divisors = tops**alpha / weight_tops ** (1 - alpha)
    model = copy.deepcopy(broken)
    for name in ("weight", "bias"):
        of_norm = model.parameter(f"{NORM}.{name}")
        of_norm.value = of_norm.value / divisors
    model.parameter(f"{READER}.weight").value = weights_of(broken) * divisors
    tiny.calibrate(model, calibration)
    return model


models = [smoothed(alpha) for alpha in ALPHAS]
frozen = np.array([loss(tiny.freeze(model)) for model in models])
print("Frozen with an alpha of", ALPHAS, "the loss is", np.round(frozen, 3))

# %%
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for bits, row_of_losses in zip(BITS, added, strict=True):
    left.plot(["row", "32", "16", "8"], row_of_losses, "o-", label=f"{bits} bits")
left.set(title="Weight-only", xlabel="size of a group", ylabel="added loss")
left.legend()
for label, model in (("with the outlier", broken), ("smoothed, alpha 0.5", models[2])):
    middle.semilogy(np.abs(activations_of(model)).max(axis=0), label=label)
middle.set(title="The norm's output", xlabel="channel", ylabel="largest absolute value")
middle.legend()
right.plot(ALPHAS, frozen, "o-", label="smoothed")
right.axhline(report.scores["frozen"].loss, color="grey", linestyle=":", label="not smoothed")
right.axhline(healthy, color="grey", linestyle="--", label="without the outlier")
right.set(title="8-bit weights and activations", xlabel="alpha", ylabel="loss")
right.legend()
plt.show()

# %% [markdown]
# ## What to see
#
# - 4-bit weights cost this small model little, so the differences between their group sizes are
#   mostly chance. Groups matter most at 2 bits. There, groups of 16 remove about half of the added
#   loss, or more. A part of that gain comes from clipping, which the exercise explains.
# - With the outlier, the frozen model loses several times as much as `weight-only` does. That is one
#   reason why weight-only quantization is popular for large models.
# - `compare` names the norm, although its signal-to-noise ratio is good, as in lesson 14. It names
#   channel 5 as the outlier, but another channel loses most. An outlier harms the other channels,
#   because they share its grid.
# - Both ends of alpha are worse than the middle. At 0 the activations have the outlier, and at 1 the weights have it.
#   At 0.5 each side has about the square root of it, and most of the damage is gone.
#
# ## Exercise
#
# Round weights to 4 bits in groups, exactly as tiny does:
#
# 1. A row's scale is its largest absolute weight, divided by 7 * 16.
# 2. With a factor f, a weight's narrow code is weight / scale / f. Round it to the nearest whole
#    number, and clamp it to -7 and 7. The weight's int8 code is the narrow code times f.
# 3. For each group, try every factor from 1 to 16. Keep the factor with the least squared error. It
#    may clip the group's largest weight, if that gives the others finer steps.


# %%
def codes_in_groups(weights: Floats, size: int) -> NDArray[np.int8]:
    """Returns the int8 codes, in the shape of `weights`. `size` divides the length of a row."""
    raise NotImplementedError


# %%
def check(function: Callable[[Floats, int], NDArray[np.int8]]) -> str:
    """Compares with a frozen model. Two factors can be almost equally good, so a few may differ."""
    model = copy.deepcopy(net)
    model.set_precision(weight_bits=4, group_size=16)
    (arrays,) = (x.arrays for x in tiny.freeze(model).describe().layers if x.name == READER)
    wanted = arrays["weight"].squeeze() * np.repeat(arrays["weight_factor"], 16, axis=1)
    try:
        yours = np.asarray(function(weights_of(net), 16))
    except NotImplementedError:
        return "Not done yet: fill in codes_in_groups, and run both cells again."
    if yours.shape != wanted.shape:
        return f"Not right: the codes must have the shape {wanted.shape}, not {yours.shape}."
    if np.abs(yours).max() <= 7:
        return "Not right: these are narrow codes. Multiply each by its group's factor."
    differing = np.mean(yours != wanted)
    if differing > 0.002:
        return (
            f"Not right: {differing:.1%} of your codes differ. Did you clamp the narrow codes, and "
            "choose each factor by its squared error?"
        )
    return "Right: your codes are those of the frozen model."


print(check(codes_in_groups))
