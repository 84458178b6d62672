// The gradients of the layers that have no sums of products, and ReLUs that have no layer.
#include "../../../tiny/explain/run.h"
#include "../../../tiny/graph/relu_in_grid.h"
#include "../command/shell.h"
#include "samples.h"

using namespace tiny;

namespace {

// Checks every input gradient of a layer. `is_plain` says that the result is the sum of gradient ×
// factors. Returns how many of the gradients that were read had been stopped.
int check_gradients(const Recording& recording, const std::string& layer, bool is_plain = true) {
  const Dims dims = recording.trace(layer, {0, 0, 0}, Pass::input_gradient).dims;
  int unchecked = 0, wrong = 0, nonzero = 0, stopped = 0;
  for (int i = 0; i < dims.size(); ++i) {
    const auto [n, c, y, x] = detail::place_of(i, dims.sample());
    const Trace trace = recording.trace(layer, {c, y, x}, Pass::input_gradient);
    unchecked += trace.steps.back().text != "the tuned kernel gave the same result";
    nonzero += trace.tuned.real != 0;
    double sum = 0, size = 0;
    for (size_t k = 0; k < trace.shares.rows.size(); ++k) {
      const std::vector<double>& row = trace.shares.rows[k];
      if (row.empty()) continue;
      double product = trace.readings[k].real;
      for (size_t j = 0; trace.shares.headings[j] != "product"; ++j) product *= row[j];
      stopped += trace.shares.headings[0] == "passes" && row[0] == 0;
      sum += product;
      size += std::abs(product);
    }
    wrong += is_plain && std::abs(sum - trace.tuned.real) > 1e-5 * size;
  }
  INFO(layer);
  CHECK(unchecked == 0);
  CHECK(wrong == 0);
  CHECK(nonzero > 0);
  return stopped;
}

}  // namespace

TEST_CASE("every gradient follows from the numbers that its trace shows") {
  const Network net = test::awkward_network();
  const Recording recording(net, test::awkward_sample(), {.label = 1});
  int stopped = 0;
  for (const char* layer : {"tanh", "max", "norm", "add", "means", "hardswish", "mul", "concat",
                            "up", "average", "turn", "clip", "slice", "hardsigmoid", "dropout"}) {
    stopped += check_gradients(recording, layer);
  }
  CHECK(stopped > 0);

  // Integer learning rounds the products, unless the layer only moves its gradients.
  const Recording frozen(freeze(net), test::awkward_sample(), {.label = 1});
  for (const char* layer : {"max", "up", "slice"}) check_gradients(frozen, layer);
  for (const char* layer : {"tanh", "add", "means", "mul", "concat", "average", "hardsigmoid"}) {
    check_gradients(frozen, layer, false);
  }
}

TEST_CASE("bilinear, softmax and the norms work their gradients out too") {
  Network net(Shape{3, 2, 3});
  net.add(Bilinear(2), "bilinear");
  net.add(LayerNorm(), "layernorm");
  net.add(BatchNorm(), "batchnorm");
  net.add(Relu());
  net.add(RmsNorm(), "rmsnorm");
  net.add(Softmax(), "softmax");
  net.add(FullyConnected({.units = 2}));
  Random random(1);
  for (const char* name : {"layernorm.weight", "batchnorm.weight", "rmsnorm.weight"}) {
    net.parameter(name).value = test::random_tensor({3}, random, 0.5F, 2);
  }
  const Tensor sample = test::random_tensor({1, 3, 2, 3}, random);
  calibrate(net, Dataset(sample));
  net.set_range("layernorm", {-1, 1});
  const Recording recording(net, sample, {.label = 1});
  check_gradients(recording, "bilinear");
  CHECK(check_gradients(recording, "batchnorm") > 0);
  CHECK(check_gradients(recording, "layernorm", false) > 0);
  for (const char* layer : {"rmsnorm", "softmax"}) check_gradients(recording, layer, false);
}

