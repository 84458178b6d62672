"""Layers that are written in Python."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats, floats, natural
from ._description import Shape, ShapeLike, shape_of
from ._messages import Error

Mode: TypeAlias = Literal["evaluate", "train"]


class CustomLayer(ABC):
    """A layer of your own. It sees floats, whatever the network's arithmetic.

    A batch is N x C x H x W, or N x C where height and width are 1. The arguments of __init__ are
    the layer's options, and are saved with the model.
    """

    is_elementwise = False
    """True if it applies one function to each value alone. It can then be frozen, as a table."""

    parameters: dict[str, Floats]
    """The arrays that it learns. Fill this in `connect`. The network updates the values."""

    gradients: dict[str, ArrayLike]
    """`backward` puts each parameter's gradient here."""

    def connect(self, input: Shape) -> ShapeLike:
        """Called once. Sizes the parameters, and returns the shape of one output sample."""
        return input

    def initialize(self, random: _core.Random) -> None:
        """May give the parameters fresh values. It is not called if they come from a file."""

    @abstractmethod
    def forward(self, input: Floats, mode: Mode) -> ArrayLike:
        """The output for a batch."""

    @abstractmethod
    def backward(self, input: Floats, output_gradient: Floats) -> ArrayLike:
        """The gradient for `input`."""


_kinds: dict[str, tuple[type[CustomLayer], dict[str, Any]]] = {}


def register_layer(kind: str, layer: type[CustomLayer]) -> None:
    """Registers a kind of layer for Network.add and for loading. It may replace a built-in kind."""
    if not (isinstance(layer, type) and issubclass(layer, CustomLayer)):
        raise TypeError(f"expected a subclass of tiny.CustomLayer, got {layer!r}")
    options = {name: option.default for name, option in inspect.signature(layer).parameters.items()}
    for name, default in options.items():
        if not isinstance(default, int | float | str | tuple | list):
            raise TypeError(
                f'the option "{name}" of {layer.__name__} needs a default, which tells its type: '
                "a bool, an int, a float, a str or a tuple of ints"
            )
    _core.register_layer(kind)
    _kinds[kind] = layer, options


def usual_options(kind: str) -> dict[str, Any]:
    return _kinds[kind][1]


class Running:
    """One layer inside a network, as custom.cpp calls it."""

    def __init__(self, kind: str, options: dict[str, Any]):
        self.layer = _kinds[kind][0](**options)
        self.layer.parameters = getattr(self.layer, "parameters", {})
        self.is_elementwise = bool(self.layer.is_elementwise)

    def connect(self, input: Shape) -> Shape:
        self.output = shape_of(self.layer.connect(input))
        self.shapes = {name: np.shape(value) for name, value in self.layer.parameters.items()}
        return self.output

    def initialize(self, random: _core.Random) -> None:
        self.layer.initialize(random)

    def values(self) -> list[tuple[str, Floats]]:
        return [
            (name, _shaped(self.layer.parameters[name], shape, f'the parameter "{name}"'))
            for name, shape in self.shapes.items()
        ]

    def forward(self, values: list[Floats], input: Floats, mode: Mode) -> Floats:
        self._lend(values)
        output = self.layer.forward(natural(input), mode)
        return _shaped(output, (len(input), *self.output), "the result of forward")

    def backward(self, values: list[Floats], input: Floats, gradient: Floats) -> list[Floats]:
        self._lend(values)
        self.layer.gradients = {}
        back = self.layer.backward(natural(input), natural(gradient))
        found = self.layer.gradients
        if found.keys() != self.shapes.keys():
            raise Error(f"backward must put {list(self.shapes)} in gradients, got {list(found)}")
        return [_shaped(back, input.shape, "the result of backward")] + [
            _shaped(found[name], shape, f'the gradient of "{name}"')
            for name, shape in self.shapes.items()
        ]

    def _lend(self, values: list[Floats]) -> None:
        for (name, shape), value in zip(self.shapes.items(), values):
            value.flags.writeable = False  # it is a copy, so a change would be lost
            self.layer.parameters[name] = value.reshape(shape)


def _shaped(values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
    if values is None:
        raise TypeError(f"{what} must be an array, got None")
    array = floats(values)
    if [size for size in array.shape if size != 1] != [size for size in shape if size != 1]:
        raise Error(f"{what} must have the shape {shape}, got {array.shape}")
    return array.reshape(shape)
