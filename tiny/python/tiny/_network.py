"""A network that can learn."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats, as_batch, finite, floats, natural
from ._codes import Range
from ._custom import Mode
from ._dataset import Data, Dataset, has_channels_last
from ._description import (
    Arithmetic,
    LayerDescription,
    ModelDescription,
    Precision,
    Shape,
    ShapeLike,
    shape_of,
)
from ._messages import Error
from ._model import Model, Samples


class Parameter:
    """One array of a network, such as "conv1.weight". In every arithmetic it is kept in float.

    Reading gives a read-only copy, so assign to change it: `p.value = p.value - 0.1 * p.gradient`.
    """

    def __init__(self, network: "Network", name: str):
        self._network, self._name = network, name

    def __repr__(self) -> str:
        return f"<Parameter {self._name} {self.value.shape}>"

    @property
    def name(self) -> str:
        """The layer's name, a dot, and the array's."""
        return self._name

    @property
    def value(self) -> Floats:
        """The master copy, from which the codes are made."""
        return self._read(False)

    @value.setter
    def value(self, values: ArrayLike) -> None:
        self._write(False, values)

    @property
    def gradient(self) -> Floats:
        """Network.backward adds to it, and an optimizer's step clears it."""
        return self._read(True)

    @gradient.setter
    def gradient(self, values: ArrayLike) -> None:
        self._write(True, values)

    def _read(self, is_gradient: bool) -> Floats:
        values, shape = self._network._held.read(self._name, is_gradient)
        values.flags.writeable = False
        return values.reshape(shape)

    def _write(self, is_gradient: bool, values: ArrayLike) -> None:
        array, shape = finite(values, self._name), self.value.shape
        if array.ndim > 0 and array.squeeze().shape != tuple(n for n in shape if n != 1):
            raise Error(f"{self._name} has the shape {shape}, got {array.shape}")
        array = array if array.ndim > 0 else np.full(shape, array)
        self._network._held.write(self._name, is_gradient, array.ravel())


