// What each layer computes, against numbers and plain formulas that owe nothing to the kernels.
#include <numeric>

#include "specimens.h"

namespace {

using namespace tiny;
using namespace test;

constexpr std::array arithmetics{Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8};

// In all three arithmetics and frozen. `prepare` may set the parameters.
void check_output(const LayerDescription& layer, const Tensor& input, const Tensor& wanted,
                  const std::function<void(Network&)>& prepare = {}) {
  for (const auto arithmetic : arithmetics) {
    INFO(layer.kind, " in ", to_string(arithmetic));
    Network net(input.dims().sample(), {.arithmetic = arithmetic});
    net.add(layer, "layer");
    if (prepare) prepare(net);
    const double share = arithmetic == Arithmetic::float32 ? 1e-5 : 0.015;
    CHECK(distance(net.forward(input, Mode::train), wanted) <= share * largest(wanted));
    CHECK(distance(freeze(net).run(input), wanted) <= 0.015 * largest(wanted));
  }
}

std::function<void(Network&)> weights_of(const std::vector<float>& weights,
                                         const std::vector<float>& bias = {}) {
  return [=](Network& net) {
    Tensor& value = net.parameter("layer.weight").value;
    value = weights.size() == 1 ? filled(value.dims(), weights[0]) : Tensor(value.dims(), weights);
    if (!bias.empty()) net.parameter("layer.bias").value = {{static_cast<int>(bias.size())}, bias};
  };
}

Tensor counting(Dims dims) {
  Tensor tensor(dims);
  std::iota(tensor.begin(), tensor.end(), 1.0F);
  return tensor;
}

// A convolution gathers from the larger picture, and a deconvolution scatters into it.
Tensor by_definition(const LayerDescription& layer, Network& net, const Tensor& input) {
  const auto list = [&](const char* name) {
    return std::get<std::vector<int>>(layer.options.at(name));
  };
  const auto stride = list("stride"), dilation = list("dilation"), padding = list("padding");
  const Tensor& weights = net.parameter(layer.name + ".weight").value;
  const Dims kernel = weights.dims();
  const int group_filters = kernel.n / (input.dims().c / kernel.c);
  Tensor output(batch_of(1, net.output_shape()));
  const bool gathers = layer.kind == "conv";
  const Dims small = (gathers ? output : input).dims(), large = (gathers ? input : output).dims();
  for (int i = 0; i < weights.size(); ++i) {
    const int o = i / kernel.sample().size(), ky = i / kernel.w % kernel.h, kx = i % kernel.w;
    const int c = o / group_filters * kernel.c + i / kernel.sample().pixels() % kernel.c;
    for (int pixel = 0; pixel < small.h * small.w; ++pixel) {
      const int y = pixel / small.w, row = y * stride[0] - padding[0] + ky * dilation[0];
      const int x = pixel % small.w, column = x * stride[1] - padding[1] + kx * dilation[1];
      if (row < 0 || row >= large.h || column < 0 || column >= large.w) continue;
      if (gathers) output(0, o, y, x) += weights[i] * input(0, c, row, column);
      if (!gathers) output(0, o, row, column) += weights[i] * input(0, c, y, x);
    }
  }
  for (int i = 0; i < output.size() && layer.arrays.contains("bias"); ++i) {
    output[i] += net.parameter(layer.name + ".bias").value[i / net.output_shape().pixels()];
  }
  return output;
}

Shape shape_after(const LayerDescription& layer, Shape input) {
  Network net(input);
  net.add(layer);
  return net.output_shape();
}

}  // namespace

TEST_CASE("convolution and deconvolution follow their definitions") {
  int checked = 0;
  for_each_specimen([&](const Specimen& specimen) {
    if (specimen.layers.size() > 1 || !(specimen.has("conv") || specimen.has("deconv"))) return;
    Network net = specimen.make(in_float);
    const Tensor wanted = by_definition(net.describe().layers[0], net, specimen.batch(1));
    CHECK(distance(net.forward(specimen.batch(1)), wanted) <= 1e-5 * largest(wanted));
    ++checked;
  });
  CHECK(checked > 20);
}

