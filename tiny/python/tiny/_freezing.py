"""From a trained network to a model of integers, and what an autoencoder says of a sample."""

from typing import Literal

from . import _core
from ._arrays import Floats, as_batch, floats
from ._dataset import Data, Dataset, as_dataset
from ._frozen import FrozenModel, trainable
from ._loading import Source, load_data
from ._model import Samples
from ._network import Network
from ._training import fitted


def freeze(
    network: Network,
    data: "Data | Dataset | Source | None" = None,
    *,
    method: Literal["minmax", "percentile", "mse"] | None = None,
    percentile: float | None = None,
    samples: int = 2048,
    flash: int | None = None,
) -> FrozenModel:
    """Folds batch norm, fuses ReLUs, fixes the ranges and quantizes the weights.

    Without data, the network needs ranges: it must have trained, or been calibrated. With data, it
    works as `tiny quantize --data` does. It calibrates a copy on the training split, scores the
    test split before and after, and warns if the score falls.

    method, percentile, samples: as for `calibrate`.
    flash: gives the weights fewer bits until the model's C code fits this many bytes.
    """
    held = trainable(network)._held
    if data is None and method is None and percentile is None and flash is None:
        return FrozenModel._holding(_core.freeze(held))
    data = as_dataset(data, network.info.task)
    if data is None:
        data = Data()
    elif not isinstance(data, Data | Dataset):
        data = load_data(data, model=network)
    model = _core.freeze_with_data(held, fitted(network, data), method, percentile, samples, flash)
    return FrozenModel._holding(model)


def anomaly_scores(model: Network | FrozenModel, samples: Samples) -> Floats:
    """How badly a model reconstructs each sample, in the units of its training loss.

    A sample is an anomaly if its score is over `model.info.recipe.anomaly_threshold`.
    """
    batch = model._batch(samples)
    output = model.forward(batch) if isinstance(model, Network) else model.run(batch)
    return floats(_core.anomaly_scores(model.info, batch, as_batch(output, model.output_shape)))
