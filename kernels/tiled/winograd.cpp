// Winograd's F(4x4, 3x3): 4x4 outputs of a 3x3 convolution for 36 multiplies instead of 144. Each
// of the 36 is summed over the channels by an ordinary matrix product:
//
//   6x6 inputs  -> factors --+
//                            x --> 36 products -> 4x4 sums
//   3x3 weights -> factors --+
//
// winograd_transforms.h has the three arrows, and says why the result is exact.
//
// A larger window is cut into "parts" of 3x3, filled up with zeros. Each part reads the picture
// three pixels further on, and is treated as extra channels. So a 5x5 window needs 144 multiplies
// instead of 400.
#include <cstdlib>
#include <vector>

#include "../base/limits.h"
#include "../runtime/parallel.h"
#include "formats.h"
#include "planners.h"
#include "sums.h"
#include "winograd_strips.h"

namespace tiny::detail::tiled {
namespace {

using winograd::positions, winograd::tile_side;

constexpr int large_block = 64;  // tiles, before they are rounded up to whole strips

// Position p of tile t starts at t * tile + p * position.
struct Strides {
  int tile, position;
};

// `packed` holds the rows of pixels that the strip reads. Vectors of `bytes` bytes take as many
// channels as they can, and vectors of 32 bytes take the rest.
template <int bytes>
void factors_of_strip(const int16_t* packed, int tiles, int row_pitch, int pitch, int channels,
                      int16_t* factors, Strides at) {
  for (int tile = 0; tile < tiles; ++tile, packed += tile_side * pitch, factors += at.tile) {
    int c = 0;
    for (; bytes > 32 && c + bytes / 2 <= channels; c += bytes / 2) {
      winograd::input_factors<bytes>(packed + c, row_pitch, pitch, factors + c, at.position);
    }
    for (; c < channels; c += 16) {
      winograd::input_factors<32>(packed + c, row_pitch, pitch, factors + c, at.position);
    }
  }
}

// `pitch` sums lie between pixels, of which `columns` are made here. They fill whole vectors.
template <int bytes>
void sums_of_strip(const int32_t* products, Strides at, std::array<int, tile_side> rows, int width,
                   int columns, int pitch, bool add, int32_t* sums) {
  const bool has_all_rows = *std::min_element(rows.begin(), rows.end()) >= 0;
  for (int& row : rows) row *= pitch;
  for (int x = 0; x < width; x += tile_side, products += at.tile, sums += tile_side * pitch) {
    for (int c = 0; c < columns; c += bytes / word_bytes) {
      if (has_all_rows && x + tile_side <= width && !add) {
        winograd::sums<bytes, true>(products + c, at.position, rows, tile_side, add, sums + c,
                                    pitch);
      } else {
        winograd::sums<bytes, false>(products + c, at.position, rows, width - x, add, sums + c,
                                     pitch);
      }
    }
  }
}

winograd::Strips strips_of(const Convolution& conv, bool forward) {
  const auto& [kernel, stride, dilation, padding] = conv.window;
  if (forward) return {conv.input, conv.output, kernel.height, padding.top, padding.left};
  return {conv.output, conv.input, kernel.height, kernel.height - 1 - padding.top,
          kernel.width - 1 - padding.left};
}

Size parts_of(Size kernel) { return {divide_up(kernel.height, 3), divide_up(kernel.width, 3)}; }

class Winograd final : public WeightedSums<uint8_t> {
 public:
  Winograd(const Convolution& conv, Direction direction, bool symmetric, const Isa& isa)
      : conv_(conv),
        forward_(direction == Direction::forward),
        isa_(isa),
        source_(forward_ ? conv.input : conv.output),
        target_(forward_ ? conv.output : conv.input),
        parts_(parts_of(conv.window.kernel)),
        depth_(divide_up(parts_.area() * source_.channels, 2)),
        columns_(round_up(target_.channels, isa.lanes)),
        chunk_(columns_ > 64 ? 32 : 64),
        across_(divide_up(target_.width, tile_side)),
        strips_(strips_of(conv, forward_)),
        strip_{source_.channels, tile_side + 3 * parts_.height - 1,
               across_ * tile_side + 3 * parts_.width - 1} {
    // Channels go in stretches so short that no sum can pass winograd::largest_sum.
    const int most_steps = winograd::largest_sum / (2 * 9 * 255 * (symmetric ? 128 : 255)) / 8 * 8;
    stretch_ = round_up(divide_up(depth_, divide_up(depth_, most_steps)), 8);
    // A block's factors, and its products for one chunk of columns, should stay in the second-level
    // cache. But each block reads all the weights, so many weights need a larger one.
    const bool many_weights = depth_ * columns_ > 8192;
    block_strips_ = divide_up(many_weights ? large_block : 24, across_);

    const int tiles = block_strips_ * across_;
    const int factor_pitch = 2 * stretch_ + (parts_.area() > 1 ? 16 : 0);  // a part's vector spills
    const int product_pitch = std::min(columns_, chunk_);
    // An odd number of cache lines between positions keeps them out of one cache set.
    factors_ = {factor_pitch, round_up(tiles * factor_pitch, 64) + 32};
    products_ = {product_pitch, round_up(tiles * product_pitch, 32) + 16};
    for (int tile = 0; tile < tiles; ++tile) {
      rows_.push_back(tile * factor_pitch * 2);
      product_rows_.push_back(tile * product_pitch * word_bytes);
    }
    for (int step = 0; step < stretch_; ++step) steps_.push_back(step * word_bytes);
    weights_.resize(int64_t{positions} * 2 * depth_ * columns_);
  }

