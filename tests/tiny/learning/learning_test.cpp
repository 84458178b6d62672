#include <cmath>

#include "../../../kernels/reference/learning.h"
#include "../../../tiny/learning/learning_graph.h"
#include "../../../tiny/tiny.h"
#include "../../../tiny/training/objective.h"
#include "../every_layer.h"

using namespace tiny;
using test::check_refused;

namespace {

// A gradient goes through every kind of step that passes one.
Network every_hop(const Precision& precision = {}) {
  Network net(Shape{2, 8, 9}, precision);
  net.add(Conv2d({.filters = 4, .kernel = {3, 2}, .padding = {1, 1, 1, 0}}));
  net.add(Relu(), "stem");
  net.add(
      Conv2d({.filters = 6, .kernel = 3, .stride = 2, .padding = 2, .dilation = 2, .groups = 2}));
  net.add(LeakyRelu(0.2));
  net.add(Deconv2d({.filters = 4,
                    .kernel = 3,
                    .stride = 2,
                    .padding = 1,
                    .output_padding = {1, 0},
                    .groups = 2}),
          "up");
  net.add(Add({"up", "stem"}));
  net.add(Elu(), "elu");
  net.add(Conv2d({.filters = 4, .kernel = 3, .padding = 1, .groups = 4}), "", {"stem"});
  net.add(Tanh(), "tanh");
  net.add(Concat({"elu", "tanh"}), "both");
  net.add(GlobalAvgPool());
  net.add(FullyConnected({.units = 8}));
  net.add(Sigmoid(), "gate");
  net.add(Mul({"gate", "both"}));
  net.add(Transpose({0, 2, 1}));
  net.add(Slice({1, 1, 0}, {7, 8, 7}));
  net.add(MaxPool2d({.size = 3, .stride = 2, .padding = 1}));
  net.add(Upsample({2, 1}));
  net.add(AvgPool2d({.size = 3, .stride = Size(2, 1), .padding = 1, .count_padding = false}));
  net.add(FullyConnected({.units = 5, .batch_dims = 3}));
  net.add(FullyConnected({.units = 6, .batch_dims = 2}));
  net.add(Reshape({3, 2, 7}));
  net.add(FullyConnected({.units = 5}));
  return net;
}

Data noise_with_labels(Shape shape, int samples, int classes) {
  std::vector<int> labels(samples);
  for (int n = 0; n < samples; ++n) labels[n] = n % classes;
  return {.train = Dataset(test::noise_for(shape, samples), labels)};
}

const detail::QuantizedWeights& weights_in(const detail::IntegerOp& op) {
  return op.as<detail::ProductOp>()->product->weights;
}

// With their low bytes.
std::vector<double> real_weights(const FrozenModel& model, const std::string& layer) {
  const detail::FrozenGraph& graph = detail::graph_of(model);
  const int link = graph.wiring.find(layer);
  const detail::QuantizedWeights& weights = weights_in(graph.op(link));
  const std::vector<int8_t> low = detail::low_bytes_of(graph, link);
  std::vector<double> reals;
  for (int i = 0; i < std::ssize(low); ++i) {
    const Quantization& grid = weights.codes.grid(i / weights.codes.dims.sample().size());
    reals.push_back(grid.scale * (weights.codes.code(i) - grid.zero_point + low[i] / 256.0));
  }
  for (int o = 0; o < weights.codes.dims.n; ++o) {
    reals.push_back(weights.bias[o] * weights.sum_scale(o, graph.op(link).grids.inputs[0].scale));
  }
  return reals;
}

// One step on the whole data must move each layer as float's gradient says.
void check_against_float(Network net, const Data& data, double rate) {
  const FrozenModel before =
      freeze_for_learning(net, data, {.room = 1.2, .scaling = ScalingRule::none});
  FrozenModel after = before;
  train(after, data, {.epochs = 1, .batch_size = data.train.size(), .learning_rate = rate});

  net.set_arithmetic(Arithmetic::float32);
  const Batch batch = data.train.batches(data.train.size()).at(0);
  const Tensor output = net.forward(batch.images, Mode::train);
  net.backward(detail::Objective(net).loss(output, batch).gradient);
  for (const LayerSummary& layer : net.layers()) {
    if (layer.parameters == 0) continue;
    const auto old = real_weights(before, layer.name), now = real_weights(after, layer.name);
    size_t at = 0;
    for (const char* part : {".weight", ".bias"}) {
      double error = 0, size = 0;
      for (const float gradient : net.parameter(layer.name + part).gradient) {
        error += std::pow((old[at] - now[at]) / rate - gradient, 2);
        size += gradient * gradient;
        ++at;
      }
      INFO((layer.name + part));
      CHECK(std::sqrt(error / size) < 0.25);
    }
  }
}

Data digits(int samples) {
  Data data = load_data(TINY_SOURCE_DIR "/data/sample");
  data.train = data.train.first(samples);
  return data;
}

}  // namespace