class Network(Model):
    """A list of named layers in execution order. One thread may use it at a time.

    It is made from the shape of its input and its layers, or from a description such as a preset.
    `options` are the fields of Precision, `task`, and `seed`, which decides all that is random:

        Network((1, 28, 28), [Conv2d(8, 5), Relu(), FullyConnected(10)], weight_bits=4)
        Network(preset("lenet"), arithmetic="float", seed=2)
    """

    _held: _core.Network

    def __init__(
        self,
        input: ModelDescription | ShapeLike,
        layers: Iterable[LayerDescription] = (),
        **options: Any,
    ):
        model = (
            input if isinstance(input, ModelDescription) else ModelDescription(_input_shape(input))
        )
        model = replace(model, layers=[*model.layers, *layers], options=model.options | options)
        for layer in model.layers:
            _require_layer(layer)
        self._held = _core.network(model)
        self._input = self._held.input_shape()

    def __getstate__(self) -> dict[str, Any]:
        return {"file": _core.to_bytes(self.describe())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Network.__init__(self, _core.from_bytes(state["file"]))

    def _heading(self) -> str:
        return f"Network in {self.precision.arithmetic}"

    def add(self, layer: LayerDescription, name: str = "", inputs: Sequence[str] = ()) -> str:
        """Appends a layer and returns its name. It reads the one before, or else `inputs`."""
        _require_layer(layer)
        return self._held.add(
            replace(layer, name=name or layer.name, inputs=inputs or layer.inputs)
        )

    def forward(self, input: Samples, mode: Mode = "evaluate") -> Floats:
        """The output for a batch, in the user's units. uint8 is taken for pixels.

        The mode "train" updates ranges and statistics, applies dropout, and prepares `backward`.
        """
        return natural(self._held.forward(self._batch(input), mode))

    @overload
    def backward(self, gradient: ArrayLike, *, input_gradient: Literal[False] = False) -> None: ...
    @overload
    def backward(self, gradient: ArrayLike, *, input_gradient: Literal[True]) -> Floats: ...
    def backward(self, gradient: ArrayLike, *, input_gradient: bool = False) -> Floats | None:
        """Adds to each parameter's gradient, from the loss's gradient for the last output.

        With `input_gradient` it goes on to the network's input, and returns that gradient.
        """
        back = self._held.backward(as_batch(floats(gradient), self.output_shape), input_gradient)
        return natural(back) if input_gradient else None

    def values(self, layer: str) -> Floats:
        """What a layer, or "input", gave in the last forward pass, after any fused ReLU."""
        return natural(self._held.values(layer))

    def parameters(self) -> list[Parameter]:
        """The parameters of all layers that are not held fixed."""
        return [Parameter(self, name) for name in self._held.parameters()]

    def parameter(self, name: str) -> Parameter:
        """One array by its name, such as "conv1.weight" or "batchnorm1.mean"."""
        self._held.read(name, False)
        return Parameter(self, name)

    def clear_gradients(self) -> None:
        """Sets every parameter's gradient to 0."""
        self._held.clear_gradients()

    def set_trainable(self, layer: str, trainable: bool) -> None:
        """A layer that is held fixed keeps its weights and its batch-norm statistics."""
        self._held.set_trainable(layer, trainable)

    @property
    def precision(self) -> Precision:
        """How it computes. set_precision changes that, at any time."""
        return self._held.precision()

    def set_precision(self, **changes: Any) -> None:
        """Changes the named fields of Precision, and keeps the others.

        Bit widths have no effect in float, so a new one switches to int8, unless you give
        `arithmetic` too.
        """
        narrows = any(key.endswith("_bits") or key == "group_size" for key in changes)
        if self.precision.arithmetic == "float" and narrows:
            changes = {"arithmetic": "int8"} | changes
        self._held.set_precision(replace(self.precision, **changes))

    def set_arithmetic(self, arithmetic: Arithmetic | None, *, layer: str | None = None) -> None:
        """Sets it for the network, or for one layer. None makes a layer follow the network again."""
        if layer is None:
            self.set_precision(arithmetic=arithmetic)
        elif arithmetic is None:
            self._held.clear_arithmetic(layer)
        else:
            self._held.set_arithmetic(layer, arithmetic)

    def set_info(self, **changes: Any) -> None:
        """Changes the named fields of ModelInfo, and keeps the others."""
        self._held.set_info(replace(self.info, **changes))

    def range(self, layer: str) -> Range | None:
        """The range of a layer, or of "input". It is None before training or calibration."""
        return self._held.range(layer)

    def set_range(self, layer: str, range: tuple[float, float]) -> None:
        """Sets a layer's range. Values outside it will be clipped."""
        self._held.set_range(layer, Range(*range))

    def range_owners(self) -> list[str]:
        """The layers that have a range of their own. Others, such as pooling, pass one on."""
        return self._held.range_owners()


def _input_shape(given: ShapeLike) -> Shape:
    shape = shape_of(given)
    height, width, channels = shape
    if has_channels_last(shape) and (channels == 3 or height == width):
        raise Error(
            f"a shape has its channels first; for such pictures write {(channels, height, width)}, "
            f"and for a signal of {height} channels write {(height, 1, width)}"
        )
    return shape


def _require_layer(layer: object) -> None:
    if not isinstance(layer, LayerDescription):
        raise TypeError(
            f"expected a layer such as tiny.Relu(), got {layer!r}; "
            "one of your own is tiny.LayerDescription(kind), after register_layer"
        )


def preset_names() -> list[str]:
    """mlp, lenet, convnet and the others."""
    return _core.preset_names()


def preset(
    name: str, input: ShapeLike | Data | Dataset = (1, 28, 28), classes: int = 10
) -> ModelDescription:
    """A ready-made network without weights, for a shape and a number of classes, or for data."""
    if isinstance(input, Dataset):
        input = Data(input)
    if not isinstance(input, Data):
        return _core.preset(name, _input_shape(input), classes)
    return _core.preset_for(name, input)
