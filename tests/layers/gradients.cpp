// Float gradients against finite differences, and quantized gradients against float ones.
#include "specimens.h"

namespace {

using namespace tiny;
using namespace test;

// The loss after `change` has been added to one value of a parameter, or of "input". It works on a
// copy, so that dropout drops the same values each time.
double loss_with(const Network& original, Tensor input, const std::string& name, int64_t at,
                 float change) {
  Network net = original;
  (name == "input" ? input : net.parameter(name).value)[at] += change;
  const Tensor output = net.forward(input, Mode::train), probe = probe_for(net, input.dims().n);
  double loss = 0;
  for (int64_t i = 0; i < output.size(); ++i) loss += double{output[i]} * probe[i];
  return loss;
}

struct Tally {
  int checked = 0, kinks = 0;
};

// The one checker for all layers. Where a step crosses a kink, as a ReLU has, the slopes on its two
// sides differ, and the gradient need only lie between them. That must stay rare.
void check_by_differences(const Network& net, const Tensor& input, Tally& tally) {
  constexpr float step = 0x1p-10F;
  Network copy = net;
  const double here = loss_with(net, input, "input", 0, 0);
  Random random(5);
  for (const auto& entry : gradients_of(copy, input)) {
    const std::string& name = entry.first;
    const Tensor& gradient = entry.second;
    REQUIRE(largest(gradient) > 0);
    const double tolerance = 2e-3 * std::max(largest(gradient), 1.0F);
    for (int trial = 0; trial < std::min<int64_t>(gradient.size(), 24); ++trial, ++tally.checked) {
      const int at = gradient.size() <= 24 ? trial : random.below(gradient.size());
      const double above = (loss_with(net, input, name, at, step) - here) / step;
      const double below = (here - loss_with(net, input, name, at, -step)) / step;
      if (std::abs(gradient[at] - (above + below) / 2) <= tolerance) continue;
      INFO(name, "[", at, "] = ", gradient[at], ", slopes ", below, " and ", above);
      CHECK(gradient[at] >= std::min(above, below) - tolerance);
      CHECK(gradient[at] <= std::max(above, below) + tolerance);
      ++tally.kinks;
    }
  }
}

// Rounding moves a few values across a kink, and each of those changes a gradient entirely. In 8
// bits, rotary positions also clip a few values.
bool has_kinks(const Specimen& specimen) {
  return specimen.has("relu") || specimen.has("relu6") || specimen.has("leakyrelu") ||
         specimen.has("clip") || specimen.has("hardsigmoid") || specimen.has("maxpool") ||
         specimen.name == "rotary attention";
}

void check_against(const Specimen& specimen, const Precision& precision, const Precision& model,
                   double tolerance) {
  Network net = specimen.make(precision), exact = specimen.make(model);
  const Tensor input = specimen.batch(16);
  gradients_of(net, input);  // so that tracked ranges have something to track
  gradients_of(exact, input);
  const auto wanted = gradients_of(exact, input);
  for (const auto& entry : gradients_of(net, input)) {
    INFO(entry.first);
    CHECK(relative_error(entry.second, wanted.at(entry.first)) < tolerance);
  }
}

}  // namespace

TEST_CASE("float gradients match finite differences") {
  Tally tally;
  for_each_specimen([&](const Specimen& specimen) {
    check_by_differences(specimen.make(in_float), specimen.batch(2), tally);
  });
  CHECK(tally.kinks * 100 < tally.checked);
}

TEST_CASE("quantized gradients are close to float ones") {
  std::vector<Precision> precisions{{.ranges = RangeRule::tracked}};
  for (const auto weights : {WeightScheme::per_channel, WeightScheme::per_tensor}) {
    precisions.push_back({.arithmetic = Arithmetic::simulated, .weights = weights});
    precisions.push_back({.weights = weights, .rounding = Rounding::stochastic});
    precisions.push_back({.weights = weights, .rounding = Rounding::nearest});
  }
  for_each_specimen([&](const Specimen& specimen) {
    for (size_t i = 0; i < precisions.size(); ++i) {
      INFO("precision ", i);
      check_against(specimen, precisions[i], in_float, has_kinks(specimen) ? 0.2 : 0.04);
    }
  });
}

