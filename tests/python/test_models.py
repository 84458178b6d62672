import copy
import inspect
import pickle
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tiny


def every_layer():
    net = tiny.Network((2, 8, 8), arithmetic="float")
    net.add(tiny.Conv2d(4, 3, padding="same"), "stem")
    for layer in tiny.BatchNorm(), tiny.Relu(), tiny.MaxPool2d(), tiny.Deconv2d(4, 2, stride=2):
        net.add(layer)
    net.add(tiny.Add(["stem", "deconv1"]), "sum")
    net.add(tiny.GlobalAvgPool())
    net.add(tiny.Sigmoid(), "gate")
    net.add(tiny.Mul(["sum", "gate"]), "gated")
    net.add(tiny.Concat(["gated", "input"]))
    for layer in (
        *(tiny.Transpose((0, 2, 1)), tiny.Slice([0], [6]), tiny.Clip(-1, 2), tiny.Hardsigmoid()),
        *(tiny.AvgPool2d((4, 2)), tiny.Upsample(), tiny.Reshape((6, 8, 4)), tiny.Flatten()),
        *(tiny.Relu6(), tiny.Hardswish(), tiny.Elu(), tiny.LeakyRelu(np.float32(0.5)), tiny.Tanh()),
        *(tiny.Gelu(), tiny.Gelu("tanh")),
        *(tiny.Dropout(), tiny.FullyConnected(np.int64(3)), tiny.Softmax()),
    ):
        net.add(layer)
    return net


def test_every_layer_runs_and_is_described():
    net = every_layer()
    assert_allclose(net.forward(np.ones((5, 2, 8, 8))).sum(axis=1), 1, rtol=1e-6)
    options = {layer.kind: layer.options for layer in net.describe().layers}
    assert options["leakyrelu"] == {"slope": 0.5}
    assert options["avgpool"]["stride"] == [4, 2]
    assert tiny.Network(net.describe()).describe() == net.describe()
    assert net.layers()[0] == tiny.LayerSummary("stem", "conv", ["input"], (4, 8, 8), 76, 4608)


def test_a_transformer_block_freezes_to_the_same_values():
    net = tiny.Network((1, 1, 3), [tiny.Embedding(300, 4, positions=True), tiny.LayerNorm()])
    net.add(tiny.RmsNorm(), "norm")
    net.add(tiny.Attention(["norm"] * 3, heads=2, causal=True, rotary=True))
    tokens = np.array([299, 0, 256], np.float32).reshape(1, 1, 1, 3)
    net.forward(tokens, "train")
    frozen = tiny.freeze(net)
    assert_allclose(frozen.run(tokens), net.forward(tokens))
    assert frozen.input_codes(tokens).ravel().tolist() == [43, 1, 0, 0, 0, 1]


def test_a_wrong_layer_is_refused_and_changes_nothing():
    net = every_layer()
    before = net.describe()
    with pytest.raises(tiny.Error, match="larger than"):
        net.add(tiny.Conv2d(4, 3))
    with pytest.raises(tiny.Error, match='did you mean "units"'):
        net.add(tiny.LayerDescription("fc", {"unit": 3}))
    with pytest.raises(TypeError, match=r"tiny.Relu\(\)"):
        net.add(tiny.Relu)
    with pytest.raises(tiny.Error, match='did you mean "int8"'):
        net.set_arithmetic("int9")
    with pytest.raises(tiny.Error, match="deviation|mean"):
        net.set_info(recipe=tiny.Recipe(input=tiny.Scaling([0, 0, 0], [1])))
    assert net.describe() == before


def test_settings(lenet):
    lenet.set_precision(weight_bits=4, weights="per-tensor")
    lenet.set_arithmetic("simulated")
    lenet.set_arithmetic("float", layer="fc3")
    lenet.set_trainable("conv1", False)
    lenet.set_range("conv1", (0, 2))
    lenet.set_info(classes=list("abcdefghij"))
    again = pickle.loads(pickle.dumps(lenet))
    assert again.precision == tiny.Precision("simulated", weight_bits=4, weights="per-tensor")
    assert again.describe().layers[-1].options["arithmetic"] == "float"
    assert again.parameters()[0].name == "conv2.weight"
    assert again.range("relu1") == (0, 2)
    assert again.range_owners()[:3] == ["input", "conv1", "conv2"]
    assert (again.info.classes[9], again.info.prepare) == ("j", "digits")
    again.set_arithmetic(None, layer="fc3")
    assert "arithmetic" not in again.describe().layers[-1].options


