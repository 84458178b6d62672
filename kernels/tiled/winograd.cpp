// Winograd's F(2x2, 3x3): 2x2 outputs of a 3x3 convolution for 16 multiplies instead of 36. In one
// dimension, with inputs d0..d3 and weights w0..w2:
//
//   m0 = (d0 - d2) * 2 w0              2 out0 = m0 + m1 + m2
//   m1 = (d1 + d2) * (w0 + w1 + w2)    2 out1 = m1 - m2 - m3
//   m2 = (d2 - d1) * (w0 - w1 + w2)
//   m3 = (d1 - d3) * 2 w2
//
// The textbook form halves the weights; doubling instead keeps everything whole, so the result is
// exactly 4 times the direct sum. Each of the 16 m is summed over the channels by an ordinary
// matrix product. Factors reach 4 * 255 and 9 * 255, which fit int16. An m may wrap around in
// int32, but all steps are exact modulo 2^32, so only the final 4 * sum has to fit.
#include "winograd.h"

#include <array>
#include <vector>

#include "../parallel.h"
#include "../vectors.h"
#include "crop.h"
#include "formats.h"

namespace tiny::detail::tiled {
namespace {

// Where the values of one block lie: position p of tile t starts at t * tile + p * position.
struct Strides {
  int tile, position;
};

// The 4x4 patch at `patch`, for all channels. A last, partial vector overlaps the one before it.
void transform_patch(const int16_t* patch, int row_pitch, int channels, int16_t* out, int stride) {
  for (int next = 0; next < channels; next += 16) {
    const int c = std::min(next, channels - 16);
    Shorts rows[4][4];
    for (int y = 0; y < 4; ++y) {
      Shorts d[4];
      for (int x = 0; x < 4; ++x) copy_vector(&d[x], patch + y * row_pitch + x * channels + c);
      rows[y][0] = d[0] - d[2];
      rows[y][1] = d[1] + d[2];
      rows[y][2] = d[2] - d[1];
      rows[y][3] = d[1] - d[3];
    }
    for (int x = 0; x < 4; ++x) {
      const Shorts v[4] = {rows[0][x] - rows[2][x], rows[1][x] + rows[2][x],
                           rows[2][x] - rows[1][x], rows[1][x] - rows[3][x]};
      for (int y = 0; y < 4; ++y) copy_vector(out + (4 * y + x) * stride + c, &v[y]);
    }
  }
}

// One tile's 16 m to its 2x2 sums, of which only `size` may lie inside the picture.
void transform_products(const int32_t* products, int stride, int channels, Size size, int32_t* sums,
                        int row_pitch) {
  for (int next = 0; next < channels; next += 8) {
    const int c = std::min(next, channels - 8);
    Words rows[4][2];
    for (int y = 0; y < 4; ++y) {
      Words m[4];
      for (int x = 0; x < 4; ++x) copy_vector(&m[x], products + (4 * y + x) * stride + c);
      rows[y][0] = m[0] + m[1] + m[2];
      rows[y][1] = m[1] - m[2] - m[3];
    }
    for (int x = 0; x < 2; ++x) {
      const SignedWords top =
          reinterpret_cast<SignedWords>(rows[0][x] + rows[1][x] + rows[2][x]) >> 2;
      const SignedWords bottom =
          reinterpret_cast<SignedWords>(rows[1][x] - rows[2][x] - rows[3][x]) >> 2;
      if (x == size.width) break;
      copy_vector(sums + x * channels + c, &top);
      if (size.height == 2) copy_vector(sums + row_pitch + x * channels + c, &bottom);
    }
  }
}

// Both run over the tiles of one image's band, which has the size and the channels of `band`.
void transform_input(const int16_t* packed, Shape band, int channels, int16_t* out, Strides at) {
  const int across = divide_up(band.width, 2), row_pitch = (2 * across + 2) * channels;
  for (int y = 0; y < band.height; y += 2) {
    for (int x = 0; x < band.width; x += 2, out += at.tile) {
      transform_patch(packed + y * row_pitch + x * channels, row_pitch, channels, out, at.position);
    }
  }
}

void transform_output(const int32_t* products, Strides at, Shape band, int32_t* sums) {
  const int row_pitch = band.width * band.channels;
  for (int y = 0; y < band.height; y += 2) {
    for (int x = 0; x < band.width; x += 2, products += at.tile) {
      transform_products(products, at.position, band.channels,
                         {std::min(2, band.height - y), std::min(2, band.width - x)},
                         sums + y * row_pitch + x * band.channels, row_pitch);
    }
  }
}

std::array<int, 4> transform_weights(int w0, int w1, int w2) {
  return {2 * w0, w0 + w1 + w2, w0 - w1 + w2, 2 * w2};
}

class Winograd final : public WeightedSums<uint8_t> {
 public:
  Winograd(const Convolution& conv, Direction direction, const Isa& isa)
      : conv_(conv),
        forward_(direction == Direction::forward),
        isa_(isa),
        source_(forward_ ? conv.input : conv.output),
        target_(forward_ ? conv.output : conv.input),
        depth_(divide_up(source_.channels, 2)),
        columns_(round_up(target_.channels, isa.lanes)) {
    // A block's factors and products should stay in the second-level cache, but each block reads
    // all the weights, so it must not be too small either.
    const int wanted = std::clamp((1 << 18) / (16 * (depth_ + columns_) * word_bytes), 42, 256);
    const int across = divide_up(target_.width, 2), down = divide_up(target_.height, 2);
    const int band_tiles = divide_up(down, std::clamp(down * across / wanted, 1, down));
    band_rows_ = 2 * band_tiles;
    block_images_ = band_tiles == down ? divide_up(wanted, down * across) : 1;
    const int tiles = block_images_ * band_tiles * across;
    checked_shape(16, tiles, depth_ + columns_);
    // An odd number of cache lines between positions keeps the 16 of them out of one cache set.
    factors_ = {2 * depth_, round_up(tiles * 2 * depth_, 64) + 32};
    products_ = {columns_, round_up(tiles * columns_, 32) + 16};
    for (int tile = 0; tile < tiles; ++tile) {
      rows_.push_back(tile * depth_ * word_bytes);
      product_rows_.push_back(tile * columns_ * word_bytes);
    }
    for (int step = 0; step < depth_; ++step) steps_.push_back(step * word_bytes);
    weights_.resize(16 * position_weights());
  }

