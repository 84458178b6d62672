// Every tuned convolution kernel against the reference.
#include "../../kernels/tiled/kernel.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "../../kernels/linear/product_gradients.h"
#include "../../kernels/ops/quantize.h"
#include "../../kernels/reference/convolution.h"
#include "paths.h"

using namespace tiny;
using namespace tiny::detail;

namespace {

// Shared, so that each kernel finds another's leavings in it.
Scratch scratch;
std::set<std::string> kernels_run;

template <class Value>
struct Problem {
  Convolution conv;
  int batch = 1;
  std::vector<Value> input, gradient;
  int input_zero = 0, gradient_zero = 0;
  Weights<Value> weights;

  // Forward, input gradient and weight gradient, one after another.
  std::vector<Wide<Value>> solve() const {
    const Images<Value> x{input.data(), conv.input, input_zero};
    const Images<Value> g{gradient.data(), conv.output, gradient_zero};
    std::vector<Wide<Value>> all(gradient.size() + input.size() + conv.weight_dims().size(), -77);
    auto* part = all.data();
    const auto collect = [&](const Sums& block) {
      const auto copy = [&](const auto* sums) {
        std::copy_n(sums, block.count, part + block.first);
      };
      block.reals ? copy(block.reals) : block.integers(copy);
    };
    for (const auto direction : {Direction::forward, Direction::backward}) {
      const auto kernel = WeightedSums<Value>::plan(conv, direction, weights, Changes::never);
      kernel->set_weights(weights, true);
      kernel->run(batch, direction == Direction::forward ? x : g, collect, scratch);
      part += direction == Direction::forward ? gradient.size() : input.size();
      note(kernel->name());
    }
    const auto kernel = WeightGradient<Value>::plan(conv);
    kernel->run(batch, x, g, collect, scratch);
    note(kernel->name() + " for the weights");
    return all;
  }

  // Overwrites the gradients in `all` with the sparse kernels', where there are such.
  std::vector<int64_t> solve_sparsely(std::vector<int64_t> all) const {
    const Images<Value> x{input.data(), conv.input, input_zero};
    const Images<Value> g{gradient.data(), conv.output, gradient_zero};
    int64_t* part = all.data() + gradient.size();
    const auto collect = [&](const Sums& block) {
      block.integers([&](const auto* sums) { std::copy_n(sums, block.count, part + block.first); });
    };
    if (const auto kernel = sparse_input_gradient(conv).kernel) {
      std::fill_n(part, input.size(), -77);
      kernel->set_weights(weights, true);
      kernel->run(batch, g, collect, scratch);
      note(kernel->name() + " for the input");
    }
    part += input.size();
    if (const auto kernel = sparse_weight_gradient(conv).kernel) {
      std::fill_n(part, conv.weight_dims().size(), -77);
      kernel->run(batch, x, g, collect, scratch);
      note(kernel->name() + " for the weights");
    }
    return all;
  }

