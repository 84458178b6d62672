"""Samples in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, Numbers, as_batch, finite, floats, natural, numbers, whole
from ._description import ModelInfo, Recipe, Shape, SplitBy
from ._messages import Error, Note


class Batch(NamedTuple):
    """Real values, whether or not they are pictures, with their labels or their targets."""

    images: Floats
    labels: NDArray[np.int32]
    targets: Floats


def pixel_divisor(info: ModelInfo, shape: Shape) -> float:
    """What a model's bytes are divided by. Fewer than 8 x 8 are not taken for a picture."""
    kind = info.recipe.kind
    are_pixels = kind == "pixels" or (kind == "unknown" and prod(shape) >= 64)
    return info.pixel_divisor if are_pixels else 1


def has_channels_last(shape: Sequence[int]) -> bool:
    """Whether the shape is that of a grey or a colour picture as Keras has it: H, W, C."""
    return len(shape) == 3 and shape[2] in (1, 3) and min(shape[:2]) >= 8


def _four_axes(samples: Numbers) -> Numbers:
    if not 1 <= samples.ndim <= 4:
        raise Error(f"samples must have 1 to 4 axes, as N x C x H x W; got {samples.shape}")
    if samples.ndim == 3:
        return samples[:, np.newaxis]
    if samples.ndim == 4 and has_channels_last(samples.shape[1:]):
        return np.ascontiguousarray(np.moveaxis(samples, -1, 1))
    return samples.reshape(samples.shape + (1,) * (4 - samples.ndim))


