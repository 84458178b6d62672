"""The library's errors, warnings and notes, as Python has them."""

import logging
import re
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

log = logging.getLogger("tiny")


class Error(ValueError):
    """Bad input. The message gives the cause, the values and the remedy."""


class Divergence(Error):
    """A layer produced NaN or infinity while training. The message names the layer."""


class TinyWarning(UserWarning):
    """Something was lost or looks wrong, such as an input that is clipped."""


# The library's remedies name the command's flags, or C++.
_KEYWORDS = {
    r"--label-column": "label_columns=",
    r"--ignore": "ignored_columns=",
    r"--(time|group)-column none": r'\1_column="none"',
    r"--(missing|thousands) (\S*[^\s;.,]|[.,])": r'\1="\2"',
    r"--(categories|numbers|missing)": r"\1=",
    r"--lr": "learning_rate",
    r"--batch": "batch_size",
    r"--epochs": "epochs",
    r"--input (\d+)x(\d+)x(\d+)": r"input=(\1, \2, \3)",
    r"--input": "input",
    r"--(scaling|task|method) (\w+)": r'\1="\2"',
    r"--class-weights balanced": 'class_weights="balanced"',
    r"tiny quantize --data": "tiny.calibrate",
    r"Mode::train": 'the mode "train"',
    r"\{\.model = network\.info\(\)\}, or clear info\(\)\.(\w+)": r"model=network, or clear its \1",
}


def reworded(text: str | bytes) -> str:
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    for flag, keyword in _KEYWORDS.items():
        text = re.sub(rf"(?<=[ (]){flag}\b", keyword, text)
    return text


def error_from(message: bytes, diverged: bool) -> Error:
    return (Divergence if diverged else Error)(reworded(message))


def warn(text: str | bytes) -> None:
    """Warns at the user's own line."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(reworded(text), TinyWarning, stacklevel=level)


def say(notes: Iterable[str]) -> None:
    for note in notes:
        if note.startswith("warning: "):
            warn(note.removeprefix("warning: "))
        else:
            log.info("%s", reworded(note))
