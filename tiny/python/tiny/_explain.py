"""How one number came about. docs/explain.md reads a trace line by line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, as_batch, floats, natural
from ._codes import Quantization, QuantizedTensor, Rescale
from ._frozen import FrozenModel
from ._model import Samples
from ._network import Network

Pass: TypeAlias = Literal["forward", "input-grad", "weight-grad"]

# As Trace::Reading and Trace::Term lie in memory.
READING = np.dtype(
    [("operand", "i4"), ("at", "i4", 4), ("code", "i4"), ("real", "f4"), ("is_padding", "?")],
    align=True,
)
TERM = np.dtype(
    [("first", READING), ("second", READING), ("product", "i8"), ("sum", "i8")], align=True
)


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """How one number was computed. It prints as `tiny step` does.

    A convolution or a fully connected layer has `terms`, a structured array with the fields
    "first", "second", "product" and "sum". Other layers have a `rule` in words and the `readings`
    that it was applied to. "first" and "second" are readings too. A reading has the fields
    "operand" (an index into `operands`), "at", "code", "real" and "is_padding". Attention and the
    norms also have `tables`, with one reading for each row.
    """

    @dataclass(frozen=True, eq=False)
    class Operand:
        """A tensor that the layer read. It has no grid where it was read as float."""

        role: str  # "input", "weight" or "gradient"; in attention "query", "key" or "value"
        values: Floats = field(repr=False)
        grid: Quantization | None
        layer: str  # which made it, if any did,
        pass_: Pass  # and in which pass

    class Table(NamedTuple):
        """One stage of attention or of a norm."""

        title: str
        text: str  # how the columns are computed
        headings: Sequence[str]
        rows: Sequence[Sequence[int]]
        lists_steps: bool  # whether row j belongs to step j

    class Head(NamedTuple):
        """The attention head that made the traced number."""

        number: int
        query: int  # the step of the traced number
        key: int  # the step whose score the tables work out
        weights: Floats  # 1 x 1 x steps x steps: a row for each query, with codes from 0 to 255

    class Result(NamedTuple):
        code: int
        real: float

    class Update(NamedTuple):
        """One step of plain gradient descent on the float master weight."""

        learning_rate: float
        grid: Quantization
        before: float
        after: float
        code_before: int
        code_after: int

    class IntegerUpdate(NamedTuple):
        """256 * code + low byte -= change = (accumulator * multiplier + random) >> shift"""

        exponent: int
        multiplier: int
        shift: int
        random: int
        change: int
        low_before: int
        low_after: int

    class UserValue(NamedTuple):
        """value = scaled * deviation + mean"""

        value: float
        mean: float
        deviation: float
        is_bent: bool
        offset: float

    layer: str
    kind: str
    fused: str  # the last layer that is fused or folded into this one, if any
    pass_: Pass
    at: tuple[int, int, int, int]  # the first is a weight's output channel, and otherwise 0
    operands: Sequence[Operand]
    terms: NDArray[np.void]
    bias: int
    accumulator: int  # the terms and the bias
    scale: float  # the real value of one unit of the accumulator
    rescale: Rescale | None  # from those units to the output's, unless it stays real
    rule: str
    readings: NDArray[np.void]
    grid: Quantization | None  # none where the result is real, and has no code
    result: Result  # worked out by the steps of the trace
    tuned: Result  # what the network gave
    in_float: float | None  # from the whole network in float
    update: Update | None
    in_user_units: UserValue | None
    _text: str
    integer_update: IntegerUpdate | None = None  # how a frozen model makes its update
    tables: Sequence[Table] = ()
    head: Head | None = None
    tokens: Sequence[str] = ()  # for a text model: the text of the token at each step

    def __repr__(self) -> str:
        return self._text


class Recording:
    """One sample's way through a model in int8, kept so that any number on it can be traced.

    In Jupyter it shows as the page of `tiny explore`. A network's backward pass aims at `label`
    (unless given, the class that it picks) or at `target`. With either of those, a frozen model
    takes a step of integer learning. The rate is 0.02, or a frozen model's usual one.

    A text model takes a prompt, or a list of token numbers. Its `label` is the token that should
    follow the last step.
    """

    def __init__(
        self,
        model: Network | FrozenModel,
        sample: Samples | str,
        *,
        label: int | None = None,
        target: ArrayLike | None = None,
        learning_rate: float | None = None,
    ):
        if model.info.task != "generate":
            batch = model._batch(sample)
        elif isinstance(sample, str):
            batch = _core.prompt_sample(model.info, sample)
        else:
            tokens = floats(np.asarray(sample))
            batch = tokens.reshape(len(tokens) if tokens.ndim > 1 else 1, 1, 1, -1)
        aim = floats(()) if target is None else as_batch(floats(target), model.output_shape)
        if isinstance(model, Network):
            rate = 0.02 if learning_rate is None else learning_rate
            self._held = _core.record(model._held, batch, label, aim, rate)
        elif label is None and target is None:
            self._held = _core.record(model._held, batch)
        else:
            self._held = _core.record(model._held, batch, label, aim, learning_rate)

    def trace(
        self,
        layer: str,
        at: int | Sequence[int],
        pass_: Pass = "forward",
        *,
        key: int | None = None,
    ) -> Trace:
        """`at` is C, Y, X, or O, C, Y, X for a weight. Last indices that must be 0 may be left out.

        key: in attention, the step whose score is worked out. By default it has the largest score.
        """
        return self._held.trace(layer, np.atleast_1d(at).tolist(), pass_, key)

    def attention(self, layer: str) -> Floats:
        """An attention layer's maps, 1 x heads x steps x steps. A query's row adds up to 1."""
        return self._held.attention(layer)

    def values(self, layer: str) -> Floats:
        """A layer's output, or that of "input"."""
        return natural(self._held.values(layer))

    def codes(self, layer: str) -> QuantizedTensor:
        """That output as codes. Logits and float layers have none."""
        codes = self._held.codes(layer)
        return codes._shaped(natural(codes.codes).shape)

    def gradient(self, layer: str) -> Floats:
        """The loss's gradient for that output."""
        return natural(self._held.gradient(layer))

    def page(self) -> str:
        """The page of `tiny explore`: HTML that needs no other file."""
        return self._held.page()

    def _repr_html_(self) -> str:
        return (
            '<iframe title="tiny explore" sandbox="allow-scripts" '
            f'style="width:100%;height:720px;border:0" srcdoc="{escape(self.page())}"></iframe>'
        )
