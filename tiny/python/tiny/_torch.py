"""A PyTorch module as a Network."""

import ast
import copy
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import Floats, floats, numbers
from ._description import ModelDescription
from ._files import named_file
from ._loading import AnyPath
from ._messages import Error, log, say, warn
from ._network import Network, is_torch_module


def from_torch(
    module: Any,
    example: Any,
    *,
    pixels: str = "",
    classes: Sequence[str] = (),
    vocabulary: AnyPath | None = None,
) -> Network:
    """A PyTorch module with its weights, through ONNX. `example` is a batch of its inputs.

    The network runs in float until it is calibrated or trained. The module is not changed.
    A layer whose weight has requires_grad=False is held fixed.

    `pixels` is what the module was trained on, as for import_onnx. If it is not given, an example
    of uint8 means "0..255", because the module gets the example's values as they are.

    For a text model, `example` holds token numbers, and its length becomes the context. `classes`
    lists the texts of the tokens. Or `vocabulary` names the file that the module was trained on.
    """
    import torch

    if not is_torch_module(module):
        raise TypeError(
            f"expected a torch.nn.Module, got a {type(module).__name__}; "
            "for data, write tiny.Dataset.from_torch(dataset_or_loader)"
        )
    module, given = copy.deepcopy(module).cpu().float().eval(), numbers(example)
    example = torch.tensor(floats(given))
    has_embedding = any(isinstance(part, torch.nn.Embedding) for part in module.modules())
    if has_embedding and given.ndim == 2 and given.dtype.kind in "iu":
        example = example.long()
    elif not pixels and given.dtype == np.uint8:
        pixels = "0..255"
    expected, ran = _run(module, example)

    def convert(source: Any) -> tuple[ModelDescription, list[str]]:
        return _import(source, example[:1], pixels, list(classes), named_file(vocabulary))

    description, notes = convert(module)
    say(notes)
    network = Network(description)
    _report_folding(ran, description)
    _keep_fixed_layers(module, network, lambda changed: convert(changed)[0])
    if isinstance(expected, tuple):  # such as the logits, and None for the loss
        expected = next(part for part in expected if part is not None)
    _check_example(network, floats(example), floats(expected), " ".join(notes))
    return network


def _run(module: Any, example: Any) -> tuple[Any, set[Any]]:
    """The module's output, and those of its parts that took part in it."""
    import torch

    ran: set[Any] = set()
    hooks = [part.register_forward_hook(lambda it, *_: ran.add(it)) for part in module.modules()]
    with torch.no_grad():
        output = module(example)
    for hook in hooks:
        hook.remove()
    return output, ran


def _import(
    module: Any, example: Any, pixels: str, classes: list[str], vocabulary: str
) -> tuple[ModelDescription, list[str]]:
    import torch

    name = type(module).__name__
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.onnx")
        opset = 23 if torch.__version__ >= "2.9" else None  # 23 has an operator for attention
        try:
            program = torch.onnx.export(
                module, (example,), path, opset_version=opset, verbose=False
            )
        except torch.onnx.OnnxExporterError as error:
            raise Error(
                f"{name}: PyTorch cannot export it to ONNX, for the reason that is shown above; "
                "common causes are a recurrent layer, and an `if` that depends on a tensor's values"
            ) from error
        try:
            description, notes = _core.import_onnx(
                path, None, "", pixels, None, None, classes, vocabulary
            )
        except Error as error:
            text = str(error).replace(str(path), name)
            raise Error(text + _source_of_node(text, program, module)) from None
    return description, [note.replace(str(path), name) for note in notes]


def _source_of_node(error: str, program: Any, module: Any) -> str:
    """Says which parts of the module made the ONNX nodes that an error names."""
    parts, places = dict(module.named_modules()), []
    for node in program.model.graph if program is not None else ():
        if f'"{node.name}"' not in error:
            continue
        # The paths of the modules around the node, from the outermost, and then the node's name.
        scopes = ast.literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "[]"))
        path = next((scope for scope in reversed(scopes[:-1]) if scope in parts), "")
        places.append(
            f'the module "{path}" ({type(parts[path]).__name__})' if path else "`forward`"
        )
    return f". In your code, change {' and '.join(dict.fromkeys(places))}" if places else ""


