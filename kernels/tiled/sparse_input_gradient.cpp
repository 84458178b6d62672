// Each output pixel adds to its window of the input: the sum of gradient * filter over those of its
// channels whose gradient is not 0. A word holds two neighbouring channels.
#include <array>
#include <cstring>
#include <vector>

#include "../runtime/per_channel.h"
#include "crop.h"
#include "formats.h"
#include "planners.h"

namespace tiny::detail::tiled {
namespace {

// Two filters side by side in words, still in their own order.
void pair_filters(const uint8_t* __restrict first, const uint8_t* __restrict second, uint8_t flip,
                  int first_zero, int second_zero, uint32_t* __restrict words, int count) {
  for (int i = 0; i < count; ++i) {
    words[i] = word_of_pair((first[i] ^ flip) - first_zero, (second[i] ^ flip) - second_zero);
  }
}

class SparseInputGradient final : public WeightedSums<uint8_t> {
 public:
  SparseInputGradient(const Convolution& conv, const Isa& isa)
      : conv_(conv), isa_(isa), pairs_(divide_up(conv.output.channels, 2)) {
    const auto [kernel, stride, dilation, padding] = conv.window;
    const int channels = conv.input.channels;
    padded_ = checked_shape(channels, conv.input.height + padding.top + padding.bottom,
                            conv.input.width + padding.left + padding.right);
    const int run = round_up(kernel.width * channels, isa.lanes);  // words in a row of the window
    for (int ky = 0; ky < kernel.height; ++ky) {
      for (int word = 0; word < run; word += isa.lanes) {
        rows_.push_back((ky * run + word) * word_bytes);
        sum_rows_.push_back((ky * dilation.height * padded_.width * channels + word) * word_bytes);
      }
    }
    for (int c = 0; c < channels; ++c) {
      for (int tap = 0; tap < kernel.area(); ++tap) {
        place_of_weight_.push_back(tap / kernel.width * run + tap % kernel.width * channels + c);
      }
    }
    filter_words_ = kernel.height * run;
    weights_.resize(checked_shape(pairs_, filter_words_, 1).size());
  }

  void set_weights(const QuantizedTensor& weights, bool) override {
    const int size = static_cast<int>(place_of_weight_.size());
    const int flip = weights.type == CodeType::int8 ? 128 : 0;  // makes signed codes unsigned
    for_samples(pairs_, int64_t{scattered_cost} * size, [&](int64_t pair) {
      // If the last filter has no partner, it is used twice. The partner's gradient is 0.
      const int first = 2 * static_cast<int>(pair),
                second = std::min(first + 1, weights.dims.n - 1);
      uint32_t* packed = &weights_[pair * filter_words_];
      std::array<uint32_t, 512> words;
      for_periods(0, size, words.size(), [&](int64_t at, int count) {
        vectorized<pair_filters>(&weights.bytes[int64_t{first} * size + at],
                                 &weights.bytes[int64_t{second} * size + at], flip,
                                 weights.grid(first).zero_point + flip,
                                 weights.grid(second).zero_point + flip, words.data(), count);
        const int32_t* places = &place_of_weight_[at];
#pragma GCC unroll 4
        for (int i = 0; i < count; ++i) packed[places[i]] = words[i];
      });
    });
  }

  void reserve(int batch, Scratch& scratch) const override {
    scratch.prepare(Workers(batch).count(), scratch_bytes());
  }

  void run(int batch, Images<uint8_t> gradient, Sink sink, Scratch& scratch) const override {
    const Workers workers(batch);
    scratch.prepare(workers.count(), scratch_bytes());
    const Shape input = conv_.input;
    workers.run([&](int n, int worker) {
      auto* sums = scratch.slot<int32_t>(worker);
      std::fill_n(sums, padded_.size(), 0);
      const uint8_t* codes = gradient.data + int64_t{n} * conv_.output.size();
      if (!vectorized<is_all_zero>(codes, conv_.output.size(), gradient.zero_point)) {
        auto* centred = scratch.slot<int16_t>(worker, centred_at());
        vectorized<pack_run<Pairs>>(codes, gradient.zero_point, centred, conv_.output.size());
        scatter(centred, scratch.slot<int32_t>(worker, list_at()), sums);
        remove_padding(sums);
      }
      sink(Sums{int64_t{n} * input.size(), input.size(), worker}.with(sums));
    });
  }

