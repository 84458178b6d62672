// Scaling as a part of the model, and ranges that cover the data.
#include "../../../tiny/training/adopt.h"
#include "../scaled.h"

using namespace tiny;
using test::check_refused;

TEST_CASE("a model takes and gives the user's units, also frozen and from a file") {
  for (const test::Units& units : {test::like_units, test::unlike_units}) {
    for (const Shape shape : {Shape{2}, Shape{1, 1, 2}}) {
      const Dataset data = test::sums_in(units, 50, shape);
      Network net = test::trained_on_sums(units, shape);
      CHECK(largest_error(net.forward(data.inputs()), data.targets(), units) < 0.04);
      const FrozenModel frozen = freeze(net);
      const Tensor output = frozen.run(data.inputs());
      CHECK(largest_error(output, data.targets(), units) < 0.04);
      CHECK(frozen.info() == net.info());
      CHECK(frozen.output_values(frozen.run_codes(frozen.input_codes(data.inputs()))) == output);

      const test::Folder folder;
      for (const char* name : {"a.tiny", "a.json"}) {
        save(frozen, folder / name);
        CHECK(load_frozen(folder / name).run(data.inputs()) == output);
        save(net, folder / name);
        CHECK(load_network(folder / name).describe() == net.describe());
      }
    }
  }
}

TEST_CASE("scaled measurements have no one grid, and no layer that scales them") {
  for (const test::Units& units : {test::like_units, test::unlike_units}) {
    const FrozenModel model = freeze(test::trained_on_sums(units));
    CHECK(model.layers().size() == 1);
    check_refused([&] { model.input_quantization(); }, {"input_codes"});
    check_refused([&] { model.quantization("input"); }, {"input_codes"});
    check_refused([&] { model.output_quantization(); }, {"output_values"});
  }
}

TEST_CASE("a pixel stays its own code, and padding stands for the mean") {
  Random random;
  std::vector<uint8_t> pixels(20 * 3 * 4 * 4);
  for (uint8_t& pixel : pixels) pixel = random.below(256);
  const Dataset data({3, 4, 4}, pixels);
  Network net({3, 4, 4}, {.arithmetic = Arithmetic::float32});
  net.add(Conv2d({.filters = 2, .kernel = 3, .padding = 1}));
  net.info().recipe = {InputKind::pixels, {{0.9F, 0.5F, 0.1F}, {0.2F, 0.3F, 0.25F}}};
  calibrate(net, data);
  const FrozenModel frozen = freeze(net);
  CHECK(frozen.input_quantization() == Quantization::of({0, 1}));
  const Tensor images = data.batches(20).at(0).images;
  const Tensor exact = net.forward(images), rounded = frozen.run(images);
  for (int64_t i = 0; i < exact.size(); ++i) {
    CHECK(std::abs(exact[i] - rounded[i]) < 2 * frozen.output_quantization().scale);
  }
}

TEST_CASE("reconstructed pixels have one grid too") {
  Network net({1, 2, 2}, {.arithmetic = Arithmetic::float32});
  net.add(Relu());
  net.info().task = Task::reconstruct;
  net.info().recipe = {InputKind::pixels, {{0}, {0.25F}}, {{0}, {0.25F}}};
  const std::vector<uint8_t> pixels{0, 100, 200, 255};
  calibrate(net, Dataset({1, 2, 2}, pixels));
  CHECK(freeze(net).run_codes(pixels) == pixels);
  CHECK(freeze(net).output_quantization().range().max == doctest::Approx(1));
}

TEST_CASE("gradients pass through the scaling at both ends") {
  Network net({1}, {.arithmetic = Arithmetic::float32});
  net.add(FullyConnected({.units = 1}));
  net.parameter("fc1.weight").value[0] = 3;
  net.info().recipe = {.input = {{10}, {4}}, .output = {{100}, {20}}};
  CHECK(net.forward(Tensor({1}, {18}), Mode::train)[0] == 3 * 2 * 20 + 100);
  Tensor for_input;
  net.backward(Tensor({1}, {1}), for_input);
  CHECK(for_input[0] == 20 * 3 / 4);
  CHECK(net.parameter("fc1.weight").gradient[0] == 20 * 2);

  net.info().recipe.input = {{1, 2}, {1, 1}};
  check_refused([&] { net.forward(Tensor({1})); }, {"2 means"});
  net.info().recipe.input = {{1}, {0}};
  check_refused([&] { net.describe(); }, {"positive deviation"});
}

