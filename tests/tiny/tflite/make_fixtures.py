"""Writes fixtures/: small models from TensorFlow's converter, and what its reference kernels give
for each. Any .tflite files that are named get only their answers, in published/. It needs
TensorFlow.

NAME.txt has a line for each operator's codes: its name, their number, and their CRC-32 with the
channels last and first. The last line is "output" and the real outputs, with the channels first.
"""

import io
import sys
import zipfile
import zlib
from pathlib import Path

import compare
import flatbuffers
import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

HERE = Path(__file__).parent


def picture(batch=1):
    x = keras.Input((9, 10, 3), batch)
    y = layers.Conv2D(4, 3, padding="same", activation="relu")(x)
    y = layers.DepthwiseConv2D(3, 2, "same", depth_multiplier=2, activation="relu6")(y)
    z = layers.Conv2D(8, (2, 3), dilation_rate=2)(layers.ZeroPadding2D(((2, 0), (1, 3)))(y))
    y = layers.ReLU()(layers.Add()([y, layers.AveragePooling2D(3, 1, "same")(z)]))
    gate = layers.Conv2D(8, 1, activation="sigmoid")(layers.GlobalAvgPool2D(keepdims=True)(y))
    y = layers.Conv2DTranspose(3, 3, 2, "same")(layers.Multiply()([y, gate]))
    y = layers.Concatenate()([y, layers.Conv2D(2, 1, activation="relu")(y)])
    y = layers.Flatten()(layers.MaxPooling2D(3, 3, "same")(y))
    return keras.Model(x, layers.Dense(5, "softmax")(layers.Dense(14, "relu")(y)))


def activations(batch=1):
    x = keras.Input((64,), batch)
    y = x * 4
    names = "hard_silu", "tanh", "leaky_relu", "sigmoid", "hard_sigmoid", "silu", "relu6"
    parts = [layers.Activation(name)(y) for name in names]
    parts += [keras.ops.clip(y, -1, 1), parts[0] - parts[1], 0.3 - y]
    return keras.Model(x, layers.Concatenate()(parts))


def elu(batch=1):
    x = keras.Input((200,), batch)
    return keras.Model(x, layers.ELU()(x))


def gelu(batch=1):
    x = keras.Input((200,), batch)
    return keras.Model(x, keras.ops.gelu(keras.ops.gelu(x * 4 - 2, False) * 3 - 2, True))


def signal(batch=1):
    x = keras.Input((20, 3), batch)
    y = layers.MaxPooling1D()(layers.Conv1D(4, 3, activation="relu")(x))
    y = layers.AveragePooling1D(2)(layers.Conv1D(6, 3, padding="causal")(y))
    y = layers.Dense(5, "relu")(y)
    return keras.Model(x, layers.Dense(1, "sigmoid")(layers.GlobalAvgPool1D()(y)))


def shapes(batch=1):
    x = keras.Input((6, 5, 2), batch)
    a, b = keras.ops.split(layers.Conv2D(6, 2)(x), 2, axis=-1)
    y = layers.Concatenate(axis=1)([a, layers.Cropping2D(((1, 1), (0, 0)))(b)])
    y = layers.Conv2D(3, 1)(layers.Permute((3, 1, 2))(y[:, ::2]))
    y = layers.UpSampling2D((2, 1))(layers.Reshape((2, 6, 3))(y))
    return keras.Model(x, layers.Conv2DTranspose(2, (2, 3), (3, 2))(y))


def dilated():
    """With a free batch, the converter puts SPACE_TO_BATCH_ND before each convolution."""
    x = keras.Input((9, 10, 3))
    y = layers.Conv2D(4, 3, dilation_rate=2, padding="same", activation="relu")(x)
    return keras.Model(x, layers.DepthwiseConv2D((3, 2), dilation_rate=(3, 4))(y))


def causal():
    x = keras.Input((21, 3))
    y = layers.Conv1D(4, 3, dilation_rate=2, padding="causal", activation="relu")(x)
    return keras.Model(x, layers.SeparableConv1D(4, 3, dilation_rate=4, padding="same")(y))


def rescaling():
    """The converter folds the division into the weights."""
    x = keras.Input((8, 8, 1), 1)
    y = layers.Conv2D(4, 3, activation="relu")(layers.Rescaling(1 / 255)(x))
    return keras.Model(x, layers.Dense(2)(layers.Flatten()(y)))


def colours():
    x = keras.Input((8, 8, 3), 1)
    return keras.Model(x, layers.Dense(2, "softmax")(layers.GlobalAvgPool2D()(x)))


