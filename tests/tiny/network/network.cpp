#include <tiny/tiny.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "../../../tiny/graph/graph.h"
#include "../../closeness.h"

namespace {

using namespace tiny;
using namespace test;

Network small_network(const Precision& precision = {}) {
  Network net({2, 6, 6}, precision);
  net.add(Conv2d({.filters = 4, .kernel = 3}));
  net.add(BatchNorm());
  net.add(Relu());
  net.add(MaxPool2d());
  net.add(Dropout(0.1));
  net.add(FullyConnected({.units = 3}));
  return net;
}

Tensor small_batch(int samples = 4) {
  Random random;
  return random_tensor({samples, 2, 6, 6}, random);
}

FrozenModel small_frozen() {
  Network net = small_network();
  net.forward(small_batch(), Mode::train);
  return freeze(net);
}

template <class Model>
std::string bytes_of(const Model& model) {
  const Folder folder;
  save(model, folder / "model.tiny");
  std::ostringstream bytes;
  bytes << std::ifstream(folder / "model.tiny", std::ios::binary).rdbuf();
  return bytes.str();
}

// The trainable file and the frozen one after two steps, and the frozen model's answers.
std::pair<std::string, Tensor> short_run(const ModelDescription& description, int samples) {
  Network net(description);
  Random random;
  Adam adam;
  Tensor input;
  for (int step = 0; step < 2; ++step) {
    input = random_tensor(batch_of(samples, net.input_shape()), random, 0, 1);
    const Tensor targets = random_tensor(batch_of(samples, net.output_shape()), random);
    net.backward(mean_squared_error(net.forward(input, Mode::train), targets).gradient);
    adam.step(net.parameters());
  }
  const FrozenModel frozen = freeze(net);
  return {bytes_of(net) + bytes_of(frozen), frozen.run(input)};
}

struct Shift : CustomLayer {
  explicit Shift(OptionReader& options)
      : claims_(options.flag("claims", false)), shrinks_(options.flag("shrinks", false)) {}
  bool is_elementwise() const override { return claims_; }
  Tensor forward(const Tensor& input, Mode) override {
    Tensor output = shrinks_ ? Tensor({1}) : input;
    for (int64_t i = 0; i < output.size(); i += 2) output[i] /= 2;
    return output;
  }
  Tensor backward(const Tensor&, const Tensor& gradient) override { return gradient; }

 private:
  bool claims_, shrinks_;
};

}  // namespace

TEST_CASE("each preset's int8 files are the same on every instruction set") {
  for (const std::string_view name : preset_names()) {
    const ModelDescription description = preset(name, {1, 12, 13});
    const auto wanted = short_run(description, 2);
    for (const std::string_view one : available_isas()) {
      INFO(std::string(name), " on ", std::string(one));
      set_isa(one);
      CHECK((short_run(description, 2) == wanted));
    }
  }
  set_isa("auto");
}

TEST_CASE("each preset's int8 files are the same on 1, 2 and 3 threads") {
  for (const std::string_view name : preset_names()) {
    set_threads(1);
    const auto wanted = short_run(preset(name), 23);  // enough to be cut into pieces
    for (const int count : {2, 3}) {
      INFO(std::string(name), " on ", count, " threads");
      set_threads(count);
      CHECK((short_run(preset(name), 23) == wanted));
    }
  }
  set_threads(0);
}

TEST_CASE("the seed decides the weights") {
  ModelDescription description = preset("mlp", {8});
  const Tensor first = Network(description).parameter("fc1.weight").value;
  CHECK((Network(description).parameter("fc1.weight").value == first));
  description.options["seed"] = 2;
  CHECK((Network(description).parameter("fc1.weight").value != first));
}

TEST_CASE("layers are numbered by kind, and summarized") {
  Network net = small_network();
  CHECK(net.add(Relu(), "relu3") == "relu3");
  CHECK(net.add(Relu()) == "relu4");
  CHECK(net.add(Relu6()) == "relu6_1");
  const std::vector<LayerSummary> layers = net.layers();
  CHECK(layers[0].name == "conv1");
  CHECK(layers[0].output == Shape{4, 4, 4});
  CHECK(layers[0].parameters == 4 * 18 + 4);
  CHECK(layers[0].multiplies == 4 * 18 * 16);
  CHECK(layers[1].parameters == 8);
  CHECK(layers[5].inputs == std::vector<std::string>{"dropout1"});
}

