"""Samples in memory."""

import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _torch_data
from ._arrays import Floats, Numbers, floats, natural, numbers, whole, words_in
from ._description import ModelInfo, Recipe, Shape, Task
from ._messages import Error, Note


class Batch(NamedTuple):
    """Some samples with their labels or targets. `images` holds real values, also for a table."""

    images: Floats
    labels: NDArray[np.int32]
    targets: Floats


def batch_of(images: Floats, labels: list[int], targets: Floats) -> Batch:
    return Batch(natural(images), np.array(labels, np.int32), natural(targets))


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


def held_samples(batch: Numbers) -> _core.Dataset:
    """The library's Dataset with a copy of an N x C x H x W array. Bytes stay bytes."""
    if batch.dtype == np.uint8:
        return _core.dataset_of_bytes(Shape(*batch.shape[1:]), batch)
    return _core.dataset_of_reals(floats(batch))


def _places(words: Sequence[str], classes: Sequence[str]) -> NDArray[np.int32]:
    place_of = {name: place for place, name in enumerate(classes)}
    return np.array([place_of[word] for word in words], np.int32)


class Dataset:
    """Samples of one shape, each with a class, with real-valued targets, or with neither.

    `inputs` is N x C x H x W, N x H x W or N x C. Grey and colour pictures may also have their
    channels last. An array of uint8 holds pixels, which a model divides by 255. The values of any
    other array are used as they are. The arrays are copied, and the copies are read-only.

    `labels` are class numbers or words. Words get their numbers in sorted order.
    """

    # The names of the classes and of the columns, if the labels were words or came from a file.
    _classes: Sequence[str] = ()
    _columns: Sequence[str] = ()

    def __init__(
        self,
        inputs: ArrayLike = (),
        labels: ArrayLike | None = None,
        *,
        targets: ArrayLike | None = None,
    ):
        if labels is not None and targets is not None:
            raise Error("samples have labels or targets, but not both")
        if _torch_data.is_torch_data(inputs):
            raise TypeError("for PyTorch's data, write tiny.Dataset.from_torch(dataset_or_loader)")
        self._held = held_samples(_four_axes(numbers(inputs)))
        if targets is not None:
            self._held.set_targets(floats(_four_axes(numbers(targets))))
        if labels is not None:
            if words := words_in(labels):
                self._classes = sorted(set(words))
                labels = _places(words, self._classes)
            classes = whole(labels, np.int32, "labels (unlike targets)")
            if classes.shape[1:] not in ((), (1,)):
                raise Error(f"a label is one class number, but labels is {classes.shape}")
            if classes.size == 0 and len(self):  # for the library, that would mean no labels
                raise Error(f"{len(self)} samples need labels, got 0")
            self._held.set_labels(classes)

    @staticmethod
    def from_torch(source: Any, task: Task | None = None) -> "Dataset":
        """Copies all samples of a PyTorch Dataset or DataLoader into memory.

        A sample is an input, or an input and its answer. Each is read once, so a random transform
        is applied only once. If the data set has a list `classes`, it names the labels.

        task: what the answers are for. Without it, words and single integers are labels, and all
            other answers are targets.
        """
        inputs, answers = _torch_data.read(source)
        if answers is None:
            return Dataset(inputs)
        is_single = answers.size == len(answers)
        if answers.dtype.kind == "f":
            are_labels = task == "classify" and is_single and (answers % 1 == 0).all()
        else:
            are_labels = answers.dtype.kind == "U" or (is_single and task != "regress")
        if not are_labels:
            return Dataset(inputs, targets=answers)
        data, names = Dataset(inputs, answers.ravel()), _torch_data.class_names(source)
        if not data._classes and data.labels.max() < len(names):
            data._classes = names
        return data

    @staticmethod
    def _holding(held: _core.Dataset, origin: "Dataset | None" = None) -> "Dataset":
        data = Dataset.__new__(Dataset)
        data._held = held
        if origin is not None:
            data._classes, data._columns = origin._classes, origin._columns
        return data

    def __getstate__(self) -> tuple[Any, ...]:
        held = self._held
        arrays = held.inputs(), held.labels(), held.targets()
        return *arrays, held.keys(), self._classes, self._columns

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        inputs, labels, targets, keys, self._classes, self._columns = state
        self._held = held_samples(inputs)
        self._held.set_labels(labels)
        self._held.set_keys(*keys)
        if len(targets):
            self._held.set_targets(targets)

    def _numbered_as(self, classes: Sequence[str]) -> "Dataset":
        """The same samples, whose labels are now the places of their names in `classes`."""
        if not (self.classes and classes) or list(classes) == self.classes:
            return self
        used, places = np.unique(self.labels, return_inverse=True)
        names = [self._classes[label] for label in used]
        if unknown := [name for name in names if name not in classes]:
            raise Error(
                f"the data has the class {unknown[0]!r}, but the model's classes are "
                f"{reprlib.repr(list(classes))}"
            )
        data = self.subset(slice(None))
        data._held.set_labels(_places(names, classes)[places])
        data._classes = list(classes)
        return data

    def _fitted(self, shape: Shape, info: ModelInfo) -> "Dataset":
        """The samples in the form that the library needs for this model."""
        data = self._numbered_as(info.classes)
        for what, ours, theirs in (
            ("classes", data._classes, info.classes),
            ("columns", data._columns, info.columns),
        ):
            if len(data) and ours and theirs and list(ours) != list(theirs):
                raise Error(
                    f"the model and the data name their {what} differently; give load_data the model"
                )
        return Dataset._holding(data._held.fitted_to(shape, info), data)

    def __len__(self) -> int:
        return self._held.size()

    def __repr__(self) -> str:
        answers = " with labels" if len(self.labels) else " with targets" * bool(len(self.targets))
        return f"<Dataset of {len(self)} x {tuple(self.shape)} {self.inputs.dtype}{answers}>"

    @property
    def shape(self) -> Shape:
        """The shape of one sample."""
        return self._held.shape()

    @property
    def inputs(self) -> Numbers:
        """uint8 for pixels, and otherwise float32."""
        return natural(np.asarray(self._held.inputs()))

    @property
    def labels(self) -> NDArray[np.int32]:
        """Empty unless the samples have classes."""
        return self._held.labels()

    @property
    def classes(self) -> list[str]:
        """The name of each class number. It is empty if the labels are only numbers."""
        return list(self._classes) if len(self.labels) else []

    @property
    def targets(self) -> Floats:
        """Empty unless the samples have real-valued targets."""
        return natural(self._held.targets())

    def subset(self, samples: ArrayLike | slice) -> "Dataset":
        """The samples at these indices, in this slice, or where this mask is true."""
        if not isinstance(samples, slice):
            chosen = numbers(samples).ravel()
            samples = chosen if chosen.dtype == bool else whole(chosen, np.intp, "indices")
        indices: Numbers = np.arange(len(self), dtype=np.int32)
        return Dataset._holding(self._held.subset(indices[samples]), self)

    def first(self, count: int) -> "Dataset":
        """The first `count` samples, or all of them if there are fewer."""
        return self.subset(slice(count))

    def batches(
        self, batch_size: int, random: _core.Random | None = None, model: ModelInfo | None = None
    ) -> Iterator[Batch]:
        """One pass, shuffled if `random` is given. Pixels get the range that `model` takes."""
        batches = self._held.batches(batch_size, random, model or ModelInfo())
        for index in range(batches.size()):
            yield batch_of(*batches.at(index))


