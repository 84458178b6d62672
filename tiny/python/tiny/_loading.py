"""Data sets from files and tables. docs/data.md lists the forms that are read."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core, _tables
from ._arrays import Floats
from ._dataset import Data, Dataset, as_dataset
from ._description import ModelInfo, ShapeLike, Task, shape_of
from ._frozen import FrozenModel
from ._messages import Error, say, warn
from ._network import FROM_TORCH, Network, is_torch_module
from ._sound import FeaturesLike, Sound, features_of

if TYPE_CHECKING:
    from pandas import DataFrame

AnyPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "AnyPath | DataFrame"
Columns: TypeAlias = str | int | Sequence[str | int]


def bundled_sample() -> Path:
    """The folder of the 5,000 MNIST digits that come with the package, for load_data."""
    return Path(_core.__file__).parent / "share/tiny/sample"


_core.set_sample_folder(bundled_sample())


def _column_words(source: Any, columns: Columns) -> list[str]:
    listed = [columns] if isinstance(columns, str | int) else columns
    if not _tables.is_frame(source):
        return [str(column) for column in listed]
    # A DataFrame's own labels come first, also where they are numbers. The library counts from 1.
    own = list(source.columns)
    if unknown := [c for c in listed if c not in own and not isinstance(c, str)]:
        raise Error(f"the DataFrame has no column {unknown[0]}")
    return [str(own.index(c) + 1 if c in own else c) for c in listed]


def _options_for(
    model: Network | FrozenModel | None, task: Task | None, input: ShapeLike | None, test_only: bool
) -> _core.LoadOptions:
    if model is not None and (task or input):
        raise Error("the model has its own task and input; leave those out")
    if model is None:
        options = _core.LoadOptions()
        options.model = ModelInfo(task or "classify")
        if input is not None:
            options.input = shape_of(input)
    else:
        options = model._held.load_options(test_only)
    options.test_only = test_only
    return options


def _split(samples: Dataset, options: _core.LoadOptions) -> Data:
    """The library splits by class numbers. This gives the numbers their names again."""
    if not samples.classes:
        return _tables.named(_core.load_arrays(samples, options))
    model = options.model
    options.model = replace(model, classes=())
    if set(samples.classes) <= set(model.classes):
        samples = samples._numbered_as(model.classes)
    data, names = _core.load_arrays(samples, options), samples.classes
    # If the numbers have gaps, the library may have numbered the classes again.
    data.classes = [names[int(number)] for number in data.classes] or names
    return _tables.named(data)


def load_data(
    source: "Source | Dataset",
    *,
    model: Network | FrozenModel | None = None,
    label_columns: Columns = (),
    ignored_columns: Columns = (),
    categories: Columns = (),
    numbers: Columns = (),
    time_column: str | int | None = None,
    group_column: str | int | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    thousands: str = "",
    label_pattern: str = "",
    group_pattern: str = "",
    test_pattern: str = "",
    window: int = 0,
    stride: int = 0,
    horizon: int = 0,
    features: FeaturesLike | None = None,
    task: Task | None = None,
    input: ShapeLike | None = None,
    hold_out: float = 0.1,
    validation: float = 0,
    test_only: bool = False,
    seed: int = 1,
) -> Data:
    """Reads a DataFrame or a Dataset; IDX, CSV, .npz or CIFAR-10 files; or a folder for each class.

    model: what the data is for. Pictures are fitted to it, and tables follow its recipe.
    label_columns, ignored_columns: by name, or in a file by number from 1, "first" or "last".
    categories, numbers: columns that are inputs of that type, whatever they look like.
    time_column, group_column: decide which rows are held out. "none" turns either off.
    missing: the values that mean "missing", in place of the usual words; or "none".
    thousands: the thousands separator, or "none".
    label_pattern, group_pattern: regular expressions for a folder. The first bracket, found in a
        file's relative path, is its class or its group.
    test_pattern: the files whose path it matches are the test split.
    window, stride: cut recordings into windows of this many steps, one every `stride` steps.
    horizon: forecast the label column this many steps after each window's last step.
    features: for WAV files, the settings of their features, or a JSON file of them.
    task, input: without a model, "regress" for real-valued answers, and the shape of a sample.
    hold_out, validation: the shares to test and to validate on, where there is no such split.
    test_only: reads the test split alone. Data that has no splits is then all test data.
    """
    options = _options_for(model, task, input, test_only)
    options.seed = seed
    options.hold_out, options.validation = hold_out, validation
    options.label_columns = _column_words(source, label_columns)
    options.ignored_columns = _column_words(source, ignored_columns)
    options.category_columns = _column_words(source, categories)
    options.number_columns = _column_words(source, numbers)
    options.time_column = "" if time_column is None else _column_words(source, time_column)[0]
    options.group_column = "" if group_column is None else _column_words(source, group_column)[0]
    options.thousands = thousands
    options.window, options.stride, options.horizon = window, stride, horizon
    options.label_pattern, options.group_pattern = label_pattern, group_pattern
    options.test_pattern = test_pattern
    if features is not None:
        options.features = features_of(features)
    if missing is not None:
        listed = [missing] if isinstance(missing, str | float | int) else missing
        options.missing = [] if missing == "none" else [str(value) for value in listed]

    source = as_dataset(source, options.model.task)
    if isinstance(source, Dataset):
        data = _split(source, options)
    else:
        data = _tables.read(source, options, _core.load_data)
    say([*_core.schema_in_words(data.recipe), *data.notes])
    return data


def load_sounds(
    sounds: Sequence[Sound],
    labels: Iterable[object] = (),
    *,
    model: Network | FrozenModel | None = None,
    features: FeaturesLike | None = None,
    window: int = 0,
    stride: int = 0,
    task: Task | None = None,
    hold_out: float = 0.1,
    validation: float = 0,
    test_only: bool = False,
    seed: int = 1,
) -> Data:
    """load_data for sounds that a program holds. `labels` names the class of each sound."""
    if not all(isinstance(sound, Sound) for sound in sounds):
        raise TypeError("expected sounds; make each with tiny.Sound(samples, sample_rate)")
    options = _options_for(model, task, None, test_only)
    options.hold_out, options.validation, options.seed = hold_out, validation, seed
    options.window, options.stride = window, stride
    if features is not None:
        options.features = features_of(features)
    parts = [sound._parts() for sound in sounds]
    data = _tables.named(_core.load_sounds(parts, [str(label) for label in labels], options))
    say([*_core.schema_in_words(data.recipe), *data.notes])
    return data


def load_samples(source: Source, model: Network | FrozenModel) -> Dataset:
    """Samples to predict, without labels: one from a picture, or all in a file or a DataFrame."""
    return model._load_samples(source)


def load_windows(source: Source, model: Network | FrozenModel, *, stride: int = 0) -> Data:
    """Cuts a long recording into windows to predict: `test`, with their times in `test_windows`."""
    return model._load_to_predict(source, stride)


def load_picture(path: AnyPath, model: Network | FrozenModel) -> Floats:
    """A picture file as a batch of one, prepared as the model's training pictures were."""
    return model._batch(load_samples(path, model))


