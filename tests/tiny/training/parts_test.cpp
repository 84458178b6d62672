// Losses, optimizers, schedules, augmentation and the choice of a range, each on its own.
#include <tiny/tiny.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "../../../tiny/training/histogram.h"
#include "../../../tiny/training/in_parallel.h"
#include "../../../tiny/training/radix_sort.h"
#include "../../support.h"

using namespace tiny;
using doctest::Approx;
using test::check_refused;

namespace {

void check_gradient(Tensor output, const std::function<Loss(const Tensor&)>& loss_of) {
  const Loss loss = loss_of(output);
  REQUIRE(loss.gradient.dims() == output.dims());
  constexpr float step = 1e-3F;
  for (int64_t i = 0; i < output.size(); ++i) {
    const float value = output[i];
    output[i] = value + step;
    const double above = loss_of(output).value;
    output[i] = value - step;
    const double below = loss_of(output).value;
    output[i] = value;
    CHECK(loss.gradient[i] == Approx((above - below) / (2 * step)).epsilon(2e-3).scale(0.05));
  }
}

// Where a value of 1 stands after two steps, with gradients 0.5 and -0.25.
double after_two_steps(Optimizer optimizer) {
  Parameter parameter{"w", Tensor({1}, {1}), Tensor({1})};
  for (const float gradient : {0.5F, -0.25F}) {
    parameter.gradient[0] = gradient;
    optimizer.step(std::array{&parameter});
    CHECK(parameter.gradient[0] == 0);
  }
  return parameter.value[0];
}

}  // namespace

TEST_CASE("losses have the values of their formulas") {
  const Tensor logits({2, 3}, {1, 2, 3, 0, 0, 0});
  CHECK(cross_entropy(logits, std::vector{2, 0}).value == Approx((0.40760596 + std::log(3)) / 2));
  CHECK(softmax(logits)(0, 2) == Approx(0.66524096));

  const Tensor output({2, 2}, {0.5F, 0.25F, 0.75F, 0.5F}), targets({2, 2}, {1, 0, 1, 0.5F});
  CHECK(mean_squared_error(output, targets).value == Approx(0.375 / 4));
  CHECK(mean_absolute_error(output, targets).value == Approx(0.25));
  CHECK(binary_cross_entropy(output, targets).value == Approx(-std::log(0.5 * 0.75) / 2));
}

TEST_CASE("losses have the gradients of their values") {
  Random random;
  const Tensor output = test::random_tensor({3, 2, 2, 1}, random, 0.1F, 0.9F);
  const Tensor targets = test::random_tensor({3, 4}, random, 0, 1);
  const Tensor one_hot({3, 4}, {0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0});
  check_gradient(output, [](auto& y) { return cross_entropy(y, std::vector{3, 0, 1}); });
  check_gradient(output, [&](auto& y) { return mean_squared_error(y, targets); });
  check_gradient(output, [&](auto& y) { return mean_absolute_error(y, targets); });
  check_gradient(output, [&](auto& y) { return binary_cross_entropy(y, targets); });
  check_gradient(output, [&](auto& y) {
    Loss loss;
    detail::cross_entropy_after_softmax(y, one_hot, loss);
    return loss;
  });
}

TEST_CASE("losses stay finite at the extremes") {
  const Loss huge = cross_entropy(Tensor({1, 2}, {-1e4F, 1e4F}), std::vector{0});
  CHECK(huge.value == Approx(2e4));
  CHECK(huge.gradient == Tensor({1, 2}, {-1, 1}));

  const Loss certain = binary_cross_entropy(Tensor({1, 2}, {0, 1}), Tensor({1, 2}, {1, 0}));
  CHECK(certain.value == Approx(-std::log(1e-7)));
  CHECK(certain.gradient == Tensor({1, 2}, {-256, 256}));
}

