// The tuned loops of the layers without weights, against their plain formulas.
#include "../../kernels/base/index.h"
#include "../../kernels/ops/merging.h"
#include "../../kernels/ops/multiply.h"
#include "../../kernels/ops/normalization.h"
#include "../../kernels/ops/pooling.h"
#include "../../kernels/ops/softmax.h"
#include "paths.h"

using namespace tiny;
using namespace tiny::detail;

namespace {

using Codes = std::vector<uint8_t>;

// Scales of very different sizes reach both the tuned rounding and the plain one.
Quantization any_grid(Random& random) {
  return {std::ldexp(random.uniform(0.5F, 1), -random.below(12)), random.below(256), 0, 255};
}

uint8_t code_of(int64_t sum, Rescale rescale, const Quantization& grid) {
  return static_cast<uint8_t>(
      std::clamp<int64_t>(grid.zero_point + rescale.apply(sum), grid.min_code, grid.max_code));
}

Table any_table(Random& random) {
  Table table;
  for (uint8_t& entry : table) entry = static_cast<uint8_t>(random.below(256));
  return table;
}

}  // namespace

TEST_CASE("a table gives every code its entry, at any length") {
  Random random(1);
  const Table table = any_table(random);
  for (const int count : {1, 31, 32, 33, 256, 1000}) {
    Codes codes(count), wanted(count + 1, 0xAB);
    for (int i = 0; i < count; ++i) wanted[i] = table[codes[i] = static_cast<uint8_t>(i * 77)];
    test::on_every_path([&] {
      Codes result(count + 1, 0xAB);
      look_up(table, codes.data(), count, result.data());
      CHECK(result == wanted);
    });
  }
}

TEST_CASE("TensorFlow Lite's add gives the codes of its terms") {
  Random random(2);
  for (int round = 0; round < 100; ++round) {
    IntegerAdd add;
    add.inputs = {any_grid(random), any_grid(random)};
    if (round % 10 == 0) add.inputs[0].scale *= std::ldexp(1.0F, -round / 2);
    const float larger = std::max(add.inputs[0].scale, add.inputs[1].scale);
    add.plan({larger * random.uniform(0.05F, 3), random.below(256)}, false, Requantizing::tflite);
    const Codes a = test::random_bytes(1100, random), b = test::random_bytes(1100, random);
    Codes wanted(a.size());
    for (size_t i = 0; i < a.size(); ++i) {
      wanted[i] = code_of(add.term(0, a[i]) + add.term(1, b[i]), add.rescale, add.output);
    }
    test::on_every_path([&] {
      Codes result(a.size());
      add.run(std::array{a.data(), b.data()}, std::ssize(a), result.data());
      CHECK(result == wanted);
    });
  }
}

TEST_CASE("our own add gives the codes, the mask and the range of its terms") {
  Random random(6);
  for (int round = 0; round < 24; ++round) {
    const int count = 1100 + round % 4;
    IntegerAdd add;
    std::vector<Codes> inputs;
    std::vector<const uint8_t*> pointers;
    for (int i = 0; i < 2 + round % 3; ++i) {
      add.inputs.push_back({random.uniform(0.1F, 1), random.below(256)});
      pointers.push_back(inputs.emplace_back(test::random_bytes(count, random)).data());
    }
    const bool relu = round < 12;
    add.plan({0.7F, relu ? 0 : 100}, relu);
    Codes wanted(2 * count);
    Range range;
    for (int i = 0; i < count; ++i) {
      int64_t sum = 0;
      float real = 0;
      for (int k = 0; k < std::ssize(inputs); ++k) {
        sum += add.term(k, inputs[k][i]);
        real += add.inputs[k].real(inputs[k][i]);
      }
      wanted[i] = code_of(sum, add.rescale, add.output);
      wanted[count + i] =
          wanted[i] == add.output.zero_point + add.rescale.apply(sum) && (sum > 0 || !relu);
      range = covering(range, {real, real});
    }
    test::on_every_path([&] {
      Codes result(2 * count);
      add.run(pointers, count, result.data(), &result[count]);
      CHECK(result == wanted);
      CHECK(add.range(pointers, count) == range);
    });
  }
}

