// A linear layer's codes, however the tuned kernels cut the work and wherever they round.
#include <atomic>

#include "../../kernels/linear/integer_product.h"
#include "../../kernels/tiled/planners.h"
#include "../../kernels/tiled/winograd_transforms.h"
#include "paths.h"

using namespace tiny;
using namespace tiny::detail;

namespace {

struct ProductCase {
  Convolution conv;
  int batch;
  QuantizedWeights weights;
  std::vector<uint8_t> input;
  Quantization from, to;
  Requantizing rule = Requantizing::once;

  ProductCase(const Convolution& shape, int samples, int largest_weight, Random& random)
      : conv(shape),
        batch(samples),
        input(test::random_bytes(samples * shape.layer_input().size(), random)),
        from{1, random.below(2) * random.below(256)} {
    const Dims dims = conv.weight_dims();
    weights.codes = {dims, CodeType::int8, std::vector<uint8_t>(dims.size()), {}};
    for (uint8_t& code : weights.codes.bytes) {
      code = static_cast<uint8_t>(random.below(2 * largest_weight + 1) - largest_weight);
    }
    for (int o = 0; o < dims.n; ++o) {
      weights.codes.grids.push_back({random.uniform(0.2F, 1), 0, -128, 127});
      weights.bias.push_back(random.below(20'000) - 10'000);
    }
    const auto spread = static_cast<float>(std::sqrt(dims.sample().size()) * largest_weight);
    to = {spread + 5, random.below(2) * 128, random.below(3), 255 - random.below(3)};
  }

  // Also checks that the joined pass gets every output once, and only after it has been written.
  // Each run must be whole pixels, or lie in one pixel.
  std::vector<uint8_t> codes(std::string* kernel = nullptr) const {
    IntegerProduct product(conv);
    product.weights = weights;
    product.pack_weights(Changes::never);
    product.set_input(from);
    product.set_output(to, false, rule);
    if (kernel) *kernel = product.kernel_name();
    const int size = batch * conv.layer_output().size();
    std::vector<uint8_t> output(size + 64, 0xAB), copy = output;
    std::atomic<int> copied = 0;
    const auto copy_run = [&](int64_t first, int count) {
      std::copy_n(&output[first], count, &copy[first]);
      const int channels = conv.layer_output().channels;
      const bool is_in_one_pixel = first / channels == (first + count - 1) / channels;
      if (is_in_one_pixel || (first % channels == 0 && count % channels == 0)) copied += count;
    };
    const JoinedPass joined = copy_run;
    Scratch memory;
    product.to_codes(batch, input.data(), output.data(), nullptr, nullptr, memory, &joined);
    CHECK(copied == size);
    CHECK((copy == output));
    return output;
  }
};

}  // namespace

TEST_CASE("codes that are rounded in registers equal the reference") {
  Random random(1);
  const Window same{.kernel = 3, .padding = 1}, halving{.kernel = 3, .stride = 2, .padding = 1};
  int round = 0;
  for (const auto& conv :
       {Convolution::conv({8, 5, 7}, 48, {}), Convolution::conv({12, 1, 1}, 208, {}),
        Convolution::conv({5, 3, 3}, 24, halving), Convolution::conv({1, 4, 8}, 4, same),
        Convolution::conv({8, 2, 3}, 32, {}, 2), Convolution::conv({7, 4, 4}, 21, {}),
        Convolution::deconv({4, 3, 2}, 16, {.kernel = 4, .stride = 2, .padding = 1}),
        Convolution::conv({3, 9, 50}, 3, same, 3), Convolution::conv({8, 9, 9}, 8, halving, 8),
        Convolution::conv({72, 5, 6}, 72, same, 72), Convolution::conv({300, 3, 3}, 300, same, 300),
        Convolution::fully_connected({700}, 112), Convolution::conv({32, 1, 50}, 144, {}),
        Convolution::deconv({200, 1, 1}, 48, {.kernel = 5})}) {
    for (const auto rule : {Requantizing::once, Requantizing::tflite}) {
      INFO("round ", round);
      ProductCase problem(conv, 1 + round % 3, round % 4 < 2 ? 63 : 127, random);
      problem.rule = rule;
      const auto expected = test::on_reference([&] { return problem.codes(); });
      test::on_every_path([&] { CHECK((problem.codes() == expected)); });
      ++round;
    }
  }
}

TEST_CASE("with VNNI, the batch decides between quads and Winograd's method") {
  Random random(2);
  const auto conv = Convolution::conv({64, 12, 16}, 64, {.kernel = 3, .padding = 1});
  for (const int batch : {1, 4}) {
    const ProductCase problem(conv, batch, 127, random);
    set_isa("portable");  // the reference would take too long
    const auto expected = problem.codes();
    test::on_every_path([&] {
      if (!current_isa().quads || current_isa().signed_quads) return;
      std::string kernel;
      CHECK((problem.codes(&kernel) == expected));
      CHECK(kernel.find("quads; from batch 4") != std::string::npos);
    });
  }
}

TEST_CASE("with VNNI, Winograd's method needs enough channels, and full tiles if it has many") {
  const auto wins = [](int channels, int side) {
    const Window window{.kernel = 3, .padding = 1};
    const auto conv = Convolution::conv({channels, side, side}, channels, window);
    return tiled::winograd_beats_quads_from(conv, Direction::forward) > 0;
  };
  CHECK(!wins(16, 32));
  CHECK(wins(32, 28));
  CHECK(wins(64, 14));
  CHECK(!wins(256, 14));
  CHECK(wins(256, 16));
}

// Only AVX-512 uses the wide ones, so on another processor no other test reaches them.
TEST_CASE("a wide transform of Winograd's method equals two narrow ones") {
  namespace winograd = tiled::winograd;
  constexpr int words = 36 * 16;
  Random random(3);
  std::vector<int32_t> given(words);
  for (int32_t& word : given) word = static_cast<int32_t>(random.next());
  // transform(from, to) reads and writes vectors that lie 16 words apart.
  const auto check = [&](const auto& transform) {
    std::vector<int32_t> wide(words), narrow(words);
    transform.template operator()<64>(given.data(), wide.data());
    transform.template operator()<32>(given.data(), narrow.data());
    transform.template operator()<32>(given.data() + 8, narrow.data() + 8);
    CHECK(wide[15] != 0);
    CHECK((wide == narrow));
  };
  check([]<int bytes>(const int32_t* from, int32_t* to) {
    winograd::input_factors<bytes>(reinterpret_cast<const int16_t*>(from), 6 * 32, 32,
                                   reinterpret_cast<int16_t*>(to), 32);
  });
  check([]<int bytes>(const int32_t* from, int32_t* to) {
    winograd::sums<bytes, true>(from, 16, {0, 64, 128, 192}, 4, false, to, 16);
  });
  check([]<int bytes>(const int32_t* from, int32_t* to) {
    const auto* packed = reinterpret_cast<const uint32_t*>(from);
    auto* factors = reinterpret_cast<uint32_t*>(to);
    winograd::patch_factors<bytes>(packed, 6 * 16, 16, 2, factors, 16);
    winograd::gradient_factors<bytes>(packed, 6 * 16, 16, 1, factors + 6 * 16, 16);
  });
}