  void set_weights(const QuantizedTensor& weights, bool) override {
    for_samples(depth_, 32 * target_.channels, [&](int64_t step) {
      const int end = std::min(2 * static_cast<int>(step) + 2, source_.channels);
      for (int from = 2 * static_cast<int>(step); from < end; ++from) {
        for (int to = 0; to < target_.channels; ++to) pack_filter(weights, from, to);
      }
    });
  }

  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    const int images = std::min(block_images_, divide_up(batch, threads()));
    const int bands = divide_up(target_.height, band_rows_);
    const int blocks = divide_up(batch, images) * bands;
    const int across = divide_up(target_.width, 2);
    // Backward is a convolution with the filter turned round, and padding of 2 less the forward
    // one.
    const Padding& padding = conv_.window.padding;
    const int top = forward_ ? padding.top : 2 - padding.top;
    const int left = forward_ ? padding.left : 2 - padding.left;

    const int64_t factors_at =
        Scratch::padded(int64_t{band_rows_ + 2} * (2 * across + 2) * source_.channels * 2);
    const int64_t products_at = factors_at + Scratch::padded(int64_t{16} * factors_.position * 2);
    const int64_t sums_at = products_at + Scratch::padded(int64_t{16} * products_.position * 4);
    scratch.prepare(workers_for(blocks),
                    sums_at + int64_t{band_rows_} * target_.width * target_.channels * 4);