TEST_CASE("the gradient of each activation is worked out, also when it is the last layer") {
  for (const char* kind : {"relu", "relu6", "leakyrelu", "elu", "gelu", "sigmoid", "tanh"}) {
    INFO(kind);
    Network net(Shape{1, 8, 8});
    net.add(Conv2d({.filters = 2, .kernel = 1}));
    net.add(Flatten());  // so that a ReLU is not fused
    net.add(LayerDescription{kind}, "inner");
    net.add(FullyConnected({.units = 8}));
    net.add(Flatten());
    net.add(LayerDescription{kind}, "last");
    net.info().task = Task::regress;
    Random random(2);
    const Tensor sample = test::random_tensor({1, 1, 8, 8}, random, -9, 9);
    calibrate(net, Dataset(sample));
    const RecordingOptions aim{.target = test::random_tensor({1, 8}, random)};
    const Recording trainable(net, sample, aim), frozen(freeze(net), sample, aim);
    for (const char* layer : {"inner", "last"}) {
      check_gradients(trainable, layer);
      check_gradients(frozen, layer, false);
    }
  }
}

TEST_CASE("a max pool's gradient lists its window, and the first of two equal codes wins") {
  Network net(Shape{1, 2, 2});
  net.add(MaxPool2d({.size = 2}), "max");
  net.add(FullyConnected({.units = 2}));
  net.set_range("input", {0, 255});
  const Recording recording(net, Tensor({1, 1, 2, 2}, {3, 9, 9, 1}), {.label = 1});
  const Trace first = recording.trace("max", {0, 0, 1}, Pass::input_gradient);
  std::vector<int> codes;
  for (const Trace::Reading& reading : first.readings) {
    if (first.operands[reading.operand].role == "input") codes.push_back(reading.code);
  }
  CHECK(codes == std::vector{3, 9, 9, 1});
  CHECK(first.shares.rows.at(0) == std::vector<double>{1, first.readings[0].real});
  const Trace second = recording.trace("max", {0, 1, 0}, Pass::input_gradient);
  CHECK(second.shares.rows.at(0) == std::vector<double>{0, 0});
}

TEST_CASE("what a ReLU or a ReLU6 cuts is not called clipped, even if only a range holds it") {
  const auto clamp_step = [](const auto& model, float input) {
    for (const auto& [name, text] :
         Recording(model, Tensor({1, 1}, {input})).trace("fc", {0}).steps) {
      if (name == "clamp") return text;
    }
    return std::string();
  };
  for (const float top : {4.0F, 6.0F}) {
    Network net(Shape{1});
    net.add(FullyConnected({.units = 1, .bias = false}), "fc");
    net.add(Relu6());
    net.add(FullyConnected({.units = 1, .output = OutputForm::codes}), "last");
    net.parameter("fc.weight").value[0] = 1;
    net.set_range("input", {-10, 10});
    net.set_range("fc", {0, top});
    net.set_range("last", {-10, 10});
    ModelDescription unnamed = freeze(net).describe();
    REQUIRE(unnamed.layers[0].options.erase("stands_for") == 1);
    const auto check = [&](const auto& model) {
      CHECK(test::has(clamp_step(model, -3), "this is the ReLU"));
      CHECK(test::has(clamp_step(model, 8), top == 6 ? "this is the ReLU6" : "it is clipped"));
    };
    check(net);
    check(freeze(net));
    check(FrozenModel(unnamed));
    // The last layer has no ReLU, even if its range happens to start at 0.
    net.set_range("last", {0, 10});
    CHECK_FALSE(detail::relu_in_grid(detail::graph_of(freeze(net)), 2).has_value());
  }
  // TensorFlow Lite may also keep a wider scale, and leave the codes above 6 unused.
  CHECK(detail::ends_at_six({.scale = 0.07F, .zero_point = 0, .min_code = 0, .max_code = 86}));
  CHECK_FALSE(
      detail::ends_at_six({.scale = 0.41F, .zero_point = 0, .min_code = 0, .max_code = 15}));
}
