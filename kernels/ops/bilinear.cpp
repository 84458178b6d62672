#include "bilinear.h"

#include <algorithm>

#include "../runtime/parallel.h"

namespace tiny::detail {
namespace {

// Output number i lies at the place (i * step + start) / divisor of the input. A place beyond the
// first or the last input takes that input alone.
std::vector<Neighbours> neighbours_along(int inputs, int factor, Alignment alignment) {
  const int outputs = inputs * factor;
  int64_t step = 1, start = 0, divisor = factor;
  if (alignment == Alignment::edges) {
    step = 2;
    start = 1 - factor;
    divisor = 2 * int64_t{factor};
  } else if (alignment == Alignment::corners) {
    step = inputs - 1;
    divisor = std::max(outputs - 1, 1);
  }
  std::vector<Neighbours> all;
  all.reserve(outputs);
  for (int i = 0; i < outputs; ++i) {
    const int64_t place = std::clamp<int64_t>(i * step + start, 0, (inputs - 1) * divisor);
    const auto first = static_cast<int>(place / divisor);
    const int64_t rest = place % divisor;
    all.push_back({first, std::min(first + 1, inputs - 1),
                   static_cast<float>(rest) / static_cast<float>(divisor),
                   static_cast<int>((rest * Neighbours::whole + divisor / 2) / divisor)});
  }
  return all;
}

// The offsets of the first channels of an output pixel, and of the four input pixels around it.
struct Surroundings {
  int64_t output, top_left, top_right, bottom_left, bottom_right;
};

// Calls use(offsets, row, column) for each output pixel. Each sample has one thread.
template <class Use>
void for_enlarged_pixels(const Interpolation& plan, int batch, const Use& use) {
  for_samples(batch, plan.output.size(), [&](int64_t n) {
    const auto at = [&](int64_t y, int x) {
      return n * plan.input.size() + (y * plan.input.width + x) * plan.input.channels;
    };
    int64_t output = n * plan.output.size();
    for (const Neighbours& row : plan.rows) {
      for (const Neighbours& column : plan.columns) {
        use(Surroundings{output, at(row.first, column.first), at(row.first, column.second),
                         at(row.second, column.first), at(row.second, column.second)},
            row, column);
        output += plan.output.channels;
      }
    }
  });
}

}  // namespace

Interpolation::Interpolation(Shape from, Size by, Alignment aligned)
    : input(from),
      output(checked_shape(from.channels, int64_t{from.height} * by.height,
                           int64_t{from.width} * by.width)),
      factor(by),
      alignment(aligned),
      rows(neighbours_along(from.height, by.height, aligned)),
      columns(neighbours_along(from.width, by.width, aligned)) {}

Rescale Interpolation::rescale(const Quantization& from, const Quantization& to) {
  return Rescale::of(double{from.scale} / to.scale / Neighbours::whole / Neighbours::whole);
}

void Interpolation::run(int batch, const float* in, float* out) const {
  const int channels = input.channels;
  for_enlarged_pixels(*this, batch, [=](Surroundings at, Neighbours row, Neighbours column) {
    const float left = 1 - column.share, right = column.share;
    for (int c = 0; c < channels; ++c) {
      const float top = left * in[at.top_left + c] + right * in[at.top_right + c];
      const float bottom = left * in[at.bottom_left + c] + right * in[at.bottom_right + c];
      out[at.output + c] = (1 - row.share) * top + row.share * bottom;
    }
  });
}

// A sum is at most 255 * 1024 * 1024 < 2^28.
void Interpolation::run(int batch, const uint8_t* in, const Quantization& from,
                        const Quantization& to, uint8_t* out, uint8_t* clip_mask) const {
  constexpr int whole = Neighbours::whole;
  const int channels = input.channels, zero = from.zero_point * whole * whole;
  const Rescale to_code = rescale(from, to);
  for_enlarged_pixels(*this, batch, [=](Surroundings at, Neighbours row, Neighbours column) {
    const int left = whole - column.weight, right = column.weight;
    for (int c = 0; c < channels; ++c) {
      const int top = left * in[at.top_left + c] + right * in[at.top_right + c];
      const int bottom = left * in[at.bottom_left + c] + right * in[at.bottom_right + c];
      const int sum = (whole - row.weight) * top + row.weight * bottom - zero;
      const int64_t code = to.zero_point + to_code.apply(sum);
      out[at.output + c] =
          static_cast<uint8_t>(std::clamp<int64_t>(code, to.min_code, to.max_code));
      if (clip_mask) clip_mask[at.output + c] = code == out[at.output + c];
    }
  });
}

void Interpolation::gradient(int batch, const float* for_output, float* for_input) const {
  const int channels = input.channels;
  std::fill_n(for_input, int64_t{batch} * input.size(), 0.0F);
  for_enlarged_pixels(*this, batch, [=](Surroundings at, Neighbours row, Neighbours column) {
    const auto give = [&](int64_t to, float share) {
      for (int c = 0; c < channels; ++c) for_input[to + c] += share * for_output[at.output + c];
    };
    give(at.top_left, (1 - row.share) * (1 - column.share));
    give(at.top_right, (1 - row.share) * column.share);
    give(at.bottom_left, row.share * (1 - column.share));
    give(at.bottom_right, row.share * column.share);
  });
}

}  // namespace tiny::detail
