"""A frozen model that goes on learning, with no float at all. docs/learning.md is the manual."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import whole
from ._dataset import Data, Dataset
from ._frozen import FrozenModel, frozen, layer_names, trainable
from ._loading import AnyPath, Source, dataset_for
from ._messages import Note
from ._network import Network
from ._training import fitted


class Learner:
    """One sample at a time, to the very bits of the C that export_c(learn=...) writes.

    `fixed` names the layers that keep their weights; unless given, those that the model has fixed.
    """

    def __init__(self, model: FrozenModel, fixed: str | Sequence[str] | None = None):
        self._held = _core.Learner(frozen(model)._held, layer_names(fixed))
        self._classifies = model.info.task == "classify"

    def learn(self, input: ArrayLike, goal: int | ArrayLike) -> int | None:
        """One step on a sample's codes.

        A classifier takes a label, and returns the class that it gave before the step. Any other
        model takes the codes that it should have given, as from output_codes.
        """
        codes = whole(input, np.uint8, "codes").ravel()
        if self._classifies:
            return self._held.learn_label(codes, operator.index(np.asarray(goal).item()))
        self._held.learn_target(codes, whole(goal, np.uint8, "codes").ravel())
        return None

    @property
    def learning_rate(self) -> float:
        """It is rounded to millionths."""
        return self._held.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._held.learning_rate = rate

    def model(self) -> FrozenModel:
        """As it is now, with all that a later Learner needs to go on."""
        return FrozenModel._holding(self._held.model())


def freeze_for_learning(
    network: Network,
    data: Data | Dataset,
    *,
    room: float = 3,
    scaling: Literal["auto", "standard", "none"] | None = None,
) -> FrozenModel:
    """Freezes a network, fresh or not, on grids `room` times as wide as it needs on this data.

    `train` then takes it to the model of `tiny train --arithmetic integer`.
    """
    data = fitted(trainable(network), data)
    held = _core.freeze_for_learning(network._held, data, room, scaling or "auto")
    return FrozenModel._holding(held)


def find_outgrown_grids(model: FrozenModel, data: "Dataset | Source") -> list[Note]:
    """A sentence each, if many weights, activations or targets lie at the ends of their grids."""
    return _core.find_outgrown_grids(frozen(model)._held, dataset_for(model, data, labelled=True))


def with_learned_state(model: FrozenModel, path: AnyPath) -> FrozenModel:
    """The model with what its C has learned. The file holds the bytes of NAME_save_state."""
    return FrozenModel._holding(_core.with_learned_state(frozen(model)._held, Path(path)))
