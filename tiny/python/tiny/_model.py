"""What trainable and frozen models have in common."""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _display, _tables
from ._arrays import Floats, Numbers, as_batch, floats, numbers
from ._dataset import Data, Dataset, held_samples
from ._description import LayerSummary, ModelDescription, ModelInfo, Precision, Shape
from ._messages import Error, say
from ._sound import Sound, SoundsLike, sounds_in

Samples: TypeAlias = ArrayLike | Dataset | SoundsLike


class Model:
    _held: _core.Network | _core.FrozenModel
    _input: Shape

    def __setattr__(self, name: str, value: object) -> None:
        for settings, method in (Precision, "set_precision"), (ModelInfo, "set_info"):
            if name in settings.__match_args__:
                raise AttributeError(
                    f"a model's {name} cannot be assigned; on a Network, call {method}({name}=...)"
                )
        super().__setattr__(name, value)

    @property
    def input_shape(self) -> Shape:
        """The shape of one sample."""
        return self._input

    @property
    def output_shape(self) -> Shape:
        """The shape of one sample."""
        return self._held.output_shape()

    @property
    def info(self) -> ModelInfo:
        """What its inputs and outputs mean."""
        return self._held.info()

    def layers(self) -> list[LayerSummary]:
        """A summary of each layer, in the order in which they run."""
        return self._held.layers()

    def describe(self) -> ModelDescription:
        """A copy of the whole model as plain data. Network or FrozenModel can rebuild it."""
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
        # This first test saves the time of reading `info` for most arrays.
        last_axis = samples.shape[-1:] if isinstance(samples, np.ndarray) else ()
        may_be_sound = not set(last_axis) & {self._input[2], prod(self._input)}
        if may_be_sound and (sounds := sounds_in(samples, self.info.recipe.sound)):
            samples = self._hear(sounds)
        if self._reads_by_name(samples):
            samples = self._load_samples(samples)
        if isinstance(samples, Dataset):
            return samples._fitted(self._input, self.info)._held.real_inputs(self.info)
        array = as_batch(numbers(samples), self._input)
        if array.dtype == np.uint8 and len(array):
            return held_samples(array).real_inputs(self.info)
        has_more_digits = array.dtype != np.float32 and self._input[1:] == (1, 1)
        return floats(self._without_offsets(array) if has_more_digits else array)

    def _hear(self, sounds: Sequence[Sound]) -> Dataset:
        """The features of each window of the sounds."""
        options = self._held.load_options(True)
        options.needs_answers = False
        data = _core.load_sounds([sound._parts() for sound in sounds], [], options)
        say(data.notes)
        return data.test

    def _without_offsets(self, batch: Numbers) -> Numbers:
        """Subtracts the offset of each column whose values have too many digits for a float32."""
        offsets = [
            column.offset
            for column in self.info.recipe.table
            if column.role == "input"
            for _ in column.categories or [""]
        ]
        return batch - np.reshape(offsets, self._input) if any(offsets) else batch

    def _reads_by_name(self, samples: object) -> bool:
        is_table = _tables.is_frame(samples) or _tables.is_named_row(samples)
        return is_table and bool(self.info.recipe.table or self.info.columns)

    def _load_samples(self, source: Any) -> Dataset:
        return self._load_to_predict(source).test

    def _load_to_predict(self, source: Any, stride: int = 0) -> Data:
        if _tables.is_named_row(source):
            source = source.to_frame().T.infer_objects()
        options = self._held.load_options(True)
        options.needs_answers, options.stride = False, stride
        data = _tables.read(source, options, _core.load_to_predict)
        say(data.notes)
        is_recording = data.recipe.windows.stride > 0
        if _tables.is_frame(source) and not is_recording and len(data.test) != len(source):
            raise Error(
                f"only {len(data.test)} of the DataFrame's {len(source)} rows hold a sample"
            )
        return data