TEST_CASE("output sizes") {
  const Padding same = Padding::same();
  CHECK(shape_after(Deconv2d({.filters = 1, .kernel = 4, .stride = 2}), {1, 6, 6}).width == 14);
  const Deconv2d everything(
      {.filters = 1, .kernel = 3, .stride = 3, .padding = 2, .output_padding = 1, .dilation = 2});
  CHECK(shape_after(everything, {1, 6, 6}).width == 5 * 3 + 2 * 2 + 1 - 2 * 2 + 1);
  for (int kernel = 1; kernel <= 5; ++kernel) {
    for (int stride = 1; stride <= 3; ++stride) {
      CHECK(shape_after(Conv2d({2, kernel, stride, same, 2}), {1, 7, 6}) ==
            Shape{2, (7 + stride - 1) / stride, 6 / stride});
      CHECK(shape_after(Deconv2d({2, kernel, stride, same}), {1, 7, 6}) ==
            Shape{2, 7 * stride, 6 * stride});
    }
  }
}

TEST_CASE("\"same\" puts the odd row at the bottom and the odd column at the right") {
  check_output(Conv2d({.filters = 1, .kernel = 2, .padding = Padding::same()}),
               counting({1, 1, 2, 2}), Tensor({1, 1, 2, 2}, {10, 6, 7, 4}), weights_of({1}));
}

TEST_CASE("padding is real zero, whatever its code: forward, transposed and backward") {
  const Tensor ones = filled({1, 1, 3, 3}, 1), wanted({1, 1, 3, 3}, {4, 6, 4, 6, 9, 6, 4, 6, 4});
  Tensor both = filled({2, 1, 3, 3}, 1), both_wanted({2, 1, 3, 3});  // the range is [-1, 1]
  for (int i = 0; i < 9; ++i) {
    both[9 + i] = -1;
    both_wanted[i] = wanted[i];
    both_wanted[9 + i] = -wanted[i];
  }
  for (const LayerDescription& layer :
       std::vector<LayerDescription>{Conv2d({.filters = 1, .kernel = 3, .padding = 1}),
                                     Deconv2d({.filters = 1, .kernel = 3, .padding = 1})}) {
    check_output(layer, both, both_wanted, weights_of({1}));
    Network net({1, 3, 3});
    net.add(layer, "layer");
    weights_of({1})(net);
    net.forward(both, Mode::train);
    Tensor gradient;
    net.backward(both, gradient);
    CHECK(distance(gradient, both_wanted) < 0.1);
    Tensor twice = wanted;
    for (float& value : twice) value *= 2;
    CHECK(distance(net.parameter("layer.weight").gradient, twice) < 0.2);
  }
}

TEST_CASE("a deconvolution stamps its kernel where the bright pixel falls") {
  Tensor input({1, 1, 3, 3}), wanted({1, 1, 7, 7});
  input(0, 0, 1, 2) = 1;
  for (int i = 0; i < 9; ++i) wanted(0, 0, 2 + i / 3, 4 + i % 3) = static_cast<float>(i + 1);
  check_output(Deconv2d({.filters = 1, .kernel = 3, .stride = 2}), input, wanted,
               weights_of({1, 2, 3, 4, 5, 6, 7, 8, 9}));
}

TEST_CASE("the range covers a largest value in the last column of a wide picture") {
  const OutputForm codes = OutputForm::codes;
  for (const LayerDescription& layer :
       std::vector<LayerDescription>{Conv2d({.filters = 1, .kernel = {3, 5}, .output = codes}),
                                     Deconv2d({.filters = 1, .kernel = {3, 5}, .output = codes})}) {
    Network net({1, 32, 48});
    net.add(layer, "layer");
    weights_of({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1})(net);
    Tensor input = filled({1, 1, 32, 48}, 0.1);
    input(0, 0, 31, 47) = 50;
    const Tensor output = net.forward(input, Mode::train);
    CHECK(output[output.size() - 1] == doctest::Approx(50));
    CHECK(net.range("layer").value_or(Range{}).max == doctest::Approx(50));
  }
}