class Dataset:
    """Samples of one shape, each with a class, with real-valued targets, or with neither.

    `inputs` is N x C x H x W, N x H x W or N x C. Grey and colour pictures may also have their
    channels last. An array of uint8 holds pixels, which a model divides by 255; any other holds
    values as they are. The arrays are copied, and then read-only.
    """

    def __init__(
        self,
        inputs: ArrayLike = (),
        labels: ArrayLike | None = None,
        *,
        targets: ArrayLike | None = None,
    ):
        if labels is not None and targets is not None:
            raise Error("samples have labels or targets, but not both")
        given = numbers(inputs)
        given = given if given.dtype == np.uint8 else finite(given, "inputs")
        classes = whole(() if labels is None else labels, np.int32, "labels (unlike targets)")
        answers = finite(() if targets is None else targets, "targets")
        if classes.shape[1:] not in ((), (1,)):
            raise Error(f"a label is one class number, but labels is {classes.shape}")
        self._take(_four_axes(given.copy()), classes.ravel(), _four_axes(answers.copy()))
        for name, part, kept in (
            ("labels", labels, self._labels),
            ("targets", targets, self._targets),
        ):
            if part is not None and len(kept) != len(self):
                raise Error(f"{len(self)} samples need as many {name}, got {len(kept)}")

    # The classes and columns that a file's words were numbered by, where it was one.
    _classes: Sequence[str] = ()
    _columns: Sequence[str] = ()
    # For each sample, what decides whether it is held out. The library has the rules.
    _keys: NDArray[np.float64] = np.zeros(0)
    _split_by: SplitBy = "inputs"

    def _take(self, inputs: Numbers, labels: NDArray[np.int32], targets: Floats) -> None:
        self._inputs, self._labels, self._targets = inputs, labels, targets

    @staticmethod
    def _of(
        inputs: Numbers,
        labels: NDArray[np.int32],
        targets: Floats,
        keys: NDArray[np.float64],
        split_by: SplitBy,
    ) -> "Dataset":
        data = Dataset.__new__(Dataset)
        data._take(inputs, labels, targets)
        data._keys, data._split_by = keys, split_by
        return data

    def _with(self, inputs: Numbers, labels: NDArray[np.int32], targets: Floats) -> "Dataset":
        data = Dataset._of(inputs, labels, targets, self._keys, self._split_by)
        data._classes, data._columns = self._classes, self._columns
        return data

    def _fitted(self, shape: Shape, info: ModelInfo) -> "Dataset":
        """As the library needs it for this model."""
        for what, ours, theirs in (
            ("classes", self._classes, info.classes),
            ("columns", self._columns, info.columns),
        ):
            if ours and theirs and ours != theirs:
                raise Error(
                    f"the model and the data name their {what} differently; give load_data the model"
                )
        if len(self) == 0:
            return self
        inputs = as_batch(self._inputs, shape)
        if len(inputs) != len(self):
            raise Error(f"expected samples of {tuple(shape)}, got {tuple(self.shape)}")
        divisor = pixel_divisor(info, shape)
        if inputs.dtype == np.uint8 and (divisor != info.pixel_divisor or len(self._targets)):
            inputs = _core.stretch_pixels(info.pixels, floats(inputs / np.float32(divisor)))
        return self._with(inputs, self._places_among(info.classes), self._targets)

    def _places_among(self, classes: Sequence[str]) -> NDArray[np.int32]:
        """The labels 1, 2 and 3 are names, for a model whose three classes are called so."""
        if self._classes or self._labels.max(initial=0) < len(classes):
            return self._labels
        labels, each = np.unique(self._labels, return_inverse=True)
        if not all(str(label) in classes for label in labels):
            return self._labels
        return np.array([classes.index(str(label)) for label in labels], np.int32)[each]

    def __len__(self) -> int:
        return len(self._inputs)

    def __repr__(self) -> str:
        answers = (
            " with labels" if len(self._labels) else " with targets" * bool(len(self._targets))
        )
        return f"<Dataset of {len(self)} x {tuple(self.shape)} {self._inputs.dtype}{answers}>"

    @property
    def shape(self) -> Shape:
        """That of one sample."""
        return Shape(*self._inputs.shape[1:])

    @property
    def inputs(self) -> Numbers:
        """uint8 for pixels, and otherwise float32."""
        return _read_only(natural(self._inputs))

    @property
    def labels(self) -> NDArray[np.int32]:
        """Empty unless the samples have classes."""
        return _read_only(self._labels)

    @property
    def targets(self) -> Floats:
        """Empty unless the samples have real-valued targets."""
        return _read_only(natural(self._targets))

    def subset(self, samples: ArrayLike | slice) -> "Dataset":
        """The samples at these indices, in this slice, or where this mask is true."""
        if not isinstance(samples, slice):
            chosen = numbers(samples).ravel()
            samples = chosen if chosen.dtype == bool else whole(chosen, np.intp, "indices")
        parts: list[Numbers] = [self._inputs, self._labels, self._targets, self._keys]
        inputs, labels, targets, keys = (part[samples] if len(part) else part for part in parts)
        data = self._with(inputs, labels, targets)
        data._keys = keys
        return data

    def first(self, count: int) -> "Dataset":
        """All of them, if there are fewer."""
        return self.subset(slice(count))

    def batches(
        self, batch_size: int, random: _core.Random | None = None, model: ModelInfo | None = None
    ) -> Iterator[Batch]:
        """One pass, shuffled if `random` is given. Pixels are divided as the model's info says."""
        if batch_size < 1:
            raise Error(f"a batch needs at least 1 sample, got {batch_size}")
        order = np.arange(len(self)) if random is None else random.permutation(len(self))
        divisor = pixel_divisor(model or ModelInfo(), self.shape)
        for first in range(0, len(self), batch_size):
            part = self.subset(order[first : first + batch_size])
            images = part.inputs / np.float32(divisor if part.inputs.dtype == np.uint8 else 1)
            yield Batch(floats(images), part.labels, part.targets)


def _read_only(array: Numbers) -> Numbers:
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass
class Data:
    """A data set in its parts, any of which may be empty, and how its files were read."""

    train: Dataset = field(default_factory=Dataset)
    test: Dataset = field(default_factory=Dataset)
    validation: Dataset = field(
        default_factory=Dataset
    )  # to choose on, so that the test split only judges
    classes: Sequence[str] = field(default_factory=list)  # empty where there are only numbers
    columns: Sequence[str] = field(default_factory=list)
    recipe: Recipe = field(default=Recipe(), repr=False)
    notes: Sequence[Note] = field(default_factory=list)  # what loading decided
    train_file: str = field(default="", repr=False)
    test_file: str = field(default="", repr=False)
    places: Sequence[int] = field(default=(), repr=False)  # of the samples, before the split


def count_classes(data: Data) -> int:
    """How many outputs a classifier of this data needs."""
    return _core.count_classes(data)
