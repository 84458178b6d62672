#include "../../../tiny/explain/compare.h"
#include "../../../tiny/explain/run.h"
#include "samples.h"

using namespace tiny;
using detail::Cause;

namespace {

// Traces every value of one pass, and returns how many terms were padding.
int check_every_place(const Recording& recording, const char* layer, Pass pass) {
  const bool is_weight = pass == Pass::weight_gradient;
  const Dims dims = recording.trace(layer, std::vector(is_weight ? 4 : 3, 0), pass).dims;
  int wrong = 0, nonzero = 0, padded = 0;
  for (int i = 0; i < dims.size(); ++i) {
    const auto [n, c, y, x] = detail::place_of(i, dims.sample());
    const Trace trace =
        recording.trace(layer, is_weight ? std::vector{n, c, y, x} : std::vector{c, y, x}, pass);
    wrong += trace.result != trace.tuned;
    wrong += to_string(trace).find("the tuned kernel gave the same") == std::string::npos;
    nonzero += trace.result.real != 0;
    for (const Trace::Term& term : trace.terms) padded += term.first.is_padding;
  }
  INFO(std::string(layer), ", pass ", static_cast<int>(pass));
  CHECK(wrong == 0);
  CHECK(nonzero > 0);
  return padded;
}

// One hidden layer, calibrated on the data that it is compared on.
struct Patient {
  Network net{Shape{16}};
  Dataset data;

  Patient() {
    Random random(1);
    data = Dataset(test::random_tensor({200, 16}, random));
    net.add(FullyConnected({.units = 8}), "hidden");
    net.add(FullyConnected({.units = 4}));
    calibrate(net, data);
  }

  detail::LayerComparison layer(int index) const {
    return detail::compare_layers(net, data)[index];
  }
};

}  // namespace

TEST_CASE("every traced value is the tuned path's") {
  for (const Precision& precision : {Precision{}, Precision{.weight_bits = 5,
                                                  .gradient_bits = 6,
                                                  .weights = WeightScheme::per_tensor,
                                                  .rounding = Rounding::nearest}}) {
    const Network net = test::awkward_network(precision);
    const Recording recording(net, test::awkward_sample(), {.label = 1});
    const Recording frozen(freeze(net), test::awkward_sample());
    int padded = 0;
    for (const char* layer : {"conv", "deconv", "branch", "rows", "fc"}) {
      for (const Pass pass : {Pass::forward, Pass::input_gradient, Pass::weight_gradient}) {
        padded += check_every_place(recording, layer, pass);
      }
      check_every_place(frozen, layer, Pass::forward);
    }
    CHECK(padded > 0);
  }
}

TEST_CASE("tracing on and off gives the same bytes") {
  Network traced = test::awkward_network(), untouched = test::awkward_network();
  const Tensor sample = test::awkward_sample();
  const Tensor output = traced.forward(sample, Mode::train);
  const Recording between(traced, sample);  // in the middle of a training step
  between.trace("conv", {0, 0, 0, 0}, Pass::weight_gradient);
  CHECK(untouched.forward(sample, Mode::train) == output);
  for (Network* net : {&traced, &untouched}) {
    net->backward(output);
    Sgd().step(net->parameters());
  }
  CHECK((traced.describe() == untouched.describe()));

  const Recording recording(traced, sample);
  untouched.forward(sample);
  for (const LayerSummary& layer : untouched.layers()) {
    INFO(layer.name);
    CHECK(recording.values(layer.name) == untouched.values(layer.name));
  }
  const FrozenModel model = freeze(untouched);
  CHECK(Recording(model, sample).values("fc") == model.run(sample));
}

TEST_CASE("the float result is the float network's, forward and backward") {
  Network net = test::awkward_network();
  const Recording recording(net, test::awkward_sample(), {.label = 1});
  net.set_arithmetic(Arithmetic::float32);
  CHECK(recording.trace("fc", {2}).in_float == net.forward(test::awkward_sample())[2]);
  const Trace trace = recording.trace("fc", {5}, Pass::input_gradient);
  const Tensor from_loss =
      cross_entropy(net.forward(test::awkward_sample()), std::vector{1}).gradient;
  float expected = 0;
  for (int o = 0; o < 3; ++o) expected += from_loss[o] * net.parameter("fc.weight").value(o, 5);
  CHECK(trace.in_float.value() / expected == doctest::Approx(1));
  CHECK(recording.gradient("dropout")[5] == trace.result.real);
}

