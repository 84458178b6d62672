"""A network that can learn."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core, _habits
from ._arrays import Floats, Numbers, as_batch, finite, floats, natural, numbers
from ._codes import Range
from ._custom import Mode
from ._dataset import Data, Dataset, as_dataset, has_channels_last
from ._description import (
    Arithmetic,
    LayerDescription,
    ModelDescription,
    Precision,
    Shape,
    ShapeLike,
    shape_of,
)
from ._losses import Loss
from ._messages import Error
from ._model import Model, Samples

FROM_TORCH = "to convert a PyTorch module, write tiny.from_torch(module, example)"


def is_torch_module(given: object) -> bool:
    return "torch.nn" in sys.modules and isinstance(given, sys.modules["torch.nn"].Module)


class Parameter(_habits.AdvisesOnAttributes):
    """One array of a network, such as "conv1.weight". In every arithmetic it is kept in float.

    Reading gives a read-only copy, so assign to change it: `p.value = p.value - 0.1 * p.gradient`.
    A fully connected layer's weights are a matrix, with one row for each unit.
    """

    _in_words = "a Parameter"
    _advice = _habits.PARAMETER

    def __init__(self, network: "Network", name: str):
        self._network, self._name = network, name

    def __repr__(self) -> str:
        return f"<Parameter {self._name} {self.shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Numbers:
        return np.array(self.value, dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `value` and of `gradient`."""
        return self.value.shape

    def numel(self) -> int:
        """The number of values."""
        return self.value.size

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
        return values.reshape(self._shown(shape))

    def _shown(self, stored: Sequence[int]) -> tuple[int, ...]:
        """The library stores all weights with four axes, as a convolution needs them."""
        layer, _, array = self._name.rpartition(".")
        is_matrix = array == "weight" and layer in self._network._layers_with_matrices()
        return (stored[0], prod(stored[1:])) if is_matrix else tuple(stored)

    def _write(self, is_gradient: bool, values: ArrayLike) -> None:
        array, stored = finite(values, self._name), self._network._held.read(self._name, False)[1]
        shape = self._shown(stored)
        allowed = [tuple(n for n in axes if n != 1) for axes in (shape, stored)]
        if array.ndim > 0 and array.squeeze().shape not in allowed:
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
    _advice = _habits.NETWORK
    _matrices: set[str] | None = None
    training = False  # whether net(x) uses the mode "train"

    def __init__(
        self,
        input: ModelDescription | ShapeLike,
        layers: Iterable[LayerDescription] = (),
        **options: Any,
    ):
        if is_torch_module(input) or is_torch_module(layers):
            raise TypeError(f"a Network is made of tiny's layers; {FROM_TORCH}")
        first = input[0] if isinstance(input, list | tuple) and input else input
        if isinstance(first, LayerDescription):
            raise TypeError(
                "the input's shape comes first, as in Network((1, 28, 28), [layer, ...])"
            )
        model = (
            input if isinstance(input, ModelDescription) else ModelDescription(_input_shape(input))
        )
        model = replace(model, layers=[*model.layers, *layers], options=model.options | options)
        for layer in model.layers:
            _require_layer(layer)
        self._held = _core.network(model)
        self._input = self._held.input_shape()

    def __getstate__(self) -> dict[str, Any]:
        return {"file": _core.to_bytes(self.describe()), "training": self.training}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Network.__init__(self, _core.from_bytes(state["file"]))
        self.training = state.get("training", False)

    def _heading(self) -> str:
        return f"Network in {self.precision.arithmetic}"

    def _outputs(self, batch: Floats) -> Floats:
        at_once = 256  # a network keeps every layer's values for all samples of a batch
        parts = np.split(batch, range(at_once, len(batch), at_once))
        return np.concatenate([self._held.forward(part, "evaluate") for part in parts])

    def _advice_for_layer(self, name: str) -> str:
        return f'write net.parameter("{name}.weight") for its weights, or net.values("{name}")'

    def _layers_with_matrices(self) -> set[str]:
        if self._matrices is None:
            kinds = "fc", "embedding"
            self._matrices = {layer.name for layer in self._held.layers() if layer.kind in kinds}
        return self._matrices

    def __call__(self, input: Samples, mode: Mode | None = None) -> Floats:
        """The same as `forward`. Without a mode, it uses the one that `train` or `eval` has set."""
        return self.forward(input, mode or ("train" if self.training else "evaluate"))

    @_habits.advising(lambda *given, **named: _habits.NETWORK["fit"])
    def train(self, mode: bool = True) -> Self:
        """Makes net(x) use the mode "train", as in PyTorch. tiny.train does a whole training."""
        if not isinstance(mode, bool):
            raise TypeError("net.train() only sets a mode; to train, write tiny.train(net, data)")
        self.training = mode
        return self

    def eval(self) -> Self:
        """Makes net(x) use the mode "evaluate", as it does at first."""
        return self.train(False)

    def add(self, layer: LayerDescription, name: str = "", inputs: Sequence[str] = ()) -> str:
        """Appends a layer and returns its name. It reads the one before, or else `inputs`."""
        _require_layer(layer)
        self._matrices = None
        return self._held.add(
            replace(layer, name=name or layer.name, inputs=inputs or layer.inputs)
        )

    def forward(self, input: Samples, mode: Mode = "evaluate") -> Floats:
        """The output for a batch, in the user's units. uint8 is taken for pixels.

        The mode "train" updates ranges and statistics, applies dropout, and prepares `backward`.
        """
        return natural(self._held.forward(self._batch(input), mode))

    @overload
    def backward(
        self, gradient: ArrayLike | Loss, *, input_gradient: Literal[False] = False
    ) -> None: ...
    @overload
    def backward(self, gradient: ArrayLike | Loss, *, input_gradient: Literal[True]) -> Floats: ...
    def backward(
        self, gradient: ArrayLike | Loss, *, input_gradient: bool = False
    ) -> Floats | None:
        """Adds to each parameter's gradient, from a Loss or from its gradient for the last output.

        With `input_gradient` it goes on to the network's input, and returns that gradient.
        """
        given = gradient.gradient if isinstance(gradient, Loss) else gradient
        if numbers(given).ndim == 0:
            raise Error(
                "backward needs the loss's gradient for the output, and one number does not hold "
                "it; write net.backward(tiny.cross_entropy(output, labels))"
            )
        back = self._held.backward(as_batch(floats(given), self.output_shape), input_gradient)
        return natural(back) if input_gradient else None

    def values(self, layer: str) -> Floats:
        """What a layer, or "input", gave in the last forward pass, after any fused ReLU."""
        return natural(self._held.values(layer))

    def parameters(self) -> list[Parameter]:
        """The parameters of all layers that are not held fixed."""
        return [Parameter(self, name) for name in self._held.parameters()]

    def named_parameters(self) -> list[tuple[str, Parameter]]:
        """The same parameters, each with its name."""
        return [(parameter.name, parameter) for parameter in self.parameters()]

    def state_dict(self) -> dict[str, Floats]:
        """A copy of all weights, biases and statistics. tiny.save stores the whole model."""
        names = [
            f"{layer.name}.{array}"
            for layer in self.describe().layers
            for array in layer.arrays
            if array != "range"
        ]
        return {name: np.array(Parameter(self, name)) for name in names}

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

    def set_precision(self, *, layer: str | None = None, **changes: Any) -> None:
        """Changes the named fields of Precision, and keeps the others.

        Bit widths have no effect in float, so a new one switches to int8, unless you give
        `arithmetic` too.

        With `layer`, it sets that layer's own `weight_bits`, `group_size` or `arithmetic`. A value
        of None makes the layer follow the network again.
        """
        narrows = any(
            (key.endswith("_bits") or key == "group_size") and value is not None
            for key, value in changes.items()
        )
        if layer is not None:
            self._set_layer_options(layer, changes)
            changes, narrows = {}, narrows and "arithmetic" not in changes
        if self.precision.arithmetic == "float" and narrows:
            changes = {"arithmetic": "int8"} | changes
        self._held.set_precision(replace(self.precision, **changes))

    def _set_layer_options(self, name: str, changes: dict[str, Any]) -> None:
        if others := changes.keys() - {"weight_bits", "group_size", "arithmetic"}:
            raise Error(
                f"a layer has no {min(others)} of its own, but only weight_bits, group_size and "
                "arithmetic; leave out `layer` to set it for the network"
            )
        having = [
            x.name for x in self.layers() if x.weight_bits or changes.keys() == {"arithmetic"}
        ]
        if name not in having:
            raise Error(f'there is no layer "{name}" for that; choose one of {", ".join(having)}')
        model = self.describe()
        layer = next(each for each in model.layers if each.name == name)
        layer.options = {k: v for k, v in (layer.options | changes).items() if v is not None}
        self._held.rebuild(model)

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
    if is_torch_module(layer):
        raise TypeError(f"expected a layer such as tiny.Relu(), got {layer!r}; {FROM_TORCH}")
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
    input = as_dataset(input)
    if isinstance(input, Dataset):
        input = Data(input)
    if not isinstance(input, Data):
        return _core.preset(name, _input_shape(input), classes)
    return _core.preset_for(name, input)
