#include "direct_plan.h"

#include <algorithm>
#include <climits>
#include <span>

#include "formats.h"

namespace tiny::detail::tiled {
namespace {

// One axis of the picture. The target at first + j * target_step reads the source at tap.source + j
// * source_step, for each tap of its phase.
struct Axis {
  struct Tap {
    int k, source;
  };
  std::vector<std::vector<Tap>> phases;  // indexed by `first`; taps in the source's order
  int target_step = 1, source_step = 1;
  int low = 0, high = 0;  // the least and greatest tap.source

  Axis(Direction direction, int targets, int kernel, int stride, int dilation, int padding) {
    const bool forward = direction == Direction::forward;
    (forward ? source_step : target_step) = stride;
    phases.resize(std::min(target_step, targets));
    for (int i = 0; i < kernel; ++i) {
      const int k = forward ? i : kernel - 1 - i;
      const int reach = k * dilation - padding;
      const size_t first = forward ? 0 : (reach % stride + stride) % stride;
      if (first >= phases.size()) continue;
      const int source = forward ? reach : (static_cast<int>(first) - reach) / stride;
      phases[first].push_back({k, source});
      low = i == 0 ? source : std::min(low, source);
      high = i == 0 ? source : std::max(high, source);
    }
  }

  int count(int first, int targets) const { return divide_up(targets - first, target_step); }
  int extent(int targets) const { return (count(0, targets) - 1) * source_step + high - low + 1; }
};

// One value of a window, and its place in the words that cover the window.
struct Slot {
  int step, within_word, channel, ky, kx;
};

// Covers a window with words. Values that are neighbours in memory share a word, even across two
// pixels. So a layer with one or three channels wastes little. A depthwise layer's window has one
// channel, whose neighbouring values are a whole pixel apart.
std::vector<Slot> cover_window(const DirectPlan& plan, const Axis& down, const Axis& across,
                               int first_y, int first_x, int per_word, int apart,
                               std::vector<int32_t>& steps) {
  std::vector<Slot> slots;
  for (const Axis::Tap y : down.phases[first_y]) {
    int word_start = INT_MIN;
    for (const Axis::Tap x : across.phases[first_x]) {
      const int pixel = (y.source - down.low) * plan.source_part.width + x.source - across.low;
      for (int channel = 0; channel < plan.group_sources; ++channel) {
        const int element = pixel * plan.source.channels + channel;
        if (element >= word_start + per_word * apart) {
          word_start = element;
          steps.push_back(element * plan.element_bytes);
        }
        slots.push_back({static_cast<int>(steps.size()) - 1, (element - word_start) / apart,
                         channel, y.k, x.k});
      }
    }
  }
  return slots;
}

// Near the top and bottom, whole rows of taps fall on padding, and can be skipped. In the backward
// pass of an unpadded 5x5 convolution, they are over a quarter of the work.
std::vector<DirectPlan::Run> runs_without_padding(const DirectPlan& plan, const Axis& down,
                                                  const DirectPlan::Phase& phase) {
  const auto& taps = down.phases[phase.first_y];
  if (phase.steps.empty()) return {};
  const int steps_per_tap = static_cast<int>(phase.steps.size() / taps.size());
  std::vector<DirectPlan::Run> runs;
  int64_t work = 0;
  for (int j = 0; j * phase.width < phase.image_rows; ++j) {
    const auto steps_above = [&](int row) {
      const auto above = [&](Axis::Tap tap) { return tap.source + j * down.source_step < row; };
      return steps_per_tap * static_cast<int>(std::count_if(taps.begin(), taps.end(), above));
    };
    const int first = steps_above(0), end = steps_above(plan.source.height);
    if (runs.empty() || runs.back().first_step != first || runs.back().end_step != end) {
      runs.push_back({j * phase.width, 0, first, end});
    }
    runs.back().row_count += phase.width;
    work += int64_t{end - first} * phase.width;
  }
  const int64_t all = static_cast<int64_t>(phase.steps.size()) * phase.image_rows;
  // A run has few rows, which costs a little time. In a deep sum, a small saving makes up for that.
  const int least_share = phase.steps.size() >= 256 ? 24 : 8;
  if ((all - work) * least_share < all || phase.width < 6) runs.clear();
  return runs;
}

bool covers_input(const Convolution& conv) {
  const Window& window = conv.window;
  return conv.groups == 1 && conv.output.pixels() == 1 && window.dilation == Size(1) &&
         window.padding == Padding(0) && window.kernel == Size(conv.input.height, conv.input.width);
}

// A layer with few filters leaves lanes empty, and reads a word for each vector that it multiplies.
// So we "fold" two or four neighbouring pixels into one pixel, with all their channels and a wider
// window. This returns how many pixels to fold.
int choose_fold(const Convolution& conv, int lanes, int per_word) {
  const Window& window = conv.window;
  if (per_word == 1 || conv.groups > 1 || window.dilation.width > 1) return 1;
  const auto instructions = [&](int fold) {
    const int width = window.kernel.width + (fold - 1) * window.stride.width;
    const int vectors = divide_up(fold * conv.output.channels, lanes);
    return divide_up(int64_t{width} * conv.input.channels, per_word) *
           (2 * vectors + divide_up(vectors, 2)) * 4 / fold;
  };
  int best = 1;
  for (int fold = 2; fold <= 4 && conv.output.width % fold == 0; fold *= 2) {
    if (conv.output.channels <= lanes && instructions(fold) < instructions(best)) best = fold;
  }
  return best;
}

// Enough pixels to pay for reading the weights, and few enough that their sums stay in the cache.
void choose_block(DirectPlan& plan, const Axis& down, const Axis& across) {
  const int pixels = std::max(144, 8192 / plan.pitch);
  const int bands = std::clamp(plan.target.pixels() / pixels, 1, plan.target.height);
  plan.band_rows = bands == 1 ? plan.target.height
                              : round_up(divide_up(plan.target.height, bands), down.target_step);
  const Shape part = checked_shape(plan.source.channels, down.extent(plan.band_rows),
                                   across.extent(plan.target.width));
  checked_shape(plan.pitch, plan.band_rows, plan.target.width);
  plan.source_part = {down.low, across.low, part.height, part.width};
  plan.packed_image_size = part.size();
  const int images_in_cache = std::max(1, (1 << 19) / plan.element_bytes / part.size());
  plan.block_images = std::clamp(pixels / plan.target.pixels(), 1, images_in_cache);
  plan.has_source_layout = down.low == 0 && across.low == 0 && part.width == plan.source.width &&
                           down.extent(plan.target.height) == plan.source.height;
}

}  // namespace

DirectPlan::DirectPlan(const Convolution& conv, Direction direction, int lanes, int per_word) {
  const bool forward = direction == Direction::forward, depthwise = conv.is_depthwise();
  source = forward ? conv.input : conv.output;
  target = forward ? conv.output : conv.input;
  // In the backward pass of a fully connected layer, each target pixel uses only one tap. We treat
  // all pixels as one pixel with many channels, which gives a plain matrix product.
  const int channels = target.channels;
  const bool is_dense = !forward && covers_input(conv);
  if (is_dense) target = {target.size()};
  const int fold = forward ? choose_fold(conv, lanes, per_word) : 1;
  target = {target.channels * fold, target.height, target.width / fold};
  groups = depthwise ? 1 : conv.groups;
  group_sources = source.channels / conv.groups;
  group_targets = target.channels / groups;
  columns = round_up(group_targets, lanes);

  const auto [kernel, stride, dilation, padding] = is_dense ? Window{} : conv.window;
  const Axis down(direction, target.height, kernel.height, stride.height, dilation.height,
                  padding.top);
  const Axis across(direction, target.width, kernel.width + (fold - 1) * stride.width,
                    fold * stride.width, dilation.width, padding.left);
  phase_step = down.target_step;
  source_step = down.source_step;
  // If pixels are written once and in order, each overwrites the excess lanes of the one before.
  const bool in_order =
      groups == 1 && columns <= 2 * lanes && down.target_step * across.target_step == 1;
  pitch = target.channels + (in_order ? 0 : columns - group_targets);
  element_bytes = depthwise ? word_bytes : word_bytes / per_word;
  choose_block(*this, down, across);

  const auto add_pixels = [&](Phase& phase, int first_x) {
    for (int n = 0; n < block_images; ++n) {
      for (int y = phase.first_y, j = 0; y < band_rows; y += down.target_step, ++j) {
        for (int x = first_x, i = 0; x < target.width; x += across.target_step, ++i) {
          const int pixel = j * down.source_step * source_part.width + i * across.source_step;
          const int element = n * packed_image_size + pixel * source.channels;
          phase.rows.push_back(element * element_bytes);
          phase.sum_rows.push_back(((n * band_rows + y) * target.width + x) * pitch * word_bytes);
        }
      }
    }
  };

  const Shape filter = conv.weight_dims().sample();
  const auto weight_for = [&](const Slot& slot, int group, int column) {
    if (depthwise) return conv.weight_at(column, 0, 0, slot.ky, slot.kx);
    if (forward) {
      const int filters = conv.group_outputs(), shift = column / filters * conv.window.stride.width;
      return conv.weight_at(group, column % filters, slot.channel, slot.ky, slot.kx - shift);
    }
    if (!is_dense) return conv.weight_at(group, slot.channel, column, slot.ky, slot.kx);
    const int pixel = column / channels, width = conv.input.width;
    return conv.weight_at(0, slot.channel, column % channels, pixel / width, pixel % width);
  };
  weight_order = {conv.weight_dims(), depthwise || direction == layer_forward(conv)};
  const auto places_of = [&](std::span<const Slot> slots, int group, int column) {
    WeightOrder::Places from = weight_order.zeros();
    for (const Slot& slot : slots) {
      const Index at = weight_for(slot, group, column);
      if (at.x < 0 || at.x >= filter.width) continue;  // a tap of another pixel in the fold
      from[slot.within_word] = weight_order.place_of(at);
    }
    return from;
  };
  // If a weight's place rises with its column, the two ends of a run show that it has no gap.
  const bool places_rise = fold == 1 && !(is_dense && conv.transposed);
  // Adds one step's words for the columns from `first` to `end`.
  const auto add_words = [&](std::span<const Slot> slots, int depth, int group, int first,
                             int end) {
    const auto word = [&](int column) {
      return weight_words + panel_offset(slots[0].step, column, depth, columns, lanes);
    };
    if (places_rise && end - first == WeightOrder::run_length &&
        weight_order.add_run(word(first), places_of(slots, group, first), word(end - 1),
                             places_of(slots, group, end - 1))) {
      return;
    }
    for (int column = first; column < end; ++column)
      weight_order.add(word(column), places_of(slots, group, column));
  };
  const auto add_weights = [&](const std::vector<Slot>& slots, int depth, int group) {
    for (int first = 0; first < group_targets; first += WeightOrder::run_length) {
      const int end = std::min(first + WeightOrder::run_length, group_targets);
      for (auto word = slots.begin(), next = word; word != slots.end(); word = next) {
        while (next != slots.end() && next->step == word->step) ++next;
        add_words({&*word, static_cast<size_t>(next - word)}, depth, group, first, end);
      }
    }
    weight_words += int64_t{depth} * columns;
  };

  for (int first_y = 0; first_y < std::ssize(down.phases); ++first_y) {
    for (int first_x = 0; first_x < std::ssize(across.phases); ++first_x) {
      Phase& phase = phases.emplace_back();
      phase.first_y = first_y;
      phase.width = across.count(first_x, target.width);
      phase.image_rows = down.count(first_y, band_rows) * phase.width;
      phase.first_weight = weight_words;
      add_pixels(phase, first_x);
      const auto slots = cover_window(*this, down, across, first_y, first_x, per_word,
                                      depthwise ? source.channels : 1, phase.steps);
      for (int group = 0; group < groups; ++group) {
        add_weights(slots, static_cast<int>(phase.steps.size()), group);
      }
      most_steps = std::max(most_steps, static_cast<int>(phase.steps.size()));
      if (band_rows == target.height) {
        phase.runs = runs_without_padding(*this, down, phase);
      }
    }
  }
}

}  // namespace tiny::detail::tiled
