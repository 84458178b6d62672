"""The built-in layers. Each gives a description for Network.add; input sizes are inferred."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from ._description import LayerDescription, ShapeLike, shape_of
from ._habits import advising, torch_layer
from ._operation import Padding, Size

Initializer: TypeAlias = Literal["he", "xavier", "lecun"]
OutputForm: TypeAlias = Literal["auto", "codes", "float"]


def _layer(kind: str, options: dict[str, Any]) -> LayerDescription:
    return LayerDescription(kind, {k: v for k, v in options.items() if v is not None})


@advising(
    torch_layer(
        "in_channels",
        "out_channels",
        "kernel_size",
        "stride",
        "padding",
        "dilation",
        "groups",
        "bias",
    )
)
def Conv2d(
    filters: int,
    kernel: Size,
    *,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
    bias: bool = True,
    connections: Sequence[Sequence[int]] | None = None,
    init: Initializer = "he",
    output: OutputForm = "auto",
) -> LayerDescription:
    """Convolution. `connections` lists, for each filter, the input channels that feed it."""
    return _layer("conv", locals())


@advising(
    torch_layer(
        "in_channels",
        "out_channels",
        "kernel_size",
        "stride",
        "padding",
        "output_padding",
        "groups",
    )
)
def Deconv2d(
    filters: int,
    kernel: Size,
    *,
    stride: Size = 1,
    padding: Padding = 0,
    output_padding: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    bias: bool = True,
    connections: Sequence[Sequence[int]] | None = None,
    init: Initializer = "he",
    output: OutputForm = "auto",
) -> LayerDescription:
    """Transposed convolution. `padding` is cut from the output, and `output_padding` added."""
    return _layer("deconv", locals())


@advising(torch_layer("in_features", "out_features", "bias"))
def FullyConnected(
    units: int,
    *,
    bias: bool = True,
    batch_dims: int = 1,
    init: Initializer = "he",
    output: OutputForm = "auto",
) -> LayerDescription:
    """A dense layer. It flattens all axes of its input except the first `batch_dims`."""
    return _layer("fc", locals())


@advising(torch_layer("kernel_size", "stride", "padding"))
def MaxPool2d(
    size: Size = 2, *, stride: Size | None = None, padding: Padding = 0
) -> LayerDescription:
    """The maximum of each window. The stride is the size, unless given."""
    return _layer("maxpool", locals())


@advising(torch_layer("kernel_size", "stride", "padding"))
def AvgPool2d(
    size: Size = 2, *, stride: Size | None = None, padding: Padding = 0, count_padding: bool = True
) -> LayerDescription:
    """The mean of each window. The stride is the size, unless given."""
    return _layer("avgpool", locals())


@advising(torch_layer("num_features", "eps", "momentum"))
def BatchNorm(*, momentum: float = 0.1, epsilon: float = 1e-5) -> LayerDescription:
    """`momentum` is the weight of each batch in the running statistics."""
    return _layer("batchnorm", locals())


@advising(torch_layer("num_embeddings", "embedding_dim"))
def Embedding(tokens: int, channels: int, *, positions: bool = False) -> LayerDescription:
    """A learned vector for each token number. It must be the first layer, on (1, 1, steps)."""
    return _layer("embedding", locals())


@advising(torch_layer("normalized_shape", "eps"))
def LayerNorm(*, epsilon: float = 1e-5, bias: bool = True) -> LayerDescription:
    """Gives each step's channels a mean of 0 and a variance of 1, then a weight and a bias."""
    return _layer("layernorm", locals())


@advising(torch_layer("normalized_shape", "eps"))
def RmsNorm(*, epsilon: float = 1e-5) -> LayerDescription:
    """Divides each step's channels by their root mean square, and multiplies by a weight."""
    return _layer("rmsnorm", locals())


def Attention(
    layers: Sequence[str], *, heads: int = 1, causal: bool = False, rotary: bool = False
) -> LayerDescription:
    """Multi-head attention. `layers` names the queries, the keys and the values."""
    options = {"heads": heads, "causal": causal, "rotary": rotary}
    return LayerDescription("attention", options, inputs=layers)


