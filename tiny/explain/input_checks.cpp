#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../graph/frozen_graph.h"
#include "../model/forecast.h"
#include "../model/inputs.h"
#include "../model/offsets.h"
#include "../model/scaling.h"
#include "../training/learn_scaling.h"
#include "../training/radix_sort.h"
#include "advice.h"

namespace tiny::detail {
namespace {

// Calls visit(sample, part, its least value, its greatest value). A forecast's values are changes.
template <class Visit>
void for_parts(const InputLimits& limits, const Dataset& data, Visit visit) {
  const int run = limits.shape.size() / limits.parts;
  int sample = 0;
  const int at_once = std::max(1, (1 << 13) / limits.shape.size());
  const Batches batches = data.batches(at_once, limits.info);
  Batch batch;
  for (int i = 0; i < batches.size(); ++i) {
    batches.at(i, batch);
    windows_to_changes(limits.info.recipe.input, batch.images);
    const float* value = batch.images.data();
    for (int n = 0; n < batch.images.dims().n; ++n, ++sample) {
      for (int part = 0; part < limits.parts; ++part) {
        float low = *value, high = *value;
        for (const float* end = value + run; value != end; ++value) {
          low = std::min(low, *value);
          high = std::max(high, *value);
        }
        visit(sample, part, double{low}, double{high});
      }
    }
  }
}

// What the input can hold at one place of a sample.
struct InputReach {
  InputReach(const InputLimits& limits, const Offsets& offsets, int at)
      : unit(unit_of(limits.info.recipe.input, limits.shape, at)),
        offset(offsets.at(at, limits.shape.size())) {
    if (!limits.scaled) return;
    low = unit.to_user(limits.scaled->range().min);
    high = unit.to_user(limits.scaled->range().max);
    if (limits.raw) {
      low = std::max<double>(low, limits.raw->range().min);
      high = std::min<double>(high, limits.raw->range().max);
    }
    for (size_t i = 1; i < unit.from.size(); ++i) {
      has_gap |= in_gap((double{unit.from[i - 1]} + unit.from[i]) / 2).depth > 0;
    }
  }

  // The distance from a to b, as a share of the whole range. It is measured in scaled units.
  double share(double a, double b) const {
    return (unit.to_layers(b) - unit.to_layers(a)) / (unit.to_layers(high) - unit.to_layers(low));
  }

  // Where a value lies in a gap that the map has narrowed, which is a piece far flatter than its
  // neighbours. The depth is the distance to the nearer end, as `share` would be without the gap.
  struct InGap {
    double depth = 0, begin = 0, end = 0;
  };
  InGap in_gap(double value) const {
    const auto end = std::upper_bound(unit.from.begin(), unit.from.end(), value);
    if (end == unit.from.begin() || end == unit.from.end()) return {};
    const auto begin = end - 1;
    const double before = begin == unit.from.begin() ? 0 : unit.piece_at(*(begin - 1)).deviation;
    const double after = end + 1 == unit.from.end() ? 0 : unit.piece_at(*end).deviation;
    const double beside = std::max(before, after);
    if (beside == 0 || unit.piece_at(value).deviation < 4 * beside) return {};
    const double width = beside * (unit.to_layers(high) - unit.to_layers(low));
    return {std::min(value - *begin, *end - value) / width, *begin, *end};
  }

  // "a to b", with enough digits to tell them apart.
  std::string text(double a, double b) const {
    const auto one = [&](double value) {
      const double digits = std::log10(std::max(std::abs(value), b - a) / (b - a)) + 3;
      const double least = std::abs(value) < 1000 ? 3 : 7;
      return reading_text(value, offset, static_cast<int>(std::clamp(digits, least, 9.0)));
    };
    return one(a) + " to " + one(b);
  }

