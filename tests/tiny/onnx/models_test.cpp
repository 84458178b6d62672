// Files from the real tools, ONNX's own test vectors, and our models there and back.
#include <cfloat>
#include <set>

#include "../../../layers/describe/registry.h"
#include "../../../tiny/data/load.h"
#include "../../../tiny/model/presets.h"
#include "../../../tiny/training/calibrate.h"
#include "../../../tiny/training/evaluate.h"
#include "../every_layer.h"
#include "support.h"

using namespace tiny;
using test::fixture;
using test::numbers_in;
namespace onnx = test::onnx;
namespace fs = std::filesystem;

namespace {

Tensor samples() { return {{4, 2, 9, 10}, numbers_in("samples.txt")}; }

template <class Model>
ModelDescription there_and_back(const Model& model) {
  const test::Folder folder;
  export_onnx(model, folder / "model.onnx");
  return import_onnx(folder / "model.onnx");
}

void check_round_trip(const FrozenModel& model) {
  const FrozenModel back(there_and_back(model));
  CHECK(back.input_quantization() == model.input_quantization());
  CHECK(back.output_shape() == model.output_shape());
  const Tensor input = test::noise_for(model.input_shape(), 8, 5);
  CHECK(back.run(input) == model.run(input));
}

void check_round_trip(Network network) {
  const Tensor input = test::noise_for(network.input_shape());
  CHECK(test::largest_difference(test::run(there_and_back(network), input),
                                 network.forward(input)) < 1e-6);
  check_round_trip(freeze(network));
}

const fs::path vectors = "/usr/share/libonnx-testdata/data";

onnx::Constant tensor_in(const fs::path& path) {
  const std::string model = test::model_of(test::field(5, test::contents_of(path)));
  return onnx::parse(model, {}).constants.begin()->second;
}

// Whether the case was imported. If so, it must give ONNX's answer.
bool check_vector(const fs::path& folder) {
  const fs::path data = folder / "test_data_set_0";
  onnx::Constant x, y;
  ModelDescription model;
  try {
    onnx::Graph graph = test::graph_in(folder / "model.onnx");
    for (; graph.inputs.size() > 1; graph.inputs.pop_back()) {  // the weights come as inputs
      graph.constants[graph.inputs.back().name] =
          tensor_in(data / fmt::format("input_{}.pb", graph.inputs.size() - 1));
    }
    // A case has the opset in which its operator last changed, which may be the first.
    graph.opset = std::max<int64_t>(graph.opset, onnx::oldest_opset);
    model = test::to_model(graph);
    x = tensor_in(data / "input_0.pb");
    y = tensor_in(data / "output_0.pb");
  } catch (const Error&) {
    return false;
  }
  const auto is_beyond_float = [](double value) { return std::abs(value) > FLT_MAX; };
  if (std::any_of(x.values.begin(), x.values.end(), is_beyond_float)) return false;
  INFO(folder.string());
  if (model.frozen) {
    const std::vector<uint8_t> input(x.values.begin(), x.values.end());
    const std::vector<uint8_t> codes = FrozenModel(model).run_codes(input);
    CHECK(std::vector<double>(codes.begin(), codes.end()) == y.values);
  } else {
    const Tensor input(batch_of(static_cast<int>(x.dims[0]), model.input),
                       {x.values.begin(), x.values.end()});
    if (model.layers[0].kind == "embedding") {  // ONNX has its channels last
      const auto [batch, steps, channels] = std::tuple(y.dims[0], y.dims[1], y.dims[2]);
      y = take(y, onnx::walk({batch, channels, steps}, {channels * steps, 1, channels}), {});
    }
    CHECK(test::largest_difference(test::run(model, input), y.values) < 1e-5);
  }
  return true;
}

}  // namespace

TEST_CASE("both of PyTorch's exporters, with a fixed and a free batch") {
  for (const std::string name :
       {"dynamo-fixed", "dynamo-free", "torchscript-fixed", "torchscript-free"}) {
    INFO(name);
    const ModelDescription model = import_onnx(fixture(name + ".onnx"));
    CHECK(!model.frozen);
    CHECK(test::largest_difference(test::run(model, samples()), numbers_in(name + ".txt")) < 1e-5);
  }
}

TEST_CASE("ONNX Runtime's quantize_static, in both forms and with both types") {
  for (const std::string name : {"qdq-uint8", "qdq-int8", "qoperator-uint8", "qoperator-int8"}) {
    INFO(name);
    const FrozenModel model(import_onnx(fixture(name + ".onnx")));
    const double difference =
        test::largest_difference(model.run(samples()), numbers_in(name + ".txt"));
    CHECK(difference < 1.01 * model.output_quantization().scale);

    const auto constants = test::graph_in(fixture(name + ".onnx")).constants;
    const auto check_kept = [&](const char* ours, const char* theirs) {
      const std::vector<double>& expected = constants.at(theirs).values;
      std::visit(
          [&](const auto& values) {
            CHECK(std::vector<double>(values.begin(), values.end()) == expected);
          },
          model.describe().layers[0].arrays.at(ours).values);
    };
    check_kept("weight", "stem.weight_quantized");
    check_kept("weight_scale", "stem.weight_scale");
    check_kept("bias", "stem.bias_quantized");
    CHECK(model.input_quantization() ==
          Quantization{static_cast<float>(constants.at("x_scale").values[0]), 0});
  }
}

