# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 20. A class for each pixel
#
# **A network makes a picture smaller to understand it. How does it get back to single pixels?**
#
# *Segmentation* gives each pixel a class. The answer is a picture of class numbers, called a
# *mask*. A U-Net first halves the picture several times, so that its filters see whole shapes. It
# then doubles the picture again with *deconvolutions* (lesson 5).
#
# We use real handwriting. Each picture has two of the bundled digits side by side, and each digit
# is a 0, a 1 or a 7. A pixel's class is the paper, or the digit that its ink belongs to. One pixel
# of ink looks the same in all three digits, so the network must look at its surroundings.

# %%
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

DIGITS = [0, 1, 7]
CLASSES = ["paper", "zero", "one", "seven"]


def pairs(digits: tiny.Dataset, count: int) -> tiny.Dataset:
    """Pictures of 12 x 24 pixels, with their masks."""
    chosen = digits.subset(np.isin(digits.labels, DIGITS)).first(2 * count)
    # We cut off the empty border and halve the size, so that training takes only seconds.
    small = chosen.inputs[:, 0, 2:26, 2:26].reshape(-1, 12, 2, 12, 2).mean(axis=(2, 4))
    classes = 1 + np.searchsorted(DIGITS, chosen.labels)
    masks = np.where(small >= 96, classes[:, None, None], 0)
    pictures = np.concatenate([small[:count], small[count:]], axis=2).astype(np.uint8)
    return tiny.Dataset(pictures, targets=np.concatenate([masks[:count], masks[count:]], axis=2))


digits = tiny.load_data(tiny.bundled_sample())
data = tiny.Data(pairs(digits.train, 400), pairs(digits.test, 100))
net = tiny.Network(tiny.preset("unet", data))
tiny.train(net, data.train, epochs=5, plot=False)
frozen = tiny.freeze(net)

# %% [markdown]
# ## Two scores
#
# The *pixel accuracy* is the share of pixels that get the right class. Most pixels are paper, so a
# model that always answers "paper" already has a high accuracy.
#
# The *IoU* of a class, its intersection over union, is stricter. It counts the pixels that have the
# class in both masks, and divides by the pixels that have it in either mask.

# %%
score = tiny.evaluate(frozen, data.test)
paper = float(np.mean(data.test.targets == 0))
print(f"The U-Net:    accuracy {score.accuracy:.1%}, mean IoU {score.mean_iou:.2f}")
print(f"Always paper: accuracy {paper:.1%}, mean IoU {paper / len(CLASSES):.2f}")
print(*(f"{name} {iou:.2f}" for name, iou in zip(CLASSES, score.iou)), sep=", ")

# %%
some = data.test.first(4)
rows = {
    "picture": some.inputs[:, 0],
    "right mask": some.targets.reshape(4, 12, 24),
    "the model's mask": tiny.predict_masks(frozen, some),
}
figure, axes = plt.subplots(3, 4, figsize=(10, 4.5), layout="constrained")
for plots, (title, images) in zip(axes, rows.items()):
    for plot, image in zip(plots, images):
        is_picture = title == "picture"
        plot.imshow(image, cmap="gray" if is_picture else "viridis", vmax=255 if is_picture else 3)
        plot.set(xticks=[], yticks=[])
    plots[0].set(ylabel=title)
plt.show()

# %% [markdown]
# ## Following a deconvolution
#
# The layer `up1` is the last deconvolution. Its kernel is 2 x 2, and its stride is 2. So each input
# pixel paints its own square of 2 x 2 output pixels, and the squares do not overlap. Each of the
# four places in a square has its own weights.
#
# We look at some channels of the layer's input, at some of its output, and at the layer `encode1`.
# The next convolution reads `up1` together with `encode1`. That link is a *skip connection*.

# %%
sample = data.test.first(1)
(source,) = next(layer.inputs for layer in frozen.layers() if layer.name == "up1")
shown = {"the input of up1": source, "up1": "up1", "the skip connection": "encode1_conv2"}
figure, axes = plt.subplots(3, 4, figsize=(10, 4.5), layout="constrained")
for plots, (title, name) in zip(axes, shown.items()):
    for plot, channel in zip(plots, frozen.codes(name, sample).codes[0]):
        plot.imshow(channel)
        plot.set(xticks=[], yticks=[])
    plots[0].set(ylabel=title)
plt.show()

# %% [markdown]
# Now we follow one output: channel 0, row 5, column 6. It lies in the square of the input pixel at
# row 2 and column 3. Its sum has one term for each of the 16 input channels.

# %%
recording = tiny.Recording(frozen, sample)
trace = recording.trace("up1", (0, 5, 6))
print(trace)

# %% [markdown]
# ## What to see
#
# - Always answering "paper" is right for more than three quarters of the pixels, but its mean IoU
#   is under 0.25. So masks are scored by their IoU.
# - The output of `up1` is made of 2 x 2 squares, and has no sharp strokes. The skip connection
#   still has the strokes, but it has seen only 5 x 5 pixels of the digit. The mask needs both.
# - All terms of the trace read the same input pixel. A convolution with a 2 x 2 kernel would read
#   four pixels.
#
# ## Exercise
#
# Compute the accumulators of this deconvolution for a whole picture. The output at row `2 * y + i`
# and column `2 * x + j` reads the input at row `y` and column `x`, with the weights at `i, j`.
# Subtract the zero point from each code, and add the bias of the filter.

# %%
Integers = NDArray[np.int64]


def deconvolve(codes: Integers, zero_point: int, weights: Integers, bias: Integers) -> Integers:
    """Codes are channels x H x W, and weights are filters x channels x 2 x 2.

    Returns the accumulators, as filters x 2H x 2W.
    """
    raise NotImplementedError


# %%
def check(function: Callable[[Integers, int, Integers, Integers], Integers]) -> str:
    """Compares your accumulators with the library's, for the deconvolution up1."""
    arrays = next(layer.arrays for layer in frozen.describe().layers if layer.name == "up1")
    weights, bias = arrays["weight"].astype(np.int64), arrays["bias"].astype(np.int64)
    codes = frozen.codes(source, sample).codes[0].astype(np.int64)
    zero_point = frozen.quantization(source).zero_point
    try:
        # After a ReLU the zero point is 0. We move it, so that forgetting it would show.
        yours = np.asarray(function(codes + 3, zero_point + 3, weights, bias))
    except NotImplementedError:
        return "Not done yet: fill in deconvolve, and run both cells again."
    if yours.shape != (8, 12, 24):
        return f"Not right: expected the shape (8, 12, 24), got {yours.shape}."
    places = [(c, y, x) for c in (0, 7) for y in range(4, 8) for x in range(4, 20)]
    errors = {at: int(yours[at]) - recording.trace("up1", at).accumulator for at in places}
    if not any(errors.values()):
        return f"Right: your accumulators equal the library's at all {len(places)} tested places."
    if not any(error for (_, y, x), error in errors.items() if y % 2 == x % 2):
        return "Not right: half of each square is wrong. Have you swapped its rows and columns?"
    return "Not right: the accumulators differ. Check the zero point and the bias."


print(check(deconvolve))