TEST_CASE("losses refuse what does not fit") {
  const Tensor output({2, 3});
  check_refused([&] { cross_entropy(output, std::vector{1}); }, {"1 for 2 samples"});
  check_refused([&] { cross_entropy(output, std::vector{1, 3}); }, {"0 to 2", "got 3"});
  check_refused([&] { mean_squared_error(output, Tensor({3, 2})); }, {"2x3x1x1", "3x2x1x1"});
  check_refused([&] { binary_cross_entropy(Tensor({1}, {2}), Tensor({1})); }, {"sigmoid"});
}

TEST_CASE("optimizers take the steps of their formulas") {
  const OptimizerOptions rate = {.learning_rate = 0.1};
  CHECK(after_two_steps(Sgd(rate)) == Approx(1 - 0.05 - 0.02));
  CHECK(after_two_steps(Nesterov(rate)) == Approx(1 - 0.095 + 0.007));
  CHECK(after_two_steps(Sgd({.learning_rate = 0.1, .weight_decay = 0.5, .momentum = 0})) ==
        Approx(0.9 - 0.1 * (0.45 - 0.25)));
  const double adam_step = 0.1 * (0.02 / 0.19) / std::sqrt(0.00031225 / 0.001999);
  CHECK(after_two_steps(Adam(rate)) == Approx(0.9 - adam_step));
  CHECK(after_two_steps(AdamW(rate)) == Approx((0.999 - 0.1) * 0.999 - adam_step));
  CHECK(after_two_steps(RmsProp(rate)) == Approx(0.025 / std::sqrt(0.0031)));
  CHECK(after_two_steps(Adagrad(rate)) == Approx(0.9 + 0.025 / std::sqrt(0.3125)));
}

TEST_CASE("optimizers refuse bad settings, and the state of another network") {
  check_refused([] { Adam({.learning_rate = -1}); }, {"learning rate", "-1"});
  check_refused([] { Sgd({.momentum = 1}); }, {"momentum"});
  check_refused([] { RmsProp({.momentum = 0.5}); }, {"rmsprop has no momentum"});
  check_refused([] { Sgd({.beta2 = 0.5}); }, {"sgd has no beta2"});
  Adam adam;
  Parameter small{"w", Tensor({1}), Tensor({1})}, large{"w", Tensor({2}), Tensor({2})};
  adam.step(std::array{&small});
  check_refused([&] { adam.step(std::array{&large}); }, {"\"w\"", "its own optimizer"});
}

TEST_CASE("schedules") {
  const auto at = [](Schedule schedule, int batch) { return schedule.factor(batch, 10, 5); };
  CHECK(at({}, 0) == 1);
  CHECK(at({}, 49) == Approx(0.02));
  CHECK(at({.kind = ScheduleKind::constant}, 49) == 1);
  CHECK(at({.kind = ScheduleKind::cosine}, 10) == Approx(0.9045085));
  CHECK(at({.kind = ScheduleKind::step}, 19) == 1);
  CHECK(at({.kind = ScheduleKind::step}, 40) == Approx(0.01));
  CHECK(at({.warmup_epochs = 1}, 0) == Approx(0.1));
  CHECK(at({.warmup_epochs = 1}, 10) == 1);
  CHECK(at({.warmup_epochs = 1}, 30) == Approx(0.5));
  check_refused([&] { at({.warmup_epochs = 6}, 0); }, {"warm-up of 6"});
  check_refused([&] { at({.step_factor = -1}, 0); }, {"step factor", "-1"});
}

