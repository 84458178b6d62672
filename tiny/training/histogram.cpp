#include "histogram.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "../../kernels/runtime/vectorized.h"

namespace tiny::detail {
namespace {

// Finds each value's bin. A zero gets the number `bins`.
void find_bins(const float* __restrict values, int count, Range whole, int bins,
               int* __restrict places) {
  const double low = whole.min, width = whole.max - low, last = bins - 1;
  for (int i = 0; i < count; ++i) {
    const double place = (values[i] - low) / width * bins;
    const int bin = static_cast<int>(place > 0 ? (place < last ? place : last) : 0);
    places[i] = values[i] == 0 ? bins : bin;
  }
}

}  // namespace

// Zeros come at random places, so a branch that skips them would be slow. They go to a spare bin.
void Histogram::add(std::span<const float> values) {
  std::array<int, 1024> places;
  counts_.push_back(0);
  for (size_t at = 0; at < values.size(); at += places.size()) {
    const auto count = static_cast<int>(std::min(places.size(), values.size() - at));
    vectorized<find_bins>(&values[at], count, whole_, bins, places.data());
    for (int i = 0; i < count; ++i) ++counts_[places[i]];
  }
  counts_.pop_back();
}

float Histogram::edge(double bin) const {
  const double width = static_cast<double>(whole_.max) - whole_.min;
  return static_cast<float>(whole_.min + width * bin / bins);
}

Range Histogram::percentile_range(double percentile) const {
  const int64_t total = std::accumulate(counts_.begin(), counts_.end(), int64_t{0});
  const auto spare = static_cast<int64_t>(static_cast<double>(total) * (100 - percentile) / 100);
  int low = 0, high = bins - 1;
  for (int64_t cut = counts_[low]; low < high && cut <= spare;) cut += counts_[++low];
  for (int64_t cut = counts_[high]; high > low && cut <= spare;) cut += counts_[--high];
  return {std::min(edge(low), 0.0F), std::max(edge(high + 1), 0.0F)};
}

double Histogram::squared_error(Range range, int bits) const {
  const Quantization grid = Quantization::of(range, bits);
  double sum = 0;
  for (int bin = 0; bin < bins; ++bin) {
    const float middle = edge(bin + 0.5);
    const double error = static_cast<double>(grid.real(grid.code(middle))) - middle;
    sum += error * error * static_cast<double>(counts_[bin]);
  }
  return sum;
}

// Tries each end of the range at 1% to 100% of its full value, while the other end stays fixed. The
// best maximum depends a little on the minimum, and the other way round, so both are tried twice.
Range Histogram::least_squares_range(int bits) const {
  Range best = whole_;
  double least = squared_error(best, bits);
  for (const auto end : {&Range::max, &Range::min, &Range::max, &Range::min}) {
    for (int percent = 100; percent > 0 && whole_.*end != 0; --percent) {
      Range candidate = best;
      candidate.*end = whole_.*end * (static_cast<float>(percent) / 100);
      const double error = squared_error(candidate, bits);
      if (error < least) {
        least = error;
        best = candidate;
      }
    }
  }
  return best;
}

}  // namespace tiny::detail
