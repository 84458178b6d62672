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
      : plan_(conv, direction, isa.lanes, Format::per_word),
        isa_(isa),
        depthwise_(conv.is_depthwise()),
        channels_((direction == Direction::forward ? conv.output : conv.input).channels),
        depth_(depth_of(conv, direction)),
        is_wide_(!is_float && depth_ > narrow_depth) {}

  void set_weights(const Weights<Value>& weights, bool is_final) override {
    plan_.weight_order.pack<Format>(weights,
                                    weights_.resize(plan_.weight_words * Format::per_word));
    if constexpr (is_quads) finish_quads();
    if (is_final) plan_.weight_order = {};
    is_final_ = is_final;
  }

  void run(int batch, Images<Value> source, Sink sink, Scratch& scratch) const override {
    const Cuts cuts = cut(batch);
    const Memory at = lay_out(cuts);
    const Workers workers(cuts.blocks * cuts.slices);
    scratch.prepare(workers.count(), at.end);
    if (!can_requantize()) sink.requantization = nullptr;

    workers.run([&](int task, int worker) {
      const int index = task % cuts.blocks;
      const auto first_image = [&](int64_t run) {
        return static_cast<int>(batch * run / cuts.runs);
      };
      const int n = first_image(index / cuts.bands), y = index % cuts.bands * cuts.rows;
      Block block{.first = interleaved_offset(plan_.target, {n, 0, y, 0}),
                  .images = first_image(index / cuts.bands + 1) - n,
                  .rows = std::min(cuts.rows, plan_.target.height - y),
                  .slice = Slice::of(task / cuts.blocks, cuts.slices, plan_.columns, panel()),
                  .sums = scratch.slot<std::byte>(worker, at.sums),
                  .requantization = sink.requantization};
      pack(source, n, y, scratch.slot<Packed>(worker), scratch.slot<uint8_t>(worker, at.codes),
           block);
      const int columns = plan_.target.channels;
      const Sums place{block.first, pixels_of(block) * columns, worker};
      const auto deliver = [&](const auto* sums) {
        if (!is_sliced(block)) return sink(place.with(sums));
        sink_slice(sink, place, columns, channels_, block.slice, sums, plan_.pitch);
      };
      if (is_wide_) {
        auto* totals = scratch.slot<int64_t>(worker, at.totals);
        multiply_in_stretches(block, totals);
        deliver(totals);
      } else {
        multiply(block, 0, plan_.most_steps);
        deliver(block.requantization ? nullptr : scratch.slot<Sum>(worker, at.sums));
      }
    });
  }

  bool is_wide() const override { return is_wide_; }

  std::string name() const override {
    return std::string(isa_.name) + (depthwise_ ? " depthwise, " : " direct, ") + Format::name;
  }

 private:
  // A task is one slice of one block. The batch is cut into `runs` of at most `images` images. A
  // block is such a run, or one of the `bands` of a single image, with `rows` rows.
  struct Cuts {
    int runs, images, bands, rows, blocks, slices;
  };

  // Byte offsets in a worker's slot, which starts with the block's packed input.
  struct Memory {
    int64_t codes, sums, totals, end;
  };

  struct Block {
    int64_t first;  // its place in the result
    int images, rows;
    Slice slice;
    std::byte* sums;
    const Requantization* requantization;
    const std::byte* packed = nullptr;
    int zero_point = 0;  // the part of the zero point that packing has not subtracted
  };

  int panel() const { return 2 * isa_.lanes; }
  int pixels_of(const Block& block) const { return block.images * block.rows * plan_.target.width; }
  bool is_sliced(const Block& block) const {
    return block.slice.end - block.slice.first < plan_.columns;
  }

  // Threads split the pixels, so each keeps its own samples from layer to layer. But where the
  // weights are the larger operand, they split the columns, so that each reads only its own
  // weights.
  Cuts cut(int batch) const {
    const Shape target = plan_.target;
    const int64_t pixels = int64_t{batch} * target.pixels();
    const int workers = pixels * target.channels * depth_ > 200'000 ? threads() : 1;
    const int most_slices = plan_.groups == 1 ? divide_up(plan_.columns, panel()) : 1;
    // Weights that never change can lie in every core's cache, unless they are large.
    const bool are_cached = is_final_ && int64_t{depth_} * plan_.columns <= 65536;
    const bool has_many_weights = pixels < std::min(depth_, plan_.columns) && !are_cached;
    const int parts = divide_up(workers, has_many_weights ? std::min(workers, most_slices) : 1);

    Cuts cuts{};
    cuts.runs = std::min(round_up(divide_up(batch, plan_.block_images), parts), batch);
    cuts.images = divide_up(batch, cuts.runs);
    const int bands = round_up(divide_up(target.height, plan_.band_rows), divide_up(parts, batch));
    cuts.rows =
        std::min(round_up(divide_up(target.height, bands), plan_.phase_step), plan_.band_rows);
    cuts.bands = divide_up(target.height, cuts.rows);
    cuts.blocks = cuts.runs * cuts.bands;
    cuts.slices =
        std::min(has_many_weights ? workers : divide_up(workers, cuts.blocks), most_slices);
    return cuts;
  }

  Memory lay_out(Cuts cuts) const {
    const int64_t most_sums = int64_t{cuts.images} * cuts.rows * plan_.target.width * plan_.pitch;
    const int64_t values = int64_t{cuts.images} * plan_.packed_image_size;
    Memory at{};
    at.codes = Scratch::padded(values * plan_.element_bytes);
    at.sums = at.codes + (pairs_pixels ? Scratch::padded(values + plan_.target.channels) : 0);
    at.totals = at.sums + Scratch::padded(most_sums * word_bytes);
    at.end = at.totals + (is_wide_ ? most_sums * 8 : 0);
    return at;
  }

  // The micro-kernel can write codes if it makes each sum in one call, no vector spills, and each
  // column has an entry in the arrays of a Requantization.
  bool can_requantize() const {
    const bool has_entries = plan_.target.channels <= channels_ + 64;
    return has_entries && isa_.requantizes_tiles && !is_float && !depthwise_ && !is_wide_ &&
           !has_second_pass_ && plan_.columns == plan_.group_targets;
  }

  // Fills in the block's `packed` and `zero_point`. `codes` is for pack_pixel_pairs.
  void pack(Images<Value> source, int n, int y, Packed* packed, uint8_t* codes,
            Block& block) const {
    const int offset = !is_quads ? source.zero_point : isa_.signed_quads ? 128 : 0;
    const Rectangle part = plan_.source_of_band(y, block.rows);
    block.zero_point = source.zero_point - offset;
    block.packed = reinterpret_cast<const std::byte*>(packed);
    if constexpr (pairs_pixels) {
      vectorized<pack_pixel_pairs>(source, n, block.images, part, codes, packed);
    } else if (std::is_same_v<Packed, Value> && offset == 0 && plan_.has_source_layout &&
               plan_.group_sources % Format::per_word == 0 && !depthwise_) {
      block.packed = reinterpret_cast<const std::byte*>(
          source.data + interleaved_offset(source.shape, {n, 0, part.top, 0}));
    } else {
      vectorized<pack_images<Format>>(source, n, block.images, part, offset, packed,
                                      plan_.packed_image_size);
    }
  }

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
    has_second_pass_ = std::any_of(second_passes_.begin(), second_passes_.end(),
                                   [](const SecondPass& pass) { return !pass.steps.empty(); });
  }

  void multiply_in_stretches(const Block& block, int64_t* totals) const {
    constexpr int stretch = products_in_int32 / Format::per_word;
    const int count = pixels_of(block) * (is_sliced(block) ? plan_.pitch : plan_.target.channels);
    for (int first = 0; first < plan_.most_steps; first += stretch) {
      multiply(block, first, first + stretch);
      carry(reinterpret_cast<const int32_t*>(block.sums), totals, count, first == 0);
    }
  }

  // Makes the block's sums over the given steps. Whole pixels are left without gaps between them.
  void multiply(const Block& block, int first_step, int end_step) const {
    const auto [first, end] = block.slice;
    // The order matters: a group's last vector may overwrite the start of the next group.
    for (int group = 0; group < plan_.groups; ++group) {
      const int channel = group * plan_.group_targets + first;
      Requantization target{};
      if (block.requantization) target = block.requantization->from(block.first + channel, channel);
      for (size_t phase = 0; phase < plan_.phases.size(); ++phase) {
        Tile tile = tile_for(block, phase, group, first, end);
        tile.first_step = std::min(first_step, tile.panel_depth);
        tile.end_step = std::min(end_step, tile.panel_depth);
        if (block.requantization) tile.requantization = &target;
        multiply_phase(block, plan_.phases[phase], tile);
        for (int column = 0; has_second_pass_ && column < tile.columns; column += isa_.lanes) {
          const size_t place = (phase * plan_.groups + group) * plan_.columns + first + column;
          second_passes_[place / isa_.lanes].run(tile, column, isa_);
        }
      }
    }
    if (!is_sliced(block))
      close_gaps(block.sums, pixels_of(block), plan_.target.channels, plan_.pitch);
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
    // Padding can be skipped only if it is packed as 0.
    if (phase.runs.empty() || block.rows < plan_.band_rows || block.zero_point != 0) {
      return kernel(whole);
    }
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
  int channels_;  // of the result; a pixel of the plan may be several of its pixels
  int depth_;
  bool is_wide_, has_second_pass_ = false, is_final_ = false;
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
