"""Neural networks in real, exact and explained 8-bit arithmetic. docs/python.md is the manual.

net = tiny.Network(tiny.preset("lenet"))
data = tiny.load_data(tiny.bundled_sample())
tiny.train(net, data, epochs=2)
logits = tiny.freeze(net).run(data.test)
"""

# fmt: off
# isort: off
import typing as _typing

from . import _habits
from ._codes import (
    Quantization, QuantizedTensor, Range, Rescale, dequantize, quantize, quantize_on, range_of,
)
from ._compare import Comparison, LayerComparison, compare
from ._core import Random, available_isas, isa, set_isa, set_threads, threads, version
from ._custom import CustomLayer, register_layer
from ._dataset import Batch, Data, Dataset, WindowPlace, count_classes
from ._description import (
    Bend, Column, FilePatterns, LayerDescription, LayerSummary, ModelDescription, ModelInfo,
    Precision, Recipe, Scaling, Shape, SoundFeatures, SplitRule, TrainingFile, Windowing,
)
from ._explain import Recording, Trace
from ._files import (
    Footprint, export_arduino, export_c, export_onnx, export_tflite, export_vectors, import_onnx,
    import_tflite, load_description, load_frozen, load_network, load_optimizer, save,
    save_with_optimizer,
)
from ._freezing import anomaly_scores, freeze
from ._frozen import FrozenModel
from ._layers import (
    Add, Attention, AvgPool2d, BatchNorm, Bilinear, Clip, Concat, Conv2d, Deconv2d, Dropout, Elu,
    Embedding, Flatten, FullyConnected, Gelu, GlobalAvgPool, Hardsigmoid, Hardswish, LayerNorm,
    LeakyRelu, MaxPool2d, Mul, Relu, Relu6, Reshape, RmsNorm, Sigmoid, Slice, Softmax, Tanh,
    Transpose, Upsample,
)
from ._learning import Learner, find_outgrown_grids, freeze_for_learning, with_learned_state
from ._loading import bundled_sample, load_data, load_picture, load_samples, load_sounds, load_windows
from ._losses import (
    Loss, binary_cross_entropy, cross_entropy, mean_absolute_error, mean_squared_error, softmax,
    token_cross_entropy,
)
from ._masks import pixel_cross_entropy, predict_masks, write_mask
from ._messages import Divergence, Error, Note, TinyWarning
from ._network import Network, Parameter, preset, preset_names
from ._operation import Accumulators, Operation, OperationGradients
from ._optimizers import Adagrad, Adam, AdamW, Nesterov, Optimizer, RmsProp, Sgd, clip_gradients
from ._results import BatchResult, EpochResult, Evaluation
from ._sound import (
    Sound, load_features, read_sound, resample, sound_features, usual_features, with_features,
)
from ._text import GeneratedText, generate, gpt, import_llama, load_text, to_text, to_tokens
from ._torch import from_torch
from ._training import Schedule, calibrate, evaluate, train

__all__ = [
    "Accumulators", "Adagrad", "Adam", "AdamW", "Add", "Attention", "AvgPool2d", "Batch",
    "BatchNorm", "BatchResult", "Bend", "Bilinear", "Clip", "Column", "Comparison", "Concat",
    "Conv2d", "CustomLayer", "Data", "Dataset", "Deconv2d", "Divergence", "Dropout", "Elu",
    "Embedding", "EpochResult", "Error", "Evaluation", "FilePatterns", "Flatten", "Footprint",
    "FrozenModel", "FullyConnected", "Gelu", "GeneratedText", "GlobalAvgPool", "Hardsigmoid",
    "Hardswish", "LayerComparison", "LayerDescription", "LayerNorm", "LayerSummary", "LeakyRelu",
    "Learner", "Loss", "MaxPool2d", "ModelDescription", "ModelInfo", "Mul", "Nesterov", "Network",
    "Note", "Operation", "OperationGradients", "Optimizer", "Parameter", "Precision",
    "Quantization", "QuantizedTensor", "Random", "Range", "Recipe", "Recording", "Relu", "Relu6",
    "Rescale", "Reshape", "RmsNorm", "RmsProp", "Scaling", "Schedule", "Sgd", "Shape", "Sigmoid",
    "Slice", "Softmax", "Sound", "SoundFeatures", "SplitRule", "Tanh", "TinyWarning", "Trace",
    "TrainingFile", "Transpose", "Upsample", "WindowPlace", "Windowing", "anomaly_scores",
    "available_isas", "binary_cross_entropy", "bundled_sample", "calibrate", "clip_gradients",
    "compare", "count_classes", "cross_entropy", "dequantize", "evaluate", "export_arduino",
    "export_c", "export_onnx", "export_tflite", "export_vectors", "find_outgrown_grids", "freeze",
    "freeze_for_learning", "from_torch", "generate", "gpt", "import_llama", "import_onnx",
    "import_tflite", "isa", "load_data", "load_description", "load_features", "load_frozen",
    "load_network", "load_optimizer", "load_picture", "load_samples", "load_sounds", "load_text",
    "load_windows", "mean_absolute_error", "mean_squared_error", "pixel_cross_entropy",
    "predict_masks", "preset", "preset_names", "quantize", "quantize_on", "range_of", "read_sound",
    "register_layer", "resample", "save", "save_with_optimizer", "set_isa", "set_threads",
    "softmax", "sound_features", "threads", "to_text", "to_tokens", "token_cross_entropy", "train",
    "usual_features", "version", "with_features", "with_learned_state", "write_mask",
]
# fmt: on

__version__ = version()

# A pickle then names `tiny.Network`, and so still opens when the private modules have changed.
for _name in __all__:
    if isinstance(_type := globals()[_name], type):
        _type.__module__ = __name__

if not _typing.TYPE_CHECKING:  # a type checker would otherwise accept every name

    def __getattr__(name):
        # PyTorch has other capitals in names such as ReLU and SGD.
        ours = {each.lower(): each for each in __all__}.get(name.lower())
        spellings = {name: f"write tiny.{ours}"} if ours else {}
        _habits.no_attribute("module 'tiny'", name, spellings | _habits.PACKAGE)