TEST_CASE("a softmax divides each exponential by their sum") {
  Random random(7);
  for (const Shape shape : {Shape{1}, Shape{10, 9, 9}, Shape{700, 2, 1}, Shape{200'000}}) {
    const IntegerSoftmax softmax(shape, {shape.channels > 700 ? 1e-4F : 0.05F, 3}, {0x1p-16F, 0});
    const Codes codes = test::random_bytes(shape.size(), random);
    Codes wanted;
    for (auto pixel = codes.begin(); pixel != codes.end(); pixel += shape.channels) {
      const std::span all(pixel, shape.channels);
      const int largest = *std::max_element(all.begin(), all.end());
      int64_t sum = 0;
      for (const int code : all) sum += softmax.exponentials[largest - code];
      for (const int code : all) {
        const int64_t share = (int64_t{softmax.exponentials[largest - code]} << 16) / sum;
        wanted.push_back(code_of(share, softmax.rescale, softmax.output));
      }
    }
    Codes result(wanted.size());
    softmax.run(1, codes.data(), result.data());
    CHECK((result == wanted));
  }
}

TEST_CASE("the statistics of codes are exact, however many there are") {
  Random random(8);
  for (const Dims dims : {Dims{3, 5, 7, 9}, Dims{2, 301, 3, 3}, Dims{9, 2, 400, 400}}) {
    Codes codes = test::random_bytes(dims.size(), random);
    for (int64_t i = 0; i < dims.size(); i += dims.c) codes[i] = 255;  // the largest totals
    for (int64_t i = 1; i < dims.size(); i += dims.c) codes[i] = 7 + codes[i] % 200;
    const double count = 1.0 * dims.n * dims.h * dims.w;
    double sum = 0, squares = 0;
    int low = 255, high = 0;
    for (int64_t i = 1; i < dims.size(); i += dims.c) {
      sum += codes[i];
      squares += codes[i] * codes[i];
      low = std::min<int>(low, codes[i]);
      high = std::max<int>(high, codes[i]);
    }
    std::vector<ChannelStatistics> found;
    Normalization().measure(dims, codes.data(), {}, found);
    CHECK(std::tuple(found[0].mean, found[0].variance, found[0].low) == std::tuple(255, 0, 255));
    CHECK(found[1].mean == static_cast<float>(sum / count));
    CHECK(found[1].variance == static_cast<float>(squares / count - sum / count * (sum / count)));
    CHECK(std::pair(found[1].low, found[1].high) == std::pair<float, float>(low, high));
  }
}

TEST_CASE("a product of codes broadcasts along any sides") {
  Random random(3);
  const Shape whole{37, 7, 19};
  for (int round = 0; round < 64; ++round) {
    const auto keeping = [&](int sides) {
      return Shape{sides & 1 ? whole.channels : 1, sides & 2 ? whole.height : 1,
                   sides & 4 ? whole.width : 1};
    };
    const MulShapes shapes{keeping(round), keeping(round >> 3), keeping(round | round >> 3)};
    const Quantization a_grid = any_grid(random), b_grid = any_grid(random);
    const Quantization grid{a_grid.scale * b_grid.scale * random.uniform(1, 200), 90, 3, 250};
    const IntegerMul mul(shapes, a_grid, b_grid, grid,
                         round % 3 == 0 ? Requantizing::tflite : Requantizing::once);
    const Codes a = test::random_bytes(4 * shapes.a.size(), random);
    const Codes b = test::random_bytes(4 * shapes.b.size(), random);
    Codes wanted(4 * shapes.output.size());
    for (int i = 0; i < std::ssize(wanted); ++i) {
      const auto offset_in = [at = place_at(shapes.output, i)](Shape shape) {
        return interleaved_offset(
            shape, {at.n, at.c % shape.channels, at.y % shape.height, at.x % shape.width});
      };
      wanted[i] =
          code_of(mul.product(a[offset_in(shapes.a)], b[offset_in(shapes.b)]), mul.rescale, grid);
    }
    test::on_every_path([&] {
      Codes result(wanted.size());
      mul.run(4, a.data(), b.data(), result.data());
      CHECK(result == wanted);
    });
  }
}

TEST_CASE("an average of codes is the rescaled sum of its window") {
  Random random(4);
  for (const int channels : {1, 33, 600}) {
    for (const Window& window : {Window{2, 2}, Window{3, {1, 2}, 1, 1}, Window{{5, 6}}}) {
      IntegerAverage average;
      const Pooling pool = Pooling::of({channels, 5, 6}, window, channels != 33);
      const Quantization from = any_grid(random);
      average.plan(pool, from, {from.scale * random.uniform(0.5F, 2), 100});
      const Codes codes = test::random_bytes(2 * pool.input.size(), random);
      Codes wanted(2 * pool.output.size());
      for (int i = 0; i < std::ssize(wanted); ++i) {
        const Index at = place_at(pool.output, i);
        const Pooling::Patch patch = pool.patch(at.y, at.x);
        int64_t sum = 0;
        for (int y = patch.top; y < patch.bottom; ++y) {
          for (int x = patch.left; x < patch.right; ++x) {
            sum += codes[interleaved_offset(pool.input, {at.n, at.c, y, x})] - from.zero_point;
          }
        }
        wanted[i] = code_of(sum, average.rescale(pool.divisor(patch)), average.output);
      }
      test::on_every_path([&] {
        Codes result(wanted.size());
        average.run(2, codes.data(), result.data());
        CHECK(result == wanted);
      });
    }
  }
}

TEST_CASE("a concatenation moves each input's codes through its own table") {
  Random random(5);
  const std::vector<Shape> shapes{{1, 3, 4}, {11, 3, 4}, {70, 3, 4}, {5000, 3, 4}, {2049, 3, 4}};
  std::vector<Codes> inputs;
  std::vector<const uint8_t*> pointers;
  std::vector<Table> tables;
  for (const Shape shape : shapes) {
    pointers.push_back(inputs.emplace_back(test::random_bytes(2 * shape.size(), random)).data());
    tables.push_back(any_table(random));
  }
  std::iota(tables[1].begin(), tables[1].end(), 0);  // this input already has the output's grid
  Codes wanted;
  for (int pixel = 0; pixel < 24; ++pixel) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      for (int c = 0; c < shapes[i].channels; ++c) {
        wanted.push_back(tables[i][inputs[i][pixel * shapes[i].channels + c]]);
      }
    }
  }
  test::on_every_path([&] {
    Codes result(wanted.size());
    concatenate(shapes, tables, 2, pointers, result.data());
    CHECK(result == wanted);
  });
}
