// The trainer, evaluation and calibration, on problems that take milliseconds.
#include <tiny/tiny.h>

#include <algorithm>
#include <limits>

#include "../../process.h"

using namespace tiny;
using test::check_refused;
using test::contents_of;

namespace {

// Noisy 6x6 pictures. The class says which pair of rows is bright.
Dataset stripes(int samples, uint64_t seed) {
  Random random(seed);
  Tensor images = test::random_tensor({samples, 1, 6, 6}, random, 0, 0.3F);
  std::vector<int> labels;
  for (int n = 0; n < samples; ++n) {
    labels.push_back(random.below(3));
    for (int i = 0; i < 12; ++i) images(n, 0, 2 * labels[n] + i / 6, i % 6) += 0.7F;
  }
  return Dataset(images, labels);
}

const Data& stripe_data() {
  static const Data data = {stripes(200, 1), stripes(50, 2)};
  return data;
}

Network classifier(Arithmetic arithmetic = Arithmetic::int8) {
  Network net({1, 6, 6}, {.arithmetic = arithmetic});
  net.add(Conv2d({.filters = 4, .kernel = 3}));
  net.add(BatchNorm());
  net.add(Relu());
  net.add(Dropout(0.1));
  net.add(FullyConnected({.units = 3}));
  return net;
}

TrainOptions quickly() {
  return {.epochs = 3, .batch_size = 16, .optimizer = Adam({.learning_rate = 0.02})};
}

void check_learns(Network net, const TrainOptions& options) {
  const std::vector<EpochResult> epochs = train(net, stripe_data(), options);
  REQUIRE(epochs.size() == 3);
  CHECK(epochs[2].loss < epochs[0].loss);
  CHECK(epochs[2].test.accuracy > 0.95);
}

}  // namespace

TEST_CASE("it learns to classify with every arithmetic, optimizer and loss") {
  for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
    check_learns(classifier(arithmetic), quickly());
  }
  for (int kind = 0; kind < 6; ++kind) {
    CAPTURE(kind);
    TrainOptions options = quickly();
    options.optimizer = Optimizer(static_cast<OptimizerKind>(kind), {.learning_rate = 0.02});
    check_learns(classifier(), options);
  }
  for (int kind = 1; kind < 5; ++kind) {
    CAPTURE(kind);
    TrainOptions options = quickly();
    options.loss = static_cast<LossKind>(kind);
    Network net = classifier();
    if (options.loss == LossKind::cross_entropy) net.add(Softmax());
    if (options.loss == LossKind::binary_cross_entropy) net.add(Sigmoid());
    check_learns(net, options);
  }
}

TEST_CASE("it learns to regress and to reconstruct") {
  Random random;
  const Tensor x = test::random_tensor({256, 2}, random);
  Tensor y({256});
  for (int n = 0; n < 256; ++n) y(n) = 3 * x(n, 0) - x(n, 1) + 0.5F;
  TrainOptions options = quickly();
  options.epochs = 30;

  Network line({2});
  line.add(FullyConnected({.units = 1}));
  line.info().task = Task::regress;
  CHECK(train(line, {Dataset(x, y), {}}, options).back().test.samples == 0);
  CHECK(evaluate(line, Dataset(x, y)).mse < 0.002);

  Network copier({2});
  copier.add(FullyConnected({.units = 2}));
  copier.info().task = Task::reconstruct;
  CHECK(train(copier, {Dataset(x), Dataset(x)}, options).back().test.mse < 0.001);
}

TEST_CASE("callbacks see every batch and epoch") {
  Network net = classifier();
  std::vector<BatchResult> batches;
  TrainOptions options = quickly();
  options.after_batch = [&](const BatchResult& batch, const Network&) { batches.push_back(batch); };
  int epochs = 0;
  options.after_epoch = [&](const EpochResult& epoch, const Network& seen) {
    CHECK(epoch.epoch == ++epochs);
    CHECK(epoch.loss == batches.back().mean_loss);
    CHECK(&seen == &net);
  };
  train(net, stripe_data(), options);
  CHECK(epochs == 3);
  REQUIRE(batches.size() == 39);
  CHECK(batches[13].epoch == 2);
  CHECK(batches[13].batch == 1);
  CHECK(batches[0].learning_rate == 0.02);
  CHECK(batches[38].learning_rate == doctest::Approx(0.02 / 39));
}

