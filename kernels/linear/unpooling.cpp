#include "unpooling.h"

#include "../quantize/operands.h"
#include "../runtime/lanes.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

using ByteLanes = Lanes<uint8_t>;

void pick_winners(Shape pooled, const uint8_t* winners, const uint8_t* from, uint8_t* to) {
  const int channels = pooled.channels, row = 2 * pooled.width * channels, size = pooled.size();
  for (int y = 0, at = 0; y < pooled.height; ++y, from += row) {
    for (int x = 0; x < pooled.width; ++x, at += channels, from += 2 * channels) {
      for (int c = 0; c < channels; c += ByteLanes::count) {
        const auto tap = ByteLanes::load(winners + at + c);
        const auto of_row = [&](const uint8_t* left) {
          return (tap & 1) == 0 ? ByteLanes::load(left) : ByteLanes::load(left + channels);
        };
        ByteLanes::store(to + at + c, (tap & 2) == 0 ? of_row(from + c) : of_row(from + row + c),
                         size - at - c);
      }
    }
  }
}

// Writes in the order of memory, because each vector may overwrite the start of the next place.
void place_winners(Shape pooled, const uint8_t* winners, const uint8_t* from, uint8_t zero,
                   uint8_t* to) {
  const int channels = pooled.channels, row = pooled.width * channels, size = 4 * pooled.size();
  if (is_all_zero(from, pooled.size(), zero)) {
    std::fill_n(to, size, zero);
    return;
  }
  const auto zeros = ByteLanes::Vector{} + zero;
  for (int y = 0, at = 0; y < 2 * pooled.height; ++y) {
    const uint8_t first_tap = y % 2 * 2;
    const auto left = ByteLanes::Vector{} + first_tap, right = left + 1;
    for (int i = y / 2 * row, end = i + row; i < end; i += channels, at += 2 * channels) {
      const auto place = [&](int first, ByteLanes::Vector tap, int c) {
        const auto codes =
            ByteLanes::load(winners + i + c) == tap ? ByteLanes::load(from + i + c) : zeros;
        ByteLanes::store(to + first + c, codes, size - first - c);
      };
      place(at, left, 0);
      for (int c = ByteLanes::count; c < channels; c += ByteLanes::count) place(at, left, c);
      place(at + channels, right, 0);
      for (int c = ByteLanes::count; c < channels; c += ByteLanes::count)
        place(at + channels, right, c);
    }
  }
}

}  // namespace

Dims Unpooling::start(Dims input, const uint8_t* winners, const uint8_t* mask) {
  const Dims pooled{input.n, input.c, input.h / 2, input.w / 2};
  if (pooled.sample() != pooled_.sample() || corners_.size() == 0) {
    uint32_t* corner = corners_.resize(pooled.sample().size());
    for (int y = 0; y < input.h; y += 2) {
      for (int x = 0; x < input.w; x += 2) {
        for (int c = 0; c < input.c; ++c) *corner++ = (c * input.h + y) * input.w + x;
      }
    }
  }
  winners_ = winners;
  input_mask_ = mask;
  mask_.resize(mask ? pooled.size() : 0);
  codes_.resize(pooled.size());
  return pooled_ = pooled;
}

void Unpooling::pick_mask(int64_t sample) {
  if (!input_mask_) return;
  const int64_t at = sample * corners_.size();
  vectorized<pick_winners>(pooled_.sample(), winners_ + at, input_mask_ + 4 * at, &mask_[at]);
}

Unpooling::Numbers Unpooling::numbers(int64_t first, int64_t before) const {
  const int64_t within = first % corners_.size();
  return {static_cast<uint32_t>(before + 4 * (first - within)),
          static_cast<uint32_t>(2 * pooled_.w), &corners_[within], winners_ + first};
}

void Unpooling::spread_codes(int64_t sample, int zero_point, uint8_t* codes) const {
  const int64_t at = sample * corners_.size();
  vectorized<place_winners>(pooled_.sample(), winners_ + at, &codes_[at],
                            static_cast<uint8_t>(zero_point), codes + 4 * at);
}

}  // namespace tiny::detail
