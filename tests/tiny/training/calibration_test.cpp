// Calibration and the choice of bit widths must help the score.
#include <tiny/tiny.h>

#include <algorithm>

#include "../../process.h"

using namespace tiny;

namespace {

// The class is 1 only where the input is one of its rare large values.
// A range that clips those values has a small squared error, but it loses the class.
Dataset rare_large_values() {
  Random random;
  Tensor inputs = test::random_tensor({2000, 1}, random, 0, 1);
  std::vector<int> labels(2000);
  for (int n = 0; n < 2; ++n) {
    inputs[n] = 3;
    labels[n] = 1;
  }
  return Dataset(inputs, labels);
}

Network finder_of_large_values() {
  Network net({1}, {.arithmetic = Arithmetic::float32, .activation_bits = 2});
  net.add(FullyConnected({.units = 2}));
  net.parameter("fc1.weight").value = Tensor({2, 1}, {0, 1});
  net.parameter("fc1.bias").value[1] = -2;
  return net;
}

}  // namespace

TEST_CASE("least squares clips hidden layers, but neither the logits nor ordinary pixels") {
  Random random;
  std::vector<uint8_t> pixels(100 * 64);
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = static_cast<uint8_t>(i % 64 == 0 ? 255 : random.below(128));
  }
  const Dataset pictures({1, 8, 8}, pixels);
  Network whole({1, 8, 8}, {.activation_bits = 2});
  whole.add(FullyConnected({.units = 32}));
  whole.add(Relu());
  whole.add(FullyConnected({.units = 10}));
  calibrate(whole, pictures);
  Network net = whole;
  detail::measure_ranges(net, pictures, {.method = CalibrationMethod::least_squares});
  CHECK(net.range("input") == Range{0, 1});
  CHECK(net.range("fc1").value_or(Range{}).max < 0.9 * whole.range("fc1").value_or(Range{}).max);
  CHECK(net.range("fc2") == whole.range("fc2"));
}

TEST_CASE("a method that scores worse than the default gives way to it, with or without labels") {
  const Dataset labelled = rare_large_values();
  Network clipped = finder_of_large_values();
  detail::measure_ranges(clipped, labelled, {.method = CalibrationMethod::least_squares});
  REQUIRE(evaluate(freeze(clipped), labelled).accuracy < 1);

  for (const Dataset& data : {labelled, Dataset(labelled.inputs())}) {
    Network net = finder_of_large_values();
    calibrate(net, data, {.method = CalibrationMethod::least_squares});
    CHECK(evaluate(freeze(net), labelled).accuracy == 1);
    const FreezeResult result = freeze(net, {data}, {.method = CalibrationMethod::least_squares});
    CHECK(evaluate(result.model, labelled).accuracy == 1);
    CHECK(std::any_of(result.notes.begin(), result.notes.end(), [](const std::string& note) {
      return note.find("scored worse than minmax") != note.npos;
    }));
  }
}

TEST_CASE("flash chooses by the labels of the training samples, and never by the test split") {
  Random random;
  const Tensor inputs = test::random_tensor({200, 32}, random, -1, 1);
  Network net({32}, {.arithmetic = Arithmetic::float32});
  for (const int units : {96, 32, 4}) net.add(FullyConnected({.units = units}));
  const int64_t whole = freeze(net, {Dataset(inputs)}, {.flash = 1'000'000}).flash_bytes;
  const FreezeOptions options{.flash = whole - 800};
  const FreezeResult least_noisy = freeze(net, {Dataset(inputs)}, options);
  const FrozenModel& by_noise = least_noisy.model;

  // With labels that are the answers of other widths, those widths must win.
  ModelDescription other = net.describe();
  other.layers[least_noisy.widths[0].bits < 8 ? 1 : 0].options["weight_bits"] = int64_t{2};
  const FrozenModel teacher = freeze(Network(other), {Dataset(inputs)}).model;
  const Dataset labelled(inputs,
                         evaluate(teacher, Dataset(inputs, std::vector<int>(200))).predictions);
  CHECK(evaluate(by_noise, labelled).accuracy < 0.9);

  const FreezeResult by_score = freeze(net, {labelled}, options);
  CHECK(by_score.flash_bytes <= options.flash);
  CHECK(evaluate(by_score.model, labelled).accuracy == 1);
  CHECK(freeze(net, {Dataset(inputs), labelled}, options).model.describe() == by_noise.describe());
}