def test_a_parameter_changes_by_assignment_only():
    net = tiny.Network(3, [tiny.FullyConnected(2)], arithmetic="float")
    weight, bias = net.parameters()
    weight.value = [[1, 2, 3], [4, 5, 6]]
    bias.value = 10
    assert net.forward([[1, 0, 1]], "train").tolist() == [[14, 20]]
    assert net.backward([[1, 0]], input_gradient=True).tolist() == [[1, 2, 3]]
    assert weight.gradient.squeeze().tolist() == [[1, 0, 1], [0, 0, 0]]
    with pytest.raises(ValueError, match="read-only"):
        weight.value[0] = 0
    with pytest.raises(tiny.Error, match=r"got \(3, 2\)"):
        weight.value = np.ones((3, 2))
    net.clear_gradients()
    assert not weight.gradient.any()


def test_frozen_codes(frozen, digits):
    pixels = digits.test.inputs[:4]
    codes = frozen.input_codes(pixels)
    assert_array_equal(codes, frozen.input_quantization().code(pixels / np.float32(255)))
    output = frozen.run_codes(codes)
    assert_array_equal(frozen.output_values(output), frozen.run(pixels))
    assert frozen.codes("fc3", pixels) == tiny.QuantizedTensor(output, frozen.output_quantization())
    assert frozen.codes("conv1", pixels).grid() == frozen.quantization("conv1")
    with pytest.raises(tiny.Error, match="whole numbers"):
        frozen.run_codes(pixels / 255)


@pytest.mark.parametrize("name", ["a.tiny", Path("ü b.json")])
def test_files_and_pickles(name, trained, frozen):
    for model, load in (trained, tiny.load_network), (frozen, tiny.load_frozen):
        tiny.save(model, name)
        for again in load(name), pickle.loads(pickle.dumps(model)), copy.copy(model):
            assert again.describe() == model.describe() == tiny.load_description(name)
    assert b"tiny._" not in pickle.dumps([trained, frozen, tiny.Adam(), tiny.Random()])
    with pytest.raises(tiny.Error, match="load it with load_frozen"):
        tiny.load_network(name)


def test_wrong_files(frozen):
    with pytest.raises(FileNotFoundError):
        tiny.load_frozen("missing.tiny")
    with pytest.raises(tiny.Error, match="export_onnx"):
        tiny.save(frozen, "model.ONNX")
    Path(name := "not utf-8 \udcff.tiny").write_bytes(b"\xff" * 99)
    with pytest.raises(tiny.Error, match="not utf-8"):
        tiny.load_frozen(name)


def test_every_released_file_passes_through_unchanged():
    paths = list((Path(__file__).parents[1] / "tiny/files").glob("version*/*.tiny"))
    assert {path.parent.name for path in paths} >= {"version1", "version2"}
    for path in paths:
        description = tiny.load_description(path)
        tiny.save(description, "again.tiny")
        assert tiny.load_description("again.tiny") == description


def test_onnx_both_ways(lenet, frozen, digits):
    images = digits.test.inputs[:8] / np.float32(255)
    lenet.set_arithmetic("float")
    tiny.export_onnx(lenet, "float.onnx")
    session = onnxruntime.InferenceSession("float.onnx")
    (theirs,) = session.run(None, {session.get_inputs()[0].name: images})
    assert_allclose(lenet.forward(images), theirs.reshape(8, 10), atol=1e-4)
    tiny.export_onnx(frozen, "frozen.onnx")
    again = tiny.FrozenModel(tiny.import_onnx("frozen.onnx"))
    assert_array_equal(again.run(images), frozen.run(images))


