// Validation, patience, class weights, a custom loss, and an optimizer in a file.
#include <tiny/tiny.h>

#include "../../../tiny/training/objective.h"
#include "../../process.h"

using namespace tiny;
using test::check_refused;

namespace {

// The class follows the first of eight values, but only seven times in ten.
Dataset noisy_classes(int samples, uint64_t seed) {
  Random random(seed);
  const Tensor inputs = test::random_tensor({samples, 8}, random);
  std::vector<int> labels(samples);
  for (int n = 0; n < samples; ++n) labels[n] = (inputs(n) > 0) == (random.uniform() < 0.7F);
  return Dataset(inputs, labels);
}

Data noisy_data() {
  return {.train = noisy_classes(60, 1),
          .test = noisy_classes(40, 2),
          .validation = noisy_classes(80, 3)};
}

TrainOptions patiently() {
  return {
      .epochs = 200, .batch_size = 16, .optimizer = Adam({.learning_rate = 0.01}), .patience = 4};
}

}  // namespace

TEST_CASE("with patience a run stops by itself, and keeps its best epoch") {
  Data data = noisy_data();
  Network net(preset("mlp", {8}, 2));
  std::vector<ModelDescription> models;
  TrainOptions options = patiently();
  options.after_epoch = [&](const EpochResult&, const Network& now) {
    models.push_back(now.describe());
  };
  const std::vector<EpochResult> epochs = train(net, data, options);
  const int best = epochs.back().best_epoch;
  CHECK(epochs.back().epoch == best + 4);
  CHECK(net.describe() == models[best - 1]);
  for (const EpochResult& epoch : epochs) {
    CHECK(epoch.validation.samples == 80);
    CHECK(epoch.validation_loss > epochs[best - 1].validation_loss - 0.001);
  }

  data.test = noisy_classes(40, 9);  // the test split has no say
  Network again(preset("mlp", {8}, 2));
  train(again, data, patiently());
  CHECK(again.describe() == net.describe());
}

TEST_CASE("a run with patience resumes to the same file, whose model is the best") {
  const test::Folder folder;
  const auto run = [&](const char* name, int stop_after) {
    Network net(preset("mlp", {8}, 2));
    TrainOptions options = patiently();
    options.checkpoint = folder / name;
    options.resume = true;
    options.should_stop = [&] { return --stop_after == 0; };
    train(net, noisy_data(), options);
    return net.describe() == load_description(folder / name);
  };
  CHECK(run("alone.tiny", -1));
  for (int part = 0; part < 40; ++part) run("stopped.tiny", 7);
  CHECK((test::contents_of(folder / "alone.tiny") == test::contents_of(folder / "stopped.tiny")));

  Network net(preset("mlp", {8}, 2));
  TrainOptions options = patiently();
  options.checkpoint = folder / "alone.tiny";
  options.resume = true;
  options.patience = 0;
  check_refused([&] { train(net, noisy_data(), options); }, {"patience 4"});
  options.patience = 4;
  options.scaling = ScalingRule::none;
  net = Network(preset("mlp", {8}, 2));
  check_refused([&] { train(net, noisy_data(), options); }, {"another scaling"});
}

TEST_CASE("class weights weigh each sample's loss and gradient") {
  const Network net(preset("mlp", {1}, 2));
  const Batch batch{{}, {0, 1}, {}};
  const Tensor logits({2, 2}, {1, 2, 0.5F, -1});
  const Dataset data(Tensor({2}), batch.labels);
  const Loss plain = cross_entropy(logits, batch.labels);
  const Loss weighed =
      detail::Objective(net, {.class_weights = {10, 30}}, data).loss(logits, batch);
  CHECK(weighed.gradient[0] == doctest::Approx(0.5 * plain.gradient[0]));
  CHECK(weighed.gradient[3] == doctest::Approx(1.5 * plain.gradient[3]));
  CHECK(weighed.value ==
        doctest::Approx((0.5 * std::log1p(std::exp(1)) + 1.5 * std::log1p(std::exp(1.5))) / 2));
  check_refused([&] { detail::Objective(net, {.class_weights = {1}}, data); }, {"2 classes"});
}