TEST_CASE("a run that stops and resumes writes the same file as one left alone") {
  const test::Folder folder;
  TrainOptions options = quickly();
  options.augmentation = {.shift = 1, .flip = true};
  options.schedule = {.kind = ScheduleKind::cosine, .warmup_epochs = 0.5};
  options.checkpoint = folder / "alone.tiny";
  Network alone = classifier();
  const double last_loss = train(alone, stripe_data(), options).back().loss;

  options.resume = true;
  for (const int stop_after : {1, 12, 13, 14, 30, 39}) {
    CAPTURE(stop_after);
    options.checkpoint =
        folder / (std::to_string(stop_after) + (stop_after == 14 ? ".json" : ".tiny"));
    int batches = 0;
    options.should_stop = [&] { return ++batches == stop_after; };
    Network first = classifier(), second = classifier(), third = classifier();
    train(first, stripe_data(), options);
    CHECK(train(second, stripe_data(), options).back().loss == last_loss);
    CHECK(train(third, stripe_data(), options).empty());
    CHECK(batches == 39);
    CHECK(third.describe() == alone.describe());
    if (stop_after != 14)
      CHECK((contents_of(options.checkpoint) == contents_of(folder / "alone.tiny")));
  }
}

TEST_CASE("it resumes only the same run, which may be made longer") {
  const test::Folder folder;
  TrainOptions options = quickly();
  options.checkpoint = folder / "run.tiny";
  options.resume = true;
  const auto resume = [&](Network net, const Data& data) { return train(net, data, options); };
  resume(classifier(), stripe_data());

  check_refused([&] { resume(classifier(Arithmetic::float32), stripe_data()); },
                {"run.tiny", "arithmetic int8, not float"});
  check_refused([&] { resume(classifier(), {stripes(200, 3), {}}); }, {"200 samples (checksum"});
  Network longer = classifier();
  longer.add(Relu());
  check_refused([&] { resume(longer, stripe_data()); }, {"other layers"});
  options.batch_size = 8;
  check_refused([&] { resume(classifier(), stripe_data()); }, {"batch 16, not 8"});
  options.batch_size = 16;
  options.epochs = 2;
  check_refused([&] { resume(classifier(), stripe_data()); }, {"past epoch 2"});
  options.epochs = 4;
  CHECK(resume(classifier(), stripe_data()).at(0).epoch == 4);
  save(classifier(), options.checkpoint);
  check_refused([&] { resume(classifier(), stripe_data()); }, {"no training run"});
}

TEST_CASE("a diverging run names the layer and keeps its last good checkpoint") {
  // After batch 26, the last of its epoch, no forward pass in training would notice in time.
  for (const int spoil_after : {20, 26}) {
    const test::Folder folder;
    Network net = classifier();
    TrainOptions options = quickly();
    options.checkpoint = folder / "run.tiny";
    std::string good;
    int batches = 0;
    options.after_epoch = [&](auto&, auto&) { good = contents_of(options.checkpoint); };
    options.after_batch = [&](auto&, auto&) {
      if (++batches < spoil_after) return;
      net.parameter("conv1.weight").value[0] = std::numeric_limits<float>::infinity();
    };
    CHECK_THROWS_WITH_AS(train(net, stripe_data(), options), doctest::Contains("conv1"),
                         Divergence);
    CHECK(batches == spoil_after);
    CHECK_FALSE(good.empty());
    CHECK((contents_of(options.checkpoint) == good));
  }
}

TEST_CASE("what does not fit is refused before the first step") {
  Network net = classifier();
  const ModelDescription fresh = net.describe();
  const Tensor two({2, 1, 6, 6});
  check_refused([&] { train(net, {}); }, {"no samples"});
  check_refused([&] { train(net, {Dataset(Tensor({2, 5}), {0, 1}), {}}); }, {"1x6x6", "5x1x1"});
  check_refused([&] { train(net, {Dataset(two), {}}); }, {"expected labels", "task"});
  check_refused(
      [&] {
        train(net, {stripes(4, 1), Dataset(two, {0, 28})});
      },
      {"test data", "found 28"});
  check_refused([&] { train(net, stripe_data(), {.batch_size = 0}); }, {"batch size", "got 0"});
  check_refused([&] { train(net, stripe_data(), {.loss = LossKind::binary_cross_entropy}); },
                {"sigmoid"});
  check_refused([&] { train(net, stripe_data(), {.checkpoint = "no/such/folder.tiny"}); },
                {"no/such"});
  CHECK(net.describe() == fresh);
}