@advising(torch_layer())
def Upsample(factor: Size = 2) -> LayerDescription:
    """Repeats each pixel."""
    return _layer("upsample", locals())


def Bilinear(
    factor: Size = 2, align: Literal["edges", "corners", "origin"] = "edges"
) -> LayerDescription:
    """Upsamples smoothly. "corners" is PyTorch's align_corners=True."""
    return _layer("bilinear", locals())


def Reshape(shape: ShapeLike) -> LayerDescription:
    """The same values in another shape."""
    return _layer("reshape", {"shape": list(shape_of(shape))})


def Slice(first: Sequence[int], count: Sequence[int]) -> LayerDescription:
    """A part of the input. Both are [channels], or [channels, rows, columns]."""
    return _layer("slice", {"first": list(first), "count": list(count)})


def Transpose(order: Sequence[int]) -> LayerDescription:
    """Reorders the axes: (1, 2, 0) turns C x H x W into H x W x C."""
    return _layer("transpose", {"order": list(order)})


@advising(torch_layer("p", "inplace"))
def Dropout(rate: float = 0.5) -> LayerDescription:
    """Sets this share of the values to 0, in training only."""
    return _layer("dropout", locals())


@advising(torch_layer("negative_slope", "inplace"))
def LeakyRelu(slope: float = 0.01) -> LayerDescription:
    """x, or slope * x below 0."""
    return _layer("leakyrelu", locals())


@advising(torch_layer("alpha", "inplace"))
def Elu(alpha: float = 1) -> LayerDescription:
    """x, or alpha * (exp(x) - 1) below 0."""
    return _layer("elu", locals())


def Clip(min: float, max: float) -> LayerDescription:
    """x, clamped to these bounds."""
    return _layer("clip", locals())


def Hardsigmoid(slope: float = 1 / 6, offset: float = 0.5) -> LayerDescription:
    """slope * x + offset, clamped to 0 and 1."""
    return _layer("hardsigmoid", locals())


def GlobalAvgPool() -> LayerDescription:
    """The mean of each channel."""
    return LayerDescription("globalavgpool")


def Flatten() -> LayerDescription:
    """All values of a sample in one row."""
    return LayerDescription("flatten")


@advising(lambda *given, **named: "write tiny.Softmax(), which works over the channels (dim=1)")
def Softmax() -> LayerDescription:
    """Softmax over the channels. A classifier does not need it, because its loss includes one."""
    return LayerDescription("softmax")


@advising(torch_layer("inplace"))
def Relu() -> LayerDescription:
    """max(x, 0)."""
    return LayerDescription("relu")


@advising(torch_layer("inplace"))
def Relu6() -> LayerDescription:
    """x, clamped to 0 and 6."""
    return LayerDescription("relu6")


def Sigmoid() -> LayerDescription:
    """1 / (1 + exp(-x))."""
    return LayerDescription("sigmoid")


@advising(torch_layer("inplace"))
def Hardswish() -> LayerDescription:
    """x * relu6(x + 3) / 6."""
    return LayerDescription("hardswish")


def Gelu(approximate: Literal["none", "tanh"] = "none") -> LayerDescription:
    """x times the probability that a standard normal number is less than x, as in PyTorch."""
    return _layer("gelu", locals())


def Tanh() -> LayerDescription:
    """tanh(x)."""
    return LayerDescription("tanh")


def Add(layers: Sequence[str]) -> LayerDescription:
    """The sum of the named layers' outputs."""
    return LayerDescription("add", inputs=layers)


def Mul(layers: Sequence[str]) -> LayerDescription:
    """The product of two layers' outputs. One of them may have a single value per channel."""
    return LayerDescription("mul", inputs=layers)


def Concat(layers: Sequence[str]) -> LayerDescription:
    """The named layers' channels, one after another."""
    return LayerDescription("concat", inputs=layers)