def test_onnx_runtime_gets_a_large_output_padding_right():
    net = tiny.Network((2, 3, 4), arithmetic="float")
    net.add(tiny.Deconv2d(3, 1, dilation=2, output_padding=1))
    tiny.export_onnx(net, "padded.onnx")
    x = np.random.default_rng(1).random((2, 2, 3, 4), np.float32)
    (theirs,) = onnxruntime.InferenceSession("padded.onnx").run(None, {"input": x})
    assert_allclose(net.forward(x), theirs, atol=1e-6)


def test_tflite_both_ways(lenet, frozen, digits):
    images = digits.test.inputs[:200] / np.float32(255)
    tiny.export_tflite(frozen, "lenet.tflite")
    again = tiny.FrozenModel(tiny.import_tflite("lenet.tflite"))
    assert_allclose(again.run(images), frozen.run(images), atol=0.5)
    with pytest.raises(TypeError, match="freeze"):
        tiny.export_tflite(lenet, "lenet.tflite")


def test_a_keras_model_takes_arrays_in_either_order():
    path = Path(__file__).parents[1] / "tiny/tflite/fixtures/picture-int8.tflite"
    model = tiny.FrozenModel(tiny.import_tflite(path))
    pictures = np.random.default_rng(1).random((4, 9, 10, 3))
    assert_array_equal(model.run(pictures), model.run(pictures.transpose(0, 3, 1, 2)))


def test_c_is_the_commands(frozen, command):
    footprint = tiny.export_c(frozen, "lenet.c")
    ours = Path("lenet.c").read_bytes()
    subprocess.run(["cc", "-fsyntax-only", "lenet.c"], check=True)
    tiny.save(frozen, "lenet.tiny")
    command("convert", "lenet.tiny", "lenet.c")
    assert Path("lenet.c").read_bytes() == ours
    assert 61_706 < footprint.constants < 70_000
    tiny.export_c(frozen, "lenet.c", plain=True, interleaved=True)
    ours = Path("lenet.c").read_bytes()
    command("convert", "lenet.tiny", "lenet.c", "--plain", "--interleaved")
    assert Path("lenet.c").read_bytes() == ours
    small = tiny.export_c(frozen, "lenet.c", ram=3000, cmake=True)
    assert small.arena + small.stack <= 3000 < footprint.arena
    assert "tiny_lenet" in Path("CMakeLists.txt").read_text()
    ours = Path("lenet.c").read_bytes()
    command("convert", "lenet.tiny", "lenet.c", "--ram", 3000)
    assert Path("lenet.c").read_bytes() == ours


def test_a_picture_file(frozen):
    picture = tiny.load_picture(tiny.bundled_sample().parent / "pictures/7.png", frozen)
    assert frozen.run(picture).argmax() == 7


def test_all_that_is_public_is_documented():
    for name in tiny.__all__:
        item = getattr(tiny, name)
        assert item.__doc__, name
        for method, member in vars(item).items() if inspect.isclass(item) else ():
            if not method.startswith("_") and (callable(member) or isinstance(member, property)):
                assert member.__doc__, f"{name}.{method}"


def test_freezing_with_data_checks_the_score(lenet, digits, command):
    tiny.save(lenet, "lenet.tiny")
    command("quantize", "lenet.tiny", "--data", tiny.bundled_sample(), "--out", "frozen.tiny")
    assert tiny.freeze(lenet, digits).describe() == tiny.load_description("frozen.tiny")
    with pytest.warns(tiny.TinyWarning, match="freezing made the model worse"):
        tiny.freeze(lenet, digits, percentile=51)


def test_an_unusual_row_is_an_anomaly():
    x = np.random.default_rng(1).normal(size=(200, 1)) * [1, 1000]
    net = tiny.Network(
        2, [tiny.FullyConnected(1), tiny.FullyConnected(2)], task="reconstruct", seed=2
    )
    tiny.train(net, tiny.Dataset(x), epochs=100, optimizer=tiny.Adam(0.02))
    usual, unusual = tiny.anomaly_scores(net, [[1, 1000], [-1, 1000]])
    assert usual < net.info.recipe.anomaly_threshold < unusual