TEST_CASE("augmentation makes every shift and mirror image, and nothing else") {
  Random random;
  const Tensor before = test::random_tensor({200, 2, 4, 5}, random, 1, 2);
  Tensor after = before;
  augment(after, {.shift = 1, .flip = true}, random);

  const auto is_made_by = [&](int n, int down, int right, bool mirror) {
    for (int i = 0; i < 2 * 4 * 5; ++i) {
      const int c = i / 20, y = i / 5 % 4 - down, x = i % 5 - right;
      const bool inside = y >= 0 && y < 4 && x >= 0 && x < 5;
      if (after.sample(n)[i] != (inside ? before(n, c, y, mirror ? 4 - x : x) : 0)) return false;
    }
    return true;
  };
  std::multiset<int> changes;
  for (int n = 0; n < 200; ++n) {
    for (int change = 0; change < 18; ++change) {
      if (is_made_by(n, change % 3 - 1, change / 3 % 3 - 1, change >= 9)) changes.insert(change);
    }
  }
  CHECK(changes.size() == 200);
  CHECK(std::set(changes.begin(), changes.end()).size() == 18);
  check_refused([&] { augment(after, {.shift = 5}, random); }, {"4x5", "not by 5"});
}

TEST_CASE("a histogram gives up an outlier where that pays") {
  Random random;
  Tensor values = test::random_tensor({20000}, random, -1, 2);
  values[0] = 40;
  detail::Histogram histogram(range_of(values));
  histogram.add(values);
  histogram.add(Tensor({100000}));  // zeros count for nothing

  CHECK(histogram.percentile_range(100) == range_of(values));
  CHECK(histogram.percentile_range(90).min == Approx(-0.7).epsilon(0.02));
  CHECK(histogram.percentile_range(90).max == Approx(1.7).epsilon(0.02));
  CHECK(histogram.least_squares_range(8).max > 35);
  CHECK(histogram.least_squares_range(3).max < 4);
}

TEST_CASE("Adam's first step for a parameter is a first step, whenever it comes") {
  Network net({1});
  net.add(FullyConnected({.units = 1}));
  Parameter &early = net.parameter("fc1.weight"), &late = net.parameter("fc1.bias");
  Optimizer adam = Adam({.learning_rate = 0.1});
  for (int step = 0; step < 50; ++step) adam.step(std::array{&early});
  const test::Folder folder;
  for (const float expected : {-0.1F, -0.2F}) {
    late.gradient[0] = 3;
    adam.step(net.parameters());
    CHECK(late.value[0] == doctest::Approx(expected));
    save_with_optimizer(net, adam, folder / "run.tiny");
    adam = load_optimizer(folder / "run.tiny");
  }
}

TEST_CASE("the radix sort orders values of every sign and size") {
  Random random(3);
  std::vector<float> values = {0, 1e-42F, -1e-42F, 3e38F, -3e38F, 1, 1};
  for (int i = 0; i < 2000; ++i) {
    values.push_back(std::ldexp(static_cast<float>(random.uniform() - 0.5), i % 40 - 20));
  }
  std::vector<float> expected = values;
  std::sort(expected.begin(), expected.end());
  detail::radix_sort(values);
  CHECK((values == expected));
}

TEST_CASE("parallel tasks give the error that a plain loop would give") {
  const auto task = [](int index) {
    if (index == 49 || index == 50) throw Error("task " + std::to_string(index));
  };
  check_refused([&] { detail::in_parallel(100, task); }, {"task 49"});
}

TEST_CASE("a watcher follows the outermost work, and can stop it") {
  struct Watcher : detail::ProgressWatcher {
    void update(std::string_view work, double done, double) override {
      if (work == "Calibrating") throw Error("stopped");
      seen.emplace_back(work, done);
    }
    void end() override { ++ends; }

    std::vector<std::pair<std::string, double>> seen;
    int ends = 0;
  } watcher;
  Network network({2}, {.arithmetic = Arithmetic::float32});
  network.add(FullyConnected({.units = 2}));
  const Dataset data(Tensor({4, 2}), {0, 1, 0, 1});

  check_refused([&] { calibrate(network, data); }, {"stopped"});
  CHECK(!network.range("input"));
  evaluate(network, data, 3);
  {
    detail::Progress outer("Both", 2);
    evaluate(network, data);
    outer.advance(1);
  }
  CHECK((watcher.seen == decltype(watcher.seen){{"Scoring", 0.75}, {"Scoring", 1}, {"Both", 0.5}}));
  CHECK(watcher.ends == 3);
}