  void set_weights(const QuantizedTensor& weights, bool) override {
    for_samples(depth_, 2 * positions * columns_, [&](int64_t step) {
      for (int column = 0; column < columns_; column += 8) {
        pack_filters(weights, static_cast<int>(step), column);
      }
    });
  }

  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    const int64_t strips = strips_.count(batch), least = divide_up(strips, block_strips_);
    // Threads split the strips. But with few tiles, most of the time goes into reading the weights.
    // They then split the columns, although each of them has to make all the factors.
    const bool has_few_tiles = strips * across_ < 16 * threads() && columns_ > chunk_;
    const int blocks =
        static_cast<int>(has_few_tiles ? least : std::min(round_up(least, threads()), strips));
    const int slices = std::min(divide_up(threads(), blocks), divide_up(columns_, chunk_));
    const Memory at = lay_out();
    const Workers workers(blocks * slices);
    scratch.prepare(workers.count(), at.end);

    workers.run([&](int task, int worker) {
      const int index = task % blocks;
      const Slice slice = Slice::of(task / blocks, slices, columns_, chunk_);
      const int64_t first = strips * index / blocks, end = strips * (index + 1) / blocks;
      const Block block{batch,
                        first,
                        static_cast<int>(end - first),
                        strips_.first_pixel(first, batch),
                        scratch.slot<int16_t>(worker, at.factors),
                        scratch.slot<int32_t>(worker, at.sums)};
      const int pixels = static_cast<int>(strips_.first_pixel(end, batch) - block.first_pixel);
      const int channels = target_.channels;
      const Sums place{block.first_pixel * channels, pixels * channels, worker};
      const int products = divide_up(depth_, stretch_) * divide_up(columns_, chunk_) * positions;
      Prefetcher destination(slices == 1 ? sink.destination : nullptr, place, products);
      for (int step = 0; step < depth_; step += stretch_) {
        make_factors(block, source, step, scratch.slot<int16_t>(worker));
        for (int column = slice.first; column < slice.end; column += chunk_) {
          make_sums(block, piece_at(step, column), scratch.slot<int32_t>(worker, at.products),
                    destination);
        }
      }
      if (slices > 1)
        return sink_slice(sink, place, channels, channels, slice, block.sums, columns_);
      close_gaps(reinterpret_cast<std::byte*>(block.sums), pixels, channels, columns_);
      sink(place.with(block.sums));
    });
  }

  bool is_wide() const override { return false; }
  std::string name() const override { return std::string(isa_.name) + " Winograd, " + Pairs::name; }

 private:
  // Strips are counted through the whole batch, so a block may span several images.
  struct Block {
    int batch;
    int64_t first_strip;
    int strips;
    int64_t first_pixel;
    int16_t* factors;
    int32_t* sums;
  };

  // Byte offsets in a worker's slot, which starts with one strip's packed input.
  struct Memory {
    int64_t factors, products, sums, end;
  };

