"""Calls that are right in PyTorch but not here. Each gets an error that says what to write."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Advice = Callable[..., str | None]

_NETWORK = "write tiny.Network(input_shape, [layer, ...])"
_SAVE = "write tiny.save(net, path), and later tiny.load_network(path)"
_CLEARING = "optimizer.step clears the gradients; to clear them sooner, write net.clear_gradients()"
_SIGNAL = "a signal has the shape (channels, 1, steps), so write"

PACKAGE = {
    "Linear": "write tiny.FullyConnected(out_features); the size of the input is inferred",
    "Conv1d": f"{_SIGNAL} tiny.Conv2d(out_channels, (1, kernel_size))",
    "MaxPool1d": f"{_SIGNAL} tiny.MaxPool2d((1, kernel_size))",
    "AvgPool1d": f"{_SIGNAL} tiny.AvgPool2d((1, kernel_size))",
    "ConvTranspose2d": "write tiny.Deconv2d(out_channels, kernel_size)",
    "AdaptiveAvgPool2d": "for an output of 1x1, write tiny.GlobalAvgPool()",
    "BatchNorm1d": "write tiny.BatchNorm()",
    "BatchNorm2d": "write tiny.BatchNorm()",
    "Sequential": _NETWORK,
    "Module": f"{_NETWORK}; a layer of your own is a subclass of tiny.CustomLayer",
    "nn": "the layers are in the package itself, so write tiny.Conv2d or tiny.FullyConnected",
    "optim": "the optimizers are in the package itself, so write tiny.Adam(lr=0.002)",
    "CrossEntropyLoss": "write loss = tiny.cross_entropy(logits, labels)",
    "MSELoss": "write loss = tiny.mean_squared_error(output, targets)",
    "L1Loss": "write loss = tiny.mean_absolute_error(output, targets)",
    "BCELoss": "write loss = tiny.binary_cross_entropy(output, targets)",
    "DataLoader": "write dataset.batches(64, tiny.Random(1))",
    "TensorDataset": "write tiny.Dataset(x, labels)",
    "tensor": "use a NumPy array or a PyTorch tensor",
    "Tensor": "use a NumPy array or a PyTorch tensor",
    "no_grad": "you do not need it, because only net.backward computes gradients",
    "manual_seed": "write tiny.Network(..., seed=1)",
    "load": "write tiny.load_network(path) or tiny.load_frozen(path)",
}

_ANY_MODEL = {
    "fit": "write tiny.train(net, tiny.Dataset(x, labels))",
    "evaluate": "write tiny.evaluate(net, tiny.Dataset(x, labels))",
    "summary": "write print(net)",
    "cuda": "tiny computes only on the CPU, so leave this call out",
    **dict.fromkeys(
        ["children", "named_children", "modules", "named_modules"], "write net.layers()"
    ),
}

NETWORK = _ANY_MODEL | {
    "run": "write net(x)",
    "save": _SAVE,
    "load_state_dict": (
        f"a model also has ranges and a scaling, so {_SAVE}; copy.deepcopy(net) keeps a copy in "
        "memory, and tiny.from_torch(module, example) takes the weights of a PyTorch module"
    ),
    "zero_grad": _CLEARING,
    "requires_grad_": "write net.set_trainable(layer, False) for each layer to hold fixed",
    "freeze": "tiny.freeze(net) makes a model of integers; net.set_trainable holds a layer fixed",
    "register_forward_hook": "call net(x), and then read net.values(layer)",
}

FROZEN_MODEL = _ANY_MODEL | {
    "forward": "write model(x)",
    "save": "write tiny.save(model, path), and later tiny.load_frozen(path)",
    "train": "write tiny.train(model, data), which learns in integers",
    **dict.fromkeys(
        ["parameter", "parameters", "named_parameters", "state_dict"],
        "its weights are codes, which are the `arrays` of each of model.describe().layers",
    ),
}

PARAMETER = {
    **dict.fromkeys(["data", "detach", "numpy"], "read or assign its `value`, a NumPy array"),
    "grad": "read or assign its `gradient`",
    **dict.fromkeys(
        ["requires_grad", "requires_grad_"], "write net.set_trainable(layer, False) for its layer"
    ),
}

OPTIMIZER = {
    "zero_grad": _CLEARING,
    **dict.fromkeys(["lr", "param_groups"], "read or assign optimizer.learning_rate"),
    "state_dict": "write tiny.save_with_optimizer(net, optimizer, path)",
    "load_state_dict": "write tiny.load_optimizer(path)",
}

# PyTorch's keywords for layers, and ours. None marks a keyword that a layer here does not need.
_LAYER_KEYWORDS = {
    "out_channels": "filters",
    "out_features": "units",
    "num_embeddings": "tokens",
    "embedding_dim": "channels",
    "eps": "epsilon",
    "p": "rate",
    "negative_slope": "slope",
    "scale_factor": "factor",
    "count_include_pad": "count_padding",
    **dict.fromkeys(["in_channels", "in_features", "num_features", "normalized_shape", "inplace"]),
}


def no_attribute(owner: str, name: str, advice: Mapping[str, str]) -> NoReturn:
    """Raises Python's usual error, with the advice for this name if there is any."""
    remedy = f"; {advice[name]}" if name in advice else ""
    raise AttributeError(f"{owner} has no attribute {name!r}{remedy}")


