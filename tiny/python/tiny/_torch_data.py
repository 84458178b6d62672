"""Reads the samples of a PyTorch Dataset or DataLoader into arrays."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._arrays import Numbers, numbers, words_in
from ._messages import Error


def is_torch_data(source: object) -> bool:
    data = sys.modules.get("torch.utils.data")
    return data is not None and isinstance(source, data.Dataset | data.DataLoader)


def _is_a(source: object, kind: str) -> bool:
    return is_torch_data(source) and isinstance(source, vars(sys.modules["torch.utils.data"])[kind])


def batch_size_of(source: Any) -> int | None:
    return source.batch_size if _is_a(source, "DataLoader") else None


def class_names(source: Any) -> list[str]:
    """The names of the class numbers, which data sets such as ImageFolder keep in `classes`."""
    while _is_a(source, "DataLoader") or _is_a(source, "Subset"):
        source = source.dataset
    if getattr(source, "target_transform", None) is not None:  # the numbers may have changed
        return []
    names = words_in(list(getattr(source, "classes", None) or []))
    return [] if names is None else names


def _items(source: Any) -> Iterator[Any]:
    if _is_a(source, "DataLoader") or _is_a(source, "IterableDataset"):
        return iter(source)
    return (source[index] for index in range(len(source)))


def _joined(parts: list[Any], what: str, are_batches: bool) -> Numbers:
    shapes = {part.shape[are_batches:] for part in parts}
    if len(shapes) > 1:
        first, second = sorted(shapes)[:2]
        raise Error(
            f"the {what} must have one shape, got {first} and {second}; "
            "give the data set a transform such as Resize"
        )
    return np.concatenate(parts) if are_batches else np.stack(parts)


def read(source: Any) -> tuple[Numbers, Numbers | None]:
    """All inputs, and all answers if there are any. It reads each sample once."""
    are_batches = _is_a(source, "DataLoader") and source.batch_sampler is not None
    # A TensorDataset is one batch already. A subclass may do more for each sample.
    is_whole = (
        is_torch_data(source) and type(source) is sys.modules["torch.utils.data"].TensorDataset
    )
    is_whole = is_whole and len(source) > 0
    are_batches |= is_whole
    inputs, answers = [], []
    for item in [source.tensors] if is_whole else _items(source):
        parts = item if isinstance(item, tuple | list) else [item]
        if len(parts) not in (1, 2) or hasattr(item, "keys"):
            raise Error(
                "each sample must be an input, or a pair of an input and its label; "
                "for other samples, write tiny.Dataset(x, labels) with arrays"
            )
        # These are copies, because a data set may use one tensor again for its next sample.
        inputs.append(numbers(parts[0]).copy())
        for answer in parts[1:]:
            is_text = isinstance(answer, str) or words_in(answer) is not None
            answers.append(np.array(answer if is_text else numbers(answer)))
    if not inputs:
        raise Error("the data set has no samples")
    joined = _joined(inputs, "inputs", are_batches)
    return joined, _joined(answers, "labels", are_batches) if answers else None
