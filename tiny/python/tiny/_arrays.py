"""Whatever NumPy can make an array of, in the form that the library takes."""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._messages import Error

Floats: TypeAlias = NDArray[np.float32]
Numbers: TypeAlias = NDArray[Any]


def numbers(values: ArrayLike) -> Numbers:
    if type(values) is np.ndarray and values.dtype.kind in "buif":
        return values
    if hasattr(values, "detach"):  # PyTorch's, which may have a gradient or a type unknown to NumPy
        tensor: Any = values.detach().cpu()
        values = tensor.float() if tensor.is_floating_point() else tensor
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise Error("the array has masked values; fill them in first")
    array = np.asarray(values)
    if array.dtype.kind in "buif":
        return array
    if array.dtype == object and not any(x is None or isinstance(x, str) for x in array.flat):
        return array.astype(np.float64)
    raise TypeError(
        f"expected real numbers, got an array of {array.dtype}; "
        "for a table with words or gaps in it, use load_data"
    )


def words_in(values: Any) -> list[str] | None:
    """The strings of a list, an array or a column. It is None if there are no strings."""
    if hasattr(values, "detach"):
        return None
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.dtype.kind not in "UTO" or array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        return None
    others = [each for each in array.flat if not isinstance(each, str)]
    if len(others) == array.size:
        return None
    if others:
        raise Error(f"the labels are words, but one of them is {others[0]!r}")
    return [str(each) for each in array.flat]


def floats(values: ArrayLike) -> Floats:
    return np.require(numbers(values), np.float32, ["C", "A", "E"])


def whole(values: ArrayLike, dtype: DTypeLike, what: str) -> Numbers:
    """The same values in an integer type, which must hold each of them."""
    given = numbers(values)
    with np.errstate(invalid="ignore"):
        array: Numbers = given.astype(dtype, order="C")
    if (wrong := array != given).any():
        limits = np.iinfo(array.dtype)
        raise Error(
            f"{what} must be whole numbers from {limits.min} to {limits.max}, got {given[wrong][0]}"
        )
    return array


def finite(values: ArrayLike, what: str) -> Floats:
    array = floats(values)
    if not np.isfinite(array).all():
        raise Error(f"{what} must be finite, got {array[~np.isfinite(array)][0]}")
    return array


def natural(batch: Numbers) -> Numbers:
    """N x C x 1 x 1 as N x C."""
    return batch.reshape(batch.shape[:2]) if batch.shape[2:] == (1, 1) else batch


def _fits(given: Sequence[int], wanted: Sequence[int]) -> bool:
    long_given, long_wanted = ([size for size in s if size != 1] for s in (given, wanted))
    is_flat = len(long_given) <= 1 or wanted[1] == wanted[2] == 1
    return prod(given) == prod(wanted) and (long_given == long_wanted or is_flat)


def as_batch(array: Numbers, shape: Sequence[int]) -> Numbers:
    """N x C x H x W. Axes of length 1 may be missing, a sample may be flat, and so may N.

    The channels may come last, as Keras has them, where the array cannot be meant otherwise.
    """
    if array.ndim > 0 and _fits(array.shape[1:], shape):
        return array.reshape(len(array), *shape)
    if _fits(array.shape, shape) and (array.ndim == 1 or prod(shape[1:]) > 1):
        return array.reshape(1, *shape)
    channels, height, width = shape
    for sample in (
        (height, width, channels),
        tuple(n for n in (height, width) if n > 1) + (channels,),
    ):
        if sample in (array.shape, array.shape[1:]):
            batch = array.reshape(-1, height, width, channels)
            return np.ascontiguousarray(np.moveaxis(batch, -1, 1))
    raise Error(f"expected samples of {tuple(shape)}, got an array of {array.shape}")
