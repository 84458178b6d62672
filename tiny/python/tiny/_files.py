"""Models to and from files."""

import copy
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import floats
from ._description import ModelDescription, ShapeLike, shape_of
from ._frozen import FrozenModel, layer_names
from ._loading import AnyPath, bundled_sample
from ._messages import Error, say, warn
from ._network import Network
from ._optimizers import Optimizer
from ._tables import existing


class Footprint(NamedTuple):
    """What a model needs as C, in bytes: the first two in flash, and the others in RAM."""

    constants: int
    code: int
    arena: int
    stack: int
    buffers: int


def model_path(path: AnyPath) -> Path:
    path = Path(path)
    if (other := path.suffix.lower()[1:]) in ("onnx", "tflite", "c"):
        raise Error(f"{path}: a model is saved as .tiny or .json; use export_{other} for that")
    return path


@contextmanager
def _about(name: object) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"{name}: {error}") from None


def save(model: Network | FrozenModel | ModelDescription, path: AnyPath) -> None:
    """Writes JSON if the name ends in .json, and otherwise the binary .tiny format."""
    _core.save(model if isinstance(model, ModelDescription) else model.describe(), model_path(path))


def load_description(path: AnyPath) -> ModelDescription:
    """Any .tiny or .json model, as plain data."""
    return _core.load_description(existing(path))


def load_network(path: AnyPath) -> Network:
    """A trainable model, or a network file, which gives fresh weights."""
    description = load_description(path)
    with _about(path):
        if description.frozen:
            raise Error("it holds a frozen model; load it with load_frozen")
        return Network(description)


def load_frozen(path: AnyPath) -> FrozenModel:
    """A model that was frozen before it was saved."""
    description = load_description(path)
    with _about(path):
        if not description.frozen:
            raise Error("its model is not frozen; load it with load_network")
        return FrozenModel(description)


def save_with_optimizer(network: Network, optimizer: Optimizer, path: AnyPath) -> None:
    """For a loop of your own: a model file that also holds the optimizer's running means."""
    _core.save_with_optimizer(network._held, optimizer._held, model_path(path))


def load_optimizer(path: AnyPath) -> Optimizer:
    """From such a file, or from a checkpoint of `train`."""
    optimizer = Optimizer.__new__(Optimizer)
    optimizer._held = _core.load_optimizer(existing(path))
    return optimizer


def export_c(
    model: FrozenModel,
    path: AnyPath,
    prefix: str = "",
    *,
    plain: bool = False,
    interleaved: bool = False,
    learn: str | Sequence[str] = (),
) -> Footprint:
    """Writes plain C and its header. Public names start with `prefix`, or the file's name.

    learn: "all", or the layers that go on learning on the device. Their RAM counts as `arena`.
    """
    if not isinstance(model, FrozenModel):
        raise TypeError("only a frozen model can become C; give freeze(network)")
    layers = layer_names(learn) or []
    return Footprint(*_core.export_c(model._held, Path(path), prefix, plain, interleaved, layers))


def export_onnx(model: Network | FrozenModel, path: AnyPath) -> None:
    """A float graph from a network, and a quantized (QDQ) graph from a frozen model."""
    _core.export_onnx(model._held, Path(path))


def export_tflite(model: FrozenModel, path: AnyPath) -> None:
    """A full-int8 file, with only the operators of TensorFlow Lite Micro."""
    if not isinstance(model, FrozenModel):
        raise TypeError("only a frozen model can become a .tflite file; give freeze(network)")
    _core.export_tflite(model._held, Path(path))


def import_onnx(
    path: AnyPath, input: ShapeLike | None = None, output: str = ""
) -> ModelDescription:
    """For Network, or for FrozenModel if the graph is quantized, as its `frozen` tells.

    `input` is the shape of one sample, for a graph that leaves it open or takes it flattened.
    `output` names one of several outputs, or any value inside the graph.
    """
    shape = None if input is None else shape_of(input)
    model, notes = _core.import_onnx(existing(path), shape, output, bundled_sample())
    say(notes)
    return model


def import_tflite(
    path: AnyPath, input: ShapeLike | None = None, output: str = ""
) -> ModelDescription:
    """As import_onnx. An 8-bit model gives the very codes of TensorFlow Lite's reference."""
    shape = None if input is None else shape_of(input)
    model, notes = _core.import_tflite(existing(path), shape, output, bundled_sample())
    say(notes)
    return model


def from_torch(module: Any, example: Any) -> Network:
    """A PyTorch module with its weights, through ONNX. `example` is a batch of its inputs.

    The network runs in float until it is calibrated or trained. The module is not changed.
    """
    import torch

    name = type(module).__name__
    module, example = copy.deepcopy(module).cpu().float().eval(), torch.tensor(floats(example))
    with torch.no_grad():
        expected = module(example)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.onnx")
        torch.onnx.export(module, (example[:1],), path, verbose=False)
        try:
            description, notes = _core.import_onnx(path, None, "", bundled_sample())
        except Error as error:
            raise Error(str(error).replace(str(path), name)) from None
    say(note.replace(str(path), name) for note in notes)

    network = Network(description)
    ours = network.forward(example)
    theirs = floats(expected).reshape(ours.shape)
    if any("LogSoftmax" in note for note in notes):  # it adds one number to a sample's scores
        ours, theirs = (x - x.max(axis=1, keepdims=True) for x in (ours, theirs))
    if (off := np.abs(ours - theirs).max()) > 1e-2 * np.abs(theirs).max():
        warn(f"on the example, the network's output differs from the module's by up to {off:.3g}")
    return network
