"""Real values as 8-bit codes: real = scale * (code - zero_point)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, Numbers, finite, floats, whole
from ._messages import Error

CodeType: TypeAlias = Literal["uint8", "int8"]


class Range(NamedTuple):
    """The minimum and the maximum of some real values."""

    min: float
    max: float


@dataclass(frozen=True)
class Quantization:
    """A grid: the evenly spaced real values that one tensor's codes stand for."""

    scale: float = 1
    zero_point: int = 0
    min_code: int = 0
    max_code: int = 255

    @staticmethod
    def of(range: tuple[float, float], bits: int = 8, type: CodeType = "uint8") -> "Quantization":
        """Spreads 2**bits codes over a range, which is first widened to hold 0."""
        return _core.grid_of(Range(*range), bits, type)

    @staticmethod
    def symmetric(largest: float, bits: int = 8) -> "Quantization":
        """A grid for weights: int8 codes with zero point 0, from -127 to 127 at 8 bits."""
        return _core.symmetric_grid(largest, bits)

    def code(self, real: ArrayLike) -> Numbers:
        """Divides by the scale, rounds ties to even, adds the zero point and clamps."""
        return quantize_on(real, self).codes.astype(np.int32)[()]

    def real(self, code: ArrayLike) -> Floats:
        """The value that each code stands for."""
        return np.float32(self.scale) * floats(whole(code, np.int32, "codes") - self.zero_point)

    def range(self) -> Range:
        """The values of the first and of the last code."""
        return Range(*self.real([self.min_code, self.max_code]).tolist())


@dataclass(frozen=True)
class Rescale:
    """Multiplies an integer by a real factor without a float, as sum * multiplier / 2**shift."""

    multiplier: int = 0
    shift: int = 1
    rounds_twice: bool = False  # only in a model from TensorFlow Lite

    @staticmethod
    def of(real: float, largest_sum: int = 2**31 - 1) -> "Rescale":
        """The Rescale nearest to `real` that cannot overflow for sums up to `largest_sum`."""
        return _core.rescale_of(real, largest_sum)

    def apply(self, sum: ArrayLike) -> NDArray[np.int64]:
        """Each sum times the factor, rounded to the nearest."""
        sums = whole(sum, np.int64, "sums")
        return _core.rescale(self, sums.ravel()).reshape(sums.shape)[()]


@dataclass(frozen=True, eq=False)
class QuantizedTensor:
    """An array of codes with one grid, or with one for each index along `axis`."""

    codes: Numbers
    grids: Sequence[Quantization]
    axis: int = 0

    def __post_init__(self) -> None:
        grids = [self.grids] if isinstance(self.grids, Quantization) else list(self.grids)
        dtype = np.int8 if grids and grids[0].min_code < 0 else np.uint8
        object.__setattr__(self, "grids", grids)
        object.__setattr__(self, "codes", whole(self.codes, dtype, "codes on these grids"))
        if grids and self.codes.size:
            first, last = min(g.min_code for g in grids), max(g.max_code for g in grids)
            for code in int(self.codes.min()), int(self.codes.max()):
                if not first <= code <= last:
                    raise Error(f"codes on these grids run from {first} to {last}, got {code}")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, QuantizedTensor)
            and (self.grids, self.axis) == (other.grids, other.axis)
            and np.array_equal(self.codes, other.codes)
        )

    def grid(self, channel: int = 0) -> Quantization:
        """The grid of one index along `axis`, or the only one."""
        return self.grids[channel if len(self.grids) > 1 else 0]

    def _shaped(self, shape: Sequence[int]) -> "QuantizedTensor":
        return QuantizedTensor(self.codes.reshape(shape), self.grids, self.axis)


def _from_front(axis: int, array: Numbers) -> int:
    return axis + array.ndim if axis < 0 else axis


def range_of(values: ArrayLike) -> Range:
    """The minimum and the maximum of the values, widened to include 0."""
    return _core.range_of(floats(values).ravel())


def quantize(
    values: ArrayLike,
    *,
    type: CodeType = "uint8",
    symmetric: bool = False,
    axis: int | None = None,
    bits: int = 8,
) -> QuantizedTensor:
    """Quantizes over the values' own range, or over one range for each index along `axis`.

    With `symmetric`, which needs int8, the zero point is 0.
    """
    array = floats(values)
    axis = None if axis is None else _from_front(axis, array)
    return _core.quantize(array, type, symmetric, axis, bits)._shaped(array.shape)


def quantize_on(
    values: ArrayLike, grids: Quantization | Sequence[Quantization], axis: int = 0
) -> QuantizedTensor:
    """Quantizes on a given grid, or on one grid for each index along `axis`."""
    array = finite(values, "the values to quantize")
    grids = [grids] if isinstance(grids, Quantization) else grids
    return _core.quantize_on(array, grids, _from_front(axis, array))._shaped(array.shape)


def dequantize(codes: QuantizedTensor) -> Floats:
    """The real values that the codes stand for."""
    return _core.dequantize(codes).reshape(codes.codes.shape)
