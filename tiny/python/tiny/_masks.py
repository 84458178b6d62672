"""A class for each pixel: the task "segment"."""

import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import floats, numbers
from ._frozen import FrozenModel
from ._loading import AnyPath
from ._losses import Loss
from ._messages import Error
from ._model import Samples
from ._network import Network


def predict_masks(model: Network | FrozenModel, pictures: Samples) -> NDArray[np.int32]:
    """The likeliest class of each pixel, as N x H x W class numbers."""
    return model._masks(model._batch(pictures))


def pixel_cross_entropy(logits: ArrayLike, masks: ArrayLike) -> Loss:
    """The mean cross-entropy of all pixels. A pixel whose class is -1 is ignored.

    The logits are N x classes x H x W, and the masks are N x H x W.
    """
    logits = floats(logits)
    value, gradient = _core.pixel_cross_entropy(logits, floats(masks))
    return Loss(value, gradient.reshape(logits.shape))


def write_mask(mask: ArrayLike, model: Network | FrozenModel, path: AnyPath) -> None:
    """Writes H x W class numbers as a PNG file, with the values of the model's training masks."""
    mask = numbers(mask)
    if mask.ndim != 2:
        raise Error(f"a mask is H x W class numbers, got an array of {mask.shape}")
    _core.write_mask(floats(mask[np.newaxis, np.newaxis]), model.info, os.fspath(path))