  Unit unit;
  double offset;
  double low = 0, high = 0;  // in the user's units
  bool has_gap = false;
};

// One for each part.
std::vector<InputReach> reaches_of(const InputLimits& limits) {
  const Offsets offsets = offsets_of_input_maps(limits.info.recipe);
  std::vector<InputReach> reaches;
  reaches.reserve(limits.parts);
  for (int part = 0; part < limits.parts; ++part) {
    reaches.emplace_back(limits, offsets, limits.shape.size() / limits.parts * part);
  }
  return reaches;
}

std::string part_name(const InputLimits& limits, int part) {
  return input_name(limits.info, limits.shape, limits.shape.size() / limits.parts * int64_t{part});
}

// How far outside the range is too far, as a share of its width. New data passes the old extremes
// now and then, which seldom changes a class.
double far_share_of(const InputLimits& limits) {
  return limits.info.task == Task::regress ? 0.02 : 0.1;
}

int count_parts(const ModelInfo& info, const Wiring& wiring) {
  return std::max<int>(count_input_parts(info, wiring), info.recipe.input.mean.size());
}

}  // namespace

InputLimits::InputLimits(const Network& network)
    : info(network.info()),
      shape(network.input_shape()),
      parts(count_parts(info, wiring_of(network))),
      clips(rounds_activations(network.precision().arithmetic)) {
  if (wiring_of(network).tokens() > 0) return;  // the numbers of tokens lie on no grid
  if (const auto range = network.range("input")) {
    scaled = Quantization::of(*range, network.precision().activation_bits);
  }
}

InputLimits::InputLimits(const FrozenModel& model)
    : info(model.info()), shape(model.input_shape()), parts(count_parts(info, wiring_of(model))) {
  if (wiring_of(model).tokens() > 0) return;
  const FrozenGraph& graph = graph_of(model);
  scaled = graph.grid(graph.scaled_input);
  if (graph.scaled_input > 0) raw = graph.grid(0);
}

std::vector<Range> tolerated_ranges(const InputLimits& limits) {
  if (!limits.scaled) return std::vector<Range>(limits.parts, {-FLT_MAX, FLT_MAX});
  std::vector<Range> ranges;
  for (const InputReach& reach : reaches_of(limits)) {
    const double low = reach.unit.to_layers(reach.low), high = reach.unit.to_layers(reach.high);
    const double margin = far_share_of(limits) * (high - low);
    ranges.push_back({static_cast<float>(reach.unit.to_user(low - margin)),
                      static_cast<float>(reach.unit.to_user(high + margin))});
    const bool needs_closer_look = reach.has_gap || !limits.info.recipe.input.changes_from.empty();
    if (needs_closer_look) ranges.back() = {FLT_MAX, -FLT_MAX};
  }
  return ranges;
}

void check_pixel_scale(const ModelInfo& info, const Tensor& pictures) {
  const Shape shape = pictures.dims().sample();
  if (!info.recipe.trained_on || !is_picture(shape) || shape.size() < least_picture) return;
  const bool is_measured = info.recipe.kind == InputKind::measurements;
  const bool takes_undivided = is_measured && info.pixel_divisor == 1;
  const bool takes_divided = !is_measured && info.pixel_divisor == 255 && info.pixels.empty();
  const auto is_any_over = [&](float limit) {
    return std::any_of(pictures.begin(), pictures.end(),
                       [=](float value) { return value > limit; });
  };
  if (takes_undivided && !is_any_over(1) && is_any_over(0)) {
    fail(
        "these pictures run from 0 to 1, but the model learned from 0 to 255; multiply them by "
        "255");
  }
  if (takes_divided && is_any_over(64) && !is_any_over(255)) {
    fail(
        "these pictures run from 0 to 255, but the model learned from 0 to 1; divide them by 255, "
        "or give them as bytes");
  }
}

std::vector<Message> find_stray_samples(const InputLimits& limits, const Dataset& data) {
  const bool has_pictures =
      !data.pixels().empty() && limits.info.pixels.empty() &&
      (limits.shape.size() >= least_picture || limits.info.recipe.kind == InputKind::measurements);
  const double far_share = far_share_of(limits);
  const double white = 255 / limits.info.pixel_divisor;
  const std::vector<InputReach> reaches = reaches_of(limits);
  struct {
    double excess = 0, value = 0;
    int sample = 0, part = 0;
  } worst;
  std::vector<bool> is_far(data.size()), is_dark(data.size(), has_pictures);
  for_parts(limits, data, [&](int sample, int part, double least, double greatest) {
    const InputReach& reach = reaches[part];
    const double high = limits.scaled ? reach.high : white;
    // An outlier may have stretched the range far beyond white.
    const bool ends_at_white = limits.info.recipe.kind == InputKind::pixels;
    if (has_pictures && greatest > (ends_at_white ? std::min(high, white) : high) / 8) {
      is_dark[sample] = false;
    }
    if (!limits.scaled || (least >= reach.low && greatest <= reach.high && !reach.has_gap)) return;
    // The level of the series that is forecast may be anywhere, because it is added to the output.
    const std::vector<int>& levels = limits.info.recipe.output.changes_from;
    if (std::find(levels.begin(), levels.end(), part) != levels.end()) return;
    const auto judge = [&](double value, double excess) {
      if (excess <= far_share) return;
      is_far[sample] = true;
      if (excess > worst.excess) worst = {excess, value, sample, part};
    };
    judge(least, least < reach.low ? reach.share(least, reach.low) : reach.in_gap(least).depth);
    judge(greatest,
          greatest > reach.high ? reach.share(reach.high, greatest) : reach.in_gap(greatest).depth);
  });

  std::vector<Message> warnings;
  const auto place = [&](int64_t sample) {
    return data.size() > 1 ? fmt::format(" in sample {}", sample) : "";
  };
  const auto others = [&](const std::vector<bool>& marks) {
    const auto count = std::count(marks.begin(), marks.end(), true);
    return count > 1 ? fmt::format("; {} of the {} samples have this problem", count, data.size())
                     : "";
  };
  if (worst.excess > far_share) {
    const InputReach& reach = reaches[worst.part];
    const InputReach::InGap gap = reach.in_gap(worst.value);
    const std::string where =
        gap.depth > 0
            ? fmt::format(
                  "but training had no value from {}, so the model cannot tell such values apart",
                  reach.text(gap.begin, gap.end))
            : fmt::format(
                  "far outside the input's range of {}, {}", reach.text(reach.low, reach.high),
                  limits.clips ? "so it is clipped" : "where the model has learned nothing");
    warnings.push_back(warning(fmt::format("{} is {}{}, {}{}", part_name(limits, worst.part),
                                           reading_text(worst.value, reach.offset),
                                           place(worst.sample), where, others(is_far))));
  }
  if (const auto dark = std::find(is_dark.begin(), is_dark.end(), true); dark != is_dark.end()) {
    warnings.push_back(
        warning(fmt::format("the picture{} is nearly black, far from what the model saw{}",
                            place(dark - is_dark.begin()), others(is_dark))));
  }
  return warnings;
}

std::optional<std::string> find_coarse_input(const InputLimits& limits, const Dataset& data,
                                             double least_share) {
  if (!limits.scaled || !data.pixels().empty() || data.size() < 4) return std::nullopt;
  // Scaled columns are alike in the training data. One that is narrow here is so by chance.
  if (std::ssize(limits.info.recipe.input.mean) == limits.parts) return std::nullopt;
  std::vector<double> lows(limits.parts, INFINITY), highs(limits.parts, -INFINITY);
  for_parts(limits, data, [&](int, int part, double least, double greatest) {
    lows[part] = std::min(lows[part], least);
    highs[part] = std::max(highs[part], greatest);
  });

  const std::vector<InputReach> reaches = reaches_of(limits);
  std::optional<std::string> words;
  for (int part = 0; part < limits.parts; ++part) {
    const InputReach& reach = reaches[part];
    const double share = reach.share(lows[part], highs[part]);
    if (share == 0 || share >= least_share) continue;
    least_share = share;
    words = fmt::format(
        "{} runs from {}, but the input's codes cover {}, so it gets only {:.0f} of them",
        part_name(limits, part), reach.text(lows[part], highs[part]),
        reach.text(reach.low, reach.high),
        std::ceil(share * (limits.scaled->max_code - limits.scaled->min_code)));
  }
  return words;
}

std::optional<std::string> find_input_outliers(const InputLimits& limits, const Dataset& data) {
  constexpr double least_share = 3.0 / 255;
  if (!limits.scaled || !data.pixels().empty() || data.size() < 40) return std::nullopt;
  std::vector<std::vector<float>> ends(limits.parts);  // of each sample's part
  for_parts(limits, data, [&](int, int part, double least, double greatest) {
    ends[part].insert(ends[part].end(), {static_cast<float>(least), static_cast<float>(greatest)});
  });
  const std::vector<InputReach> reaches = reaches_of(limits);
  for (int part = 0; part < limits.parts; ++part) {
    const InputReach& reach = reaches[part];
    if (reach.unit.is_bent()) continue;
    std::vector<float>& values = ends[part];
    radix_sort(values);
    const double low = values[values.size() / 20], high = values[values.size() * 19 / 20];
    const bool is_category =
        values.front() == 0 && values.back() == 1 && !limits.info.recipe.fill.empty();
    if (is_category || high == low || reach.share(low, high) >= least_share) continue;
    const double outlier =
        low - values.front() > values.back() - high ? values.front() : values.back();
    return fmt::format(
        "nine in ten values of {} lie from {}, but outliers such as {} leave them only a code or "
        "two{}",
        part_name(limits, part), reach.text(low, high), reading_text(outlier, reach.offset),
        coarse_input_remedy);
  }
  return std::nullopt;
}

}  // namespace tiny::detail
