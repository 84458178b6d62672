"""Where a network's accuracy goes when it is quantized, layer by layer."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _core, _display
from ._dataset import Dataset
from ._description import Task
from ._frozen import trainable
from ._loading import Source, dataset_for
from ._network import Network
from ._results import Evaluation


@dataclass(frozen=True)
class LayerComparison:
    """Signal-to-noise ratios are in decibels. Good 8-bit layers have 35, and a bit is worth 6."""

    name: str
    fused: str
    int8_snr: float  # int8 against float
    own_snr: float  # what this layer adds
    inherited_snr: float  # what was wrong with its input already
    simulated_snr: float  # simulated against float
    clipped: float  # the share of values that lie outside the range
    codes_used: int
    codes: int  # 0 where the output stays real
    dead_channels: Sequence[int]  # often active in float, but always 0 in int8
    differing: float  # the share of codes in which simulated and int8 differ
    cause: str  # empty unless the layer is bad
    diagnosis: str  # the evidence and a remedy
    # The rest is only for a text model.
    added_loss: float | None  # an estimate for this layer's own noise, in nats for each token
    worst_channel: int  # the channel whose noise adds most to the loss
    worst_channel_share: float  # of added_loss
    widest_channel: int  # the channel with the largest absolute value
    widest_channel_ratio: float  # that value, divided by the median channel's


@dataclass(frozen=True, repr=False)
class Comparison:
    """`scores` has "float", "simulated", "int8" and "frozen"; `fell` names those that do worse.

    A text model also has the score "weight-only". `loses_most` is then the layer whose rounding adds
    most to the loss, and that layer's `worst_channel` is the channel.
    """

    scores: dict[str, Evaluation]
    layers: Sequence[LayerComparison]
    fell: Sequence[str]
    loses_most: LayerComparison | None
    _task: Task
    _largest_loss: str

    def _table(self) -> tuple[str, _display.Rows, list[str]]:
        if self._task == "classify":
            caption = "Accuracy: " + ", ".join(
                f"{k} {v.accuracy:.2%}" for k, v in self.scores.items()
            )
        elif self._task == "generate":
            caption = "Loss: " + ", ".join(f"{k} {v.loss:.4g}" for k, v in self.scores.items())
        else:
            caption = "MSE: " + ", ".join(f"{k} {v.mse:.4g}" for k, v in self.scores.items())
        rows = [["layer", "int8, dB", "own", "inherited", "clipped", "codes"]]
        if self.loses_most:
            rows[0] += ["loss", "channel"]
        for layer in self.layers:
            ratios = layer.int8_snr, layer.own_snr, layer.inherited_snr
            rows.append(
                [
                    " + ".join(filter(None, (layer.name, layer.fused))),
                    *("exact" if ratio == float("inf") else f"{ratio:.1f}" for ratio in ratios),
                    f"{layer.clipped:.3%}" if layer.codes else "",
                    f"{layer.codes_used}/{layer.codes}" if layer.codes else "real",
                ]
            )
            if self.loses_most:
                channel = str(layer.worst_channel) if layer.added_loss else ""
                rows[-1] += [f"{layer.added_loss:.4f}", channel]
        notes = [f"{x.name}: {x.diagnosis}." for x in self.layers if x.diagnosis]
        if self.loses_most:
            notes.append(self._largest_loss)
        return caption, rows, notes

    def __repr__(self) -> str:
        return _display.text_table(*self._table())

    def _repr_html_(self) -> str:
        return _display.html_table(*self._table())


def compare(network: Network, data: "Dataset | Source", limit: int = 1000) -> Comparison:
    """Runs the first `limit` samples in every arithmetic, as `tiny compare` does."""
    samples = dataset_for(trainable(network), data, labelled=True).first(limit)
    scores, layers, fell, worst, words = _core.compare(network._held, samples)
    loses_most = None if worst is None else layers[worst]
    return Comparison(dict(scores), layers, fell, loses_most, network.info.task, words)