def as_dataset(source: Any, task: Task | None = None) -> Any:
    """Converts PyTorch's Dataset or DataLoader, and returns anything else as it is."""
    return Dataset.from_torch(source, task) if _torch_data.is_torch_data(source) else source


@dataclass(frozen=True)
class WindowPlace:
    """Where a window lies in its file. The times are the file's own text, or empty."""

    step: int  # its first step, counted from 0
    time: str
    end_time: str


@dataclass
class Data:
    """The splits of a data set, and how its files were read. Any split may be empty."""

    train: Dataset = field(default_factory=Dataset)
    test: Dataset = field(default_factory=Dataset)
    # For choosing settings and epochs, so that the test split is used only for the final score.
    validation: Dataset = field(default_factory=Dataset)
    classes: Sequence[str] = field(default_factory=list)  # empty where there are only numbers
    columns: Sequence[str] = field(default_factory=list)
    recipe: Recipe = field(default=Recipe(), repr=False)
    notes: Sequence[Note] = field(default_factory=list)  # what loading decided
    train_file: str = field(default="", repr=False)
    test_file: str = field(default="", repr=False)
    places: Sequence[int] = field(default=(), repr=False)  # of the samples, before the split
    test_windows: Sequence[WindowPlace] = field(default=(), repr=False)  # if recordings were cut

    def __post_init__(self) -> None:
        """Numbers the classes in the same way in all splits, even if a split lacks a class."""
        parts = [as_dataset(part) for part in (self.train, self.test, self.validation)]
        if all(isinstance(part, Dataset) for part in parts):
            named = dict.fromkeys(name for part in parts for name in part.classes)
            self.classes = self.classes or list(named)
            if named.keys() <= set(self.classes):
                parts = [part._numbered_as(self.classes) for part in parts]
        self.train, self.test, self.validation = parts


def count_classes(data: Data) -> int:
    """How many outputs a classifier of this data needs."""
    return _core.count_classes(data)
