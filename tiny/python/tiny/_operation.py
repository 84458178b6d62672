"""The 8-bit kernels, called without a network."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, floats, natural
from ._codes import Quantization, QuantizedTensor
from ._messages import Error

Size: TypeAlias = int | Sequence[int]
Padding: TypeAlias = Size | Literal["same", "valid"]
Operand: TypeAlias = QuantizedTensor | ArrayLike


class Accumulators(NamedTuple):
    """For each output, the bias plus the sum of products of codes minus their zero points."""

    values: NDArray[np.int64]
    scales: NDArray[np.float64]  # what 1 is worth, for each output channel


class OperationGradients(NamedTuple):
    """Each gradient has the shape of the array that it belongs to."""

    input: Floats
    weights: Floats
    bias: Floats


def _shape_of(operand: QuantizedTensor | Floats) -> tuple[int, ...]:
    return (operand.codes if isinstance(operand, QuantizedTensor) else operand).shape


class Operation:
    """Weights and options, to be applied to batches of any size. Threads may share one.

    An operand is a QuantizedTensor, whose codes are used as they are, or an array of real values.
    Those are quantized for you: weights to int8 with one scale per output channel, and anything
    else to uint8 over its own range.
    """

    def __init__(self, kind: str, weights: Operand, bias: ArrayLike | None, **options: Any):
        """Use conv2d, deconv2d or fully_connected."""
        self._kind, self._options = kind, options
        given = self._operand(weights)
        self._weights = (
            given._shaped(given.codes.shape) if isinstance(given, QuantizedTensor) else given.copy()
        )
        self._bias: list[float] = [] if bias is None else floats(bias).ravel().tolist()
        self._held = _core.Operation(kind, self._weights, options, self._bias)

    def __getstate__(self) -> dict[str, Any]:
        return {"kind": self._kind, "weights": self._weights, "bias": self._bias, **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Operation.__init__(self, **state)

    @staticmethod
    def conv2d(
        weights: Operand,
        bias: ArrayLike | None = None,
        *,
        stride: Size = 1,
        padding: Padding = 0,
        dilation: Size = 1,
        groups: int = 1,
        relu: bool = False,
    ) -> "Operation":
        """The weights are output channels x (input channels / groups) x height x width."""
        return Operation(
            "conv2d",
            weights,
            bias,
            stride=stride,
            padding=padding,
            dilation=dilation,
            groups=groups,
            relu=relu,
        )

    @staticmethod
    def deconv2d(
        weights: Operand,
        bias: ArrayLike | None = None,
        *,
        stride: Size = 1,
        padding: Padding = 0,
        output_padding: Size = 0,
        dilation: Size = 1,
        groups: int = 1,
        relu: bool = False,
    ) -> "Operation":
        """The weights are as for conv2d, output channels first. (PyTorch has them second.)"""
        return Operation(
            "deconv2d",
            weights,
            bias,
            stride=stride,
            padding=padding,
            output_padding=output_padding,
            dilation=dilation,
            groups=groups,
            relu=relu,
        )

    @staticmethod
    def fully_connected(
        weights: Operand, bias: ArrayLike | None = None, *, batch_dims: int = 1, relu: bool = False
    ) -> "Operation":
        """The weights are units x inputs. The first `batch_dims` axes of an input are its batch."""
        return Operation("fully_connected", weights, bias, batch_dims=batch_dims, relu=relu)

    def codes(self, input: Operand, grid: Quantization | None = None) -> QuantizedTensor:
        """The output on a grid, or else over its own range."""
        output = self._held.codes(self._operand(input), grid)
        return output._shaped(self._natural(output.codes).shape)

    def reals(self, input: Operand) -> Floats:
        """The output as real values: the sums times their scales."""
        return self._natural(self._held.reals(self._operand(input)))

    def sums(self, input: Operand) -> Accumulators:
        """The exact integer sums, before any ReLU."""
        values, scales = self._held.sums(self._operand(input))
        return Accumulators(self._natural(values), np.array(scales))

    def gradients(self, input: Operand, output_gradient: Operand) -> OperationGradients:
        """The backward pass for `input`, from its output's gradient. It also uses integer sums."""
        input = self._operand(input)
        back, weights, bias = self._held.gradients(input, self._operand(output_gradient))
        return OperationGradients(
            back.reshape(_shape_of(input)), weights.reshape(_shape_of(self._weights)), bias.ravel()
        )

    def _operand(self, given: Operand) -> QuantizedTensor | Floats:
        operand = given if isinstance(given, QuantizedTensor) else floats(given)
        shape, is_flat = _shape_of(operand), self._kind == "fully_connected"
        if len(shape) < (2 if is_flat else 4):
            axes = "2 axes or more" if is_flat else "4 axes, as N x C x H x W"
            raise Error(f"{self._kind} takes arrays of {axes}, got one of {shape}")
        return operand

    def _natural(self, output: NDArray[Any]) -> NDArray[Any]:
        return natural(output) if self._kind == "fully_connected" else output
