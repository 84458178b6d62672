#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "../graph/frozen_graph.h"
#include "../model/inputs.h"
#include "../model/scaling.h"
#include "../training/learn_scaling.h"
#include "advice.h"

namespace tiny::detail {
namespace {

// Calls visit(sample, offset of the part, its least value, its greatest value).
template <class Visit>
void for_parts(const InputLimits& limits, const Dataset& data, Visit visit) {
  const int run = limits.shape.size() / limits.parts;
  int sample = 0;
  for (const Batch& batch : data.batches(8, limits.info)) {
    for (int n = 0; n < batch.images.dims().n; ++n, ++sample) {
      for (int at = 0; at < limits.shape.size(); at += run) {
        const auto part = batch.images.sample(n).subspan(at, run);
        const auto [low, high] = std::minmax_element(part.begin(), part.end());
        visit(sample, at, double{*low}, double{*high});
      }
    }
  }
}

// The range of the input's value at `offset`, in the user's units.
std::pair<double, double> range_at(const InputLimits& limits, Range scaled, int offset) {
  const Unit unit = unit_of(limits.info.recipe.input, limits.shape, offset);
  const double low = unit.to_user(scaled.min), high = unit.to_user(scaled.max);
  if (!limits.raw) return {low, high};
  return {std::max<double>(low, limits.raw->range().min),
          std::min<double>(high, limits.raw->range().max)};
}

// How far outside the range is too far, as a share of its width. New data passes the old extremes
// now and then, which seldom changes a class.
double far_share_of(const InputLimits& limits) {
  return limits.info.task == Task::regress ? 0.02 : 0.1;
}

// The value as text, with enough digits to tell apart two that lie `width` from each other.
std::string within_width(double value, double width) {
  const double digits = std::log10(std::max(std::abs(value), width) / width) + 3;
  return fmt::format("{:.{}g}", value,
                     static_cast<int>(std::clamp(digits, std::abs(value) < 1000 ? 3.0 : 7.0, 9.0)));
}

int count_parts(const ModelInfo& info, const Wiring& wiring) {
  return std::max<int>(count_input_parts(info, wiring), info.recipe.input.mean.size());
}

}  // namespace

InputLimits::InputLimits(const Network& network)
    : info(network.info()),
      shape(network.input_shape()),
      parts(count_parts(info, wiring_of(network))),
      clips(network.precision().arithmetic != Arithmetic::float32) {
  if (const auto range = network.range("input")) {
    scaled = Quantization::of(*range, network.precision().activation_bits);
  }
}

InputLimits::InputLimits(const FrozenModel& model)
    : info(model.info()), shape(model.input_shape()), parts(count_parts(info, wiring_of(model))) {
  const FrozenGraph& graph = graph_of(model);
  scaled = graph.grid(graph.scaled_input);
  if (graph.scaled_input > 0) raw = graph.grid(0);
}

std::vector<Range> tolerated_ranges(const InputLimits& limits) {
  std::vector<Range> ranges(limits.parts, {-FLT_MAX, FLT_MAX});
  for (int part = 0; limits.scaled && part < limits.parts; ++part) {
    const auto [low, high] =
        range_at(limits, limits.scaled->range(), limits.shape.size() / limits.parts * part);
    const double margin = far_share_of(limits) * (high - low);
    ranges[part] = {static_cast<float>(low - margin), static_cast<float>(high + margin)};
  }
  return ranges;
}

std::vector<std::string> find_stray_samples(const InputLimits& limits, const Dataset& data) {
  const bool has_pictures =
      !data.pixels().empty() && limits.info.pixels.empty() &&
      (limits.shape.size() >= least_picture || limits.info.recipe.kind == InputKind::measurements);
  const double far_share = far_share_of(limits);
  const double white = 255 / limits.info.pixel_divisor;
  const Range scaled = limits.scaled ? limits.scaled->range() : Range{};
  struct {
    double excess = 0, value = 0;
    int sample = 0, offset = 0;
  } worst;
  std::vector<bool> is_far(data.size()), is_dark(data.size(), has_pictures);
  for_parts(limits, data, [&](int sample, int offset, double least, double greatest) {
    const auto [low, high] =
        limits.scaled ? range_at(limits, scaled, offset) : std::pair(0.0, white);
    // An outlier may have stretched the range far beyond white.
    const bool ends_at_white = limits.info.recipe.kind == InputKind::pixels;
    if (greatest > (ends_at_white ? std::min(high, white) : high) / 8) is_dark[sample] = false;
    const double excess = std::max(low - least, greatest - high) / (high - low);
    if (!limits.scaled || excess <= far_share) return;
    is_far[sample] = true;
    if (excess <= worst.excess) return;
    worst = {excess, low - least > greatest - high ? least : greatest, sample, offset};
  });

  std::vector<std::string> warnings;
  const auto place = [&](int64_t sample) {
    return data.size() > 1 ? fmt::format(" in sample {}", sample) : "";
  };
  const auto others = [&](const std::vector<bool>& marks) {
    const auto count = std::count(marks.begin(), marks.end(), true);
    return count > 1 ? fmt::format("; {} of the {} samples are so", count, data.size()) : "";
  };
  if (worst.excess > far_share) {
    const auto [low, high] = range_at(limits, scaled, worst.offset);
    warnings.push_back(fmt::format(
        "{} is {:.7g}{}, far outside the input's range of {} to {}, {}{}",
        input_name(limits.info, limits.shape, worst.offset), worst.value, place(worst.sample),
        within_width(low, high - low), within_width(high, high - low),
        limits.clips ? "so it is clipped" : "where the model has learned nothing", others(is_far)));
  }
  if (const auto dark = std::find(is_dark.begin(), is_dark.end(), true); dark != is_dark.end()) {
    warnings.push_back(fmt::format("the picture{} is nearly black, far from what the model saw{}",
                                   place(dark - is_dark.begin()), others(is_dark)));
  }
  return warnings;
}

std::optional<std::string> find_coarse_input(const InputLimits& limits, const Dataset& data) {
  // A standardized column has 30 codes of 256 or more, and a category 16.
  constexpr double least_share = 12.0 / 255;
  if (!limits.scaled || !data.pixels().empty() || data.size() < 4) return std::nullopt;
  const int run = limits.shape.size() / limits.parts;
  std::vector<double> lows(limits.parts, INFINITY), highs(limits.parts, -INFINITY);
  for_parts(limits, data, [&](int, int offset, double least, double greatest) {
    lows[offset / run] = std::min(lows[offset / run], least);
    highs[offset / run] = std::max(highs[offset / run], greatest);
  });

  std::optional<std::string> words;
  double smallest = least_share;
  for (int part = 0; part < limits.parts; ++part) {
    const auto [low, high] = range_at(limits, limits.scaled->range(), part * run);
    const double width = highs[part] - lows[part], share = width / (high - low);
    if (width == 0 || share >= smallest) continue;
    smallest = share;
    words = fmt::format(
        "{} runs from {} to {}, but the input's codes cover {} to {}, so it gets only {:.0f} of "
        "them",
        input_name(limits.info, limits.shape, part * run), within_width(lows[part], width),
        within_width(highs[part], width), within_width(low, high - low),
        within_width(high, high - low),
        std::ceil(share * (limits.scaled->max_code - limits.scaled->min_code)));
  }
  // Scaled columns are alike in the training data. One that is narrow here is so by chance.
  return std::ssize(limits.info.recipe.input.mean) == limits.parts ? std::nullopt : words;
}

std::optional<std::string> find_input_outliers(const InputLimits& limits, const Dataset& data) {
  constexpr double least_share = 3.0 / 255;
  if (!limits.scaled || !data.pixels().empty() || data.size() < 40) return std::nullopt;
  const int run = limits.shape.size() / limits.parts;
  std::vector<std::vector<double>> ends(limits.parts);  // of each sample's part
  for_parts(limits, data, [&](int, int offset, double least, double greatest) {
    ends[offset / run].insert(ends[offset / run].end(), {least, greatest});
  });
  for (int part = 0; part < limits.parts; ++part) {
    std::vector<double>& values = ends[part];
    std::sort(values.begin(), values.end());
    const double low = values[values.size() / 20], high = values[values.size() * 19 / 20];
    const auto [bottom, top] = range_at(limits, limits.scaled->range(), part * run);
    if (high == low || high - low >= least_share * (top - bottom)) continue;
    return fmt::format(
        "nine in ten values of {} lie from {} to {}, but outliers such as {:.7g} leave them only a "
        "code or two; remove those, write NA for them, or use the column's logarithm",
        input_name(limits.info, limits.shape, part * run), within_width(low, high - low),
        within_width(high, high - low),
        low - values.front() > values.back() - high ? values.front() : values.back());
  }
  return std::nullopt;
}

}  // namespace tiny::detail