def with_metadata(contents, mean, deviation, labels):
    """Adds metadata as the Support Library does. A field's number is its place in that schema."""
    builder = flatbuffers.Builder()

    def table(tables, numbers=None):
        builder.StartObject(8)
        for place, offset in tables.items():
            builder.PrependUOffsetTRelativeSlot(place, offset, 0)
        for place, number in (numbers or {}).items():
            builder.PrependInt8Slot(place, number, 0)
        return builder.EndObject()

    def list_of(item):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    mean, deviation = (builder.CreateNumpyVector(np.float32(x)) for x in (mean, deviation))
    given = table({4: list_of(table({1: table({0: mean, 1: deviation})}, {0: 1}))})
    result = table({6: list_of(table({0: builder.CreateString("labels.txt")}, {2: 2}))})
    builder.Finish(table({3: list_of(table({2: list_of(given), 3: list_of(result)}))}), b"M001")

    model = flatbuffer_utils.convert_bytearray_to_object(contents)
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = np.frombuffer(builder.Output(), np.uint8)
    model.metadata.append(schema.MetadataT())
    model.metadata[-1].name, model.metadata[-1].buffer = "TFLITE_METADATA", len(model.buffers) - 1
    file = io.BytesIO(flatbuffer_utils.convert_object_to_bytearray(model))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo("about.txt"), "Not the labels.")
        archive.writestr(zipfile.ZipInfo("labels.txt"), labels, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def unsupported():
    x = keras.Input((4,), 1)
    return keras.Model(x, [keras.ops.sin(keras.ops.exp(x)), layers.Dense(2)(x)])


def converted(make, form):
    keras.utils.set_random_seed(1)
    model, random = make(), np.random.default_rng(1)
    for weights in model.weights:
        if weights.ndim == 1:
            weights.assign(random.uniform(-0.2, 0.2, weights.shape))
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [] if form == "float" else [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if "int8" in form:
        samples = random.uniform(-0.5, 1, (20, 1, *model.input_shape[1:])).astype(np.float32)
        converter.representative_dataset = lambda: ([sample] for sample in samples)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        ends = {"int8": tf.int8, "int8-in-uint8": tf.uint8, "int8-in-float": tf.float32}[form]
        converter.inference_input_type = converter.inference_output_type = ends
    return converter.convert()


def old_uint8():
    """As TensorFlow 1 made them: one scale a tensor, and weights with a zero point."""
    random, v1 = np.random.default_rng(1), tf.compat.v1

    def grid(x, low, high):
        return tf.quantization.fake_quant_with_min_max_args(x, low, high)

    def weights(*shape):
        return grid(random.uniform(-0.3, 0.4, shape).astype(np.float32), -0.3, 0.4)

    def bias(count):
        return random.uniform(-0.2, 0.2, count).astype(np.float32)

    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, (1, 9, 10, 3), "x")
        a = grid(tf.nn.relu6(tf.nn.conv2d(x, weights(3, 3, 3, 4), 2, "SAME") + bias(4)), 0, 3)
        b = tf.nn.depthwise_conv2d(a, weights(3, 3, 4, 1), [1] * 4, "SAME") + bias(4)
        y = grid(a + grid(b, -1, 2), -1, 4)
        y = grid(tf.concat([grid(y * a, -1, 5), a], 3), -1, 5)
        y = tf.reshape(tf.nn.avg_pool2d(y, 2, 2, "SAME"), (1, 72))
        y = grid(y @ weights(72, 5) + bias(5), -6, 8)
        converter = v1.lite.TFLiteConverter.from_session(session, [x], [y])
        converter.inference_type = tf.uint8
        converter.quantized_input_stats = {"x": (100, 127.5)}
        return converter.convert()


def answers(path):
    interpreter = compare.interpreter_of(path)
    given, _ = compare.inputs_for(interpreter.get_input_details()[0])
    outputs = compare.outputs_by_operator(interpreter, given)
    for name, _, values in compare.with_codes(outputs):
        checks = (zlib.crc32(codes) for codes in compare.both_orders(compare.as_uint8(values)))
        yield " ".join(map(str, (name, values.size, *checks)))
    _, tensor, values = outputs[-1]
    scale, zero_point = tensor["quantization"]
    reals = (compare.both_orders(values)[1].astype(float) - zero_point) * (scale or 1)
    yield "output " + " ".join(f"{real:.6g}" for real in reals[:40])


def main():
    if len(sys.argv) > 1:
        for path in map(Path, sys.argv[1:]):
            (HERE / "published" / f"{path.stem}.txt").write_text("\n".join(answers(path)) + "\n")
        return
    forms = {
        picture: ("int8", "float", "float16", "weights"),
        activations: ("int8-in-float", "float"),
        elu: ("int8",),
        gelu: ("int8", "float"),
        signal: ("int8-in-uint8", "float"),
        shapes: ("int8", "float"),
        dilated: ("int8", "float"),
        causal: ("int8", "float"),
    }
    files = {f"{m.__name__}-{form}": converted(m, form) for m in forms for form in forms[m]}
    for name, contents in (files | {"old-uint8": old_uint8()}).items():
        path = HERE / "fixtures" / f"{name}.tflite"
        path.write_bytes(contents)
        path.with_suffix(".txt").write_text("\n".join(answers(path)) + "\n")
    (HERE / "fixtures/unsupported.tflite").write_bytes(converted(unsupported, "float"))
    (HERE / "fixtures/rescaling.tflite").write_bytes(converted(rescaling, "float"))
    labelled = with_metadata(converted(colours, "float"), [0, 51, 255], [51], "sea\r\nred sky\r\n")
    (HERE / "fixtures/labelled.tflite").write_bytes(labelled)


if __name__ == "__main__":
    main()
