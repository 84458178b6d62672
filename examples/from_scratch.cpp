// A network that learns to read digits in 8-bit arithmetic, in one file that needs no library.
// Every matrix product, forward and backward, multiplies 8-bit codes. Try it with fewer bits, too:
//
//   c++ -std=c++20 -O2 examples/from_scratch.cpp && ./a.out && ./a.out 4
//
// It prints (# stands for any digit):
//   epoch 1: loss 0.##, test accuracy ##.#%
//   epoch 2: loss 0.##, test accuracy ##.#%
//   epoch 3: loss 0.##, test accuracy 9#.#%
//   epoch 4: loss 0.##, test accuracy 9#.#%
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

int top_code = 255;  // 2^bits - 1

// A random number that is at least 0 and less than 1.
float random_fraction() {
  static std::mt19937 generator;
  return float(generator() >> 8) / (1 << 24);
}

template <class T>
struct Matrix {
  int rows = 0, columns = 0;
  std::vector<T> values = std::vector<T>(size_t(rows) * columns);

  T& operator()(int row, int column) { return values[row * columns + column]; }
  T operator()(int row, int column) const { return values[row * columns + column]; }
};
using Reals = Matrix<float>;

// Bytes that stand for real values: real = scale * (code - zero_point).
struct Codes : Matrix<uint8_t> {
  float scale = 1;
  int zero_point = 0;
};

// Makes a matrix whose codes can cover the range from `low` to `high`. The scale is the step from
// one code to the next. The real value 0 is very common, so one code must stand for exactly 0: the
// zero point. We round the zero point up to a whole number. That can raise the code of `high` by
// one, so we leave one code spare.
Codes codes_for(int rows, int columns, float low, float high) {
  const float scale = high > low ? (high - low) / float(top_code - 1) : 1;
  return {{rows, columns}, scale, int(std::ceil(-low / scale))};
}

// Turns real values into codes. It rounds to the nearest code, or else "stochastically": 3.2 then
// becomes 4 one time in five, and 3 otherwise. Gradients need stochastic rounding. Many of them are
// much smaller than a step, and rounding to nearest would always turn those into 0.
Codes quantize(const Reals& reals, bool stochastic = false) {
  const auto [low, high] = std::minmax_element(reals.values.begin(), reals.values.end());
  Codes codes = codes_for(reals.rows, reals.columns, std::min(*low, 0.0F), std::max(*high, 0.0F));
  for (size_t i = 0; i < reals.values.size(); ++i) {
    const float steps = reals.values[i] / codes.scale + (stochastic ? random_fraction() : 0.5F);
    codes.values[i] = uint8_t(std::clamp(int(std::floor(steps)) + codes.zero_point, 0, top_code));
  }
  return codes;
}

Codes transposed(const Codes& codes) {
  Codes result{{codes.columns, codes.rows}, codes.scale, codes.zero_point};
  for (int r = 0; r < codes.rows; ++r) {
    for (int c = 0; c < codes.columns; ++c) result(c, r) = codes(r, c);
  }
  return result;
}

// Sums of products, or "accumulators": real = scale * sum. An int32 has room for 33,025 products.
struct Sums : Matrix<int32_t> {
  float scale = 1;
};

// The most important function: the dot product of each row of `a` with each row of `b`. The two
// scales are the same in every term, so we move them out of the sum. The loop uses only integers.
Sums multiply(const Codes& a, const Codes& b) {
  Sums sums{{a.rows, b.rows}, a.scale * b.scale};
  for (int r = 0; r < a.rows; ++r) {
    for (int c = 0; c < b.rows; ++c) {
      int32_t sum = 0;
      for (int i = 0; i < a.columns; ++i)
        sum += (a(r, i) - a.zero_point) * (b(c, i) - b.zero_point);
      sums(r, c) = sum;
    }
  }
  return sums;
}

Reals to_reals(const Sums& sums) {
  Reals reals{sums.rows, sums.columns};
  for (size_t i = 0; i < sums.values.size(); ++i)
    reals.values[i] = sums.scale * float(sums.values[i]);
  return reals;
}

// Turns sums into the next layer's codes, with an integer multiplier and a shift. This is called
// "requantizing". The lowest code stands for 0, so the clamp also does the work of the ReLU.
Codes relu(const Sums& sums) {
  const int32_t largest = *std::max_element(sums.values.begin(), sums.values.end());
  Codes codes = codes_for(sums.rows, sums.columns, 0, sums.scale * float(std::max(largest, 1)));
  // multiplier / 2^24 is the ratio of the two scales. A shift rounds down, so we add half of 2^24
  // first. Then it rounds to nearest.
  const auto multiplier = int64_t(std::ldexp(sums.scale / codes.scale, 24));
  for (size_t i = 0; i < sums.values.size(); ++i) {
    const int64_t steps = (sums.values[i] * multiplier + (1 << 23)) >> 24;
    codes.values[i] = uint8_t(std::clamp<int64_t>(steps, 0, top_code));
  }
  return codes;
}

