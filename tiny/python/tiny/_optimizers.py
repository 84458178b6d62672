"""Optimizers move parameters against their gradients. docs/training.md has the formulas."""

from collections.abc import Iterable
from typing import Any, ClassVar

from . import _core, _habits
from ._network import Parameter


class Optimizer(_habits.AdvisesOnAttributes):
    """The base class of Adam, Sgd and the others. Each network needs its own optimizer.

    It tells parameters apart by their names. An option that it does not use is an error.
    `lr` is a short name for `learning_rate`.
    """

    _in_words = "an optimizer"
    _advice = _habits.OPTIMIZER

    _kind: ClassVar[str]

    @_habits.advising(_habits.optimizer_keywords)
    def __init__(
        self,
        learning_rate: float | None = None,
        *,
        lr: float | None = None,
        weight_decay: float | None = None,
        momentum: float | None = None,
        beta2: float | None = None,
        epsilon: float = 1e-8,
    ):
        if not hasattr(self, "_kind"):
            raise TypeError("choose an optimizer, such as tiny.Adam")
        if isinstance(learning_rate, Iterable) and not hasattr(learning_rate, "dtype"):
            raise TypeError(
                f"an optimizer gets the parameters at each step; write tiny.{type(self).__name__}"
                f"({'' if lr is None else f'lr={lr}'}), and then optimizer.step(net.parameters())"
            )
        if lr is not None and learning_rate is not None:
            raise TypeError("give learning_rate or lr, and not both")
        rate = learning_rate if lr is None else lr
        self._held = _core.Optimizer(self._kind, rate, weight_decay, momentum, beta2, epsilon)

    def __getstate__(self) -> dict[str, Any]:
        return {"settings": self._held.settings(), "state": self._held.state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._held = _core.Optimizer(*state["settings"])
        self._held.state = state["state"]

    def __repr__(self) -> str:
        return f"<Optimizer {self.kind} at {self.learning_rate:g}>"

    @property
    def kind(self) -> str:
        """Its name in lower case."""
        return self._held.settings()[0]

    @property
    def learning_rate(self) -> float:
        """Assign to it between steps for a schedule of your own."""
        return self._held.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._held.learning_rate = rate

    @_habits.advising(lambda *given, **named: "write optimizer.step(net.parameters())")
    def step(self, parameters: Iterable[Parameter]) -> None:
        """Updates the parameters, and clears their gradients for the next backward pass."""
        self._held.step([(each._network._held, each.name) for each in parameters])


def clip_gradients(parameters: Iterable[Parameter], max_norm: float) -> float:
    """Scales all gradients down if their joint norm is over `max_norm`. Returns the norm before."""
    return _core.clip_gradients([(each._network._held, each.name) for each in parameters], max_norm)


class Sgd(Optimizer):
    """Gradient descent. The default rate is 0.02, and the momentum is 0.9 (0 in PyTorch)."""

    _kind = "sgd"


class Nesterov(Optimizer):
    """Sgd that looks one step ahead."""

    _kind = "nesterov"


class Adam(Optimizer):
    """The default learning rate is 0.002. `momentum` is Adam's beta1."""

    _kind = "adam"


class AdamW(Optimizer):
    """Adam that shrinks the weights directly, by a decay of 0.01."""

    _kind = "adamw"


class RmsProp(Optimizer):
    """Divides by a running mean of the gradient's size. The default learning rate is 0.001."""

    _kind = "rmsprop"


class Adagrad(Optimizer):
    """Divides by the size of all gradients so far. The default learning rate is 0.02."""

    _kind = "adagrad"