  bool is_wide() const override { return false; }
  std::string name() const override { return std::string(isa_.name) + " sparse, " + Pairs::name; }

  // Costs are in multiply-adds of a vector, for one output pixel.
  double pays_below() const {
    const auto vectors = static_cast<double>(rows_.size());
    const double direct =
        1.0 * pairs_ * conv_.window.kernel.area() * divide_up(conv_.input.channels, isa_.lanes);
    const double dense = direct / (isa_.quads                                   ? 4
                                   : suits_winograd(conv_, Direction::backward) ? 2.5
                                                                                : 1);
    return (dense - 2 * vectors - 3 * pairs_ - 40) / (1.25 * pairs_ * vectors);
  }

 private:
  int64_t centred_at() const { return Scratch::padded(int64_t{padded_.size()} * word_bytes); }
  int64_t list_at() const {
    return centred_at() + Scratch::padded(int64_t{conv_.output.size()} * 2);
  }

  int64_t scratch_bytes() const { return list_at() + int64_t{2} * pairs_ * word_bytes; }

  void scatter(const int16_t* centred, int32_t* list, int32_t* sums) const {
    const auto [channels, height, width] = conv_.output;
    const int pairs = pairs_, filter_bytes = filter_words_ * word_bytes;
    int32_t *steps = list, *words = list + pairs;
    Tile tile{.a = reinterpret_cast<const std::byte*>(weights_.data()),
              .rows = rows_.data(),
              .row_count = static_cast<int>(rows_.size()),
              .steps = steps,
              .b = reinterpret_cast<const std::byte*>(words),
              .c_rows = sum_rows_.data(),
              .add = true};
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x, centred += channels) {
        int count = 0;
        const auto append_unless_zero = [&](int pair, int32_t word) {
          steps[count] = pair * filter_bytes;
          words[count] = word;
          count += word != 0;  // the processor could not predict a branch here
        };
        for (int pair = 0; pair < channels / 2; ++pair) {
          int32_t word = 0;
          std::memcpy(&word, centred + 2 * pair, sizeof word);
          append_unless_zero(pair, word);
        }
        if (channels % 2 == 1)
          append_unless_zero(pairs - 1, static_cast<uint16_t>(centred[channels - 1]));
        if (count == 0) continue;
        const Size stride = conv_.window.stride;
        tile.end_step = count;
        tile.c = reinterpret_cast<std::byte*>(
            sums + interleaved_offset(padded_, {0, 0, y * stride.height, x * stride.width}));
        isa_.sparse_pairs(tile);
      }
    }
  }

  void remove_padding(int32_t* sums) const {
    if (padded_ == conv_.input) return;
    const Padding& padding = conv_.window.padding;
    const int row = conv_.input.width * conv_.input.channels;
    for (int y = 0; y < conv_.input.height; ++y) {
      std::memmove(sums + int64_t{y} * row,
                   sums + interleaved_offset(padded_, {0, 0, y + padding.top, padding.left}),
                   row * sizeof(int32_t));
    }
  }

  Convolution conv_;
  const Isa& isa_;
  int pairs_, filter_words_;
  Shape padded_;
  std::vector<int32_t> rows_, sum_rows_;  // the vectors of a filter, and where they go in a window
  std::vector<int32_t> place_of_weight_;
  Buffer<uint32_t> weights_;
};

}  // namespace

Sparse<WeightedSums<uint8_t>> plan_sparse_input_gradient(const Convolution& conv, const Isa& isa) {
  auto kernel = std::make_unique<SparseInputGradient>(conv, isa);
  const double pays_below = kernel->pays_below();
  return {std::move(kernel), pays_below};
}

}  // namespace tiny::detail::tiled
