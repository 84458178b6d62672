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
    """Learns from one sample at a time, bit for bit as the C of export_c(learn=...) does.

    `fixed` names the layers that keep their weights. By default, the model's own list is used.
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
        """The model as it is now. A new Learner can continue from it."""
        return FrozenModel._holding(self._held.model())


def freeze_for_learning(
    network: Network,
    data: Data | Dataset,
    *,
    room: float = 3,
    scaling: Literal["auto", "standard", "none"] | None = None,
) -> FrozenModel:
    """Freezes a network, fresh or not, on grids `room` times as wide as it needs on this data.

    Training the result gives the same model as `tiny train --arithmetic integer`.
    """
    data = fitted(trainable(network), data)
    held = _core.freeze_for_learning(network._held, data, room, scaling or "auto")
    return FrozenModel._holding(held)


def find_outgrown_grids(model: FrozenModel, data: "Dataset | Source") -> list[Note]:
    """Returns warnings if many weights, activations or targets lie at the ends of their grids."""
    return _core.find_outgrown_grids(frozen(model)._held, dataset_for(model, data, labelled=True))


def with_learned_state(model: FrozenModel, path: AnyPath) -> FrozenModel:
    """The model with the weights that a device has learned, as NAME_save_state gave them."""
    return FrozenModel._holding(_core.with_learned_state(frozen(model)._held, Path(path)))
