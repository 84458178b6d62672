"""A model with nothing but integers between its input's codes and its output's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _habits
from ._arrays import Floats, as_batch, floats, natural, whole
from ._codes import Quantization, QuantizedTensor
from ._description import ModelDescription
from ._model import Model, Samples
from ._network import FROM_TORCH, Network, is_torch_module


class FrozenModel(Model):
    """An integer-only model, from freeze or load_frozen. Threads may share one.

    Only `train` changes it, by replacing the whole model after each epoch.
    """

    _held: _core.FrozenModel
    _advice = _habits.FROZEN_MODEL

    def __init__(self, description: ModelDescription):
        self._take(_core.frozen_model(description))

    def _take(self, held: _core.FrozenModel) -> None:
        self._held, self._input = held, held.input_shape()

    @classmethod
    def _holding(cls, held: _core.FrozenModel) -> "FrozenModel":
        model = cls.__new__(cls)
        model._take(held)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {"file": _core.to_bytes(self.describe())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        FrozenModel.__init__(self, _core.from_bytes(state["file"]))

    def _heading(self) -> str:
        return "Frozen model"

    def _outputs(self, batch: Floats) -> Floats:
        return self._held.run(batch)

    def _advice_for_layer(self, name: str) -> str:
        return f'for the output of that layer, write model.codes("{name}", x)'

    def __call__(self, input: Samples) -> Floats:
        """The same as `run`."""
        return self.run(input)

    def run(self, input: Samples) -> Floats:
        """Quantizes a batch, runs it, and gives real values back. uint8 is taken for pixels."""
        return natural(self._held.run(self._batch(input)))

    def run_codes(self, input: ArrayLike) -> NDArray[np.uint8]:
        """Runs the model on the input's codes, and returns the output's codes."""
        return natural(self._held.run_codes(as_batch(whole(input, np.uint8, "codes"), self._input)))

    def input_codes(self, input: Samples) -> NDArray[np.uint8]:
        """Converts values in your own units to the codes that run_codes takes."""
        return natural(self._held.input_codes(self._batch(input)))

    def output_values(self, output: ArrayLike, input: Samples | None = None) -> Floats:
        """Converts the codes that run_codes gives to values in your own units.

        A forecast's codes stand for a change, so a forecast also needs its `input`.
        """
        batch = None if input is None else self._batch(input)
        codes = as_batch(whole(output, np.uint8, "codes"), self.output_shape)
        return natural(self._held.output_values(codes, batch))

    def output_codes(self, output: ArrayLike, input: Samples | None = None) -> NDArray[np.uint8]:
        """Converts the outputs that you want to their nearest codes, for a Learner.

        A forecast also needs its `input`.
        """
        batch = None if input is None else self._batch(input)
        return natural(self._held.output_codes(as_batch(floats(output), self.output_shape), batch))

    def codes(self, layer: str, input: Samples) -> QuantizedTensor:
        """What a layer, or "input", gives for a batch."""
        codes = self._held.codes(layer, self._batch(input))
        return codes._shaped(natural(codes.codes).shape)

    def quantization(self, layer: str) -> Quantization:
        """The grid of a layer's output."""
        return self._held.quantization(layer)

    def input_quantization(self) -> Quantization:
        """The grid of the inputs. If each column has its own, this raises; use input_codes."""
        return self._held.quantization("input")

    def output_quantization(self) -> Quantization:
        """The grid of the outputs. If each has its own, this raises; use output_values."""
        return self._held.output_quantization()

    @property
    def isa(self) -> str:
        """The instruction set that its weights are packed for."""
        return self._held.isa()


def frozen(model: object) -> FrozenModel:
    if not isinstance(model, FrozenModel):
        raise TypeError(f"expected a frozen model, got a {type(model).__name__}; use tiny.freeze")
    return model


def layer_names(names: str | Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def trainable(network: object) -> Network:
    if not isinstance(network, Network):
        remedy = f"; {FROM_TORCH}" if is_torch_module(network) else ""
        raise TypeError(f"expected a tiny.Network, got a {type(network).__name__}{remedy}")
    return network