TEST_CASE("a linear layer that takes over a max pool's backward pass gets the same gradients") {
  for (const Rounding rounding : {Rounding::stochastic, Rounding::nearest}) {
    for (const int filters : {1, 6, 16, 37, 300}) {
      const auto gradients = [&](bool keeps_gradients) {
        Network net({2, 12, 8}, {.rounding = rounding});
        net.add(Conv2d({.filters = filters, .kernel = 3, .padding = 1}));
        net.add(Relu());
        net.add(MaxPool2d());
        net.add(Conv2d({.filters = 5, .kernel = 1}));  // this one has no clip mask
        net.add(MaxPool2d());
        detail::Graph& graph = detail::graph_of(net);
        graph.keeps_gradients = keeps_gradients;
        Random random;
        std::vector<Tensor> all(1);
        for (const int batch : {70, 3}) {
          const Tensor output = net.forward(random_tensor({batch, 2, 12, 8}, random), Mode::train);
          net.backward(random_tensor(output.dims(), random), all[0]);
        }
        CHECK(graph.nodes[1].joined_by == (keeps_gradients ? 0 : 3));
        CHECK(graph.nodes[4].joined_by == (keeps_gradients ? 0 : 5));
        for (const Parameter* parameter : net.parameters()) all.push_back(parameter->gradient);
        return all;
      };
      CHECK((gradients(false) == gradients(true)));
    }
  }
}

TEST_CASE("no gradient is computed that nothing learns from") {
  Network net = small_network();
  const auto has_gradient = [&](const char* layer) {
    return detail::graph_of(net).nodes[detail::graph_of(net).wiring.find(layer)].has_gradient;
  };
  const Tensor gradient = filled({4, 3}, 1);
  net.forward(small_batch(), Mode::train);
  net.backward(gradient);
  CHECK(has_gradient("conv1"));
  CHECK(detail::graph_of(net).nodes[0].gradient == nullptr);

  Tensor input_gradient;
  net.backward(gradient, input_gradient);
  CHECK(input_gradient.dims() == small_batch().dims());

  net.set_trainable("conv1", false);
  net.set_trainable("batchnorm1", false);
  CHECK(net.parameters().size() == 2);
  net.forward(small_batch(), Mode::train);
  net.backward(gradient);
  CHECK_FALSE(has_gradient("dropout1"));
}

TEST_CASE("a dynamic range fits the batch, and a tracked one is the average of earlier ones") {
  for (const auto arithmetic : {Arithmetic::simulated, Arithmetic::int8}) {
    for (const auto ranges : {RangeRule::dynamic, RangeRule::tracked}) {
      Network net({1}, {.arithmetic = arithmetic, .ranges = ranges});
      net.add(FullyConnected({.units = 1, .output = OutputForm::codes}));
      net.parameter("fc1.weight").value[0] = 2;
      CHECK_FALSE(net.range("fc1"));
      CHECK(net.forward(Tensor({1}, {1}), Mode::train)[0] == doctest::Approx(2));
      net.set_range("input", {0, 3});
      const float second = net.forward(Tensor({1}, {3}), Mode::train)[0];
      CHECK(second == doctest::Approx(ranges == RangeRule::dynamic ? 6 : 2));
      // The average takes in what was seen, before any clipping, and evaluation uses only that.
      CHECK(net.range("fc1").value_or(Range{}).max == doctest::Approx(2.4));
      CHECK(net.forward(Tensor({1}, {3}))[0] == doctest::Approx(2.4));
    }
  }
}

TEST_CASE("a fused ReLU's range is taken after it") {
  Network net({2, 6, 6});
  net.add(Conv2d({.filters = 4, .kernel = 3}));
  net.add(Relu());
  Network unfused = net;
  unfused.add(Add({"conv1", "relu1"}));
  net.forward(small_batch(), Mode::train);
  unfused.forward(small_batch(), Mode::train);
  const Range whole = unfused.range("conv1").value_or(Range{});
  CHECK(whole.min < -1);
  CHECK(net.range("relu1") == Range{0, whole.max});
  CHECK(net.range_owners() == std::vector<std::string>{"input", "conv1"});
}