  // One stretch of steps and one chunk of columns. The weights lie piece after piece, in the order
  // in which they are used, and within a piece position after position.
  struct Piece {
    int first_step, steps, first_column, columns;
    int64_t first_weight;
    int position_weights() const { return 2 * steps * columns; }
  };

  Piece piece_at(int step, int column) const {
    const int first_step = step - step % stretch_, first_column = column - column % chunk_;
    const int steps = std::min(stretch_, depth_ - first_step);
    return {first_step, steps, first_column, std::min(chunk_, columns_ - first_column),
            (int64_t{first_step} * columns_ + int64_t{steps} * first_column) * 2 * positions};
  }

  Memory lay_out() const {
    Memory at{};
    at.factors = Scratch::padded(int64_t{strip_.size()} * 2);
    at.products = at.factors + Scratch::padded(int64_t{positions} * factors_.position * 2);
    at.sums = at.products + Scratch::padded(int64_t{positions} * products_.position * word_bytes);
    at.end = at.sums + int64_t{block_strips_} * tile_side * target_.width * columns_ * word_bytes;
    return at;
  }

  // Eight columns of one step: sixteen filters, which fill a vector. Backward is a convolution with
  // each filter turned round.
  void pack_filters(const QuantizedTensor& weights, int step, int first_column) {
    const Size kernel = conv_.window.kernel;
    const int flip = weights.type == CodeType::int8 ? 128 : 0;  // makes signed codes unsigned
    winograd::Filters filters{};
    for (int half = 0; half < 2; ++half) {
      const auto [part, from] = std::div(2 * step + half, source_.channels);
      const int top = part / parts_.width * 3, left = part % parts_.width * 3;
      const int height = std::min(3, kernel.height - top), width = std::min(3, kernel.width - left);
      if (height <= 0) continue;  // the second half of the last word, if the depth is odd
      const int corner = top * kernel.width + left, onward = forward_ ? 1 : -1;
      for (int i = 0; i < std::min(8, target_.channels - first_column); ++i) {
        const int to = first_column + i;
        const Index filter =
            forward_ ? conv_.weight_at(0, to, from, 0, 0) : conv_.weight_at(0, from, to, 0, 0);
        const uint8_t* codes = &weights.bytes[planar_offset(weights.dims.sample(), filter) +
                                              (forward_ ? corner : kernel.area() - 1 - corner)];
        const int zero_point = weights.grid(filter.n).zero_point + flip;
#pragma GCC unroll 9
        for (int tap = 0; tap < 9; ++tap) {
          if (tap / 3 >= height || tap % 3 >= width) continue;
          const int code = codes[onward * (tap / 3 * kernel.width + tap % 3)] ^ flip;
          filters[tap][2 * i + half] = Pairs::pack(code, zero_point);
        }
      }
    }
    const Piece piece = piece_at(step, first_column);
    const int64_t word = panel_offset(step - piece.first_step, first_column - piece.first_column,
                                      piece.steps, piece.columns, isa_.lanes);
    vectorized<winograd::weight_factors>(filters, &weights_[piece.first_weight + 2 * word],
                                         piece.position_weights());
  }

  void make_factors(const Block& block, Images<uint8_t> source, int first_step,
                    int16_t* packed) const {
    const int channels = source_.channels, first = 2 * first_step;
    const int end = std::min(first + 2 * stretch_, parts_.area() * channels);
    for (int i = 0; i < block.strips; ++i) {
      strips_.pack(source, block.batch, block.first_strip + i, strip_, packed);
      for (int at = first, count = 0; at < end; at += count) {
        const auto [part, channel] = std::div(at, channels);
        const Index corner{0, channel, part / parts_.width * 3, part % parts_.width * 3};
        count = std::min(channels - channel, end - at);
        vectorized<factors_of_strip<32>, factors_of_strip<64>>(
            packed + interleaved_offset(strip_, corner), across_, strip_.width * channels, channels,
            count, block.factors + i * across_ * factors_.tile + at - first, factors_);
      }
    }
  }

