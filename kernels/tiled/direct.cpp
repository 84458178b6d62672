#include "../runtime/parallel.h"
#include "direct_plan.h"
#include "planners.h"
#include "saturating_pairs.h"
#include "sums.h"

namespace tiny::detail::tiled {
namespace {

// Adds up the four int8 codes of each word, down the columns of one panel.
void column_sums_loop(const uint8_t* __restrict codes, int depth, int width,
                      int32_t* __restrict sums) {
  for (int step = 0; step < depth; ++step, codes += width * word_bytes) {
    for (int column = 0; column < width; ++column) {
      uint32_t word = 0;
      std::memcpy(&word, codes + column * word_bytes, word_bytes);
      const auto code = [&](int byte) { return static_cast<int32_t>(word << 8 * byte) >> 24; };
      sums[column] += code(0) + code(1) + code(2) + code(3);
    }
  }
}

// `codes` is working memory for the padded images. It must have room for one more pixel.
void pack_pixel_pairs(Images<uint8_t> images, int first, int count, Rectangle part,
                      uint8_t* __restrict codes, int16_t* __restrict words) {
  const int64_t size = part.height * part.width * images.shape.channels;
  pack_images<Quads>(images, first, count, part, 0, codes, static_cast<int>(size));
  const uint8_t* next = codes + images.shape.channels;
  for (int64_t i = 0; i < count * size; ++i) {
    words[2 * i] = Pairs::pack(codes[i], images.zero_point);
    words[2 * i + 1] = Pairs::pack(next[i], images.zero_point);
  }
}

template <class Format>
class DirectConvolution final : public WeightedSums<typename Format::Value> {
  using Value = typename Format::Value;
  using Packed = typename Format::Packed;
  using Sum = typename Format::Sum;
  static constexpr bool is_float = std::is_same_v<Format, Floats>;
  static constexpr bool is_quads = std::is_base_of_v<Quads, Format>;
  static constexpr bool saturates = std::is_same_v<Format, SaturatingQuads>;
  static constexpr bool pairs_pixels = std::is_same_v<Format, PixelPairs>;

 public:
  DirectConvolution(const Convolution& conv, Direction direction, const Isa& isa)
      : plan_(conv, direction, isa.lanes, Format::per_word, !is_quads),
        isa_(isa),
        depthwise_(conv.is_depthwise()),
        depth_(depth_of(conv, direction)),
        is_wide_(!is_float && depth_ > narrow_depth) {}

  void set_weights(const Weights<Value>& weights, bool is_final) override {
    plan_.weight_order.pack<Format>(weights,
                                    weights_.resize(plan_.weight_words * Format::per_word));
    if constexpr (is_quads) finish_quads();
    if (is_final) plan_.weight_order = {};
  }

  void run(int batch, Images<Value> source, Sink sink, Scratch& scratch) const override {
    const Shape target = plan_.target;
    const bool is_large = int64_t{batch} * target.size() * depth_ > 400'000;
    const int shares = is_large ? threads() : 1;
    const int images = std::min(plan_.block_images, divide_up(batch, shares));
    const int bands = divide_up(target.height, plan_.band_rows);
    const int blocks = divide_up(batch, images) * bands;

    const int64_t most_sums = int64_t{images} * plan_.band_rows * target.width * plan_.pitch;
    const int64_t values = int64_t{images} * plan_.packed_image_size;
    const int64_t codes_at = Scratch::padded(values * plan_.element_bytes);
    const int64_t sums_at =
        codes_at + (pairs_pixels ? Scratch::padded(values + target.channels) : 0);
    const int64_t totals_at = sums_at + Scratch::padded(most_sums * word_bytes);
    const Workers workers(blocks);
    scratch.prepare(workers.count(), totals_at + (is_wide_ ? most_sums * 8 : 0));

    workers.run([&](int index, int worker) {
      const int n = index / bands * images, y = index % bands * plan_.band_rows;
      const int offset = !is_quads ? source.zero_point : isa_.signed_quads ? 128 : 0;
      const Block block{.images = std::min(images, batch - n),
                        .rows = std::min(plan_.band_rows, target.height - y),
                        .packed = scratch.slot<std::byte>(worker),
                        .sums = scratch.slot<std::byte>(worker, sums_at),
                        .zero_point = source.zero_point - offset,
                        .shares = blocks == 1 ? shares : 1};
      if constexpr (pairs_pixels) {
        vectorized<pack_pixel_pairs>(source, n, block.images, plan_.source_of_band(y),
                                     scratch.slot<uint8_t>(worker, codes_at),
                                     scratch.slot<Packed>(worker));
      } else {
        vectorized<pack_images<Format>>(source, n, block.images, plan_.source_of_band(y), offset,
                                        scratch.slot<Packed>(worker), plan_.packed_image_size);
      }
      const Sums place{interleaved_offset(target, {n, 0, y, 0}),
                       block.images * block.rows * target.width * target.channels, worker};
      if (is_wide_) {
        auto* totals = scratch.slot<int64_t>(worker, totals_at);
        multiply_in_stretches(block, totals, place.count);
        sink(place.with(totals));
      } else {
        multiply(block, 0, plan_.most_steps);
        sink(place.with(scratch.slot<Sum>(worker, sums_at)));
      }
    });
  }

  bool is_wide() const override { return is_wide_; }

  std::string name() const override {
    return std::string(isa_.name) + (depthwise_ ? " depthwise, " : " direct, ") + Format::name;
  }

 private:
  struct Block {
    int images, rows;
    const std::byte* packed;
    std::byte* sums;
    int zero_point;  // the part of the zero point that packing has not subtracted
    int shares;      // threads that split the columns, if there is only one block
  };

