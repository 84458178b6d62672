"""Sound and its features. docs/sound.md is the manual."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, floats, numbers
from ._dataset import Dataset
from ._description import ModelDescription, SoundFeatures
from ._messages import Error
from ._tables import existing

FeaturesLike: TypeAlias = SoundFeatures | str | os.PathLike[str]


@dataclass(frozen=True, init=False, eq=False)
class Sound:
    """One channel of 16-bit samples.

    The given samples may be floats from -1 to 1, or integers as a WAV file stores them. A second
    axis holds the channels, which are averaged.
    """

    samples: NDArray[np.int16]
    sample_rate: int

    def __init__(self, samples: ArrayLike, sample_rate: int) -> None:
        array = numbers(samples)
        if array.ndim not in (1, 2) or array.size == 0:
            raise Error(
                f"a sound needs samples, or samples x channels; got the shape {array.shape}"
            )
        if array.ndim == 2 and array.shape[0] < array.shape[1]:  # the channels come first
            array = array.T
        channels = 1 if array.ndim == 1 else array.shape[1]
        mixed, rate = _core.to_sound(_from_minus_1_to_1(array), sample_rate, channels)
        object.__setattr__(self, "samples", mixed)
        object.__setattr__(self, "sample_rate", rate)

    def _parts(self) -> tuple[NDArray[np.int16], int]:
        return self.samples, self.sample_rate


SoundsLike: TypeAlias = Sound | os.PathLike[str] | Sequence[Sound | str | os.PathLike[str]]


def _from_minus_1_to_1(array: NDArray[Any]) -> Floats:
    if array.dtype == np.uint8:
        return floats(array / 128 - 1)
    if array.dtype.kind == "f":
        return floats(array)
    fits_16_bits = array.min() >= -(2**15) and array.max() < 2**15
    return floats(array / (2**15 if fits_16_bits else 2**31))


def read_sound(path: str | os.PathLike[str]) -> Sound:
    """Reads a WAV file at its own sample rate."""
    return Sound(*_core.read_sound(existing(path)))


def resample(sound: Sound, sample_rate: int) -> Sound:
    """The same sound at another sample rate. Every machine gives the same samples."""
    return Sound(*_core.resample(sound._parts(), sample_rate))


def load_features(path: str | os.PathLike[str]) -> SoundFeatures:
    """Reads the settings of the features from a JSON file."""
    return _core.load_features(existing(path))


def features_of(given: FeaturesLike | None) -> SoundFeatures:
    if given is None:
        return SoundFeatures()
    return given if isinstance(given, SoundFeatures) else load_features(given)


def usual_features(sample_rate: int, given: FeaturesLike | None = None) -> SoundFeatures:
    """The settings with the usual value in place of each 0."""
    return _core.usual_features(sample_rate, features_of(given))


def sound_features(sound: Sound, features: FeaturesLike | None = None) -> Floats:
    """The features of each window of the sound, as windows x 1 x frames x values."""
    return _core.sound_features(sound._parts(), features_of(features))


def with_features(model: ModelDescription, features: FeaturesLike) -> ModelDescription:
    """Gives a model from another tool the features that it was trained on."""
    return _core.with_features(model, features_of(features))


def sounds_in(given: Any, features: SoundFeatures | None) -> list[Sound]:
    """The sounds that a model with these features was given. It is empty for other inputs.

    A plain array has the model's sample rate. It is one sound, or has a sound in each row.
    """
    if isinstance(given, Sound):
        return [given]
    if features is None or isinstance(given, Dataset):
        return []
    if isinstance(given, str | os.PathLike):
        return [read_sound(given)]
    if isinstance(given, list | tuple) and given and not isinstance(given[0], Real):
        return [sound for item in given for sound in sounds_in(item, features)]
    array = numbers(given)
    frames = 1 + (features.samples - features.frame_length) // features.frame_step
    size = frames * (features.coefficients or features.mel_bands)
    if array.ndim not in (1, 2):
        return []
    if array.dtype.kind == "f" and size in (array.size, array.shape[-1]):  # features already
        return []
    if array.ndim == 2 and array.shape[1] >= features.frame_length:
        return [Sound(row, features.sample_rate) for row in array]
    # A few numbers are more likely a part of the features than a sound.
    return [Sound(array, features.sample_rate)] if len(array) >= features.frame_length else []