  void make_sums(const Block& block, const Piece& piece, int32_t* products,
                 Prefetcher& destination) const {
    const int16_t* weights = &weights_[piece.first_weight];
    for (int p = 0; p < positions; ++p, weights += piece.position_weights()) {
      destination.fetch_part();
      isa_.pairs({.a = reinterpret_cast<const std::byte*>(block.factors + p * factors_.position),
                  .rows = rows_.data(),
                  .row_count = block.strips * across_,
                  .steps = steps_.data(),
                  .end_step = piece.steps,
                  .b = reinterpret_cast<const std::byte*>(weights),
                  .panel_depth = piece.steps,
                  .columns = piece.columns,
                  .c = reinterpret_cast<std::byte*>(products + p * products_.position),
                  .c_rows = product_rows_.data()});
    }
    for (int i = 0; i < block.strips; ++i) {
      vectorized<sums_of_strip<32>, sums_of_strip<64>>(
          products + i * across_ * products_.tile, products_,
          strips_.rows(block.first_strip + i, block.batch, block.first_pixel), target_.width,
          piece.columns, columns_, piece.first_step > 0, block.sums + piece.first_column);
    }
  }

  Convolution conv_;
  bool forward_;
  const Isa& isa_;
  Shape source_, target_;
  Size parts_;
  int depth_, columns_;  // of each of the 36 products
  int chunk_;            // the columns whose products are made at one time
  int across_;           // tiles in a strip
  winograd::Strips strips_;
  Shape strip_;  // the pixels that one strip reads
  int stretch_, block_strips_;
  Strides factors_{}, products_{};
  std::vector<int32_t> rows_, product_rows_, steps_;
  Buffer<int16_t> weights_;
};

}  // namespace

bool suits_winograd(const Convolution& conv, Direction direction) {
  const Window& window = conv.window;
  const Shape target = direction == Direction::forward ? conv.output : conv.input;
  const int depth = depth_of(conv, direction), taps = window.kernel.area();
  const int64_t parts = parts_of(window.kernel).area();
  const int64_t tiles = divide_up(target.height, tile_side) * divide_up(target.width, tile_side);
  // A window of several parts saves less, so it needs more channels, and mostly full tiles.
  const bool saves =
      parts == 1 ? taps == 9 && depth >= 8 * taps
                 : 7 * tiles * parts * positions <= int64_t{4} * conv.output.pixels() * taps &&
                       depth >= 16 * taps;
  // A block has a whole strip, and offsets within its factors and products are int32. Whole vectors
  // add up to 48 values to a tile's channels.
  const int64_t block_tiles = divide_up(target.width, tile_side) + large_block;
  const int64_t tile_values = positions * (parts * depth / taps + target.channels + 48);
  const bool fits = tile_values <= max_sample_size / block_tiles;
  return saves && fits && window.stride == Size(1) && window.dilation == Size(1) &&
         conv.groups == 1 && depth <= narrow_depth && target.channels >= 8 && target.height >= 4 &&
         target.width >= 4;
}

// VNNI multiplies quads twice as fast as pairs, so Winograd's method can at best halve the time,
// and the transforms take some of that back. Costs are in multiply-adds of one word. They fit the
// times on AMD's Zen 5.
int winograd_beats_quads_from(const Convolution& conv, Direction direction) {
  if (!suits_winograd(conv, direction)) return 0;
  const Shape target = direction == Direction::forward ? conv.output : conv.input;
  const int64_t depth = depth_of(conv, direction), taps = conv.window.kernel.area();
  const int64_t inputs = parts_of(conv.window.kernel).area() * depth / taps;
  const int tiles = divide_up(target.height, tile_side) * divide_up(target.width, tile_side);
  constexpr int transform = 280;  // of one tile, for one channel of the input or of the output
  // The products take half as long again if the weights no longer fit a core's own cache.
  const int64_t products = positions * inputs * target.channels / 2;
  const int64_t waiting = inputs * target.channels > 96 * 96 ? products / 2 : 0;
  const int64_t own = tiles * (products + waiting + transform * (inputs + target.channels));
  // Its weights are eight times as large, so they must serve enough tiles to be worth reading.
  constexpr int enough_tiles = 48;
  return own < depth * target.size() / 4 ? divide_up(enough_tiles, tiles) : 0;
}

std::unique_ptr<WeightedSums<uint8_t>> plan_winograd(const Convolution& conv, Direction direction,
                                                     bool symmetric, const Isa& isa) {
  return std::make_unique<Winograd>(conv, direction, symmetric, isa);
}

}  // namespace tiny::detail::tiled