TEST_CASE("a loss of one's own takes the place of the built-in ones") {
  Network built_in(preset("mlp", {8}, 2)), own = built_in, reversed = built_in;
  train(built_in, noisy_data());
  train(own, noisy_data(), {.custom_loss = [](const Tensor& output, const Batch& batch) {
          return cross_entropy(output, batch.labels);
        }});
  CHECK(own.describe() == built_in.describe());
  train(reversed, noisy_data(), {.custom_loss = [](const Tensor& output, const Batch&) {
          return cross_entropy(output, std::vector<int>(output.dims().n, 1));
        }});
  CHECK(reversed.describe() != built_in.describe());
}

TEST_CASE("one's own loop goes on from a file as if it had never stopped") {
  const Dataset data = noisy_classes(64, 1);
  const auto epoch = [&](Network& net, Optimizer& optimizer) {
    for (const Batch& batch : data.batches(32)) {
      net.backward(cross_entropy(net.forward(batch.images, Mode::train), batch.labels).gradient);
      optimizer.step(net.parameters());
    }
  };
  const test::Folder folder;
  for (Optimizer optimizer : std::vector<Optimizer>{AdamW({.learning_rate = 0.01, .beta2 = 0.9}),
                                                    Sgd({.momentum = 0.5}), Adagrad()}) {
    Network net(preset("mlp", {8}, 2));
    epoch(net, optimizer);
    save_with_optimizer(net, optimizer, folder / "run.tiny");
    epoch(net, optimizer);
    Network loaded = load_network(folder / "run.tiny");
    Optimizer same = load_optimizer(folder / "run.tiny");
    epoch(loaded, same);
    CHECK(loaded.describe() == net.describe());
  }
  save(Network(preset("mlp")), folder / "alone.tiny");
  check_refused([&] { load_optimizer(folder / "alone.tiny"); }, {"alone.tiny", "no optimizer"});
}

TEST_CASE("one sigmoid is two classes, and a softmax over one output is refused") {
  Random random;
  const Tensor x = test::random_tensor({100}, random);
  std::vector<int> labels;
  for (const float value : x) labels.push_back(value > 0);
  const Data data{Dataset(x, labels)};
  Network net({1});
  net.add(FullyConnected({.units = 1}));
  Network useless = net;
  net.add(Sigmoid());
  train(net, data, {.epochs = 40, .optimizer = Adam({.learning_rate = 0.2})});
  CHECK(evaluate(freeze(net), data.train).accuracy > 0.95);
  useless.add(Softmax());
  check_refused([&] { train(useless, data); }, {"softmax1", "always 1", "sigmoid"});
}

TEST_CASE("without master weights, weights stay on their grid, and small updates are lost") {
  const test::Folder folder;
  TrainOptions options{.epochs = 1,
                       .batch_size = 60,
                       .optimizer = Sgd({.learning_rate = 1e-4}),
                       .checkpoint = folder / "run.tiny",
                       .scaling = ScalingRule::none,
                       .master_weights = false};
  Network net({8});
  net.add(FullyConnected({.units = 2}));
  const Tensor& weights = net.parameter("fc1.weight").value;
  const auto codes = [&] {
    return quantize(weights, {.type = CodeType::int8, .symmetric = true, .axis = 0});
  };
  const QuantizedTensor before = codes();
  train(net, noisy_data(), options);
  CHECK(codes().bytes == before.bytes);
  const Tensor rounded = dequantize(before);
  for (int i = 0; i < weights.size(); ++i) CHECK(std::abs(weights[i] - rounded[i]) < 1e-7F);

  options.resume = options.master_weights = true;
  check_refused([&] { train(net, noisy_data(), options); }, {"master_weights false"});
}
