// The other tuned kernels against the reference, and the plain loops as each path vectorizes them.
#include <atomic>
#include <cmath>
#include <numbers>
#include <thread>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/linear/gradient_codes.h"
#include "../../kernels/ops/exponentials.h"
#include "../../kernels/ops/pooling.h"
#include "../../kernels/ops/quantize.h"
#include "../../kernels/reference/requantize.h"
#include "../../kernels/runtime/layout.h"
#include "../../kernels/runtime/platform.h"
#include "paths.h"

using namespace tiny;
using namespace tiny::detail;

TEST_CASE("tuned requantization equals the reference") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const int count = 1 + random.below(100);
    std::vector<int32_t> sums(128), bias(128), multipliers(128), shifts(128);
    for (int i = 0; i < count; ++i) {
      const int size = 1 << (1 + random.below(30));
      sums[i] = random.below(size) - random.below(size);
      bias[i] = random.below(size) - random.below(size);
      // Powers of two make ties; the rest mostly land within the codes, and sometimes far outside.
      const double real = i % 4 == 0 ? 1.0 / (8 << random.below(3)) : random.uniform(0, 900) / size;
      const Rescale rescale = Rescale::of(i % 7 == 0 ? 1e-12 : std::min(real, 0.24));
      multipliers[i] = rescale.multiplier;
      shifts[i] = rescale.shift;
    }
    const Clamp limits{random.below(256), random.below(50), 255 - random.below(50), round % 2 == 0};
    const auto run = [&](RequantizeKernel kernel) {
      std::vector<uint8_t> out(256, 0xAB);
      kernel(sums.data(), bias.data(), multipliers.data(), shifts.data(), limits, out.data(),
             round % 3 == 0 ? nullptr : &out[128], count);
      return out;
    };
    test::on_every_path([&] {
      if (current_isa().requantize) {
        CHECK(run(current_isa().requantize) == run(reference::requantize<int32_t>));
      }
      if (current_isa().requantize_twice && round % 3 == 0)  // only frozen models: no mask
        CHECK(run(current_isa().requantize_twice) == run(reference::requantize<int32_t, true>));
    });
  }
}

TEST_CASE("one more term is the same as TensorFlow Lite's two roundings") {
  Random random(3);
  int unlike_once = 0;
  for (int round = 0; round < 100'000; ++round) {
    const Rescale twice =
        tflite_rescale(round % 4 == 0 ? 1.0 / (1 << random.below(9)) : random.uniform(0, 0.9F));
    const int sum = random.below(4000) - 2000;
    const int first_shift = std::min(twice.shift, 31);
    const double first = std::floor(std::ldexp(1.0 * sum * twice.multiplier, -first_shift) + 0.5);
    const double second = std::round(std::ldexp(first, first_shift - twice.shift));
    if (twice.apply(sum) != static_cast<int64_t>(second)) FAIL(sum, " x ", twice.multiplier);
    unlike_once += twice.apply(sum) != Rescale{twice.multiplier, twice.shift}.apply(sum);
  }
  CHECK(unlike_once > 0);
}

TEST_CASE_TEMPLATE("tuned max pooling equals the reference", Value, uint8_t, float) {
  Random random(2);
  for (int round = 0; round < 60; ++round) {
    const Size size = round % 2 == 0 ? Size(2) : Size(1 + random.below(4), 1 + random.below(4));
    const Padding padding =
        round % 4 == 0 ? 0 : Padding(random.below(size.height), random.below(size.width));
    const auto pool = Pooling::of(
        {1 + random.below(round % 5 == 1 ? 150 : 35), 4 + random.below(8), 4 + random.below(8)},
        {size, round % 8 < 4 ? size : Size(1 + random.below(3), 1 + random.below(3)), 1, padding});
    const int batch = 1 + random.below(20);
    const auto bytes = test::random_bytes(batch * pool.input.size() + 16, random);  // many ties
    const std::vector<Value> input(bytes.begin(), bytes.end());
    const Tensor gradient = test::random_tensor({batch * pool.output.size() + 16}, random);
    const auto run = [&] {
      std::vector<Value> output(gradient.size(), 7), bare = output;
      std::vector<float> back(input.size(), 7);
      Buffer<Value> winners;
      max_pool(pool, batch, input.data(), bare.data());
      max_pool(pool, batch, input.data(), output.data(), &winners);
      max_pool_gradient(pool, batch, input.data(), winners, gradient.data(), back.data());
      return std::tuple(bare, output, back);
    };
    const auto expected = test::on_reference(run);
    test::on_every_path([&] { CHECK((run() == expected)); });
  }
}