TEST_CASE("NaN and infinity stop training, name the layer, and enter no range") {
  for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
    for (const float bad : {NAN, -NAN, INFINITY}) {
      for (const std::string layer : {"conv1", "batchnorm1", "fc1"}) {
        Network net = small_network({.arithmetic = arithmetic});
        net.parameter(layer + ".weight").value[1] = bad;
        check_refused([&] { net.forward(small_batch(), Mode::train); }, {layer});
        CHECK_THROWS_AS(net.forward(small_batch(), Mode::train), Divergence);
        CHECK_FALSE(net.range(layer));
      }
      Network net = small_network({.arithmetic = arithmetic});
      Tensor input = small_batch();
      input[7] = bad;
      check_refused([&] { net.forward(input, Mode::train); }, {"\"input\""});
    }
  }
  Network net = small_network();
  net.forward(small_batch(), Mode::train);
  check_refused([&] { net.backward(filled({4, 3}, NAN)); }, {"fc1", "NaN in the gradient"});
}

TEST_CASE("impossible layers are refused with their name and the numbers, and change nothing") {
  Network net({6, 8, 8});
  net.add(MaxPool2d(), "half");
  const ModelDescription before = net.describe();
  const auto refused = [&](const LayerDescription& layer, std::string_view first,
                           std::string_view second) {
    check_refused([&] { net.add(layer, "bad"); }, {"layer \"bad\"", first, second});
    CHECK((net.describe() == before));
  };
  refused(Conv2d({.filters = 8, .kernel = 3, .groups = 4}), "4 groups", "6 input channels");
  refused(Deconv2d({.filters = 8, .kernel = 3, .groups = 3}), "3 groups", "8 filters");
  refused(Conv2d({.filters = 1, .kernel = 5}), "5x5", "4x4 input");
  refused(Conv2d({.filters = 1, .kernel = 3, .dilation = {1, 2}}), "3x5", "4x4 input");
  refused(Conv2d({.kernel = 3}), "filters", "got 0");
  refused(Conv2d({.filters = 1, .kernel = 1, .stride = 0}), "stride", "[0, 0]");
  refused(Conv2d({.filters = 1, .kernel = 1, .padding = -1}), "padding", "-1");
  refused(Conv2d({.filters = 1, .kernel = 1, .padding = 1 << 20}), "over the limit", "2097156");
  refused(Conv2d({.filters = 2, .kernel = 1, .connections = {{0}}}), "2 filters", "got 1");
  refused(Conv2d({.filters = 1, .kernel = 1, .connections = {{6}}}), "channel 6", "0 to 5");
  refused(Deconv2d({.filters = 1, .kernel = 3, .stride = 2, .output_padding = 2}), "padding 2x2",
          "stride 2x2");
  refused(Deconv2d({.filters = 1, .kernel = 1, .padding = 2}), "4 rows", "4x4");
  refused(FullyConnected({.units = 1, .batch_dims = 4}), "from 1 to 3", "got 4");
  refused(FullyConnected({.units = 1 << 24}), "16777216x6x4x4", "limit");
  refused(MaxPool2d({.size = 5}), "5x5", "4x4 input");
  refused(AvgPool2d({.padding = 2}), "[2, 2, 2, 2]", "2x2 window");
  refused(Upsample(0), "factor", "[0, 0]");
  refused(Dropout(1), "rate", "got 1");
  refused(BatchNorm({.momentum = 2}), "momentum", "got 2");
  refused(Reshape({5, 5}), "96 values", "25 values");
  refused(Add({"input", "half"}), "6x8x8", "6x4x4");
  refused(Concat({"input", "half"}), "6x8x8", "6x4x4");
  refused(Add({"half"}), "2 to 64", "got 1");
  refused(Add({"input", "hafl"}), "\"hafl\"", "did you mean \"half\"");
  refused({.kind = "relu", .inputs = {"input", "half"}}, "one input", "got 2");
  refused({"maxpol"}, "\"maxpol\"", "did you mean \"maxpool\"");
  refused({"fc", {{"unit", 3}}}, "\"unit\"", "did you mean \"units\"");
  refused({"fc"}, "\"units\"", "must be given");
  refused({"fc", {{"units", 2.5}}}, "whole number", "2.5");
  refused({"table"}, "table", "frozen");
  refused({.kind = "batchnorm", .arrays = {{"weight", {{2}, std::vector<float>(2)}}}}, "6x1x1x1",
          "got 2");
  check_refused([&] { net.add(Relu(), "half"); }, {"\"half\"", "taken"});
  check_refused([&] { net.add({"rleu"}); }, {"layer 2: ", "did you mean \"relu\""});
  check_refused([&] { net.add({"ReLU6"}); }, {"did you mean \"relu6\""});
}

