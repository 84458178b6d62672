"""What training and evaluation report. Epochs and batches count from 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Evaluation:
    """A classifier has `accuracy` (0 to 1) and `predictions`. A text model has `loss` (in nats
    for each of its `tokens`), `perplexity` and `accuracy`. A model that segments has `mean_iou`,
    each class's `iou`, and the `accuracy` of its `pixels`. Any other model has `mse`.

    Without samples there is no score, and the scores are None.
    """

    samples: int
    # With Any in place of None, a type checker asks for no test where there must be samples.
    accuracy: float | Any
    mse: float | Any
    predictions: NDArray[np.int32] = field(repr=False, compare=False)
    tokens: int = field(default=0, repr=False)
    loss: float | Any = None
    perplexity: float | Any = field(default=None, repr=False)
    auc: float | Any = field(default=None, repr=False)  # if the labels mark anomalies
    baseline_mse: float | Any = field(default=None, repr=False)  # of repeating the last value
    pixels: int = field(default=0, repr=False)  # of the masks, without the ignored pixels
    iou: Sequence[float | Any] = field(default=(), repr=False)  # None for a class with no pixels
    mean_iou: float | Any = None


@dataclass(frozen=True)
class BatchResult:
    """`loss` is this batch's, and `mean_loss` that of the epoch so far."""

    epoch: int
    batch: int
    batches: int  # in an epoch
    loss: float
    mean_loss: float
    learning_rate: float


@dataclass(frozen=True)
class EpochResult:
    """An evaluation has 0 samples where the data has no such split."""

    epoch: int
    loss: float
    test: Evaluation
    validation: Evaluation
    validation_loss: float
    best_epoch: int  # with `patience`: the one that is kept, so far
    train_seconds: float = field(compare=False)