TEST_CASE("backward called twice doubles the parameters' gradients, until they are cleared") {
  for_each_specimen([](const Specimen& specimen) {
    for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
      Network net = specimen.make({.arithmetic = arithmetic});
      auto once = gradients_of(net, specimen.batch());
      net.backward(probe_for(net, 4));  // the form that skips the input's gradient
      for (const Parameter* parameter : net.parameters()) {
        Tensor& doubled = once.at(parameter->name);
        for (float& value : doubled) value *= 2;
        CHECK(distance(parameter->gradient, doubled) <= 1e-5 * largest(doubled));
      }
      net.clear_gradients();
      for (const Parameter* parameter : net.parameters()) CHECK(largest(parameter->gradient) == 0);
    }
  });
}

TEST_CASE("layers that are held fixed gather no gradient and keep their arrays") {
  int layers = 0;
  for_each_specimen([&](const Specimen& specimen) {
    Network net = specimen.make({});
    const ModelDescription before = net.describe();
    gradients_of(net, specimen.batch());
    Adam().step(net.parameters());
    const ModelDescription after = net.describe();
    for (size_t i = 0; i < before.layers.size(); ++i) {
      const LayerDescription& layer = before.layers[i];
      const bool is_fixed = layer.options.contains("trainable");
      layers += is_fixed;
      for (const auto& [name, array] : layer.arrays) {
        CHECK((after.layers[i].arrays.at(name) == array) == is_fixed);
        CHECK(largest(net.parameter(layer.name + "." + name).gradient) == 0);
      }
    }
  });
  CHECK(layers == 3);
}

TEST_CASE("stochastic rounding is right on average, where rounding to nearest loses a gradient") {
  for (const auto rounding : {Rounding::stochastic, Rounding::nearest}) {
    Network net({1, 100, 100}, {.rounding = rounding});
    net.add(Conv2d({.filters = 1, .kernel = 1}));
    net.forward(filled({1, 1, 100, 100}, 1), Mode::train);
    Tensor gradient = filled({1, 1, 100, 100}, 0.2);  // a fifth of one step
    gradient[0] = 255;
    net.backward(gradient);
    const double wanted = rounding == Rounding::nearest ? 255 : 255 + 0.2 * 9999;
    CHECK(net.parameter("conv1.weight").gradient[0] == doctest::Approx(wanted).epsilon(0.05));
  }
}

TEST_CASE("no gradient passes a value that a tracked range clipped") {
  const Conv2d identity({.filters = 1, .kernel = 1, .output = OutputForm::codes});
  for (const LayerDescription& layer :
       std::vector<LayerDescription>{identity, Add({"input", "input"}), Concat({"input", "input"}),
                                     AvgPool2d({.size = 1}), LeakyRelu(), BatchNorm()}) {
    for (const auto arithmetic : {Arithmetic::simulated, Arithmetic::int8}) {
      INFO(layer.kind, " in ", to_string(arithmetic));
      Network net({1, 1, 2}, {.arithmetic = arithmetic, .ranges = RangeRule::tracked});
      const std::string name = net.add(layer);
      if (layer.kind == "conv") net.parameter("conv1.weight").value[0] = 1;
      net.set_trainable(name, false);
      for (const std::string& clipping : {name, std::string("input")}) {
        net.set_range("input", {0, 3});
        net.set_range(name, {0, 6});
        net.set_range(clipping, {0, 1});
        const Tensor output = net.forward(Tensor({1, 1, 1, 2}, {0.25, 3}), Mode::train);
        CHECK(output[1] < 2.1);
        Tensor gradient;
        net.backward(filled(output.dims(), 1), gradient);
        CHECK(gradient[0] > 0.9);
        CHECK(gradient[1] == 0);
      }
    }
  }
}