TEST_CASE_TEMPLATE("transposing moves every value, and touches no other", Value, uint8_t, float) {
  Random random(4);
  for (const int rows : {1, 2, 3, 4, 6, 16, 17, 70}) {
    for (const int columns : {1, 2, 3, 5, 15, 16, 33, 100}) {
      const auto bytes = test::random_bytes(2 * rows * columns, random);
      const std::vector<Value> from(bytes.begin(), bytes.end());
      std::vector<Value> to(from.size() + 16, 7), expected = to;
      for (int i = 0; i < 2 * rows * columns; ++i) {
        const int y = i / columns % rows, x = i % columns;
        expected[i - y * columns - x + x * rows + y] = from[i];
      }
      transpose(from.data(), 2, rows, columns, to.data());
      CHECK(to == expected);
    }
  }
}

TEST_CASE("a gradient's codes and sums are the same on every path") {
  Random random(3);
  for (const Dims dims : {Dims{40, 6, 13, 11}, Dims{7, 300}, Dims{3, 33, 20, 20}}) {
    const Tensor gradient = test::random_tensor(dims, random);
    auto mask = test::random_bytes(dims.size(), random);
    for (uint8_t& one : mask) one &= 1;
    const auto weights =
        quantize(test::random_tensor({dims.c, 3}, random), {CodeType::int8, true, 0});
    for (const GradientRule& rule : {GradientRule{8, 123}, {3, 5}, {8}}) {
      const auto run = [&] {
        GradientCodes codes;
        codes.quantize(gradient.data(), mask.data(), dims, weights, rule);
        std::vector<int64_t> sums(dims.c);
        for (int64_t i = 0; i < dims.size(); ++i) {
          sums[i % dims.c] += codes.images().data[i] - codes.grid().zero_point;
        }
        for (int c = 0; c < dims.c; ++c) CHECK(codes.channel_sum(c) == sums[c]);
        return std::tuple(std::vector(codes.images().data, codes.images().data + dims.size()),
                          codes.grid());
      };
      const auto expected = test::on_reference(run);
      test::on_every_path([&] { CHECK((run() == expected)); });
    }
  }
}

TEST_CASE("samples without a gradient get the zero point, beside ones with a single value") {
  Tensor gradient({4, 6, 20, 20});
  const int size = gradient.dims().sample().size();
  gradient[size + 701] = -55;
  gradient[4 * size - 1] = 200;
  GradientCodes codes;
  codes.quantize(gradient.data(), nullptr, gradient.dims(), {{6}, CodeType::int8, {}, {{}}},
                 {8, 1});
  std::vector<uint8_t> expected(gradient.size(), 55);
  expected[size + 701] = 0;
  expected.back() = 255;
  CHECK(std::equal(expected.begin(), expected.end(), codes.images().data));
  CHECK(codes.channel_sum(5) == 145);
}

TEST_CASE("the sum of a gradient's codes may pass 32 bits") {
  const int batch = 8'500'000;
  const std::vector<float> gradient(batch, 1);
  GradientCodes codes;
  codes.quantize(gradient.data(), nullptr, {batch, 1}, {{1}, CodeType::int8, {}, {{}}}, {8});
  CHECK(codes.channel_sum(0) == int64_t{255} * batch);
}

TEST_CASE("rounding to even gives the standard library's answer, and keeps large values large") {
  for (int quarter = -5000; quarter <= 5000; ++quarter) {
    const float value = static_cast<float>(quarter) / 4;
    CHECK(round_to_even(value) == std::nearbyint(value));
  }
  for (const float large : {5e6F, 12582912.0F, 2e7F, 1e30F, INFINITY}) {
    CHECK(round_to_even(large) > 1 << 21);
    CHECK(round_to_even(-large) < -(1 << 21));
  }
  CHECK(round_to_even(NAN) < -(1 << 21));
}