TEST_CASE("other layers say what they read") {
  const Recording recording(test::awkward_network(), test::awkward_sample());
  const Trace pool = recording.trace("max", {1, 1, 2});
  REQUIRE(pool.readings.size() == 8);
  int largest = 0;
  for (const Trace::Reading& reading : pool.readings) largest = std::max(largest, reading.code);
  CHECK(pool.result.code == largest);
  CHECK(recording.trace("max", {1, 0, 2}).readings.size() == 4);  // padding is not read

  const Trace joined = recording.trace("concat", {3, 1, 2});
  REQUIRE(joined.readings.size() == 1);
  CHECK(joined.operands[joined.readings[0].operand].layer == "max");
  CHECK(joined.readings[0].at == Trace::Place{0, 1, 1, 2});
  CHECK(recording.trace("add", {0, 0, 0}).readings.size() == 2);
  CHECK(recording.trace("flatten", {10}).readings[0].at == Trace::Place{0, 0, 1, 4});

  const Trace copies = recording.trace("up", {1, 1, 1}, Pass::input_gradient);
  REQUIRE(copies.readings.size() == 2);
  CHECK(copies.result.real == copies.readings[0].real + copies.readings[1].real);
}

TEST_CASE("a rule is worked out with the value's own numbers") {
  const Recording recording(test::awkward_network(), test::awkward_sample());
  const auto says = [](const Trace& trace, const std::string& words) {
    CHECK_MESSAGE(trace.rule.find(words) != std::string::npos, trace.rule);
  };
  const Trace mean = recording.trace("means", {1});
  int sum = 0;
  for (const Trace::Reading& reading : mean.readings) {
    sum += reading.code - mean.operands[0].grid.value().zero_point;
  }
  const int zero_point = mean.grid.value().zero_point;
  says(mean, "sum = " + std::to_string(sum) + "\n");
  says(mean, std::to_string(mean.result.code - zero_point) + " + " + std::to_string(zero_point));

  const Trace norm = recording.trace("norm", {1, 1, 2});
  says(norm, "round(real value");
  const double steps =
      std::stod(norm.rule.substr(norm.rule.rfind(" = ", norm.rule.rfind(", which")) + 3));
  CHECK(std::lround(steps) + norm.grid.value().zero_point == norm.result.code);
}

TEST_CASE("a ReLU6 stops at 6, even if its range is wider") {
  Network net(Shape{1});
  net.add(Relu6(), "relu");
  net.add(FullyConnected({.units = 1}));
  net.set_range("input", {0, 12});
  net.set_range("relu", {0, 12});
  const std::string text = to_string(Recording(net, Tensor({1, 1}, {9})).trace("relu", {0}));
  CHECK_MESSAGE(text.find("the tuned kernel gave the same") != std::string::npos, text);
}

TEST_CASE("an update past the last code is called clipped") {
  Network net(Shape{1});
  net.add(FullyConnected({.units = 1, .bias = false}));
  net.parameter("fc1.weight").value[0] = 1;
  const auto is_clipped = [&](float target) {
    const Recording recording(net, Tensor({1, 1}, {1}), {.target = Tensor({1, 1}, {target})});
    const Trace trace = recording.trace("fc1", {0, 0}, Pass::weight_gradient);
    return to_string(trace).find("becomes 127: it is clipped") != std::string::npos;
  };
  CHECK(is_clipped(5));
  CHECK_FALSE(is_clipped(-5));
}

TEST_CASE("the first look at a classifier's scores is at the winner") {
  Network net(Shape{1});
  net.add(FullyConnected({.units = 2, .bias = false}));
  net.parameter("fc1.weight").value = Tensor({2, 1}, {-9, 1});
  const Recording recording(net, Tensor({1, 1}, {1}));
  CHECK(detail::run_of(recording).liveliest(1, Pass::forward).c == 1);
}

TEST_CASE("a gradient names the layer that made it only if no other adds to it") {
  const Recording recording(test::awkward_network(), test::awkward_sample());
  const auto maker = [&](const char* layer) {
    return recording.trace(layer, {0, 0, 0}, Pass::input_gradient).operands[0].layer;
  };
  CHECK(maker("branch") == "norm");
  CHECK(maker("max").empty());  // branch, add and concat read it
}

TEST_CASE("a layer that is pinned to float has no terms") {
  Network net = test::awkward_network();
  net.set_arithmetic("branch", Arithmetic::float32);
  const Recording recording(net, test::awkward_sample());
  CHECK(to_string(recording.trace("branch", {0, 0, 0})).find("runs in float") != std::string::npos);
  CHECK(recording.values("fc") == net.forward(test::awkward_sample()));
  test::check_refused([&] { recording.codes("branch"); }, {"branch", "no codes"});
}

