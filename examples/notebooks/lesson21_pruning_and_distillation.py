# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 21. Pruning and distillation
#
# **We remove most of a network's weights, and round the others to 4 bits. Can it learn to work
# again, even if we have almost no labels?**
#
# Three methods are often used together to make a model small:
#
# - *Quantization* gives each weight fewer bits.
# - *Pruning* sets weights to 0. The simplest rule removes the weights with the smallest absolute
#   values. A *mask* of zeros and ones records which weights are kept.
# - *Distillation* trains the small network, the *student*, to give the same outputs as a good
#   network, the *teacher*. It needs inputs, but no labels.
#
# Our teacher is a LeNet in float. The student starts as a copy of the teacher. We pretend that
# someone gave us the teacher and many pictures, but labels for only 64 of the pictures.

# %%
import copy
import zlib
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
PRUNED = ["fc1.weight", "fc2.weight"]  # these two matrices hold 94% of the parameters
SHARE = 0.95  # of their weights, which we set to 0
STEPS = 120

# We compare settings, so we score on a validation split. The test split is not for choosing.
data = tiny.load_data(tiny.bundled_sample(), validation=0.2)
pictures = data.train.inputs
labelled = np.random.default_rng(1).choice(len(pictures), 64, replace=False)


def score(model: tiny.Network | tiny.FrozenModel) -> float:
    return float(np.mean(model.predict(data.validation) == data.validation.labels))


def magnitude_mask(weights: Floats, share: float) -> Mask:
    """True for the weights that are kept."""
    return np.asarray(np.abs(weights) > np.quantile(np.abs(weights), share))


def apply_masks(net: tiny.Network, masks: dict[str, Mask]) -> None:
    for name, mask in masks.items():
        weights = net.parameter(name)
        weights.value = weights.value * mask


teacher = tiny.Network(tiny.preset("lenet"), arithmetic="float")
tiny.train(teacher, data.train, epochs=3, plot=False)
masks = {name: magnitude_mask(teacher.parameter(name).value, SHARE) for name in PRUNED}

rounded = copy.deepcopy(teacher)
for layer in "conv2", "fc1", "fc2":  # the first and the last layer are small, and keep 8 bits
    rounded.set_precision(layer=layer, weight_bits=4)
pruned = copy.deepcopy(rounded)
apply_masks(pruned, masks)
for net in rounded, pruned:
    tiny.calibrate(net, data.train, samples=256)
print(pruned)

# %% [markdown]
# ## The training loop
#
# The student trains in `int8`, so its forward pass already uses the 4-bit weights. Each step of the
# optimizer moves the pruned weights away from 0. So we apply the masks again after each step.
#
# A label says only which class is right. The teacher's probabilities also say which other classes
# are similar. We divide both networks' logits by a *temperature* T before the softmax, which makes
# the small probabilities larger. The loss is the cross-entropy between the two distributions, times
# T squared. For one sample, its gradient for the student's logits is
#
#     T * (softmax(student / T) - softmax(teacher / T))

# %%
T = 4
teacher_logits = teacher(pictures)
Gradient = Callable[[Floats, NDArray[np.int64]], Floats]


def from_labels(logits: Floats, chosen: NDArray[np.int64]) -> Floats:
    return tiny.cross_entropy(logits, data.train.labels[chosen]).gradient


def from_teacher(logits: Floats, chosen: NDArray[np.int64]) -> Floats:
    difference = tiny.softmax(logits / T) - tiny.softmax(teacher_logits[chosen] / T)
    return np.asarray(T * difference / len(chosen), np.float32)


def retrain(gradient: Gradient, allowed: NDArray[np.int64]) -> tiny.FrozenModel:
    """Trains a copy of the pruned network on the pictures with these indices, and freezes it."""
    student, adam = copy.deepcopy(pruned).train(), tiny.Adam()
    random = np.random.default_rng(1)
    for step in range(STEPS):
        chosen = random.choice(allowed, 32, replace=False)
        student.backward(gradient(student(pictures[chosen]), chosen))
        adam.learning_rate = 0.01 * (1 - step / STEPS)
        adam.step(student.parameters())
        apply_masks(student, masks)
    return tiny.freeze(student)