TEST_CASE("a layer learns to the bits of the reference") {
  using namespace detail;
  Network net(Shape{13});
  net.add(FullyConnected({.units = 11}));
  net.add(FullyConnected({.units = 9}), "middle");
  net.add(Relu());
  net.add(FullyConnected({.units = 4}));
  LearningGraph learning(freeze(test::as_if_trained(net)));
  const FrozenGraph& graph = learning.graph;
  const Hop& hop = learning.plan.hops[1];
  REQUIRE(graph.wiring[hop.link].name == "middle");

  const auto fine_weights = [&] {
    const QuantizedTensor& codes = weights_in(learning.op(2)).codes;
    std::vector<std::vector<int>> all(9, std::vector<int>(11));
    for (int i = 0; i < 99; ++i) {
      all[i / 11][i % 11] = 256 * codes.code(i) + learning.hops()[1].weights.value().low_bytes()[i];
    }
    return all;
  };
  const auto plain = [](const IntegerGradient& gradient) {
    reference::Gradient copy{std::vector<int>(gradient.size()), gradient.exponent()};
    for (int i = 0; i < gradient.size(); ++i) copy.codes[i] = gradient[i];
    return copy;
  };
  const Slopes slopes = hop.slopes.value();
  const Paces paces = hop.paces.value();
  reference::LearningLayer layer{fine_weights(),
                                 weights_in(learning.op(2)).bias,
                                 {slopes.values.begin(), slopes.values.end()},
                                 slopes.shift,
                                 paces.weights,
                                 paces.biases,
                                 hop.ends};
  const auto first = layer.w;
  for (int step = 0; step < 60; ++step) {
    const FrozenModel model(learning.describe());
    const std::vector<uint8_t> input = model.input_codes(test::noise_for({13}, 1, step));
    Workspace workspace;
    std::vector<uint8_t> output(4);
    model.run_codes(input, output, workspace);
    const auto x_codes = model.codes("fc1", workspace).bytes,
               y = model.codes("middle", workspace).bytes;
    std::vector<int> x(x_codes.begin(), x_codes.end());
    for (int& code : x) code -= graph.grid(1).zero_point;

    const int label = step % 4;
    const uint32_t rate = step < 50 ? 20'000 : 3'000'000;  // the second drives weights to the ends
    learning.step(1, input.data(), {{&label, 1}}, rate);
    if (learning.gradient(2).is_zero()) continue;
    const reference::Gradient dx =
        layer.learn(x, {y.begin(), y.end()}, plain(learning.gradient(2)), Pace::of_rate(rate, 1),
                    [&](Draw draw) { return rounding_key(step, hop.number(), draw); });
    REQUIRE(layer.w == fine_weights());
    REQUIRE(layer.b == weights_in(learning.op(2)).bias);
    if (learning.gradient(1).is_zero()) continue;
    CHECK(dx.codes == plain(learning.gradient(1)).codes);
    CHECK(dx.exponent == learning.gradient(1).exponent());
  }
  CHECK(layer.w != first);
}

TEST_CASE("every kind of step passes on float's gradient, for each loss") {
  Data data = noise_with_labels({2, 8, 9}, 8, 2);
  check_against_float(every_hop(), data, 0.05);
  check_against_float(every_hop({.weights = WeightScheme::per_tensor}), data, 0.05);
  Network net = every_hop();
  SUBCASE("softmax") { net.add(Softmax()); }
  SUBCASE("one sigmoid") {
    net.add(FullyConnected({.units = 1}));
    net.add(Sigmoid());
    data.train = Dataset(data.train.inputs(), {1, 1, 1, 1, 1, 1, 1, 0});
  }
  SUBCASE("squares") {
    net.info().task = Task::regress;
    Random random;
    data.train = Dataset(data.train.inputs(), test::random_tensor({8, 5}, random, -2, 6));
  }
  check_against_float(net, data, 0.02);
}

TEST_CASE("every instruction set and number of threads learns the same bits") {
  const Data data = noise_with_labels({2, 8, 9}, 23, 5), pictures = digits(24);
  for (const int batch : {1, 7}) {
    std::optional<std::pair<ModelDescription, ModelDescription>> first;
    for (const auto& name : available_isas()) {
      set_isa(name);
      set_threads(first ? 3 : 1);
      FrozenModel small = freeze_for_learning(every_hop(), data);
      FrozenModel lenet = freeze_for_learning(Network(preset("lenet")), pictures);
      train(small, data, {.epochs = 2, .batch_size = batch});
      train(lenet, {.train = pictures.train}, {.epochs = 1, .batch_size = batch});
      const std::pair both(small.describe(), lenet.describe());
      const bool same = both == first.value_or(both);
      CHECK_MESSAGE(same, name);
      first = both;
    }
  }
  set_isa("auto");
  set_threads(0);
}