TEST_CASE("stochastic rounding keeps, on average, what rounding to nearest loses") {
  Tensor gradient({100, 10, 10, 10}, std::vector<float>(100'000, 0.2F));
  gradient[0] = 255;  // which makes a step 1
  gradient[1] = 0;
  const QuantizedTensor weights{{10}, CodeType::int8, {}, {{}}};
  const auto mean = [&](GradientRule rule) {
    GradientCodes codes;
    codes.quantize(gradient.data(), nullptr, gradient.dims(), weights, rule);
    CHECK(codes.images().data[1] == 0);
    return std::accumulate(codes.images().data + 2, codes.images().data + 100'000, 0.0) / 99'998;
  };
  CHECK(mean({8}) == 0);
  for (const uint32_t key : {1U, 0xDEADBEEFU}) CHECK(std::abs(mean({8, key}) - 0.2) < 0.005);
}

TEST_CASE("the mean of many stochastic roundings is the value, at both ends and at any width") {
  const QuantizedTensor weights{{2}, CodeType::int8, {}, {{}}};
  Tensor gradient({200'000, 2});  // one channel for each end
  for (int bits = 2; bits <= 8; ++bits) {
    for (const Range ends :
         {Range{-1, 1}, {-0.3F, 1}, {-1, 0.37F}, {-1e-3F, 1}, {-1, 1e-3F}, {0, 2}, {-2, 0}}) {
      INFO(bits, " bits, from ", ends.min, " to ", ends.max);
      for (int64_t i = 0; i < gradient.size(); ++i) gradient[i] = i % 2 ? ends.max : ends.min;
      GradientCodes codes;
      codes.quantize(gradient.data(), nullptr, gradient.dims(), weights, {bits, 7});
      const auto mean_in_steps = [&](int c) { return codes.channel_sum(c) / 200'000.0; };
      // Four standard errors of a coin's mean.
      CHECK(std::abs(mean_in_steps(0) - ends.min / codes.grid().scale) < 0.0045);
      CHECK(std::abs(mean_in_steps(1) - ends.max / codes.grid().scale) < 0.0045);
    }
  }
}

TEST_CASE("the fast rounding gives the plain one's codes") {
  for (const Quantization grid : {Quantization{0.5F, 7}, Quantization::symmetric(3, 5)}) {
    for (int i = -2000; i <= 2000; ++i) CHECK(fast_code(i / 8.0F, grid) == grid.code(i / 8.0F));
    for (const float odd : {NAN, INFINITY, -INFINITY, 1e30F, -1e30F}) {
      CHECK(fast_code(odd, grid) == grid.code(odd));
    }
  }
}

TEST_CASE("our transcendental functions agree with the standard library's") {
  for (int i = -400; i <= 400; ++i) {
    const double x = i * 0.173;
    CHECK(std::abs(exact::exp(x) / std::exp(x) - 1) < 1e-13);
    CHECK(std::abs(exact::log(std::exp(x)) - x) < 1e-13);
    CHECK(std::abs(exact::tanh(x / 20) - std::tanh(x / 20)) < 1e-13);
    CHECK(std::abs(exact::cos_pi(std::abs(i) / 400.0) - std::cos(std::numbers::pi * i / 400)) <
          1e-13);
  }
}

TEST_CASE("many powers at a time have the bits of one at a time, also out of range") {
  std::vector<double> exponents{-exact::infinity, -701, -700, -0.0, 700, 701, exact::infinity};
  for (int i = -70; i <= 70; ++i) exponents.push_back(i * 1.73);
  CHECK(exact::exp(-exact::infinity) == 0);
  CHECK(exact::exp(701) == exact::infinity);
  test::on_every_path([&] {
    int64_t calls = 0;
    for_powers(
        std::ssize(exponents), [&](int64_t i) { return exponents[i]; },
        [&](int64_t i, double power) { calls += i == calls && power == exact::exp(exponents[i]); });
    CHECK(calls == std::ssize(exponents));
    std::vector<double> not_numbers(9, NAN);
    exp_each(not_numbers.data(), 9);
    CHECK(std::isnan(not_numbers[0] + not_numbers[8]));
  });
}

TEST_CASE("every task runs once, with more threads than cores and with several callers" *
          doctest::skip(!has_threads)) {
  set_threads(7);
  std::atomic<int> wrong = 0;
  const auto call = [&] {
    for (int tasks = 0; tasks < 300; ++tasks) {
      std::vector<int> runs(tasks);
      const Workers workers(tasks);
      workers.run([&](int index, int worker) { runs[index] += worker < workers.count() ? 1 : 9; });
      wrong += std::count(runs.begin(), runs.end(), 1) != tasks;
    }
  };
  std::thread other(call);
  call();
  other.join();
  set_threads(0);
  CHECK(wrong == 0);
}

TEST_CASE("an instruction set that is unknown or missing is refused") {
  test::check_refused([] { set_isa("avx3"); }, {"avx3", "did you mean \"avx2\""});
  const auto here = available_isas();
  const char* foreign = std::count(here.begin(), here.end(), "neon") > 0 ? "avx2" : "neon";
  test::check_refused([&] { set_isa(foreign); }, {"lacks", foreign});
  test::check_refused([] { set_threads(-1); }, {"-1 threads"});
  CHECK(isa() == here.back());
}
