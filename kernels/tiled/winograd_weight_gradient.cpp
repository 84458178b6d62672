// The weight gradient of a 3x3 convolution is a convolution too, with the gradient as its filter.
// Winograd's F(3x3, 2x4) takes that in tiles of 2x4, for 24 multiplies instead of 72:
//
//   4x6 inputs    -> factors --+
//                              x --> 24 products, summed over tiles and samples -> 3x3 sums
//   2x4 gradients -> factors --+
//
// Tiles of 4x4 would save more, but their factors do not fit int16. A word holds two samples, as in
// sample_pairs.h, and a step is one tile.
#include <utility>

#include "../base/limits.h"
#include "planners.h"
#include "sums.h"
#include "weight_gradient_base.h"
#include "winograd_transforms.h"

namespace tiny::detail::tiled {
namespace {

constexpr int tile_rows = 2, tile_columns = winograd::tile_side;
constexpr int factor_rows = tile_rows + 2, row_positions = winograd::patch_side;
constexpr int most_tiles = 128;
static_assert(most_tiles * 2 * tile_rows * tile_columns * largest_product <=
              winograd::largest_weight_sum);

// Packed samples, and where the factors that are made of them go. All offsets are in words.
struct TileOperand {
  const uint32_t* packed;
  const int32_t* corners;  // of the tiles
  int tiles, row_pitch, pixel_pitch;
  uint32_t* factors;
  int position_pitch, tile_pitch;
};

// One of the four rows of factors, for `width` channels. `wide` takes `lanes` channels at a time,
// and `narrow` takes the rest, eight at a time.
template <auto narrow, auto wide, int lanes>
void factor_row_loop(TileOperand from, int row, int width) {
  for (int tile = 0; tile < from.tiles; ++tile) {
    const uint32_t* packed = from.packed + from.corners[tile];
    uint32_t* factors = from.factors + tile * from.tile_pitch;
    int c = 0;
    for (; lanes > 8 && c + lanes <= width; c += lanes) {
      wide(packed + c, from.row_pitch, from.pixel_pitch, row, factors + c, from.position_pitch);
    }
    for (; c < width; c += 8) {
      narrow(packed + c, from.row_pitch, from.pixel_pitch, row, factors + c, from.position_pitch);
    }
  }
}

template <auto narrow, auto wide>
void factor_row(TileOperand from, int row, int width) {
  vectorized<factor_row_loop<narrow, narrow, 8>, factor_row_loop<narrow, wide, 16>>(from, row,
                                                                                    width);
}

// Products and sums have a row for each input channel, `pitch` apart.
void add_weight_sums(const int32_t* products, int position_pitch, int channels, int columns,
                     int pitch, bool add, int32_t* sums) {
  for (int i = 0; i < channels; ++i) {
    for (int at = i * pitch; at < i * pitch + columns; at += 8) {
      winograd::weight_sums(products + at, position_pitch, add, sums + at, channels * pitch);
    }
  }
}

// An odd number of cache lines between positions keeps them out of one cache set.
int odd_lines(int words) { return round_up(words, 32) + 16; }

class WinogradWeightGradient final : public TiledWeightGradient<Pairs> {
 public:
  WinogradWeightGradient(const Convolution& conv, const Isa& isa)
      : TiledWeightGradient(conv, isa),
        tiled_{conv.output.channels, round_up(conv.output.height, tile_rows),
               round_up(conv.output.width, tile_columns)},
        padded_{conv.input.channels, tiled_.height + 2, tiled_.width + 2},
        channel_pitch_(round_up(padded_.channels, 8)) {
    part_.height = padded_.height;
    part_.width = padded_.width;
    columns_ = round_up(tiled_.channels, isa.lanes);
    pair_steps_ = tiled_.pixels() / (tile_rows * tile_columns);
    step_products_ = 2 * tile_rows * tile_columns;
    chunk_pairs_ = std::max(most_tiles / pair_steps_, 1);
    band_ = std::min(most_tiles, chunk_pairs_ * pair_steps_);
    for (int pair = 0; pair < chunk_pairs_; ++pair) {
      for (int y = 0; y < tiled_.height; y += tile_rows) {
        for (int x = 0; x < tiled_.width; x += tile_columns) {
          input_corners_.push_back(static_cast<int>(interleaved_offset(padded_, {pair, 0, y, x})));
          gradient_corners_.push_back(
              static_cast<int>(interleaved_offset(tiled_, {pair, 0, y, x})));
        }
      }
    }
    for (int tile = 0; tile < band_; ++tile) steps_.push_back(tile * channel_pitch_ * word_bytes);

    const int channels = padded_.channels;
    pitch_ = columns_ < 64 ? columns_ : odd_lines(columns_);
    sum_count_ = int64_t{9} * channels * pitch_;
    for (int i = 0; i < channels; ++i) {
      rows_.push_back(i * word_bytes);
      product_rows_.push_back(i * pitch_ * word_bytes);
    }
    plan_delivery(
        [&](int o, int i, int ky, int kx) { return ((3 * ky + kx) * channels + i) * pitch_ + o; });

    const auto take = [&](int count, int words) {
      return std::exchange(own_bytes_,
                           own_bytes_ + Scratch::padded(int64_t{count} * words * word_bytes));
    };
    input_at_ = take(chunk_pairs_, padded_.size());
    gradient_at_ = take(chunk_pairs_, tiled_.size());
    left_at_ = take(row_positions, odd_lines(band_ * channel_pitch_));
    right_at_ = take(row_positions, odd_lines(band_ * 2 * isa.lanes));
    products_at_ = take(factor_rows * row_positions, odd_lines(channels * pitch_));
  }