TEST_CASE("a network refuses wrong use") {
  Network net = small_network();
  check_refused([&] { net.forward(Tensor({1, 2, 6, 7})); }, {"2x6x6", "2x6x7"});
  check_refused([&] { net.forward(Tensor({0, 2, 6, 6})); }, {"at least one sample"});
  check_refused([&] { net.forward(small_batch()); }, {"conv1", "train or calibrate"});
  check_refused([&] { freeze(net); }, {"input", "train or calibrate"});
  check_refused([&] { net.values("fc1"); }, {"fc1", "call forward"});
  check_refused([&] { net.parameter("conv1.weights"); }, {"did you mean \"conv1.weight\""});
  check_refused([&] { net.set_trainable("input", false); }, {"not a layer"});
  check_refused([&] { net.set_range("conv1", {1, -1}); }, {"[1, -1]"});
  check_refused([&] { net.set_precision({.weight_bits = 9}); }, {"weight_bits", "2 to 8", "9"});
  check_refused([&] { net.backward(Tensor({4, 3})); }, {"Mode::train"});
  net.forward(small_batch(), Mode::train);
  check_refused([&] { net.backward(Tensor({5, 3})); }, {"4x3x1x1", "5x3x1x1"});
  net.forward(small_batch());
  check_refused([&] { net.backward(Tensor({4, 3})); }, {"Mode::train"});

  net.parameter("fc1.weight").value = Tensor({3});
  const auto wrong_size = {std::string_view("fc1"), {"3x4x2x2"}, {"3x1x1x1"}};
  check_refused([&] { net.forward(small_batch()); }, wrong_size);
  check_refused([&] { freeze(net); }, wrong_size);
  check_refused([&] { net.describe(); }, wrong_size);
}

TEST_CASE("a model that could not be loaded again is not saved") {
  Network net = small_network();
  net.info().pixel_divisor = 0;
  check_refused([&] { bytes_of(net); }, {"pixel_divisor", "got 0"});
}

TEST_CASE("averages of zeros end at 0, and not in the denormals") {
  Network net({1});
  net.add(BatchNorm());
  net.forward(Tensor({2}, {1, 3}), Mode::train);
  for (int step = 0; step < 1200; ++step) net.forward(Tensor({2}), Mode::train);
  CHECK(net.range("input") == Range{0, 0});
  CHECK(std::as_const(net).parameter("batchnorm1.mean").value[0] == 0);
  CHECK(std::as_const(net).parameter("batchnorm1.variance").value[0] == 0);
}

TEST_CASE("batch norm takes its running statistics for a lone value") {
  Network net({1}, {.arithmetic = Arithmetic::float32});
  net.add(BatchNorm());
  net.parameter("batchnorm1.variance").value[0] = 4;
  CHECK(net.forward(Tensor({1}, {6}), Mode::train)[0] == doctest::Approx(3));
  Tensor input_gradient;
  net.backward(Tensor({1}, {1}), input_gradient);
  CHECK(input_gradient[0] == doctest::Approx(0.5));
  CHECK(net.parameter("batchnorm1.weight").gradient[0] == doctest::Approx(3));
  CHECK(net.parameter("batchnorm1.variance").value[0] == 4);
}

TEST_CASE("a gradient passes through a probability that was rounded to 0") {
  for (const auto arithmetic : {Arithmetic::simulated, Arithmetic::int8}) {
    Network net({2}, {.arithmetic = arithmetic});
    net.add(Softmax());
    CHECK(net.forward(Tensor({1, 2}, {0, 8}), Mode::train)[0] == 0);
    Tensor input_gradient;
    net.backward(Tensor({1, 2}, {1000, 0}), input_gradient);
    CHECK(input_gradient[0] == doctest::Approx(0.3352).epsilon(0.001));  // 1000 p (1 - p)
  }
}

TEST_CASE("a custom layer that breaks its promises is refused") {
  register_layer<Shift>("shift");
  check_refused([] { register_layer<Shift>(""); }, {"needs a name"});
  const auto train_and_freeze = [](const Options& options) {
    Network net({2, 6, 6});
    net.add({"shift", options});
    net.forward(small_batch(), Mode::train);
    freeze(net);
  };
  check_refused([&] { train_and_freeze({}); }, {"shift1", "is_elementwise"});
  check_refused([&] { train_and_freeze({{"claims", true}}); }, {"shift1", "claims"});
  check_refused([&] { train_and_freeze({{"shrinks", true}}); }, {"shift1", "4x2x6x6", "1x1x1x1"});
}