TEST_CASE("backward honours the stride") {
  for (const auto arithmetic : arithmetics) {
    Network net({1, 1, 5}, {.arithmetic = arithmetic});
    net.add(Conv2d({.filters = 1, .kernel = {1, 2}, .stride = 2}), "layer");
    weights_of({1, -2})(net);
    net.forward(counting({1, 1, 1, 5}), Mode::train);
    Tensor gradient;
    net.backward(Tensor({1, 1, 1, 2}, {1, 3}), gradient);
    CHECK(distance(gradient, Tensor({1, 1, 1, 5}, {1, -2, 3, -6, 0})) < 0.06);
    CHECK(distance(net.parameter("layer.weight").gradient, Tensor({1, 1, 1, 2}, {10, 14})) < 0.06);
  }
}

TEST_CASE("a connection table keeps the other weights at 0") {
  Network net({3, 4, 4});
  net.add(Conv2d({.filters = 2, .kernel = 1, .connections = {{0, 2}, {1}}}));
  Random random;
  Adam adam;
  for (int step = 0; step < 3; ++step) {
    gradients_of(net, random_tensor({2, 3, 4, 4}, random));
    adam.step(net.parameters());
  }
  const Tensor& weights = net.parameter("conv1.weight").value;
  for (int i = 0; i < 6; ++i) CHECK((weights[i] == 0) == (i % 2 == 1));
}

TEST_CASE("fully connected layers flatten in C, H, W order, after the batch's dimensions") {
  const Tensor input = counting({1, 2, 2, 2});
  check_output(FullyConnected({.units = 1}), input, Tensor({1}, {2 + 2 * 5 + 0.5}),
               weights_of({0, 1, 0, 0, 2, 0, 0, 0}, {0.5}));
  check_output(FullyConnected({.units = 2, .batch_dims = 2}), input,
               Tensor({1, 2, 2}, {2, 7, 6, 15}), weights_of({0, 1, 0, 0, 0, 0, 1, 1}));
  check_output(FullyConnected({.units = 1, .batch_dims = 3}), input,
               Tensor({1, 2, 2, 1}, {5, 11, 17, 23}), weights_of({1, 2}));
}

TEST_CASE("a bias is added at the accumulator's scale, however unlike the products it is") {
  const Tensor input({2, 2}, {0, 127.5, 127.5, 0});  // its scale is 0.5
  check_output(FullyConnected({.units = 2}), input, Tensor({2, 2}, {5, -4.5, 5, -4.5}),
               weights_of({1e-7, -2e-7, 1.5e-7, 1e-7}, {5, -4.5}));
  check_output(Deconv2d({.filters = 1, .kernel = 1}), input, Tensor({2}, {1127.5, 872.5}),
               weights_of({-1, 1}, {1000}));
  check_output(Conv2d({.filters = 1, .kernel = 1}), input, Tensor({2}, {127.51, -127.49}),
               weights_of({-1, 1}, {0.01}));
}

TEST_CASE("a vanishing filter and an all-zero one harm neither their neighbour nor training") {
  const auto prepare = weights_of({0.5, -1, 1e-20, -1e-20, 0, 0}, {0, -1.2, 0});
  const Tensor input({2, 2}, {1, 0.2, -0.6, -1});
  check_output(Conv2d({.filters = 3, .kernel = 1}), input,
               Tensor({2, 3}, {0.3, -1.2, 0, 0.7, -1.2, 0}), prepare);

  Network net({2}), exact({2}, in_float);
  Random random;
  const Tensor batch = random_tensor({256, 2}, random, 0, 1);
  for (Network* one : {&net, &exact}) {
    one->add(Conv2d({.filters = 3, .kernel = 1}), "layer");
    prepare(*one);
  }
  Sgd optimizer({.learning_rate = 0.001}), exact_optimizer = optimizer;
  for (int step = 0; step < 5; ++step) {
    const auto wanted = gradients_of(exact, batch);
    for (const auto& [name, gradient] : gradients_of(net, batch)) {
      CHECK(relative_error(gradient, wanted.at(name)) < 0.05);
    }
    optimizer.step(net.parameters());
    exact_optimizer.step(exact.parameters());
  }
}