TEST_CASE("a run that is stopped and resumed ends with the same file") {
  const test::Folder folder;
  const Data data = noise_with_labels({2, 8, 9}, 20, 5);
  const FrozenModel start = freeze_for_learning(every_hop(), data);
  for (const int patience : {0, 2}) {
    FrozenModel whole = start, pieces = start;
    train(whole, data, {.epochs = 3, .patience = patience});
    LearnOptions options{.epochs = 3,
                         .patience = patience,
                         .checkpoint = folder / std::to_string(patience),
                         .resume = true};
    int steps = 0;
    options.should_stop = [&] { return ++steps % 13 == 0; };
    for (int run = 0; run < 5; ++run) train(pieces = start, data, options);
    CHECK(steps == 60);
    CHECK(pieces.describe() == whole.describe());
    CHECK(load_frozen(options.checkpoint).describe() == whole.describe());
    options.fixed = std::vector<std::string>{"conv1"};
    check_refused([&] { train(pieces = start, data, options); }, {"other layers"});
  }
  Network net = every_hop();
  check_refused([&] { train(net, data, {.checkpoint = folder / "0", .resume = true}); },
                {"was in integers"});
}

TEST_CASE("a Learner goes on from its own model, and leaves fixed layers alone") {
  const Data data = noise_with_labels({2, 8, 9}, 1, 1);
  const FrozenModel start = freeze(test::as_if_trained(every_hop()));
  const std::vector<uint8_t> input = start.input_codes(data.train.inputs());
  Learner whole(start, std::vector<std::string>{"up"});
  FrozenModel pieces = whole.model();
  CHECK(pieces.run_codes(input) == start.run_codes(input));
  for (int step = 0; step < 6; ++step) {
    Learner one(pieces);
    const int answer = argmax(pieces.run(data.train.inputs()).sample(0));
    CHECK(one.learn(input, step % 5) == answer);
    whole.learn(input, step % 5);
    pieces = one.model();
  }
  CHECK(pieces.describe() == whole.model().describe());
  CHECK(real_weights(pieces, "up") == real_weights(start, "up"));
  CHECK(real_weights(pieces, "conv1") != real_weights(start, "conv1"));
  check_refused([&] { whole.learn(input, 5); }, {"no class 5"});
  check_refused([&] { whole.learn(std::span(input).first(3), 1); }, {"144 codes", "got 3"});
  check_refused([&] { whole.learn(input, input); }, {"label"});
  check_refused([&] { whole.set_learning_rate(1e-8); }, {"millionths"});
}

TEST_CASE("networks learn from scratch, also with batch norm") {
  const Data data = digits(2000);
  for (const char* name : {"lenet", "resnet"}) {
    FrozenModel model = freeze_for_learning(Network(preset(name)), data);
    CHECK(train(model, data, {.epochs = 2}).back().test.accuracy > 0.88);
    CHECK(find_outgrown_grids(model, data.train).empty());
  }
}

TEST_CASE("pixels from 0 to 255 do not wreck the first layer at the usual rate") {
  const Data data = digits(1000);
  Network net(preset("lenet"));
  net.info().pixel_divisor = 1;
  for (float& weight : net.parameter("conv1.weight").value) weight /= 255;
  FrozenModel model = freeze_for_learning(net, data);
  CHECK(train(model, data, {.epochs = 2}).back().test.accuracy > 0.85);
}

TEST_CASE("regression learns targets of unlike sizes, and keeps its scaling") {
  Random random;
  for (const float spread : {2.0F, 500.0F}) {  // targets of like and of unlike sizes
    const Tensor inputs = test::random_tensor({300, 2}, random, 0, 10);
    Tensor targets({300, 2});
    for (int n = 0; n < 300; ++n) {
      targets(n, 0) = inputs(n, 0) - inputs(n, 1);
      targets(n, 1) = spread * std::abs(inputs(n, 0) - 5);
    }
    const Data data{.train = Dataset(inputs, targets)};
    Network net(Shape{2});
    net.add(FullyConnected({.units = 32}));
    net.add(Relu());
    net.add(FullyConnected({.units = 2}));
    net.info().task = Task::regress;
    const FrozenModel start = freeze_for_learning(net, data, {.scaling = ScalingRule::automatic});
    FrozenModel model = start;
    train(model, data, {.epochs = 20});
    const Tensor output = model.run(inputs);
    double squares[2] = {};
    for (int i = 0; i < 600; ++i) squares[i % 2] += std::pow(output[i] - targets[i], 2) / 300;
    CHECK(std::sqrt(squares[0]) < 0.4);           // of a deviation of 4
    CHECK(std::sqrt(squares[1]) < 0.2 * spread);  // and of 1.4
    CHECK(model.info().recipe.input == start.info().recipe.input);

    for (float& target : targets) target *= 3;
    CHECK(find_outgrown_grids(model, Dataset(inputs, targets)).back().find("targets") !=
          std::string::npos);
  }
}