TEST_CASE("a weight that a connection table cuts has terms, but no update") {
  Network net({2, 1, 1});
  net.add(Conv2d({.filters = 2, .kernel = 1, .connections = {{0}, {0, 1}}}));
  const Trace trace =
      Recording(net, Tensor({1, 2}, {1, 1})).trace("conv1", {0, 1}, Pass::weight_gradient);
  CHECK(trace.accumulator != 0);
  CHECK(trace.update.value().after == 0);
  CHECK(to_string(trace).find("connection table") != std::string::npos);
}

TEST_CASE("a recording refuses what it cannot follow") {
  const Network net = test::awkward_network();
  test::check_refused([&] { Recording(net, Tensor({2, 2, 5, 6})); }, {"one sample", "2"});
  test::check_refused([&] { Recording(net, test::awkward_sample(), {.label = 3}); }, {"0 to 2"});
  const Recording recording(net, test::awkward_sample());
  test::check_refused(
      [&] {
        recording.trace("relu", {0, 0, 0}, Pass::input_gradient);
      },
      {"fused into", "deconv"});
  test::check_refused(
      [&] {
        recording.trace("max", {0, 0, 0, 0}, Pass::weight_gradient);
      },
      {"no 8-bit weights", "conv, deconv"});
}

TEST_CASE("compare names the cause of a bad layer") {
  Patient patient;
  Network& net = patient.net;
  const Range range = net.range("hidden").value();
  Tensor& weights = net.parameter("hidden.weight").value;

  SUBCASE("none") {
    CHECK(patient.layer(1).cause == Cause::none);
    CHECK(patient.layer(1).own_snr > 35);
    CHECK(patient.layer(1).codes_used > 150);
    CHECK(patient.layer(1).clipped < 0.002);
  }
  SUBCASE("clipping, which the next layer only inherits") {
    net.set_range("hidden", {range.min / 8, range.max / 8});
    CHECK(patient.layer(1).cause == Cause::clipping);
    CHECK(patient.layer(1).clipped > 0.3);
    const detail::LayerComparison next = patient.layer(2);
    CHECK(next.cause == Cause::none);
    CHECK(next.own_snr > 35);
    CHECK(next.inherited_snr < 10);
  }
  SUBCASE("an outlier in the range") {
    net.set_range("hidden", {range.min, range.max * 100});
    CHECK(patient.layer(1).cause == Cause::outlier);
    CHECK(patient.layer(1).codes_used < 10);
  }
  SUBCASE("an outlier among the weights") {
    Tensor inputs = patient.data.inputs();
    for (int n = 0; n < 200; ++n) inputs(n, 0) = 0;
    patient.data = Dataset(inputs);
    weights(0, 0) = 200;
    CHECK(patient.layer(1).diagnosis.find("largest weight") != std::string::npos);
  }
  SUBCASE("a dead channel") {
    for (int c = 0; c < 16; ++c) weights(5, c) /= 2000;
    CHECK(patient.layer(1).cause == Cause::dead_channel);
    CHECK(patient.layer(1).dead_channels == std::vector{5});
  }
  SUBCASE("too few bits") {
    net.set_precision({.weight_bits = 3});
    CHECK(patient.layer(1).diagnosis.starts_with("too few bits: its weights have 3"));
    net.set_precision({.activation_bits = 3});
    CHECK(patient.layer(1).diagnosis.starts_with("too few bits: its outputs have 3"));
  }
}

TEST_CASE("compare finds where simulated and int8 first differ") {
  // Half of 5 is a tie: floats round it to even, and the integer rescale rounds it up.
  Network net(Shape{1}, {.weight_bits = 2});  // so that the weight's scale is 1
  net.add(FullyConnected({.units = 1, .bias = false, .output = OutputForm::codes}));
  net.parameter("fc1.weight").value[0] = 1;
  net.set_range("input", {0, 255});
  net.set_range("fc1", {0, 255 * 2});
  const auto layers = detail::compare_layers(net, Dataset(Tensor({3, 1}, {2, 5, 4})));
  CHECK_FALSE(layers[0].first_difference);
  const auto first = layers[1].first_difference.value();
  CHECK(first.at.n == 1);
  CHECK(first.simulated == 2);
  CHECK(first.int8 == 3);
}