// A fully connected layer: y = x times the weights, plus the bias. Each row of x is one sample, and
// each row of the weights belongs to one output.
struct Layer {
  // The weights and the bias stay float, because one update is much smaller than a step.
  Reals weights;
  std::vector<float> bias;
  Codes x, w;  // the codes of the forward pass, which the backward pass needs again

  Layer(int inputs, int outputs) : weights{outputs, inputs}, bias(outputs) {
    const float bound = std::sqrt(6 / float(inputs));  // He's initialization
    for (float& weight : weights.values) weight = bound * (2 * random_fraction() - 1);
  }

  Sums forward(const Codes& input) {
    x = input;
    w = quantize(weights);
    Sums y = multiply(x, w);
    for (int n = 0; n < y.rows; ++n) {
      for (int o = 0; o < y.columns; ++o) y(n, o) += int32_t(std::lround(bias[o] / y.scale));
    }
    return y;
  }

  // The backward pass is ordinary backpropagation, in which we treat the slope of rounding as 1. It
  // has two matrix products: this one for the input's gradient, and one for the weights' gradient.
  Reals input_gradient(const Codes& dy) const { return to_reals(multiply(dy, transposed(w))); }

  void descend(const Codes& dy, float rate) {
    const Reals dw = to_reals(multiply(transposed(dy), transposed(x)));
    for (size_t i = 0; i < dw.values.size(); ++i) weights.values[i] -= rate * dw.values[i];
    for (int n = 0; n < dy.rows; ++n) {
      for (int o = 0; o < dy.columns; ++o)
        bias[o] -= rate * dy.scale * float(dy(n, o) - dy.zero_point);
    }
  }
};

// Softmax and cross-entropy, in float. Returns the sum of the samples' losses, and replaces each
// score by its gradient: its probability, minus 1 if it is the right class.
float cross_entropy(Reals& scores, const uint8_t* labels) {
  float loss = 0;
  for (int n = 0; n < scores.rows; ++n) {
    float* row = &scores(n, 0);
    const float largest = *std::max_element(row, row + 10);
    float total = 0;
    for (int c = 0; c < 10; ++c) total += row[c] = std::exp(row[c] - largest);
    for (int c = 0; c < 10; ++c) row[c] /= total;
    loss -= std::log(row[labels[n]]);
    row[labels[n]] -= 1;
  }
  return loss;
}

// Unpacks one of MNIST's files with the gzip command, and returns the bytes after its header.
std::vector<uint8_t> read(const std::string& file, int header) {
  std::vector<uint8_t> bytes;
  FILE* pipe = popen(("gzip -dc " + file).c_str(), "r");
  for (int byte = 0; pipe && (byte = std::getc(pipe)) != EOF;) bytes.push_back(uint8_t(byte));
  if (!pipe || pclose(pipe) != 0) std::exit(1);
  return {bytes.begin() + header, bytes.end()};
}

constexpr int pixels = 28 * 28, batch = 20;

Codes batch_at(const std::vector<uint8_t>& pictures, size_t first) {
  Reals reals{batch, pixels};
  for (int i = 0; i < batch * pixels; ++i)
    reals.values[i] = float(pictures[first * pixels + i]) / 255;
  return quantize(reals);
}

int main(int argc, char** argv) {
  const long bits = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 8;
  if (bits < 2 || bits > 8) {
    std::fputs("The argument is the number of bits, from 2 to 8.\n", stderr);
    return 2;
  }
  top_code = (1 << bits) - 1;

  std::filesystem::current_path(std::filesystem::absolute(__FILE__).parent_path() /
                                "../data/sample");
  const auto pictures = read("train-images-idx3-ubyte.gz", 16);
  const auto labels = read("train-labels-idx1-ubyte.gz", 8);
  const auto test_pictures = read("test-images-idx3-ubyte.gz", 16);
  const auto test_labels = read("test-labels-idx1-ubyte.gz", 8);

  Layer first(pixels, 64), second(64, 10);
  for (int epoch = 1; epoch <= 4; ++epoch) {
    const float rate = 0.015F / float(epoch);
    float loss = 0;
    for (size_t at = 0; at + batch <= labels.size(); at += batch) {
      const Sums hidden = first.forward(batch_at(pictures, at));
      Reals scores = to_reals(second.forward(relu(hidden)));
      loss += cross_entropy(scores, &labels[at]);

      const Codes d_scores = quantize(scores, true);
      Reals d_hidden = second.input_gradient(d_scores);
      for (size_t i = 0; i < hidden.values.size(); ++i) {
        if (hidden.values[i] <= 0) d_hidden.values[i] = 0;  // back through the ReLU
      }
      second.descend(d_scores, rate);
      first.descend(quantize(d_hidden, true), rate);
    }

    int right = 0;
    for (size_t at = 0; at + batch <= test_labels.size(); at += batch) {
      Sums scores = second.forward(relu(first.forward(batch_at(test_pictures, at))));
      for (int n = 0; n < batch; ++n) {
        const int32_t* row = &scores(n, 0);
        right += std::max_element(row, row + 10) - row == test_labels[at + n];
      }
    }
    std::printf("epoch %d: loss %.2f, test accuracy %.1f%%\n", epoch, loss / float(labels.size()),
                100.0 * right / double(test_labels.size()));
  }
}