class AdvisesOnAttributes:
    """Gives advice when an attribute that only PyTorch has is read or assigned."""

    _in_words: ClassVar[str]  # how the error names the object
    _advice: ClassVar[Mapping[str, str]]

    if not TYPE_CHECKING:  # a type checker would otherwise accept every attribute

        def __getattr__(self, name):
            no_attribute(self._in_words, name, self._advice)

        def __setattr__(self, name, value):
            if name in self._advice:  # assigning it would do nothing
                no_attribute(self._in_words, name, self._advice)
            super().__setattr__(name, value)


def advising(
    advise: Advice,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """If a call's arguments do not fit the function, `advise` may say what to write instead.

    It is given the function and then the same arguments.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def advised(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
            try:
                return function(*given, **named)
            except TypeError as error:
                if _accepts(function, *given, **named):
                    raise
                if not (advice := advise(function, *given, **named)):
                    raise
                raise TypeError(f"{error}; {advice}") from None

        return advised

    return decorate


def _accepts(function: Callable[..., object], /, *given: object, **named: object) -> bool:
    try:
        inspect.signature(function).bind(*given, **named)
    except TypeError:
        return False
    return True


def torch_layer(*positions: str) -> Advice:
    """Rewrites a call of PyTorch's layer, whose positional arguments have these names."""

    def advise(layer: Callable[..., object], /, *given: object, **named: object) -> str | None:
        ours = inspect.signature(layer).parameters
        keywords = _LAYER_KEYWORDS | {"kernel_size": "kernel" if "kernel" in ours else "size"}
        # In Conv2d(6, kernel_size=5), the input's size has been left out already.
        is_short = len(given) == 1 and positions[:1] == ("in_channels",)
        theirs = dict(zip(positions[is_short and "out_channels" not in named :], given)) | named
        options = {
            key: value for name, value in theirs.items() if (key := keywords.get(name, name))
        }
        if len(given) > len(positions) or not _accepts(layer, **options):
            return None
        needed = [name for name, each in ours.items() if each.default is each.empty]
        words = [repr(options.pop(name)) for name in needed]
        words += [f"{name}={value!r}" for name, value in options.items()]
        return f"write tiny.{layer.__name__}({', '.join(words)})"

    return advise


def optimizer_keywords(_: object, /, *given: object, **named: Any) -> str | None:
    if "betas" in named:
        return "write momentum=beta1, beta2=beta2 in place of betas"
    if "nesterov" in named:
        return "write tiny.Nesterov(...)"
    return "write epsilon in place of eps" if "eps" in named else None


def training_arguments(_: object, /, *given: object, **named: object) -> str | None:
    if len(given) > 2 and isinstance(given[2], int):
        return f"write epochs={given[2]}"
    if len(given) > 2 or {"x", "y", "labels", "targets", "validation_data"} & named.keys():
        return (
            "write tiny.train(net, tiny.Dataset(x, labels)) or tiny.Dataset(x, targets=y); "
            "with test data, write tiny.train(net, tiny.Data(train, test))"
        )
    return "write optimizer=tiny.Adam(lr=...)" if "lr" in named else None