TEST_CASE("freezing folds, fuses and drops, and leaves no float but the scales") {
  const FrozenModel frozen = small_frozen();
  std::vector<std::string> names;
  for (const LayerDescription& layer : frozen.describe().layers) {
    names.push_back(layer.name);
    for (const auto& [name, array] : layer.arrays) {
      CHECK(std::holds_alternative<std::vector<float>>(array.values) == (name == "weight_scale"));
    }
  }
  CHECK(names == std::vector<std::string>{"conv1", "maxpool1", "fc1"});
  CHECK((frozen.describe().layers[0].options.at("stands_for") == OptionValue("relu1")));
  CHECK(frozen.quantization("conv1").zero_point == 0);
  check_refused([&] { Network(frozen.describe()); }, {"frozen"});
}

TEST_CASE("a frozen model runs on codes, and shows each layer's") {
  const FrozenModel frozen = small_frozen();
  const QuantizedTensor input = quantize_on(small_batch(), {frozen.input_quantization()});
  Workspace workspace;
  check_refused([&] { frozen.codes("fc1", workspace); }, {"run the model"});
  Tensor output;
  frozen.run(small_batch(), output, workspace);
  CHECK((frozen.codes("input", workspace) == input));
  CHECK((frozen.codes("fc1", workspace).bytes == frozen.run_codes(input.bytes)));
  CHECK((dequantize(frozen.codes("fc1", workspace)) == output));

  check_refused([&] { frozen.run_codes(std::vector<uint8_t>(73)); }, {"2x6x6", "73"});
  std::vector<uint8_t> room(11);
  check_refused([&] { frozen.run_codes(input.bytes, room, workspace); }, {"12", "11"});
}

TEST_CASE("a frozen model clamps values beyond its input's range") {
  const FrozenModel frozen(
      {.frozen = true, .input = {5}, .options = {{"scale", 1}, {"zero_point", 133}}});
  const Tensor output = frozen.run(Tensor({1, 5}, {INFINITY, 1e30, 300, -200, -INFINITY}));
  CHECK((output == Tensor({1, 5}, {122, 122, 122, -133, -133})));
}

TEST_CASE("a frozen description that does not add up is refused") {
  const auto refused = [](const std::function<void(std::vector<LayerDescription>&)>& change,
                          std::initializer_list<std::string_view> parts) {
    ModelDescription description = small_frozen().describe();
    change(description.layers);
    check_refused([&] { FrozenModel{description}; }, parts);
  };
  using Layers = std::vector<LayerDescription>;
  refused([](Layers& all) { all[0].options.erase("scale"); }, {"conv1", "scale"});
  refused([](Layers& all) { all[0].options["scale"] = 0; }, {"conv1", "positive"});
  refused([](Layers& all) { all[0].options["filters"] = 5; }, {"conv1", "5x1x1x1"});
  refused([](Layers& all) { all[1].options["zero_point"] = 9; }, {"maxpool1", "its input's"});
  refused([](Layers& all) { all[2].arrays.erase("weight"); }, {"fc1", "\"weight\" is missing"});
  refused([](Layers& all) { all[2].arrays["bias"].values = std::vector(3, INT32_MAX); },
          {"fc1", "2^30"});
  refused([](Layers& all) { all[2].arrays["weight_scale"].values = std::vector(3, -1.0F); },
          {"fc1", "positive"});
}

TEST_CASE("frozen logits keep 8 bits behind a softmax, and a layer drops its training options") {
  Network net({2, 6, 6}, {.activation_bits = 4});
  net.add(Conv2d({.filters = 2, .kernel = 3}));
  net.add(FullyConnected({.units = 3}));
  net.add(Softmax());
  net.forward(small_batch(), Mode::train);
  const FrozenModel model = freeze(net);
  CHECK(model.quantization("conv1").max_code == 15);
  CHECK(model.quantization("fc1").max_code == 255);
  CHECK(model.output_quantization().max_code == 255);
  const Options options = model.describe().layers[0].options;
  CHECK(options.count("bias") + options.count("init") + options.count("output") == 0);
}

TEST_CASE("a recording tells a custom layer to evaluate") {
  struct Moody : CustomLayer {
    Tensor forward(const Tensor& x, Mode mode) override {
      return mode == Mode::train ? Tensor(x.dims()) : x;
    }
    Tensor backward(const Tensor&, const Tensor& gradient) override { return gradient; }
  };
  register_layer<Moody>("moody");
  Network net({2});
  net.add({.kind = "moody"});
  const Tensor sample({1, 2}, {1, 2});
  CHECK(Recording(net, sample).values("moody1") == sample);
}
