// A tensor of a transformer's graph, as a list that says where each of its values comes from.
//
// Such a graph reshapes, splits and transposes its tensors around every attention, and even moves
// the batch axis. None of these nodes needs a layer. So they are applied only to this list. When a
// node does need a layer, the list shows which channel and which step each value is.
#pragma once

#include <span>

#include "../constant.h"

namespace tiny::detail::exchange {

struct Term {
  int32_t index = -1;  // of a value in the layer's output, in C, H, W order; -1 for no value
  float factor = 0;

  bool operator==(const Term&) const = default;
};

// One value of a tensor: first + second + offset. Only rotary positions need the second term.
struct Formula {
  Term first = {}, second = {};
  float offset = 0;
  int32_t sample = -1;  // which sample of the batch the terms read

  bool is_constant() const { return first.index < 0; }
  bool has_two_terms() const { return second.index >= 0; }
  bool has_same_terms_and_offset(const Formula& other) const {
    return first == other.first && second == other.second && offset == other.offset;
  }
  bool operator==(const Formula&) const = default;
};

Formula scaled(Formula value, float factor);
// Throws if the sum would need more than two terms, or would mix two samples.
Formula sum_of(Formula a, const Formula& b);

inline constexpr int no_layer = -1;

struct Traced {
  int layer = no_layer;  // all terms read this layer; 0 is the input
  Ints dims = {};
  std::vector<Formula> values = {};
};

Traced as_traced(const Constant& constant);
// A tensor of these dimensions, whose values are those of `from` at `places`.
Traced take(const Traced& from, const Ints& places, Ints dims);
// Axis i of the result is axis order[i] of x.
Traced with_axes(const Traced& x, const Ints& order);

// Says which value of a tensor belongs to which sample, channel and step. A "row" is all channels
// of one step of one sample. For example, N, steps, C has a channel_stride of 1, and its run is the
// number of steps. In steps, N, C, the run is 1.
struct Layout {
  int64_t samples, channels, steps;
  int64_t channel_stride;
  int64_t run;  // so many rows of one sample follow each other

  // N, C, steps: the order of a layer's own output.
  static Layout plain(int64_t samples, int64_t channels, int64_t steps) {
    return {samples, channels, steps, steps, steps};
  }
  int64_t place(int64_t sample, int64_t channel, int64_t step) const {
    const int64_t row = (step / run * samples + sample) * run + step % run;
    return (row / channel_stride * channels + channel) * channel_stride + row % channel_stride;
  }
};

// The layout in which the axes from `first_axis` up to `end_axis` are the channels.
Layout layout_along(const Traced& x, int64_t samples, size_t first_axis, size_t end_axis);
// The layout that keeps the channels of x's layer as channels. That layer has `layer_steps` steps.
Layout natural_layout(const Traced& x, int64_t samples, int64_t layer_steps);

// The values of one sample, as channels x steps. Throws unless all samples are computed alike, and
// each one only from itself.
std::vector<Formula> one_sample(const Traced& x, const Layout& layout);
// The whole output of a layer, as a tensor with this layout.
Traced output_of(int layer, const Layout& layout, Ints dims);

}  // namespace tiny::detail::exchange