def _is_batch_norm(part: Any) -> bool:
    import torch

    return isinstance(part, torch.nn.modules.batchnorm._BatchNorm)


def _report_folding(ran: set[Any], model: ModelDescription) -> None:
    """PyTorch's exporter merges a batch norm into the layer with weights before it."""
    given = sum(map(_is_batch_norm, ran))
    folded = given - sum(layer.kind == "batchnorm" for layer in model.layers)
    if folded > 0:
        # The user has made no mistake, so this is no TinyWarning. Python shows this level by default.
        log.warning(
            "from_torch has folded %d of %d batch norm layers into the weights before them. The "
            "outputs stay the same, but further training no longer normalizes each batch there.",
            folded,
            given,
        )


def _keep_fixed_layers(
    module: Any, network: Network, convert: Callable[[Any], ModelDescription]
) -> None:
    """Holds each layer fixed whose weight has requires_grad=False. This changes the module."""
    fixed = [weight for weight in module.parameters() if not weight.requires_grad]
    if not fixed:
        return
    layers = [layer for layer in network.describe().layers if "weight" in layer.arrays]
    if len(fixed) < len(list(module.parameters())):
        _warn_of_split_layers(module)
        # The export renames, transposes, splits and folds weights. So we mark the fixed weights,
        # export again, and look for the marks. A matrix or a filter changes its sign. A norm's
        # weight is doubled, which changes no sign in a layer that the norm is folded into.
        for weight in fixed:
            weight.data *= -1 if weight.ndim > 1 else 2
        marked = {layer.name: layer.arrays.get("weight") for layer in convert(module).layers}
        layers = [x for x in layers if _is_marked(x.arrays["weight"], marked.get(x.name))]
    for layer in layers:
        network.set_trainable(layer.name, False)
    log.info("These layers are held fixed: %s", ", ".join(layer.name for layer in layers))


def _is_marked(before: Any, after: Any) -> bool:
    if after is None or after.shape != before.shape:
        return False
    return bool((before * after < 0).any() if before.ndim > 1 else (before != after).any())


def _warn_of_split_layers(module: Any) -> None:
    for path, part in module.named_modules():
        own = dict(part.named_parameters(recurse=False))
        if {"weight", "bias"} <= own.keys() and (
            own["weight"].requires_grad != own["bias"].requires_grad
        ):
            warn(
                f'"{path}" has requires_grad=False for only one of its weight and its bias. '
                "A layer here learns or is held fixed as a whole, so the bias follows the weight"
            )


def _check_example(network: Network, example: Floats, theirs: Floats, notes: str) -> None:
    """Compares the network with the module's output. The notes say what the import has changed."""
    if "here, with the channels first" in notes:
        example = np.moveaxis(example, -1, 1).reshape(len(example), *network.input_shape)
    ours = network.forward(example)
    if "channels moved to the front" in notes:
        ours = np.moveaxis(ours.reshape(*ours.shape[:2], -1), 1, 2)
    if "only for its last step" in notes:
        ours = ours[..., -1]
    theirs = theirs.reshape(ours.shape)
    if "LogSoftmax" in notes:  # it adds one number to a sample's scores
        ours, theirs = (x - x.max(axis=1, keepdims=True) for x in (ours, theirs))
    if (off := np.abs(ours - theirs).max()) > 1e-2 * np.abs(theirs).max():
        fault = f"on the example, the network's output differs from the module's by up to {off:.3g}"
        if any(layer.kind == "attention" for layer in network.layers()):
            raise Error(f"{fault}; the batch must be the first axis, as with batch_first=True")
        warn(fault)
