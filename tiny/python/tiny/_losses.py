"""How wrong a network's output is, and which way to move it."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats, floats, whole
from ._messages import Error


class Loss(NamedTuple):
    """The mean loss, and its gradient for each output. Network.backward takes a Loss."""

    value: float
    gradient: Floats

    def item(self) -> float:
        """PyTorch's name for `value`."""
        return self.value

    def backward(self) -> NoReturn:
        """Raises an error, because a loss does not know its network."""
        raise TypeError("a loss does not know its network; write net.backward(loss)")


def _rows(values: ArrayLike) -> Floats:
    array = floats(values)
    if array.ndim < 2:
        raise Error(f"expected a row of scores for each sample, got an array of {array.shape}")
    return array


def cross_entropy(logits: ArrayLike, labels: ArrayLike) -> Loss:
    """For classes: the mean over the samples of -log(softmax(logits)[label])."""
    logits = _rows(logits)
    value, gradient = _core.cross_entropy(logits, whole(labels, np.int32, "labels"))
    return Loss(value, gradient.reshape(logits.shape))


def softmax(logits: ArrayLike) -> Floats:
    """Each sample's logits as probabilities."""
    logits = _rows(logits)
    return _core.softmax(logits).reshape(logits.shape)


def _compare(
    loss: Callable[[Floats, Floats], tuple[float, Floats]], output: ArrayLike, targets: ArrayLike
) -> Loss:
    output = floats(output)
    value, gradient = loss(output, floats(targets))
    return Loss(value, gradient.reshape(output.shape))


def token_cross_entropy(logits: ArrayLike, targets: ArrayLike) -> Loss:
    """For text: cross-entropy at each step. A target is the next token's number, or -1 for none."""
    return _compare(_core.token_cross_entropy, logits, targets)


def mean_squared_error(output: ArrayLike, targets: ArrayLike) -> Loss:
    """The mean of (output - target)**2 over all values."""
    return _compare(_core.mean_squared_error, output, targets)


def mean_absolute_error(output: ArrayLike, targets: ArrayLike) -> Loss:
    """The mean of abs(output - target) over all values."""
    return _compare(_core.mean_absolute_error, output, targets)


def binary_cross_entropy(output: ArrayLike, targets: ArrayLike) -> Loss:
    """The loss for outputs that are probabilities, such as those of a sigmoid."""
    return _compare(_core.binary_cross_entropy, output, targets)
