"""The library's errors, warnings and notes, as Python has them."""

import logging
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


class Note(str):
    """Tells what the library decided for you. If `is_warning`, the result may be wrong."""

    is_warning = False


def warn(text: str) -> None:
    """Gives a warning that points at the user's own line of code."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, TinyWarning, stacklevel=level)


def say(notes: Iterable[str]) -> None:
    for note in notes:
        if isinstance(note, Note) and note.is_warning:
            warn(note)
        else:
            log.info("%s", note)
