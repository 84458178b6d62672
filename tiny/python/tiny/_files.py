"""Models to and from files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from . import _core
from ._description import ModelDescription, ShapeLike, Task, shape_of
from ._frozen import FrozenModel, frozen, layer_names
from ._loading import AnyPath
from ._messages import Error, say
from ._model import Samples
from ._network import Network
from ._optimizers import Optimizer
from ._tables import existing


class Footprint(NamedTuple):
    """The bytes that a model needs as C. `constants` and `code` are in flash, the others in RAM."""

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
    """Reads the optimizer from a file of save_with_optimizer, or from a checkpoint of `train`."""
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
    ram: int | None = None,
    cmake: bool = False,
    context: int = 0,
) -> Footprint:
    """Writes plain C and its header. Public names start with `prefix`, or the file's name.

    learn: "all", or the layers that go on learning on the device. Their RAM counts as `arena`.
    ram: the most bytes for the arena and the stack. To fit, layers run a few rows at a time.
    cmake: also writes a CMakeLists.txt beside the C file.
    context: the most tokens that a text model sees at a time. With 0, it is the model's own number.
    """
    held, layers = frozen(model)._held, layer_names(learn) or []
    return _core.export_c(held, Path(path), prefix, plain, interleaved, layers, ram, cmake, context)


def export_arduino(
    model: FrozenModel,
    folder: AnyPath,
    prefix: str = "",
    *,
    plain: bool = False,
    interleaved: bool = False,
    learn: str | Sequence[str] = (),
    ram: int | None = None,
    cmake: bool = False,
    context: int = 0,
) -> Footprint:
    """Writes an Arduino library: the C code of export_c, and an example sketch."""
    held, layers = frozen(model)._held, layer_names(learn) or []
    return _core.export_arduino(
        held, Path(folder), prefix, plain, interleaved, layers, ram, cmake, context
    )


def export_vectors(model: FrozenModel, folder: AnyPath, sample: Samples) -> None:
    """Writes every layer's numbers for one sample, to test a kernel or a circuit against."""
    _core.export_vectors(frozen(model)._held, Path(folder), model._batch(sample))


def export_onnx(model: Network | FrozenModel, path: AnyPath) -> None:
    """A float graph from a network, and a quantized (QDQ) graph from a frozen model."""
    _core.export_onnx(model._held, Path(path))


def export_tflite(model: FrozenModel, path: AnyPath) -> None:
    """A full-int8 file, with only the operators of TensorFlow Lite Micro."""
    _core.export_tflite(frozen(model)._held, Path(path))


InputOrder = Literal["channels-first", "channels-last"]


def named_file(path: AnyPath | None) -> str:
    return "" if path is None else str(existing(path))


def import_onnx(
    path: AnyPath,
    input: ShapeLike | None = None,
    output: str = "",
    *,
    pixels: str = "",
    input_order: InputOrder | None = None,
    task: Task | None = None,
    classes: Sequence[str] = (),
    vocabulary: AnyPath | None = None,
) -> ModelDescription:
    """For Network, or for FrozenModel if the graph is quantized, as its `frozen` tells.

    input: the shape of one sample, for a graph that leaves it open or takes it flattened.
    output: one of several outputs, or any value inside the graph.
    pixels: what the model was trained on: "0..1", "-1..1", "0..255" or "imagenet".
    input_order: how a flat input holds the channels of `input`.
    classes: the names of the classes, or the texts of a text model's tokens.
    vocabulary: the file that a text model was trained on, or a tokenizer of llama2.c.
    """
    shape = None if input is None else shape_of(input)
    model, notes = _core.import_onnx(
        existing(path),
        shape,
        output,
        pixels,
        input_order,
        task,
        list(classes),
        named_file(vocabulary),
    )
    say(notes)
    return model


def import_tflite(
    path: AnyPath,
    input: ShapeLike | None = None,
    output: str = "",
    *,
    pixels: str = "",
    input_order: InputOrder | None = None,
    task: Task | None = None,
    classes: Sequence[str] = (),
) -> ModelDescription:
    """As import_onnx. An 8-bit model gives the same codes as TensorFlow Lite's reference."""
    shape = None if input is None else shape_of(input)
    model, notes = _core.import_tflite(
        existing(path), shape, output, pixels, input_order, task, classes, ""
    )
    say(notes)
    return model
