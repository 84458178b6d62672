"""A pandas table hands its typed columns to the library, which reads them as it reads a file's."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._dataset import Data

# Its name, its numbers or else each row's place among its texts, and whether it is categorical.
TypedColumn: TypeAlias = tuple[str, NDArray[np.float64], list[str], bool]


def is_frame(source: object) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def is_named_row(source: object) -> bool:
    """Such as frame.iloc[0], whose index holds the names of the columns."""
    row: Any = source
    is_series = "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].Series)
    return is_series and any(isinstance(name, str) for name in row.index)


def existing(path: str | os.PathLike[str]) -> Path:
    Path(path).stat()  # for Python's own FileNotFoundError
    return Path(path)


def _typed(name: str, column: Any) -> TypedColumn:
    if column.dtype.kind in "iuf":
        return name, np.require(column.to_numpy(np.float64, na_value=np.nan), None, "C"), [], False
    places, texts = column.factorize()
    is_naive_time = isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"
    if is_naive_time and (texts == texts.floor("s")).all():  # the same as str, but much faster
        texts = [text.replace("T", " ") for text in np.datetime_as_string(texts, "s").tolist()]
    # The last text is for no row. It tells a column without any text from a column of numbers.
    return name, places.astype(np.float64), [*map(str, texts), ""], column.dtype == "category"


def read(
    source: Any, options: _core.LoadOptions, read_file: Callable[[Path, _core.LoadOptions], Data]
) -> Data:
    """Reads a DataFrame, or else the files at a path."""
    if is_frame(source):
        known = {column.name for column in options.model.recipe.table}
        # pandas numbers the columns of a table that has no header. A model that learned from such a
        # table knows its columns by their places, which those numbers are.
        are_places = all(isinstance(c, int) for c in source.columns) and known <= {""}
        if are_places and known and not (options.label_columns or options.ignored_columns):
            source = source.sort_index(axis=1)
        has_header = not (
            are_places and (known or list(source.columns) == [*range(source.shape[1])])
        )
        # A model may know a column such as 2019 as "column 2019".
        names = [f"column {c}" if f"column {c}" in known else str(c) for c in source.columns]
        columns = [_typed(name, source.iloc[:, i]) for i, name in enumerate(names)]
        data = _core.load_table(columns, has_header, options)
    else:
        data = read_file(existing(source), options)
    return named(data)


def named(data: Data) -> Data:
    """Lets each split remember the classes and columns that it was numbered by."""
    for part in data.train, data.test, data.validation:
        part._classes, part._columns = data.classes, data.columns
    return data