  std::string name() const override { return std::string(isa_.name) + " Winograd, " + Pairs::name; }

 private:
  static uint32_t* words_at(const Job& job, int64_t offset) {
    return reinterpret_cast<uint32_t*>(job.own + offset);
  }

  void pack(const Job& job, Chunk chunk) const override {
    for (int64_t i = 0; i < chunk.pairs; ++i) {
      const int pair = chunk.first_pair + static_cast<int>(i);
      pack_samples(SamplePair<Pairs>(job.input, pair, job.batch), conv_.input, part_,
                   words_at(job, input_at_) + i * padded_.size());
      pack_samples(SamplePair<Pairs>(job.gradient, pair, job.batch), conv_.output,
                   Rectangle{0, 0, tiled_.height, tiled_.width},
                   words_at(job, gradient_at_) + i * tiled_.size());
    }
  }

  // Factors are made a row and a panel at a time, so that they are still in the cache when read.
  void multiply(const Job& job, Chunk, int first_step, int end_step, bool add) const override {
    const int tiles = end_step - first_step, channels = padded_.channels;
    const int product_pitch = odd_lines(channels * pitch_);
    auto* products = reinterpret_cast<int32_t*>(job.own + products_at_);
    const TileOperand left{words_at(job, input_at_),
                           &input_corners_[first_step],
                           tiles,
                           padded_.width * channels,
                           channels,
                           words_at(job, left_at_),
                           odd_lines(band_ * channel_pitch_),
                           channel_pitch_};
    for (int row = 0; row < factor_rows; ++row) {
      factor_row<winograd::patch_factors<32>, winograd::patch_factors<64>>(left, row, channels);
      for (int column = job.first_column; column < job.end_column; column += 2 * isa_.lanes) {
        const int width = std::min(2 * isa_.lanes, columns_ - column);
        const TileOperand right{words_at(job, gradient_at_) + column,
                                &gradient_corners_[first_step],
                                tiles,
                                tiled_.width * tiled_.channels,
                                tiled_.channels,
                                words_at(job, right_at_),
                                odd_lines(band_ * 2 * isa_.lanes),
                                width};
        factor_row<winograd::gradient_factors<32>, winograd::gradient_factors<64>>(right, row,
                                                                                   width);
        for (int p = 0; p < row_positions; ++p) {
          const int at = (row * row_positions + p) * product_pitch + column;
          isa_.pairs({.a = reinterpret_cast<std::byte*>(left.factors + p * left.position_pitch),
                      .rows = rows_.data(),
                      .row_count = channels,
                      .steps = steps_.data(),
                      .end_step = tiles,
                      .b = reinterpret_cast<std::byte*>(right.factors + p * right.position_pitch),
                      .panel_depth = tiles,
                      .columns = width,
                      .c = reinterpret_cast<std::byte*>(products + at),
                      .c_rows = product_rows_.data()});
        }
      }
    }
    vectorized<add_weight_sums>(products + job.first_column, product_pitch, channels,
                                job.end_column - job.first_column, pitch_, add,
                                reinterpret_cast<int32_t*>(job.sums) + job.first_column);
  }

  void carry_sums(const Job& job, int64_t* totals, bool first) const override {
    for (int64_t at = job.first_column; at < sum_count_; at += pitch_) {
      vectorized<carry>(reinterpret_cast<const int32_t*>(job.sums) + at, totals + at,
                        job.end_column - job.first_column, first);
    }
  }

  Shape tiled_, padded_;  // the gradient in whole tiles, and the input under those
  int channel_pitch_;     // in the input's factors
  int pitch_;             // from one input channel's products, or sums, to the next's
  std::vector<int32_t> input_corners_, gradient_corners_, rows_, product_rows_;
  int64_t input_at_, gradient_at_, left_at_, right_at_, products_at_;  // in a job's own memory
};

}  // namespace

// Each thread keeps 24 products for each pair of channels, which must stay near its caches.
// With few channels the transforms take so long that quads are faster, and on ARM they always are.
bool suits_winograd_weight_gradient(const Convolution& conv, const Isa& isa) {
  if (isa.signed_quads) return false;
  const Window& window = conv.window;
  const int inputs = conv.input.channels, outputs = conv.output.channels;
  const bool fits = int64_t{std::max(inputs, outputs)} * (conv.output.height + tile_rows + 1) *
                        (conv.output.width + tile_columns + 1) <=
                    max_sample_size;  // in whole tiles, with their border
  return fits && window.kernel == Size(3) && window.stride == Size(1) &&
         window.dilation == Size(1) && conv.groups == 1 &&
         std::min(inputs, outputs) >= (isa.quads ? 32 : 8) &&
         int64_t{inputs} * outputs <= 256 * 256 && conv.output.height >= 4 &&
         conv.output.width >= 4;
}

std::unique_ptr<WeightGradient<uint8_t>> plan_winograd_weight_gradient(const Convolution& conv,
                                                                       const Isa& isa) {
  return std::make_unique<WinogradWeightGradient>(conv, isa);
}

}  // namespace tiny::detail::tiled