TEST_CASE("a black picture, a constant one and an all-zero gradient give finite results") {
  for_each_specimen([](const Specimen& specimen) {
    for (const float value : {0.0F, 5.0F}) {
      Network net = specimen.make({});
      const Tensor input = filled(batch_of(1, specimen.input), value);
      const Tensor output = net.forward(input, Mode::train);
      CHECK(std::isfinite(largest(output)));
      CHECK(largest(net.values("input")) == value);
      Tensor gradient;
      net.backward(Tensor(output.dims()), gradient);
      CHECK(largest(gradient) == 0);
      for (const Parameter* parameter : net.parameters()) CHECK(largest(parameter->gradient) == 0);
      CHECK(std::isfinite(largest(freeze(net).run(input))));
    }
  });
}

TEST_CASE("pooling and upsampling") {
  const Tensor input({1, 1, 2, 3}, {-1, -5, 3, -7, -2, 9});
  const auto row = [](const std::vector<float>& values) {
    return Tensor({1, 1, 1, static_cast<int>(values.size())}, values);
  };
  const Padding sides(0, 1);
  check_output(MaxPool2d({.stride = 1, .padding = sides}), input, row({-1, -1, 9, 9}));
  check_output(AvgPool2d({.stride = 1, .padding = sides}), input, row({-2, -3.75, 1.25, 3}));
  check_output(AvgPool2d({.stride = 1, .padding = sides, .count_padding = false}), input,
               row({-4, -3.75, 1.25, 6}));
  check_output(GlobalAvgPool(), counting({1, 2, 2, 2}), Tensor({1, 2}, {2.5, 6.5}));
  check_output(Upsample({2, 3}), row({1, 2}),
               Tensor({1, 1, 2, 6}, {1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2}));
}

TEST_CASE("reshaping and merging") {
  const Tensor input = counting({2, 2, 1, 3});
  check_output(Flatten(), input, counting({2, 6}));
  check_output(Reshape({3, 2, 1}), input, counting({2, 3, 2, 1}));
  const Tensor pair({1, 2}, {1, -2});
  check_output(Add({"input", "input", "input"}), pair, Tensor({1, 2}, {3, -6}));

  for (const auto arithmetic : arithmetics) {
    Network net({2}, {.arithmetic = arithmetic});
    net.add(Add({"input", "input"}), "twice");
    net.add(Concat({"twice", "input"}));
    CHECK(distance(net.forward(pair, Mode::train), Tensor({1, 4}, {2, -4, 1, -2})) < 0.02);
  }
}

TEST_CASE("mul broadcasts the sides of length 1, and refuses others that differ") {
  for (const auto arithmetic : arithmetics) {
    Network net({1, 1, 2}, {.arithmetic = arithmetic});
    net.add(Reshape({2, 1, 1}), "column");
    net.add(Mul({"column", "input"}));
    const Tensor wanted({2, 2, 1, 2}, {1, -2, -2, 4, 0.25, 0, 0, 0});
    CHECK(distance(net.forward(Tensor({2, 1, 1, 2}, {1, -2, 0.5, 0}), Mode::train), wanted) < 0.04);

    net.add(Reshape({1, 1, 4}), "long");
    check_refused([&] { net.add(Mul({"long", "input"})); }, {"mul2", "1x1x4", "1x1x2"});
    check_refused([&] { net.add(Mul({"input", "input", "input"})); }, {"2 layers, got 3"});
  }
}

