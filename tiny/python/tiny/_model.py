"""What trainable and frozen models have in common."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _display, _habits, _tables
from ._arrays import Floats, Numbers, as_batch, floats, natural, numbers
from ._dataset import Data, Dataset, as_dataset, held_samples
from ._description import LayerSummary, ModelDescription, ModelInfo, Precision, Shape
from ._messages import Error, say
from ._sound import Sound, SoundsLike, sounds_in

Samples: TypeAlias = ArrayLike | Dataset | SoundsLike


class Model:
    _held: _core.Network | _core.FrozenModel
    _input: Shape
    _advice: ClassVar[dict[str, str]]

    if not TYPE_CHECKING:  # a type checker would otherwise accept every attribute

        def __getattr__(self, name):
            advice = self._advice
            if name[0] != "_" and any(layer.name == name for layer in self._held.layers()):
                advice = {name: self._advice_for_layer(name)}
            _habits.no_attribute(f"a {type(self).__name__}", name, advice)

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
        return [
            replace(layer, weight_bits=bits, weight_bytes=size)
            for layer, (bits, size) in zip(self._held.layers(), self._held.weight_sizes())
        ]

    def predict(self, input: Samples) -> Numbers:
        """The answer for each sample, also if the network is in training mode.

        A classifier gives the names of the classes, or their numbers if they have no names. Other
        models give values in your own units: N numbers if the model has one output. A model that
        segments gives N x H x W class numbers.
        """
        info, batch = self.info, self._batch(input)
        if info.task == "generate":
            raise Error("this is a text model; write tiny.generate(model, prompt)")
        if info.task == "segment":
            return self._masks(batch)
        if info.task != "classify":
            values = natural(self._outputs(batch))
            return values[:, 0] if values.shape[1:] == (1,) else values
        # The library chooses the classes while it scores. Any labels will do for that.
        samples = Dataset._holding(held_samples(batch))
        samples._held.set_labels(np.zeros(len(batch), np.int32))
        classes: Numbers = np.zeros(0, np.int32)
        if len(batch):
            classes = _core.evaluate(self._held, samples, 64).predictions
        return np.array(info.classes, object)[classes] if info.classes else classes

    def _masks(self, batch: Floats) -> NDArray[np.int32]:
        masks = np.zeros((len(batch), *self.output_shape[1:]), np.int32)
        for i in range(0, len(batch), 8):  # the layers of a large picture need much memory
            masks[i : i + 8] = _core.predict_masks(self._held, batch[i : i + 8])[:, 0]
        return masks

    def eval(self) -> Self:
        """Returns the model, as in PyTorch. A frozen model is always in evaluation mode."""
        return self

    def to(self, device: object) -> Self:
        """Returns the model, as in PyTorch. The device must be "cpu"."""
        if str(device).partition(":")[0] != "cpu":
            raise Error(
                f'tiny computes only on the device "cpu", got {device}; '
                "set_precision chooses a network's arithmetic"
            )
        return self

    def cpu(self) -> Self:
        """Returns the model, as in PyTorch."""
        return self

    def describe(self) -> ModelDescription:
        """A copy of the whole model as plain data. Network or FrozenModel can rebuild it."""
        return self._held.describe()

    def _heading(self) -> str:
        raise NotImplementedError

    def _outputs(self, batch: Floats) -> Floats:
        raise NotImplementedError

    def _advice_for_layer(self, name: str) -> str:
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
        samples = as_dataset(samples)
        # This first test saves the time of reading `info` for most arrays.
        last_axis = samples.shape[-1:] if isinstance(samples, np.ndarray) else ()
        may_be_sound = not set(last_axis) & {self._input[2], prod(self._input)}
        if may_be_sound and (sounds := sounds_in(samples, self.info.recipe.sound)):
            samples = self._hear(sounds)
        if self._reads_by_name(samples):
            samples = self._load_samples(samples)
        if isinstance(samples, Dataset):
            # The labels are not used here, so their classes need not be the model's.
            info = replace(self.info, classes=samples.classes) if samples.classes else self.info
            return samples._fitted(self._input, info)._held.real_inputs(info)
        array = as_batch(numbers(cast(ArrayLike, samples)), self._input)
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
