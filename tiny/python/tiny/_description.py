"""Layers and models as plain data. docs/layers.md lists the options and arrays of each kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._arrays import Numbers

Arithmetic: TypeAlias = Literal["float", "simulated", "int8", "weight-only"]
Task: TypeAlias = Literal["classify", "reconstruct", "regress", "generate", "segment"]


class Shape(NamedTuple):
    """The size of one sample. Functions that take a shape also accept 10 or (28, 28)."""

    channels: int = 1
    height: int = 1
    width: int = 1


ShapeLike: TypeAlias = int | Sequence[int]


def shape_of(given: ShapeLike) -> Shape:
    return _core.shape_of(given)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Precision:
    """How a network computes. Widths are 2 to 8 bits. docs/arithmetic.md explains the choices."""

    arithmetic: Arithmetic = "int8"
    weight_bits: int = 8
    activation_bits: int = 8
    gradient_bits: int = 8
    weights: Literal["per-channel", "per-tensor"] = "per-channel"
    ranges: Literal["dynamic", "tracked"] = "dynamic"
    rounding: Literal["stochastic", "nearest"] = "stochastic"  # of gradients
    group_size: int = 0  # narrow weights get a scale for every so many; 0: one for each filter


@dataclass(frozen=True)
class Bend:
    """A rising, piecewise-linear function from from_[i] to to[i]. If empty, it changes nothing."""

    from_: Sequence[float] = field(default_factory=list)
    to: Sequence[float] = field(default_factory=list)


@dataclass(frozen=True)
class Scaling:
    """The layers work on (bend(value) - mean) / deviation: one map, or one per channel or value."""

    mean: Sequence[float] = field(default_factory=list)
    deviation: Sequence[float] = field(default_factory=list)
    bends: Sequence[Bend] = field(default_factory=list)
    # For a forecast: for each channel, the index of the input value that is subtracted first.
    changes_from: Sequence[int] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    """A column of the table that a model learned from. Each category is an input of its own."""

    name: str = ""
    place: int = 0
    role: Literal["input", "label", "ignored", "time", "group"] = "input"
    categories: Sequence[str] = field(default_factory=list)
    offset: float = 0  # subtracted from its numbers, where a float32 has too few digits for them
    unit: str = ""
    low: float = 0  # its smallest and largest number in training
    high: float = 0


@dataclass(frozen=True)
class TrainingFile:
    """Enough to recognize the samples that a model has learned from."""

    hashes: Sequence[int] = field(default=(), repr=False)
    checksum: int = 0
    held_out_checksum: int = 0


SplitBy: TypeAlias = Literal["nothing", "inputs", "group", "time", "place"]


@dataclass(frozen=True)
class SplitRule:
    """How the test samples were chosen. Later runs and scores follow the same rule."""

    by: SplitBy = "nothing"
    share: float = 0
    seed: int = 1
    cuts: Sequence[float] = ()


@dataclass(frozen=True)
class FilePatterns:
    """The regular expressions with which a folder was read. load_data explains them."""

    label: str = ""
    group: str = ""
    test: str = ""


@dataclass(frozen=True)
class SoundFeatures:
    """How sound becomes a model's input (docs/sound.md). Lengths are counted in samples.

    A 0 in the first five settings, or in highest_hz, asks for the usual value.
    """

    sample_rate: int = 0
    samples: int = 0  # the length of the window that the model hears at once
    stride: int = 0  # from one window of a long sound to the next
    frame_length: int = 0
    frame_step: int = 0
    mel_bands: int = 32
    lowest_hz: float = 60
    highest_hz: float = 0
    coefficients: int = 0  # how many MFCC a frame gives; with 0, it gives its log-mel bands
    loudness: Literal["full_scale", "largest_sample", "loudest_band"] = "loudest_band"
    floor: float = 0.001
    removes_offset: bool = True


@dataclass(frozen=True)
class Windowing:
    """How a model's recordings are cut into samples (docs/signals.md). Lengths are in steps."""

    length: int = 0  # 0 if each recording was one sample
    stride: int = 0
    horizon: int = 0  # of a forecast
    sampling_rate: float = 0  # steps in a second, if the time column has a unit; 0 if not known


@dataclass(frozen=True)
class Recipe:
    """How the user's data becomes a model's inputs, and its outputs the user's units."""

    kind: Literal["unknown", "pixels", "measurements", "text"] = "unknown"
    input: Scaling = Scaling()
    output: Scaling = Scaling()
    table: Sequence[Column] = field(default_factory=list)
    fill: Sequence[float] = field(default_factory=list)  # what stands in for each missing value
    resized_from: Shape | None = None
    trained_on: TrainingFile | None = None
    split: SplitRule | None = None
    missing: Sequence[str] | None = None  # cells that mean "missing", if not the usual ones
    divides_stored_bytes: bool = False
    turns_emnist_upright: bool = True
    anomaly_threshold: float | None = None
    token_scores: Sequence[float] = field(default_factory=list)  # for tokens that are word pieces
    patterns: FilePatterns = FilePatterns()
    sound: SoundFeatures | None = None
    windows: Windowing = Windowing()
    learns_only_normal: bool = False  # training left out the samples labelled as anomalies


@dataclass(frozen=True)
class ModelInfo:
    """What a model's inputs and outputs mean. It travels with the model."""

    task: Task = "classify"
    classes: Sequence[str] = field(default_factory=list)
    prepare: Literal["auto", "resize", "digits"] = "auto"  # how a picture file is fitted
    pixel_divisor: float = 255
    columns: Sequence[str] = field(default_factory=list)
    recipe: Recipe = Recipe()
    pixels: str = ""  # such as "-1..1", for another tool's model; "unknown" refuses pictures
    channels_last: bool = False  # the order of a flat row in a file


@dataclass(eq=False)
class LayerDescription:
    """A kind, named options and named arrays. Without arrays, a layer gets fresh weights."""

    kind: str
    options: dict[str, Any] = field(default_factory=dict)
    name: str = ""  # empty: numbered by kind, as conv1, conv2...
    inputs: Sequence[str] = field(default_factory=list)  # empty: the layer before
    arrays: dict[str, Numbers] = field(default_factory=dict, repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LayerDescription) and _core.same_layers(self, other)


@dataclass(eq=False)
class ModelDescription:
    """Everything that a model file holds. Network or FrozenModel makes the model from it."""

    input: ShapeLike
    layers: list[LayerDescription] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # task, arithmetic, seed...
    classes: Sequence[str] = field(default_factory=list)
    columns: Sequence[str] = field(default_factory=list)
    recipe: Recipe = Recipe()
    arrays: dict[str, Numbers] = field(default_factory=dict, repr=False)
    frozen: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelDescription) and _core.same_models(self, other)


@dataclass(frozen=True)
class LayerSummary:
    """One line of a summary. `multiplies` is for one sample, forward.

    `weight_bits` is 32 for a layer in float. `weight_bytes` is the size of the weights at that bit
    width, packed as in a frozen model. It does not count scales or biases.
    """

    name: str
    kind: str
    inputs: Sequence[str]
    output: Shape
    parameters: int
    multiplies: int
    weight_bits: int = field(default=0, compare=False)
    weight_bytes: int = field(default=0, compare=False)