    parallel_for(blocks, [&](int block, int worker) {
      auto *packed = scratch.slot<int16_t>(worker),
           *factors = scratch.slot<int16_t>(worker, factors_at);
      auto *products = scratch.slot<int32_t>(worker, products_at),
           *sums = scratch.slot<int32_t>(worker, sums_at);
      const int first = block / bands * images, y = block % bands * band_rows_;
      const int count = std::min(images, batch - first);
      const Shape band{target_.channels, std::min(band_rows_, target_.height - y), target_.width};
      const int tiles = divide_up(band.height, 2) * across;
      const Rectangle part{y - top, -left, round_up(band.height, 2) + 2, 2 * across + 2};
      for (int n = 0; n < count; ++n) {
        vectorized<pack_images<Pairs>>(source, first + n, 1, part, source.zero_point, packed, 0);
        vectorized<transform_input>(packed, band, source_.channels,
                                    factors + n * tiles * factors_.tile, factors_);
      }
      multiply(factors, count * tiles, products, blocks == 1 ? threads() : 1);
      for (int n = 0; n < count; ++n) {
        vectorized<transform_output>(products + n * tiles * products_.tile, products_, band, sums);
        sink(Sums{interleaved_offset(target_, {first + n, 0, y, 0}), band.size(), worker}.with(
            sums));
      }
    });
  }

  bool is_wide() const override { return false; }
  std::string name() const override { return std::string(isa_.name) + " Winograd, " + Pairs::name; }

 private:
  int64_t position_weights() const { return int64_t{2} * depth_ * columns_; }

  void pack_filter(const QuantizedTensor& weights, int from, int to) {
    const Index filter =
        forward_ ? conv_.weight_at(0, to, from, 0, 0) : conv_.weight_at(0, from, to, 0, 0);
    const int64_t first = planar_offset(weights.dims.sample(), filter);
    const int zero_point = weights.grid(filter.n).zero_point;
    std::array<int, 9> w{};
    for (int i = 0; i < 9; ++i) w[forward_ ? i : 8 - i] = weights.code(first + i) - zero_point;
    const std::array rows{transform_weights(w[0], w[1], w[2]), transform_weights(w[3], w[4], w[5]),
                          transform_weights(w[6], w[7], w[8])};
    int16_t* packed =
        &weights_[2 * panel_offset(from / 2, to, depth_, columns_, isa_.lanes) + from % 2];
    for (int x = 0; x < 4; ++x) {
      const auto column = transform_weights(rows[0][x], rows[1][x], rows[2][x]);
      for (int y = 0; y < 4; ++y)
        packed[(4 * y + x) * position_weights()] = static_cast<int16_t>(column[y]);
    }
  }

  // A block that is alone shares out its 16 products.
  void multiply(const int16_t* factors, int tiles, int32_t* products, int shares) const {
    parallel_for(shares, [&](int share, int) {
      for (int p = share; p < 16; p += shares) {
        isa_.pairs({.a = reinterpret_cast<const std::byte*>(factors + p * factors_.position),
                    .rows = rows_.data(),
                    .row_count = tiles,
                    .steps = steps_.data(),
                    .end_step = depth_,
                    .b = reinterpret_cast<const std::byte*>(&weights_[p * position_weights()]),
                    .panel_depth = depth_,
                    .columns = columns_,
                    .c = reinterpret_cast<std::byte*>(products + p * products_.position),
                    .c_rows = product_rows_.data()});
      }
    });
  }

  Convolution conv_;
  bool forward_;
  const Isa& isa_;
  Shape source_, target_;
  int depth_, columns_;  // of each of the 16 products
  int band_rows_ = 0, block_images_ = 0;
  Strides factors_{}, products_{};
  std::vector<int32_t> rows_, product_rows_, steps_;
  Buffer<int16_t> weights_;
};

}  // namespace

bool suits_winograd(const Convolution& conv, Direction direction, bool symmetric) {
  const Window& window = conv.window;
  const Shape target = direction == Direction::forward ? conv.output : conv.input;
  const int depth = depth_of(conv, direction);
  const int64_t largest_sum = int64_t{depth} * 255 * (symmetric ? 128 : 255);
  return window.kernel == Size(3) && window.stride == Size(1) && window.dilation == Size(1) &&
         conv.groups == 1 && depth >= 9 * 16 && target.channels >= 8 && target.height >= 4 &&
         target.width >= 4 && 4 * largest_sum <= INT32_MAX;
}

std::unique_ptr<WeightedSums<uint8_t>> plan_winograd(const Convolution& conv, Direction direction,
                                                     const Isa& isa) {
  return std::make_unique<Winograd>(conv, direction, isa);
}

}  // namespace tiny::detail::tiled
