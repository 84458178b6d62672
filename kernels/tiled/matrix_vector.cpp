#include "matrix_vector.h"

#include "../runtime/vectorized.h"

namespace tiny::detail::tiled {
namespace {

// Four rows at once share their reading of the input.
template <int rows>
void dot_rows(const int8_t* __restrict weights, const int16_t* __restrict input, int size,
              int32_t* __restrict sums) {
  int32_t sum[rows] = {};
  for (int i = 0; i < size; ++i) {
    for (int row = 0; row < rows; ++row) sum[row] += weights[row * size + i] * input[i];
  }
  std::copy_n(sum, rows, sums);
}

void dot_rows_loop(const int8_t* weights, const int16_t* input, int size, int32_t* sums, int rows) {
  int64_t o = 0;
  for (; o + 4 <= rows; o += 4) dot_rows<4>(weights + o * size, input, size, sums + o);
  for (; o < rows; ++o) dot_rows<1>(weights + o * size, input, size, sums + o);
}

void add_rows_loop(const int8_t* __restrict weights, const int16_t* __restrict gradient, int size,
                   int32_t* __restrict sums, int rows) {
  std::fill_n(sums, size, 0);
  for (int o = 0; o < rows; ++o, weights += size) {
    const int16_t factor = gradient[o];
    if (factor == 0) continue;
    for (int i = 0; i < size; ++i) sums[i] += static_cast<int16_t>(weights[i] * factor);
  }
}

class MatrixVector final : public WeightedSums<uint8_t> {
 public:
  MatrixVector(const Convolution& conv, Direction direction)
      : input_(conv.input),
        rows_(conv.output.channels),
        forward_(direction == Direction::forward) {}

  void set_weights(const QuantizedTensor& weights, bool) override {
    weights_ = reinterpret_cast<const int8_t*>(weights.bytes.data());
  }

  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    const int size = input_.size(), count = forward_ ? rows_ : size;
    scratch.prepare(3, Scratch::padded(std::max(size, rows_) * sizeof(int32_t)));
    auto* centred = scratch.slot<int16_t>(0);
    auto *sums = scratch.slot<int32_t>(1), *planes = scratch.slot<int32_t>(2);
    for (int n = 0; n < batch; ++n) {
      centre_in_planes(source, n, centred);
      if (forward_) {
        vectorized<dot_rows_loop>(weights_, centred, size, sums, rows_);
      } else {
        vectorized<add_rows_loop>(weights_, centred, size, planes, rows_);
        const int pixels = input_.pixels(), channels = input_.channels;
        for (int p = 0; p < pixels; ++p) {
          for (int c = 0; c < channels; ++c) sums[p * channels + c] = planes[c * pixels + p];
        }
      }
      sink(Sums{int64_t{n} * count, count}.with(sums));
    }
  }

  bool is_wide() const override { return false; }
  std::string name() const override { return "matrix times vector"; }

 private:
  Shape input_;
  int rows_;
  bool forward_;
  const int8_t* weights_ = nullptr;
};

}  // namespace

void centre_in_planes(Images<uint8_t> images, int n, int16_t* __restrict centred) {
  const int pixels = images.shape.pixels(), channels = images.shape.channels;
  const uint8_t* __restrict codes = images.data + int64_t{n} * images.shape.size();
  const auto centre = [&](int code) { return static_cast<int16_t>(code - images.zero_point); };
  if (pixels == 1 || channels == 1) {
    std::transform(codes, codes + images.shape.size(), centred, centre);
    return;
  }
  for (int p = 0; p < pixels; ++p) {
    for (int c = 0; c < channels; ++c) centred[c * pixels + p] = centre(codes[p * channels + c]);
  }
}

std::unique_ptr<WeightedSums<uint8_t>> plan_matrix_vector(const Convolution& conv,
                                                          Direction direction) {
  return std::make_unique<MatrixVector>(conv, direction);
}

}  // namespace tiny::detail::tiled