def dataset_for(
    model: Network | FrozenModel, data: "Dataset | Source", *, labelled: bool
) -> Dataset:
    """Returns `data` as a Dataset for this model. A path or a DataFrame is loaded first."""
    if is_torch_module(model):
        raise TypeError(f"expected one of tiny's models; {FROM_TORCH}")
    if isinstance(data, Data):
        raise TypeError("expected one split of the data, such as data.train or data.test")
    info = model.info
    data = as_dataset(data, info.task)
    if isinstance(data, str | os.PathLike) or model._reads_by_name(data):
        data = (
            load_data(data, model=model, test_only=True).test
            if labelled
            else load_samples(data, model)
        )
    elif not isinstance(data, Dataset):
        data = Dataset(model._batch(data))
    if not labelled:
        info = replace(info, classes=data.classes or info.classes)
    elif data.classes and not info.classes and info.task == "classify":
        data = _numbered_for_outputs(data, prod(model.output_shape))
    return data._fitted(model.input_shape, info)


def _numbered_for_outputs(data: Dataset, outputs: int) -> Dataset:
    """Matches named classes with the outputs of a model whose classes have no names."""
    numbers = [str(output) for output in range(max(outputs, 2))]
    if set(data.classes) <= set(numbers):
        return data._numbered_as(numbers)
    if len(data.classes) < len(numbers):
        warn(
            f"the data names {len(data.classes)} classes, but the model's {outputs} outputs have "
            "no names, so the score may be wrong; name them with set_info(classes=...)"
        )
    return data