TEST_CASE("a classifier takes the data's class names, and refuses others") {
  Data data = stripe_data();
  data.classes = {"top", "middle", "bottom"};
  Network net = classifier();
  train(net, data, {.epochs = 1});
  CHECK(net.info().classes == data.classes);
  std::swap(data.classes[0], data.classes[2]);
  check_refused([&] { train(net, data); }, {"classes differently"});
}

TEST_CASE("pictures are not moved away from their targets") {
  const Tensor pictures({2, 1, 6, 6});
  Network net({1, 6, 6});
  net.add(Conv2d({.filters = 1, .kernel = 1}));
  net.info().task = Task::regress;
  const Data data{.train = Dataset(pictures, pictures)};
  check_refused([&] { train(net, data, {.augmentation = {.flip = true}}); }, {"targets of 1x6x6"});
}

TEST_CASE("batches divide pixels as the model does, and need a data set that lasts") {
  const Dataset data({1}, {102, 204});
  Random random;
  const ModelInfo model{.pixel_divisor = 2};
  const Batches batches = data.batches(1, model);
  const Batch &first = batches.at(0), &second = batches.at(1);
  CHECK(first.images[0] == 51);
  CHECK(second.images[0] == 102);
  for (const Batch& batch : data.batches(2, random, model)) {
    CHECK(batch.images[0] + batch.images[1] == 153);
  }
  const auto cut = [](auto&& from) -> decltype(std::forward<decltype(from)>(from).batches(1)) {
    return from.batches(1);
  };
  static_assert(std::is_invocable_v<decltype(cut), const Dataset&>);
  static_assert(!std::is_invocable_v<decltype(cut), Dataset>);
}

TEST_CASE("evaluation counts right answers, whatever the batch size") {
  Network net = classifier();
  train(net, stripe_data(), quickly());
  Batch batch;
  stripe_data().test.gather(std::vector{0, 1, 2, 3}, batch);
  const std::vector<int> right = batch.labels;
  batch.labels[3] = (batch.labels[3] + 1) % 3;
  const Dataset data(batch.images, batch.labels);
  for (const Evaluation& result : {evaluate(net, data, 3), evaluate(freeze(net), data, 1)}) {
    CHECK(result.samples == 4);
    CHECK(result.accuracy == 0.75);
    CHECK(result.predictions == right);
  }
}

TEST_CASE("calibration sets ranges by its method, and nothing else") {
  Network net = classifier(Arithmetic::float32);
  TrainOptions unscaled = quickly();
  unscaled.scaling = ScalingRule::none;
  train(net, stripe_data(), unscaled);
  const Tensor weights = net.parameter("fc1.weight").value;
  Batch all = stripe_data().train.batches(200).at(0);
  all.images[0] = 3;  // an outlier
  const Dataset data(all.images);

  calibrate(net, data);
  CHECK(net.range("input") == Range{0, 3});
  const Range logits = range_of(net.forward(all.images));
  CHECK(net.range("fc1").value_or(Range{}).max == doctest::Approx(logits.max));
  CHECK(evaluate(freeze(net), stripe_data().test).accuracy > 0.95);

  calibrate(net, data, {.method = CalibrationMethod::percentile, .percentile = 99.9});
  CHECK(net.range("input").value_or(Range{}).max == doctest::Approx(1).epsilon(0.01));
  net.set_precision({.activation_bits = 3});
  calibrate(net, data, {.method = CalibrationMethod::least_squares});
  CHECK(net.range("input").value_or(Range{}).max == doctest::Approx(1).epsilon(0.1));
  CHECK(net.precision() == Precision{.activation_bits = 3});
  CHECK(net.parameter("fc1.weight").value == weights);
}