  void finish_quads() {
    column_sums_.assign(plan_.phases.size() * plan_.groups * plan_.columns, 0);
    second_passes_.clear();
    Packed* code = weights_.data();
    int32_t* sums = column_sums_.data();
    for (const auto& phase : plan_.phases) {
      for (int group = 0; group < plan_.groups; ++group, sums += plan_.columns) {
        for (int first = 0; first < plan_.columns; first += 2 * isa_.lanes) {
          const int width = std::min(2 * isa_.lanes, plan_.columns - first);
          const int depth = static_cast<int>(phase.steps.size());
          vectorized<column_sums_loop>(code, depth, width, sums + first);
          for (int column = 0; saturates && column < width; column += isa_.lanes) {
            second_passes_.emplace_back(code + column * word_bytes, width * word_bytes, phase.steps,
                                        isa_.lanes);
          }
          code += int64_t{depth} * width * word_bytes;
        }
      }
    }
  }

  void multiply_in_stretches(const Block& block, int64_t* totals, int count) const {
    constexpr int stretch = products_in_int32 / Format::per_word;
    for (int first = 0; first < plan_.most_steps; first += stretch) {
      multiply(block, first, first + stretch);
      carry(reinterpret_cast<const int32_t*>(block.sums), totals, count, first == 0);
    }
  }

  // Leaves the block's sums over the given steps, pixel after pixel without gaps.
  void multiply(const Block& block, int first_step, int end_step) const {
    const int panels = divide_up(plan_.columns, 2 * isa_.lanes);
    const int shares = plan_.groups == 1 ? std::min(block.shares, panels) : 1;
    Workers(shares).run([&](int share, int) {
      const int first = panels * share / shares * 2 * isa_.lanes;
      const int end = std::min(panels * (share + 1) / shares * 2 * isa_.lanes, plan_.columns);
      // The order matters: a group's last vector may overwrite the start of the next group.
      for (int group = 0; group < plan_.groups; ++group) {
        for (size_t phase = 0; phase < plan_.phases.size(); ++phase) {
          Tile tile = tile_for(block, phase, group, first, end);
          tile.first_step = std::min(first_step, tile.panel_depth);
          tile.end_step = std::min(end_step, tile.panel_depth);
          multiply_phase(block, plan_.phases[phase], tile);
          for (int column = 0; saturates && column < tile.columns; column += isa_.lanes) {
            const size_t place = (phase * plan_.groups + group) * plan_.columns + first + column;
            second_passes_[place / isa_.lanes].run(tile, column, isa_);
          }
        }
      }
    });
    close_gaps(block.sums, block.images * block.rows * plan_.target.width, plan_.target.channels,
               plan_.pitch);
  }

  Tile tile_for(const Block& block, size_t index, int group, int first_column,
                int end_column) const {
    const auto& phase = plan_.phases[index];
    const int depth = static_cast<int>(phase.steps.size());
    const int channel = depthwise_ ? first_column : group * plan_.group_sources;
    const int64_t column = int64_t{group} * plan_.columns + first_column;
    const int rows = divide_up(block.rows - phase.first_y, plan_.phase_step);
    return {.a = block.packed + channel * plan_.element_bytes,
            .rows = phase.rows.data(),
            .row_count = block.images * rows * phase.width,
            .steps = phase.steps.data(),
            .b = reinterpret_cast<const std::byte*>(weights_.data()) +
                 (phase.first_weight + column * depth) * word_bytes,
            .panel_depth = depth,
            .columns = end_column - first_column,
            .c = block.sums + (group * plan_.group_targets + first_column) * word_bytes,
            .c_rows = phase.sum_rows.data(),
            .column_sums =
                is_quads ? &column_sums_[index * plan_.groups * plan_.columns + column] : nullptr,
            .zero_point = block.zero_point};
  }

  void multiply_phase(const Block& block, const DirectPlan::Phase& phase, const Tile& whole) const {
    const MicroKernel kernel = Format::kernel(isa_, depthwise_);
    if (phase.runs.empty()) return kernel(whole);
    Tile tile = whole;
    for (int n = 0; n < block.images; ++n) {
      for (const DirectPlan::Run& run : phase.runs) {
        tile.rows = whole.rows + n * phase.image_rows + run.first_row;
        tile.c_rows = whole.c_rows + n * phase.image_rows + run.first_row;
        tile.row_count = run.row_count;
        tile.first_step = std::max(whole.first_step, run.first_step);
        tile.end_step = std::min(whole.end_step, run.end_step);
        kernel(tile);
      }
    }
  }

  DirectPlan plan_;
  const Isa& isa_;
  bool depthwise_;
  int depth_;
  bool is_wide_;
  Buffer<Packed> weights_;
  std::vector<int32_t> column_sums_;       // by phase, group and column
  std::vector<SecondPass> second_passes_;  // likewise, but one for each vector
};

}  // namespace

template <class Format>
std::unique_ptr<WeightedSums<typename Format::Value>> plan_direct(const Convolution& conv,
                                                                  Direction direction,
                                                                  const Isa& isa) {
  return std::make_unique<DirectConvolution<Format>>(conv, direction, isa);
}

template decltype(plan_direct<Floats>) plan_direct<Floats>;
template decltype(plan_direct<Pairs>) plan_direct<Pairs>;
template decltype(plan_direct<PixelPairs>) plan_direct<PixelPairs>;
template decltype(plan_direct<Quads>) plan_direct<Quads>;
template decltype(plan_direct<SaturatingQuads>) plan_direct<SaturatingQuads>;

}  // namespace tiny::detail::tiled