  static void note(const std::string& name) {
    CHECK(name.starts_with(isa()));
    kernels_run.insert(name);
  }
};

std::string shown(const Convolution& conv, int batch) {
  const auto& [kernel, stride, dilation, padding] = conv.window;
  return fmt::format(
      "batch {}, {} to {}, kernel {}x{} stride {}x{} dilation {}x{} padding {},{} groups {}{}",
      batch, to_string(conv.input), to_string(conv.output), kernel.height, kernel.width,
      stride.height, stride.width, dilation.height, dilation.width, padding.top, padding.left,
      conv.groups, conv.transposed ? ", transposed" : "");
}

void check_exact(const Problem<uint8_t>& problem) {
  INFO(shown(problem.conv, problem.batch));
  const auto expected = test::on_reference([&] { return problem.solve(); });
  test::on_every_path([&] {
    for (const auto& got : {problem.solve(), problem.solve_sparsely(expected)}) {
      CHECK(std::mismatch(got.begin(), got.end(), expected.begin()).first - got.begin() ==
            got.size());
    }
  });
}

void check_codes(const Convolution& conv, int batch, Random& random) {
  const Dims dims = conv.weight_dims();
  QuantizedTensor weights{dims, CodeType::int8, test::random_bytes(dims.size(), random), {{}}};
  if (const int scheme = random.below(4); scheme >= 2) {
    weights.type = CodeType::uint8;
    weights.grids.resize(scheme == 2 ? 1 : dims.n);
    for (Quantization& grid : weights.grids) grid.zero_point = test::random_bytes(1, random)[0];
  }
  const auto zeros = test::random_bytes(2, random);
  auto gradient = test::random_bytes(batch * conv.output.size(), random);
  if (random.below(2) == 0) {  // as in training: mostly zeros, and nothing at all for some samples
    for (size_t i = 0; i < gradient.size(); ++i) {
      if (random.below(8) > 0 || i / conv.output.size() % 3 == 1) gradient[i] = zeros[1];
    }
  }
  check_exact({conv, batch, test::random_bytes(batch * conv.input.size(), random), gradient,
               zeros[0], zeros[1], weights});
}

void check_floats(const Convolution& conv, int batch, Random& random) {
  INFO(shown(conv, batch));
  const Tensor x = test::random_tensor(batch_of(batch, conv.input), random);
  const Tensor g = test::random_tensor(batch_of(batch, conv.output), random);
  const Problem<float> problem{conv,
                               batch,
                               {x.begin(), x.end()},
                               {g.begin(), g.end()},
                               0,
                               0,
                               test::random_tensor(conv.weight_dims(), random)};
  const auto expected = test::on_reference([&] { return problem.solve(); });
  test::on_every_path([&] {
    const auto got = problem.solve();
    const auto is_close = [](float a, float b) { return std::abs(a - b) < 3e-4F; };
    CHECK(std::equal(got.begin(), got.end(), expected.begin(), is_close));
  });
}

Convolution random_convolution(Random& random) {
  const auto pick = [&](std::initializer_list<int> from) {
    return from.begin()[random.below(static_cast<int>(from.size()))];
  };
  for (;;) {
    const bool depthwise = random.below(6) == 0;
    const int groups = depthwise ? pick({2, 7, 8, 17, 40, 64, 130}) : pick({1, 1, 1, 2, 3});
    const auto channels = [&] {
      return groups * (depthwise ? 1 : pick({1, 2, 3, 6, 7, 8, 9, 15, 16, 17, 33}));
    };
    const Window window{{pick({1, 2, 3, 5}), pick({1, 2, 3, 5})},
                        {pick({1, 1, 2, 3}), pick({1, 1, 2, 3})},
                        {pick({1, 1, 2}), pick({1, 1, 2})},
                        {random.below(4), random.below(4), random.below(4), random.below(4)}};
    const Shape input{channels(), 1 + random.below(12), 1 + random.below(12)};
    try {
      const auto conv = random.below(3) > 0 ? Convolution::conv(input, channels(), window, groups)
                                            : Convolution::deconv(input, channels(), window, groups,
                                                                  {random.below(2), 0});
      if (conv.multiplies() < 100'000) return conv;
    } catch (const Error&) {  // an impossible one: draw again
    }
  }
}

// All codes as far from their zero points as they can be.
Problem<uint8_t> extreme(const Convolution& conv, int batch, CodeType type = CodeType::uint8) {
  const Dims dims = conv.weight_dims();
  return {
      conv,
      batch,
      std::vector<uint8_t>(batch * conv.input.size(), 255),
      std::vector<uint8_t>(batch * conv.output.size(), 255),
      0,
      0,
      {dims, type, std::vector<uint8_t>(dims.size(), type == CodeType::int8 ? 127 : 255), {{}}}};
}

bool has_run(std::string_view part) {
  return std::any_of(kernels_run.begin(), kernels_run.end(),
                     [&](const std::string& name) { return name.find(part) != std::string::npos; });
}

}  // namespace

TEST_CASE("the reference gives a sum worked by hand") {
  const auto conv = Convolution::conv({1, 2, 2}, 1, {.kernel = 2, .padding = 1});
  const std::vector<uint8_t> input{11, 12, 13, 14};
  const QuantizedTensor weights{conv.weight_dims(), CodeType::uint8, {6, 7, 8, 9}, {{1, 5}}};
  const Images<uint8_t> x{input.data(), conv.input, 10};
  CHECK(reference::output_sum(conv, x, weights, {0, 0, 1, 1}) == 1 * 1 + 2 * 2 + 3 * 3 + 4 * 4);
  CHECK(reference::output_sum(conv, x, weights, {0, 0, 0, 0}) == 1 * 4);  // the rest is padding
}

TEST_CASE("the reference's three sums are adjoint") {
  // g . forward(x, w) == x . input_gradient(g, w) == w . weight_gradient(x, g)
  Random random(1);
  for (int i = 0; i < 30; ++i) {
    const Convolution conv = random_convolution(random);
    const Dims dims = conv.weight_dims();
    const Problem<uint8_t> problem{
        conv,
        2,
        test::random_bytes(2 * conv.input.size(), random),
        test::random_bytes(2 * conv.output.size(), random),
        0,
        0,
        {dims, CodeType::uint8, test::random_bytes(dims.size(), random), {{}}}};
    const auto sums = test::on_reference([&] { return problem.solve(); });
    std::set<int64_t> totals;
    const int64_t* sum = sums.data();
    for (const auto* codes : {&problem.gradient, &problem.input, &problem.weights.bytes}) {
      int64_t total = 0;
      for (const uint8_t code : *codes) total += code * *sum++;
      totals.insert(total);
    }
    CHECK(totals.size() == 1);
  }
}

TEST_CASE("tuned integer kernels equal the reference on random shapes") {
  Random random(2);
  for (int i = 0; i < 250; ++i)
    check_codes(random_convolution(random), 1 + random.below(5), random);
  CHECK(has_run("direct"));
  CHECK(has_run("depthwise"));
  CHECK(has_run("sparse, int16 pairs for the input"));
  CHECK(has_run("sparse, int16 pairs for the weights"));
  test::on_every_path([] {
    if (!current_isa().quads) return;
    CHECK(has_run(std::string(isa()) + " direct, 8-bit quads"));
    CHECK(has_run(std::string(isa()) + " direct, 8-bit quads for the weights"));
  });
}

TEST_CASE("tuned float kernels are close to the reference on random shapes") {
  Random random(3);
  for (int i = 0; i < 80; ++i)
    check_floats(random_convolution(random), 1 + random.below(5), random);
}

TEST_CASE("pictures large enough to be cut into bands") {
  Random random(4);
  for (const auto& conv :
       {Convolution::conv({3, 61, 50}, 5, {.kernel = 3, .padding = 1}),
        Convolution::conv({5, 67, 90}, 9, {.kernel = {4, 3}, .stride = {3, 2}}),
        Convolution::conv({32, 27, 30}, 3, {.kernel = {2, 3}}),
        Convolution::conv({1, 44, 48}, 6, {.kernel = 5, .padding = 2}),
        Convolution::conv({20, 41, 33}, 20, {.kernel = 3, .stride = 2}, 20),
        Convolution::deconv({4, 23, 30}, 7, {.kernel = 4, .stride = 2, .padding = 1})}) {
    check_codes(conv, 2, random);
    check_floats(conv, 1, random);
  }
}

TEST_CASE("fully connected layers, around the sizes of a tile and at batch 1") {
  Random random(5);
  for (const int batch : {1, 2, 5, 6, 7, 13, 150}) {
    for (const int units : {1, 10, 31, 65, 137}) {
      check_codes(Convolution::fully_connected({5, 3, 1 + units % 3}, units), batch, random);
    }
  }
  for (int i = 0; i < 3; ++i) check_codes(Convolution::fully_connected({1501}, 300), 1, random);
  check_floats(Convolution::fully_connected({700}, 650), 1, random);
}

TEST_CASE("a deep sum skips the rows of padding") {
  Random random(12);
  const auto conv = Convolution::conv({120, 7, 7}, 3, {.kernel = 3, .padding = 1});
  for (const int zero_point : {0, 9, 128}) {
    auto problem = extreme(conv, 2, CodeType::int8);
    problem.weights.bytes = test::random_bytes(conv.weight_dims().size(), random);
    problem.input_zero = zero_point;
    check_exact(problem);
  }
}

TEST_CASE("Winograd's method equals the reference") {
  Random random(6);
  for (int i = 0; i < 24; ++i) {
    const Shape input{8 + random.below(28), 4 + random.below(i < 3 ? 30 : 6),
                      4 + random.below(i < 3 ? 30 : 6)};
    const Window window{.kernel = 3,
                        .padding = {random.below(4), random.below(2), random.below(3), 1}};
    const int filters = 8 + random.below(16);
    check_codes(i % 4 == 3
                    ? Convolution::deconv(input, filters, {.kernel = 3, .padding = i % 3 / 2})
                    : Convolution::conv(input, filters, window),
                i < 3 ? 1 : 1 + random.below(3), random);
  }
  CHECK(has_run("Winograd"));
  check_codes(Convolution::conv({9, 5, 4}, 150, {.kernel = 3, .padding = 1}), 1, random);
  // Either side of the depths at which 64 * sum would overflow, and the channels are cut in two.
  for (const int channels : {48, 49, 58, 112, 113, 116, 250}) {
    const auto conv = Convolution::conv({channels, 4, 4}, 8, {.kernel = 3, .padding = 1});
    auto problem = extreme(conv, 1, channels < 60 ? CodeType::uint8 : CodeType::int8);
    if (channels > 60) std::fill(problem.weights.bytes.begin(), problem.weights.bytes.end(), 128);
    check_exact(problem);
  }
}

TEST_CASE("a strip of Winograd's tiles may reach into the next image") {
  Random random(11);
  for (int height = 4; height < 12; ++height) {
    for (const Padding padding :
         {Padding(0), Padding(1), Padding(2, 1, 0, 1), Padding(0, 1, 3, 1)}) {
      check_codes(Convolution::conv({8, height, 6}, 8, {.kernel = 3, .padding = padding}), 5,
                  random);
    }
  }
  check_codes(Convolution::conv({16, 13, 16}, 16, {.kernel = 6, .padding = 2}), 3, random);
  check_codes(Convolution::conv({16, 21, 24}, 16, {.kernel = 5, .padding = 2}), 3, random);
}

TEST_CASE("Winograd's weight gradient is exact over many tiles") {
  Random random(10);
  kernels_run.clear();
  const Window same{.kernel = 3, .padding = 1};
  check_codes(Convolution::conv({9, 37, 30}, 11, same), 3, random);  // several bands in a pair
  check_codes(Convolution::conv({8, 5, 7}, 70, same), 45, random);   // several chunks of pairs
  CHECK(has_run("Winograd, int16 pairs for the weights"));
  // Whole bands of the largest products, and more of those than int32 holds.
  const auto problem = extreme(Convolution::conv({8, 34, 34}, 8, {.kernel = 3}), 35);
  test::on_every_path([&] { CHECK(problem.solve().back() == 35 * 32 * 32 * largest_product); });
}

TEST_CASE("Winograd's method takes a larger window in parts") {
  Random random(8);
  for (const Size kernel : {Size(5), Size(6), Size(7), Size(3, 5), Size(6, 3)}) {
    for (const int channels : {16, 19}) {
      const Window window{.kernel = kernel, .padding = {random.below(4), 2, random.below(3), 3}};
      kernels_run.clear();
      check_codes(Convolution::conv({channels, 15, 17}, 35 - channels, window), 2, random);
      check_codes(Convolution::deconv({channels, 12, 11}, 17, {.kernel = kernel, .padding = 2}), 1,
                  random);
      CHECK(has_run("Winograd"));
    }
  }
  for (const int channels : {28, 29, 75}) {  // the channels of all parts are cut into stretches
    const auto conv = Convolution::conv({channels, 9, 9}, 8, {.kernel = 6});
    auto problem = extreme(conv, 1, CodeType::int8);
    std::fill(problem.weights.bytes.begin(), problem.weights.bytes.end(), 128);
    check_exact(problem);
  }
  // Backward through a fully connected layer, nearly all of each window would be padding.
  kernels_run.clear();
  check_codes(Convolution::fully_connected({16, 5, 5}, 120), 2, random);
  CHECK(!has_run("Winograd"));
}

TEST_CASE("a picture too large for Winograd's tiles takes the direct kernel") {
  const auto is_direct = [](const auto& kernel) {
    return kernel->name().find("direct") != std::string::npos;
  };
  test::on_every_path([&] {
    for (const int side : {3, 5}) {
      const auto wide =
          Convolution::conv({48, 4, 100'000}, 16, {.kernel = side, .padding = side / 2});
      const Dims dims = wide.weight_dims();
      const QuantizedTensor weights{dims, CodeType::uint8, std::vector<uint8_t>(dims.size()), {{}}};
      CHECK(is_direct(
          WeightedSums<uint8_t>::plan(wide, Direction::forward, weights, Changes::never)));
    }
    const auto largest = Convolution::conv({256, 512, 512}, 8, {.kernel = 3});
    CHECK(is_direct(WeightGradient<uint8_t>::plan(largest)));
  });
}

TEST_CASE("weights that could saturate a pair wait for a second pass") {
  Random random(9);
  kernels_run.clear();
  for (int i = 0; i < 120; ++i) {
    const Convolution conv = random_convolution(random);
    auto problem = extreme(conv, 1 + random.below(3), CodeType::int8);
    // Mostly 7 bits, with a few runs of neighbouring channels at either end of the range.
    auto& bytes = problem.weights.bytes;
    for (uint8_t& code : bytes) code = static_cast<uint8_t>(random.below(129) - 64);
    const int size = static_cast<int>(bytes.size()), next = conv.window.kernel.area();
    for (int run = 0; run < size / 400; ++run) {
      const int at = random.below(size);
      bytes[at] = bytes[(at + next) % size] = run % 2 == 0 ? 127 : 128;
    }
    if (i % 2 == 1) {
      problem.input = test::random_bytes(std::ssize(problem.input), random);
      problem.input_zero = problem.gradient_zero = random.below(256);
    }
    check_exact(problem);
  }
  test::on_every_path([] {
    if (current_isa().saturating_quads) CHECK(has_run(std::string(isa()) + " direct, 8-bit quads"));
  });
}

TEST_CASE("a pair of products does not saturate") {
  const auto problem = extreme(Convolution::fully_connected({2}, 1), 1, CodeType::int8);
  test::on_every_path([&] { CHECK(problem.solve()[0] == 64'770); });
}

TEST_CASE("long sums are carried into 64 bits") {
  const auto last = [](const Convolution& conv, int batch) {
    const auto problem = extreme(conv, batch);
    const auto dense = problem.solve();
    CHECK((problem.solve_sparsely(dense) == dense));
    return dense.back();
  };
  test::on_every_path([&] {
    for (const int depth : {narrow_depth, narrow_depth + 1, 40'000, 70'001}) {
      CHECK(extreme(Convolution::fully_connected({depth}, 1), 1).solve()[0] ==
            depth * largest_product);
      CHECK(extreme(Convolution::fully_connected({1}, depth), 1).solve()[depth] ==
            depth * largest_product);
    }
    CHECK(extreme(Convolution::fully_connected({20'000}, 70), 1).solve()[69] ==
          20'000 * largest_product);  // the threads split its columns
    CHECK(last(Convolution::conv({1, 200, 200}, 1, {}), 1) == 40'000 * largest_product);
    CHECK(last(Convolution::conv({1, 28, 28}, 2, {}), 129) == 129 * 784 * largest_product);
    CHECK(last(Convolution::fully_connected({1}, 1), 33'026) == 33'026 * largest_product);
  });
}

TEST_CASE("the backward kernels follow the share of zeros in the gradient") {
  Random random(7);
  const auto conv = Convolution::conv({6, 14, 14}, 16, {.kernel = 5});
  const auto input = test::random_bytes(8 * conv.input.size(), random);
  const QuantizedTensor weights = quantize(test::random_tensor(conv.weight_dims(), random));
  ProductGradients<uint8_t> products(conv);
  const auto kernels_with_one_in = [&](int nonzero) {
    std::vector<uint8_t> codes(8 * conv.output.size());
    for (uint8_t& code : codes) code = random.below(nonzero) == 0 ? 101 : 100;
    const Images<uint8_t> gradient{codes.data(), conv.output, 100};
    std::vector<float> result(input.size());
    products.of_input(8, gradient, weights, 1, result.data(), scratch);
    products.of_weights(8, {input.data(), conv.input}, gradient, {}, result.data(), scratch);
    return products.kernel_names();
  };
  CHECK(kernels_with_one_in(1).find("sparse") == std::string::npos);
  CHECK(kernels_with_one_in(50).find("sparse") != std::string::npos);
  CHECK(kernels_with_one_in(1).find("sparse") == std::string::npos);
}