TEST_CASE("weights and activations that outgrow their grids are named") {
  const Data data = digits(1000);
  FrozenModel model = freeze_for_learning(Network(preset("lenet")), data, {.room = 1});
  CHECK(find_outgrown_grids(model, data.train).empty());
  train(model, data, {.epochs = 3});
  CHECK(find_outgrown_grids(model, data.train).at(0).starts_with("weights have outgrown"));

  Network narrow = test::as_if_trained(every_hop());
  const Dataset noise = noise_with_labels({2, 8, 9}, 4, 2).train;
  CHECK(find_outgrown_grids(freeze(narrow), noise).empty());
  narrow.set_range("conv1", {0, 0.5F});
  const std::string warning = find_outgrown_grids(freeze(narrow), noise).at(0);
  CHECK(
      warning.starts_with("activations have outgrown their grids, and are cut off, in \"conv1\""));
}

TEST_CASE("what cannot learn in integers is refused, with the reason") {
  const FrozenModel with_softmax = freeze(test::every_layer());
  check_refused([&] { Learner{with_softmax}; }, {"softmax1", "only at the end"});
  Learner after_it(detail::with_learning(with_softmax, {"hidden"}));
  check_refused([&] { Learner(with_softmax, std::vector<std::string>{"nope"}); }, {"nope"});
  check_refused([&] { detail::with_learning(with_softmax, {"tanh"}); }, {"\"tanh\" with weights"});
  check_refused([&] { Learner{test::frozen_table()}; }, {"nothing is left to train"});

  const Data data = noise_with_labels({2, 9, 10}, 4, 2);
  check_refused([&] { freeze_for_learning(test::every_layer(), data); },
                {"conv3", "connection table"});
  check_refused([&] { freeze_for_learning(every_hop({.weight_bits = 4}), data); }, {"all 8 bits"});
  check_refused([&] { freeze_for_learning(every_hop(), data); }, {"2x9x10"});
  check_refused([&] { freeze_for_learning(every_hop(), data, {.room = 0.5}); }, {"room"});

  Network wide(Shape{1});
  wide.add(FullyConnected({.units = 1}));
  wide.add(FullyConnected({.units = 70'000}));
  check_refused([&] { Learner{freeze(test::as_if_trained(wide))}; }, {"fc2", "70000 terms"});
}

TEST_CASE("a trace follows the learner's own update down to the low byte") {
  FrozenModel model = freeze(test::as_if_trained(every_hop({.weights = WeightScheme::per_tensor})));
  const Tensor sample = test::noise_for(model.input_shape(), 1);
  Learner learner(model);
  learner.learn(model.input_codes(sample), 1);
  model = learner.model();
  learner.learn(model.input_codes(sample), 3);
  const Recording recording(model, sample, {.label = 3, .learning_rate = learner.learning_rate()});
  const FrozenModel after = learner.model();
  const detail::FrozenGraph& graph = detail::graph_of(after);
  for (int link = 1; link < graph.wiring.size(); ++link) {
    const std::string& name = graph.wiring[link].name;
    if (link > 1) {
      const Trace back = recording.trace(name, {0, 0, 0}, Pass::input_gradient);
      CHECK(back.tuned == back.result);
    }
    if (!detail::can_learn(graph, link)) continue;
    const QuantizedTensor& codes = weights_in(graph.op(link)).codes;
    int changes = 0;
    for (int o = 0; o < codes.dims.n; ++o) {
      const Trace trace = recording.trace(name, {o, 0, 0, 0}, Pass::weight_gradient);
      const Trace::IntegerUpdate step = trace.integer_update.value();
      const Trace::Update update = trace.update.value();
      const int i = o * codes.dims.sample().size();
      CHECK(trace.tuned == trace.result);
      CHECK(update.code_after == codes.code(i));
      CHECK(step.low_after == detail::low_bytes_of(graph, link)[i]);
      if (update.code_after > 1 && update.code_after < 255) {
        CHECK(256 * update.code_before + step.low_before - step.change ==
              256 * update.code_after + step.low_after);
      }
      changes += step.change != 0;
    }
    CHECK_MESSAGE(changes > 0, name);
  }
}