TEST_CASE("train scales only fresh weights, and never targets that an activation bounds") {
  const Data data{test::sums_in(test::like_units, 40)};
  Network net({2});
  net.add(FullyConnected({.units = 2}));
  net.add(Relu());
  net.info().task = Task::regress;
  Network learned = net;
  train(learned, data, {.epochs = 1, .scaling = ScalingRule::none});
  train(learned, data, {.epochs = 1});
  CHECK(learned.info().recipe.input.empty());
  train(net, data, {.epochs = 1});
  CHECK(net.info().recipe.input.mean[0] == doctest::Approx(5).epsilon(0.2));
  CHECK(net.info().recipe.output.empty());
}

TEST_CASE("a trained network can take a scaling on, and computes the same") {
  const Dataset data = test::sums_in(test::like_units, 20);
  for (const LayerDescription& first :
       std::vector<LayerDescription>{FullyConnected({.units = 3, .bias = false}), BatchNorm(),
                                     Flatten(), Conv2d({.filters = 4, .kernel = 1, .groups = 2})}) {
    INFO(first.kind);
    Network net({2}, {.arithmetic = Arithmetic::float32});
    net.add(first);
    net.add(FullyConnected({.units = 2}));
    Network rescaled = detail::with_input_scaling(net, data).value_or(net);
    CHECK(rescaled.info().recipe.input.mean.size() == 2);
    CHECK(largest_error(rescaled.forward(data.inputs()), net.forward(data.inputs()),
                        test::like_units) < 1e-5);
  }
  Network padded({2});
  padded.add(Conv2d({.filters = 1, .kernel = 3, .padding = 1}));
  CHECK_FALSE(detail::with_input_scaling(padded, data));
}

TEST_CASE("ranges cover the data at any batch size, from train and from one's own loop") {
  Tensor x({200}), y({200});
  for (int n = 0; n < 200; ++n) y[n] = 2 * (x[n] = static_cast<float>(n) / 19.9F);
  const Data data{Dataset(x, y)};
  for (const int batch_size : {1, 4, 16}) {
    Network net({1});
    net.add(FullyConnected({.units = 1}));
    net.info().task = Task::regress;
    Network by_hand = net;
    Adam adam({.learning_rate = 0.05});
    train(net, data, {.epochs = 20, .batch_size = batch_size, .optimizer = adam});
    Random random;
    for (int epoch = 0; epoch < 20; ++epoch) {
      adam.set_learning_rate(0.05 * (20 - epoch) / 20);
      for (const Batch& batch : data.train.batches(batch_size, random)) {
        by_hand.backward(
            mean_squared_error(by_hand.forward(batch.images, Mode::train), batch.targets).gradient);
        adam.step(by_hand.parameters());
      }
    }
    INFO(batch_size);
    CHECK(std::abs(freeze(net).run(Tensor({1}, {10}))[0] - 20) < 0.5);
    CHECK(freeze(by_hand).input_quantization().range().max == doctest::Approx(10));
  }
}

TEST_CASE("XOR at batch 1 is right when frozen") {
  const Tensor pairs({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1}), right({4}, {0, 1, 1, 0});
  Network net({2});
  net.add(FullyConnected({.units = 16}));
  net.add(Relu());
  net.add(FullyConnected({.units = 1}));
  net.info().task = Task::regress;
  train(net, {Dataset(pairs, right)},
        {.epochs = 200, .batch_size = 1, .optimizer = Adam({.learning_rate = 0.02})});
  const Tensor output = freeze(net).run(pairs);
  for (int n = 0; n < 4; ++n) CHECK(std::abs(output[n] - right[n]) < 0.1);
}

TEST_CASE("calibration finds the one extreme sample among many") {
  Tensor x({5000});
  x[4321] = 50;
  Network net({1});
  net.add(Relu());
  calibrate(net, Dataset(x), {.samples = 10});
  CHECK(net.range("input") == Range{0, 50});
}

TEST_CASE("a few huge logits do not make the others tie") {
  Random random;
  Tensor x({200, 2});
  std::vector<int> labels(200);
  for (int n = 0; n < 200; ++n) labels[n] = (x(n, 0) = random.uniform(-1, 1)) > 0;
  x(0, 1) = labels[0] == 1 ? 1 : -1;
  Network net({2}, {.arithmetic = Arithmetic::float32});
  net.add(FullyConnected({.units = 2}));
  net.parameter("fc1.weight").value = Tensor({2, 2}, {-10, -800, 10, 800});
  train(net, {Dataset(x, labels)}, {.epochs = 1});
  CHECK(evaluate(freeze(net), Dataset(x, labels)).accuracy > 0.98);
}
