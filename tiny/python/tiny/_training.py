"""The whole training loop in one call, and what comes after it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _habits
from ._arrays import Floats, as_batch, floats, natural
from ._dataset import Batch, Data, Dataset, as_dataset, batch_of
from ._files import model_path
from ._frozen import FrozenModel, layer_names, trainable
from ._loading import AnyPath, Source, dataset_for
from ._messages import Error
from ._network import Network
from ._optimizers import Optimizer
from ._progress import Progress
from ._results import BatchResult, EpochResult, Evaluation
from ._torch_data import batch_size_of

ScheduleKind: TypeAlias = Literal["constant", "step", "linear", "cosine"]
CustomLoss: TypeAlias = Callable[[Floats, Batch], tuple[float, ArrayLike]]
AnyModel = TypeVar("AnyModel", Network, FrozenModel)


@dataclass(frozen=True)
class Schedule:
    """The rate rises during the warm-up, and then stays, drops in steps, or falls to 0."""

    kind: ScheduleKind = "linear"
    warmup_epochs: float = 0
    step_epochs: int = 2  # for "step": the epochs between two drops...
    step_factor: float = 0.1  # ...and what each multiplies by
    warmup_share: float = 0  # if warmup_epochs is 0, the warm-up takes this fraction of the run
    final_share: float = 0  # "linear" and "cosine" end at this fraction of the full rate


def fitted(network: Network | FrozenModel, data: Data | Dataset) -> Data:
    info = network.info
    data = as_dataset(data, info.task)
    if isinstance(data, Dataset):
        data = Data(data)
    if not isinstance(data, Data):
        raise TypeError(
            "expected Data from load_data, or a Dataset such as tiny.Dataset(x, labels); "
            f"got a {type(data).__name__}"
        )
    if data.train.classes and set(data.classes) <= set(info.classes):
        data = replace(data, classes=info.classes)  # the labels get the model's numbers
    if data.recipe.kind != "unknown":
        if info.recipe.kind not in ("unknown", data.recipe.kind):
            raise Error(
                f"the network takes {info.recipe.kind}, but the data was read as "
                f"{data.recipe.kind}; give load_data the model"
            )
        info = replace(info, recipe=data.recipe)
    # The library compares the classes: with other classes, the network gets a new last layer.
    info = replace(info, classes=data.classes) if data.classes else info
    train, test, validation = (
        part._fitted(network.input_shape, info) for part in (data.train, data.test, data.validation)
    )
    if info.task == "classify" and len(train.targets) and data.recipe.kind != "text":
        raise Error('these samples have targets and no labels; give the network task="regress"')
    return replace(data, train=train, test=test, validation=validation)


@_habits.advising(_habits.training_arguments)
def train(
    network: AnyModel,
    data: Data | Dataset,
    *,
    epochs: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    optimizer: Optimizer | None = None,
    schedule: Schedule | ScheduleKind | None = None,
    relative_rates: bool | None = None,
    clip: float | None = None,
    loss: Literal["auto", "cross-entropy", "mse", "mae", "bce"] | CustomLoss = "auto",
    class_weights: Sequence[float] | Literal["balanced"] = (),
    shift: int = 0,
    flip: bool = False,
    crop: float | None = None,
    vary_sound: bool = True,
    scaling: Literal["auto", "standard", "none"] | None = None,
    validation: float | None = None,
    patience: int | None = None,
    seed: int | None = None,
    checkpoint: AnyPath | None = None,
    resume: bool = False,
    master_weights: bool = True,
    after_batch: Callable[[BatchResult, AnyModel], object] | None = None,
    after_epoch: Callable[[EpochResult, AnyModel], object] | None = None,
    should_stop: Callable[[], bool] | None = None,
    plot: bool = True,
    learning_rate: float | None = None,
    fixed: str | Sequence[str] | None = None,
) -> list[EpochResult]:
    """Trains the model exactly as `tiny train` does, and returns the epochs that it finished.

    A frozen model learns in integers alone, by plain gradient descent on one sample at a time. It
    takes `learning_rate` in place of an optimizer, and `fixed`, the layers that keep their weights.
    A text model has defaults of its own, which docs/text.md lists. So does a trained network that
    learns new classes of pictures: see "Transfer learning" in docs/training.md.

    epochs: 5 for pictures. A table trains until it has learned.
    steps: trains for this many batches, in place of `epochs`.
    batch_size: 64, or that of a PyTorch DataLoader given as `data`, or 1 for a frozen model.
    optimizer: Adam(). The run works on a copy, whose rate is the schedule's full rate.
    schedule: "linear", which falls to 0.
    relative_rates: multiplies the rate of each layer but the last by the size of its weights.
    clip: each step clips the gradients to this norm. The default is 0, which is off.
    loss: a name, or a function of (output, batch) that returns the value and its gradient.
    shift, flip: move pictures at random by up to so many pixels, and mirror half of them.
    vary_sound: a classifier of sounds trains with random changes of their timing and noise.
    crop: random crops keep at least this share of each side. 1 turns them off.
    scaling: "auto" scales all but pixels, unless the network has learned already.
    validation: the share to validate on, where the data has no such split.
    patience: stops after so many epochs with no gain, and keeps the best.
    seed: decides the order of the samples and their augmentation. The default is the network's.
    checkpoint: a model file that is written after each epoch and on Ctrl-C. If it exists already,
        it is kept until the run has finished, and NAME.unfinished.tiny is written meanwhile.
    resume: goes on from the checkpoint if it exists, as if the run had never been stopped.
    master_weights: False makes a classic mistake: the weights are rounded after each step.
    after_batch, after_epoch: are given the result and the network, which they may use.
    should_stop: is asked after each batch.
    plot: in Jupyter, shows the loss as it falls. The logger "tiny" gets a line for each epoch.
    """
    is_frozen = isinstance(network, FrozenModel)
    if batch_size is None and not is_frozen:
        batch_size = batch_size_of(data)
    data = fitted(network if is_frozen else trainable(network), data)
    if not is_frozen and (learning_rate is not None or fixed is not None):
        raise Error("a Network takes its rate from the optimizer, and `fixed` from set_trainable")
    if is_frozen and scaling == "standard":
        raise Error("a frozen model keeps its scaling; give `scaling` to freeze_for_learning")
    if optimizer is not None and learning_rate is not None:
        raise Error("give a learning rate or an optimizer, and not both")
    if resume and checkpoint is None:
        raise Error("resume needs a checkpoint, to resume from")
    progress = Progress(network.info.task, plot)

    def report_batch(batch: BatchResult) -> bool:
        progress.after_batch(batch)
        if after_batch:
            after_batch(batch, network)
        return bool(should_stop and should_stop())

    def report_epoch(epoch: EpochResult) -> None:
        progress.after_epoch(epoch)
        if after_epoch:
            after_epoch(epoch, network)

    def custom_loss(
        output: Floats, images: Floats, labels: list[int], targets: Floats
    ) -> tuple[float, Floats]:
        assert callable(loss)
        value, gradient = loss(natural(output), batch_of(images, labels, targets))
        return float(value), as_batch(floats(gradient), output.shape[1:])

    balances = isinstance(class_weights, str) and class_weights == "balanced"
    plan = SimpleNamespace(  # training.cpp reads it
        epochs=epochs,
        steps=steps,
        batch_size=1 if is_frozen and batch_size is None else batch_size,
        optimizer=None if optimizer is None else optimizer._held,
        schedule=None if isinstance(schedule, str) else schedule,
        schedule_kind=schedule if isinstance(schedule, str) else None,
        clip=clip,
        loss="auto" if callable(loss) else loss,
        custom_loss=custom_loss if callable(loss) else None,
        balances=balances,
        class_weights=() if balances else class_weights,
        seed=seed,
        scaling=scaling or "auto",
        shift=shift,
        flip=flip,
        crop=crop,
        relative_rates=relative_rates if optimizer is None else bool(relative_rates),
        vary_sound=vary_sound,
        validation=validation,
        patience=patience,
        checkpoint="" if checkpoint is None else model_path(checkpoint),
        resume=resume,
        master_weights=master_weights,
        seconds_between_reports=0 if after_batch or should_stop else 0.05,
        begin=progress.begin,
        after_batch=report_batch,
        after_epoch=report_epoch,
    )
    if isinstance(network, FrozenModel):
        plan.take = network._take
        plan.takes_plain_descent, plan.learning_rate = optimizer is None, learning_rate
        plan.fixed = layer_names(fixed)
    try:
        return _core.train(network._held, data, plan)
    finally:
        progress.draw()


def evaluate(
    model: Network | FrozenModel, data: "Dataset | Source", batch_size: int = 64
) -> Evaluation:
    """How well a model does on a Dataset, a DataFrame, or the test split of some files."""
    if np.ndim(batch_size) > 0:
        raise TypeError("to score on arrays, write tiny.evaluate(net, tiny.Dataset(x, labels))")
    samples = dataset_for(model, data, labelled=True)
    return _core.evaluate(model._held, samples, batch_size)


def calibrate(
    network: Network,
    data: "Dataset | Source | ArrayLike",
    *,
    method: Literal["minmax", "percentile", "mse"] = "minmax",
    percentile: float = 99.99,
    samples: int = 2048,
) -> None:
    """Replaces all ranges with those that the layers reach in float. It needs no labels.

    "minmax" clips nothing, "percentile" a fixed share, and "mse" whatever leaves the least error.
    "mse" gives the ranges of "minmax" if those score better on the samples.
    At most `samples` are used, the same ones each time.
    """
    if isinstance(data, str | os.PathLike):
        raise TypeError("expected samples, such as load_data(path, model=network).train")
    dataset = dataset_for(trainable(network), data, labelled=False)
    _core.calibrate(network._held, dataset, method, percentile, samples)