models = {
    "4 bits": tiny.freeze(rounded),
    "4 bits, pruned": tiny.freeze(pruned),
    "64 labels": retrain(from_labels, labelled),
    "teacher, 64 pictures": retrain(from_teacher, labelled),
    "teacher, all pictures": retrain(from_teacher, np.arange(len(pictures))),
}


# %%
def codes_of(model: tiny.FrozenModel) -> NDArray[np.int8]:
    """The codes of the weights of fc1."""
    layer = next(each for each in model.describe().layers if each.name == "fc1")
    return layer.arrays["weight"].reshape(masks["fc1.weight"].shape)


in_float = score(teacher)
accuracy = {name: score(model) for name, model in models.items()}
zeros = {name: np.mean(codes_of(model) == 0) for name, model in models.items()}
stored = {name: sum(x.weight_bytes for x in model.layers()) for name, model in models.items()}
zipped = {name: len(zlib.compress(codes_of(model).tobytes())) for name, model in models.items()}
print(f"The teacher: {in_float:.1%}, {sum(x.weight_bytes for x in teacher.layers()):,} bytes")
print(f"{'':22} accuracy  bytes of weights  zeros in fc1  fc1 compressed")
for name in models:
    print(f"{name:22} {accuracy[name]:8.1%} {stored[name]:17,} {zeros[name]:13.1%}", end="")
    print(f"{zipped[name]:16,}")

figure, (top, bottom) = plt.subplots(2, 1, figsize=(9, 6), layout="constrained")
names = [name.replace(", ", ",\n") for name in accuracy]
top.bar_label(top.bar(names, [100 * a for a in accuracy.values()], 0.6), fmt="%.1f")
top.axhline(100 * in_float, color="grey", linestyle="--", label="the teacher")
top.set(title="The last three models are pruned and then trained", ylabel="accuracy, %")
top.set(ylim=(0, 125), yticks=range(0, 101, 20))
top.legend(loc="upper left")
codes = bottom.imshow(codes_of(models["teacher, all pictures"]), cmap="RdBu", vmin=-7, vmax=7)
bottom.set(title="The student's weights in fc1", xlabel="input", ylabel="unit")
figure.colorbar(codes, label="code")
plt.show()

# %% [markdown]
# ## What to see
#
# - Rounding to 4 bits costs little. Pruning 95% of the weights costs a lot.
# - Training on 64 labels repairs a part of the damage. On the same 64 pictures, the teacher's
#   probabilities repair more, because they say more about each picture.
# - The teacher can also answer for the pictures that have no labels. With all pictures, the student
#   is about as good as the teacher.
# - Pruning and quantization work well together, because 0 always has an exact code. Every pruned
#   weight is still 0 in the frozen model.
# - Pruning does not make the frozen model smaller. tiny stores a 0 like any other code, and its
#   kernels multiply by it. The zeros help only if you compress the model, or if the hardware can
#   skip them.
#
# ## Exercise
#
# Hardware can skip zeros more easily if they follow a pattern. In *2:4 sparsity*, each row of the
# matrix is cut into groups of four neighbouring weights, and each group keeps exactly two. Write
# the mask that keeps the two weights with the largest absolute values in each group.


# %%
def two_of_four(weights: Floats) -> Mask:
    """True for the weights that are kept. The length of a row is a multiple of 4."""
    raise NotImplementedError


# %%
def check(function: Callable[[Floats], Mask]) -> str:
    """Checks the mask for the teacher's fc1, and then scores the network with that mask."""
    weights = teacher.parameter("fc1.weight").value
    try:
        mask = np.asarray(function(weights.copy()), bool)
    except NotImplementedError:
        return "Not done yet: fill in two_of_four, and run both cells again."
    if mask.shape != weights.shape:
        return f"Not right: the mask should have the shape {weights.shape}, not {mask.shape}."
    for group, kept in zip(weights.reshape(-1, 4), mask.reshape(-1, 4), strict=True):
        if kept.sum() != 2:
            return f"Not right: the group {group} keeps {kept.sum()} of its weights, and not 2."
        if np.abs(group[kept]).min() < np.abs(group[~kept]).max():
            return f"Not right: in {group}, {group[kept]} do not have the largest absolute values."
    net = copy.deepcopy(rounded)
    apply_masks(net, {"fc1.weight": mask})
    return (
        f"Right: half of fc1 is 0, and with no more training the network scores {score(net):.1%}."
    )


print(check(two_of_four))
