"""What trainable and frozen models have in common."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _display, _tables
from ._arrays import Floats, as_batch, floats, numbers
from ._dataset import Dataset, pixel_divisor
from ._description import LayerSummary, ModelDescription, ModelInfo, Recipe, Shape
from ._messages import Error, say

Samples: TypeAlias = ArrayLike | Dataset


class Model:
    _held: _core.Network | _core.FrozenModel
    _input: Shape

    @property
    def input_shape(self) -> Shape:
        """That of one sample."""
        return self._input

    @property
    def output_shape(self) -> Shape:
        """That of one sample."""
        return self._held.output_shape()

    @property
    def info(self) -> ModelInfo:
        """What its inputs and outputs mean."""
        return self._held.info()

    def layers(self) -> list[LayerSummary]:
        """In the order in which they run."""
        return self._held.layers()

    def describe(self) -> ModelDescription:
        """A copy of the whole model as plain data, from which its class makes it again."""
        return self._held.describe()

    def _heading(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return _display.text_table(self._heading(), _display.layer_rows(self._input, self.layers()))

    def _repr_html_(self) -> str:
        return _display.html_table(self._heading(), _display.layer_rows(self._input, self.layers()))

    def _batch(self, samples: Samples) -> Floats:
        """N x C x H x W floats in the user's units."""
        if (
            type(samples) is np.ndarray
            and samples.dtype == np.float32
            and samples.shape[1:] == self._input
        ):
            return samples if samples.flags.carray else floats(samples)
        if self._reads_by_name(samples):
            samples = self._load_samples(samples)
        if isinstance(samples, Dataset):
            samples = samples._fitted(self._input, self.info)._inputs
        array = as_batch(numbers(samples), self._input)
        if array.dtype == np.uint8:
            divided = floats(array / np.float32(pixel_divisor(self.info, self._input)))
            return floats(_core.stretch_pixels(self.info.pixels, divided))
        return floats(array)

    def _reads_by_name(self, samples: object) -> bool:
        return _tables.is_frame(samples) and bool(self.info.recipe.table or self.info.columns)

    def _load_samples(self, source: Any) -> Dataset:
        options = _core.LoadOptions(self._input, self._reading_info(), 0, True, 0.1, 0, 1, [], [])
        data = _tables.read(source, lambda path: _core.load_to_predict(path, options))
        say(data.notes)
        if _tables.is_frame(source) and len(data.test) != len(source):
            raise Error(
                f"only {len(data.test)} of the DataFrame's {len(source)} rows hold a sample"
            )
        return data.test

    def _reading_info(self) -> ModelInfo:
        """A model from another tool has only its shape and range to tell whether it takes pixels."""
        info = self.info
        if info.recipe != Recipe():
            return info
        return replace(info, recipe=Recipe(_core.implied_recipe(self.describe()).kind))