TEST_CASE("the Model Zoo's MNIST model classifies, before and after calibration" *
          doctest::skip(test::outside_data().empty())) {
  Network network(import_onnx(test::outside_data() / "onnx/mnist-8.onnx"));
  const Data data = load_data(bundled_sample());
  CHECK(evaluate(network, data.test.first(200)).accuracy >= 0.98);
  calibrate(network, data.train.first(100));
  CHECK(evaluate(freeze(network), data.test.first(200)).accuracy >= 0.98);
}

TEST_CASE("each of ONNX's test vectors is refused or gives its answer" *
          doctest::skip(!fs::exists(vectors))) {
  std::set<std::string> imported;
  for (const char* group : {"node", "pytorch-converted", "pytorch-operator"}) {
    for (const auto& entry : fs::directory_iterator(vectors / group)) {
      if (check_vector(entry.path())) imported.insert(entry.path().filename().string().substr(5));
    }
  }
  for (const std::string name : {"conv_with_autopad_same",
                                 "conv_with_strides_and_asymmetric_padding",
                                 "convtranspose_1d",
                                 "convtranspose_autopad_same",
                                 "convtranspose_dilations",
                                 "convtranspose_output_shape",
                                 "convtranspose_pads",
                                 "gemm_alpha",
                                 "gemm_beta",
                                 "gemm_transposeB",
                                 "averagepool_2d_ceil",
                                 "averagepool_2d_same_lower",
                                 "averagepool_2d_pads_count_include_pad",
                                 "maxpool_2d_ceil",
                                 "maxpool_2d_same_upper",
                                 "globalmaxpool",
                                 "resize_upsample_scales_nearest",
                                 "resize_upsample_scales_linear",
                                 "resize_upsample_scales_linear_align_corners",
                                 "softmax_axis_1",
                                 "batchnorm_epsilon",
                                 "qlinearconv",
                                 "qlinearmatmul_2D",
                                 "Conv1d_dilated",
                                 "ZeroPad2d",
                                 "Conv2d_depthwise_with_multiplier",
                                 "Linear_no_bias",
                                 "Embedding",
                                 "BatchNorm1d_3d_input_eval"}) {
    CHECK_MESSAGE(imported.contains(name), name);
  }
}

TEST_CASE("every kind of layer goes there and back: in float, and frozen bit for bit") {
  std::set<std::string> kinds{"table"};  // only a frozen model has one
  const Network all = test::every_layer();
  for (const LayerSummary& layer : all.layers()) kinds.insert(layer.kind);
  for (const LayerDescription& layer : test::transformer_layers()) kinds.insert(layer.kind);
  for (const detail::LayerKind* kind : detail::built_in_kinds) {
    CHECK_MESSAGE(kinds.contains(std::string(kind->name)), "every_layer lacks ", kind->name);
  }
  check_round_trip(test::every_layer());
  check_round_trip(test::every_layer({.weights = WeightScheme::per_tensor}));
  check_round_trip(test::every_layer({.weight_bits = 4, .activation_bits = 5}));
  check_round_trip(freeze(test::every_layer({.weight_bits = 4, .group_size = 5})));
  check_round_trip(test::frozen_table());
  for (const std::string_view name : preset_names()) {
    INFO(std::string(name));
    check_round_trip(test::as_if_trained(Network(preset(name, {1, 12, 13}))));
  }
}

TEST_CASE("the frozen layers of a transformer are refused by name") {
  const test::Folder folder;
  for (const LayerDescription& layer : test::transformer_layers()) {
    const Network net = test::only(layer);
    test::check_refused([&] { export_onnx(freeze(net), folder / "a.onnx"); },
                        {layer.kind, "as ONNX", "before freezing"});
  }
}

TEST_CASE("names and what the model is for travel with it") {
  Network network(Shape{3});
  for (const char* name : {"first", "first.weight", "first.codes", "output"}) {
    network.add(FullyConnected({.units = 2}), name);
  }
  network.info() = {Task::regress, {"a, b", "\"c\""}, Preparation::digits, 0.1F};
  network = test::as_if_trained(network);
  check_round_trip(network);
  const Network back(there_and_back(network));
  CHECK(back.info() == network.info());
  CHECK(back.layers()[0].name == "first");
  CHECK(FrozenModel(there_and_back(freeze(network))).info() == network.info());
}

TEST_CASE("per-channel scales lie along the filters' axis, and a grouped ConvTranspose is split") {
  const test::Folder folder;
  export_onnx(freeze(test::every_layer()), folder / "model.onnx");
  const onnx::Graph graph = test::graph_in(folder / "model.onnx");
  CHECK(graph.inputs[0].dims == onnx::Ints{onnx::free_size, 2, 9, 10});
  std::map<std::string, const onnx::Node*> makers;
  int transposed = 0;
  for (const onnx::Node& node : graph.nodes) {
    makers[node.outputs[0]] = &node;
    if (node.op != "Conv" && node.op != "ConvTranspose") continue;
    const onnx::Node& weights = *makers.at(node.inputs[1]);
    const int axis = node.op == "Conv" ? 0 : 1;
    transposed += axis;
    CHECK(std::get<int64_t>(weights.attributes.at("axis")) == axis);
    CHECK(graph.constants.at(weights.inputs[1]).dims ==
          onnx::Ints{graph.constants.at(weights.inputs[0]).dims[axis]});
  }
  CHECK(transposed == 3);  // two groups, and one layer without any
}