TEST_CASE("activations and softmax") {
  const Tensor input({1, 5}, {-2, -0.5, 0, 1, 7});
  const auto check = [&](const LayerDescription& layer, const std::function<float(float)>& f) {
    Tensor wanted = input;
    for (float& value : wanted) value = f(value);
    check_output(layer, input, wanted);
  };
  check(Relu(), [](float x) { return std::max(x, 0.0F); });
  check(Relu6(), [](float x) { return std::clamp(x, 0.0F, 6.0F); });
  check(LeakyRelu(0.25), [](float x) { return x > 0 ? x : x / 4; });
  check(Elu(2), [](float x) { return x > 0 ? x : 2 * std::expm1(x); });
  check(Sigmoid(), [](float x) { return 1 / (1 + std::exp(-x)); });
  check(Tanh(), [](float x) { return std::tanh(x); });
  check(Clip(-1, 0.5), [](float x) { return std::clamp(x, -1.0F, 0.5F); });
  check(Hardsigmoid(0.4), [](float x) { return std::clamp(0.4F * x + 0.5F, 0.0F, 1.0F); });
  check(Gelu(), [](float x) { return x * std::erfc(-x / std::sqrt(2.0F)) / 2; });
  // From PyTorch. The two forms differ by more than the check allows in float.
  const Tensor around({1, 6}, {-8, -3, -0.75, 0, 1, 2.5});
  check_output(Gelu(), around,
               Tensor({1, 6}, {0, -0.0040497, -0.1699705, 0, 0.8413448, 2.4844758}));
  check_output(Gelu("tanh"), around,
               Tensor({1, 6}, {0, -0.0036374, -0.1700394, 0, 0.8411920, 2.4849157}));
  // The least value lies inside the input's range, and not at one of its ends.
  check_output(Hardswish(), Tensor({1, 4}, {-4, -1.5, 1, 3.5}),
               Tensor({1, 4}, {0, -0.375, 2 / 3.0F, 3.5}));
  // Two pixels, each with two channels.
  check_output(Softmax(), Tensor({1, 2, 1, 2}, {0, 1, std::log(3.0F), 1}),
               Tensor({1, 2, 1, 2}, {0.25, 0.5, 0.75, 0.5}));
}

TEST_CASE("slice and transpose pick the values that they should") {
  const Tensor input({1, 2, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  check_output(Slice({1, 0, 1}, {1, 2, 2}), input, Tensor({1, 1, 2, 2}, {7, 8, 10, 11}));
  check_output(Transpose({2, 0, 1}), input,
               Tensor({1, 3, 2, 2}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}));
  test::check_refused([] { Network({2, 2, 3}).add(Slice({1}, {2})); }, {"has no 2 channels"});
  test::check_refused([] { Network({2, 2, 3}).add(Transpose({0, 1, 1})); }, {"[0, 1, 1]"});
}

TEST_CASE("batch norm trains on the batch's statistics, and evaluates with the running ones") {
  for (const auto arithmetic : arithmetics) {
    Network net({1}, {.arithmetic = arithmetic});
    net.add(BatchNorm({.momentum = 0.5}), "layer");
    weights_of({2}, {1})(net);
    CHECK(distance(net.forward(Tensor({2}, {1, 5}), Mode::train), Tensor({2}, {-1, 3})) < 0.01);
    CHECK(net.parameter("layer.mean").value[0] == doctest::Approx(1.5));
    CHECK(net.parameter("layer.variance").value[0] == doctest::Approx((1 + 8) / 2.0));
    CHECK(distance(net.forward(Tensor({1}, {3})), Tensor({1}, {1 + 3 / std::sqrt(4.5F)})) < 0.02);
  }
}

TEST_CASE("dropout drops its share in training, others each step, and nothing in evaluation") {
  const Tensor input = filled({10, 10, 10, 10}, 3);
  std::vector<Tensor> outputs;
  for (const auto arithmetic : arithmetics) {
    Network net(input.dims().sample(), {.arithmetic = arithmetic});
    net.add(Dropout(0.25));
    outputs.push_back(net.forward(input, Mode::train));
    const Tensor& output = outputs.back();
    CHECK(std::count(output.begin(), output.end(), 0) == doctest::Approx(2500).epsilon(0.06));
    CHECK(largest(output) == doctest::Approx(4));
    CHECK(distance(output, outputs[0]) < 1e-5);
    CHECK(distance(net.forward(input, Mode::train), output) > 3);
    CHECK(distance(net.forward(input), input) < 1e-5);
  }
}

TEST_CASE("fresh weights have the variance that their rule promises") {
  for (const auto& [init, wanted] : {std::pair{Initializer::he, 2.0 / 180},
                                     {Initializer::xavier, 2.0 / (180 + 540)},
                                     {Initializer::lecun, 1.0 / 180}}) {
    Network net({20, 3, 3});
    net.add(Conv2d({.filters = 60, .kernel = 3, .init = init}));
    const Tensor& weights = net.parameter("conv1.weight").value;
    const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    CHECK(squares / weights.size() / wanted == doctest::Approx(1).epsilon(0.02));
  }
}
