#include "traced.h"

#include <algorithm>

namespace tiny::detail::exchange {
namespace {

[[noreturn]] void refuse_mixed_samples() {
  fail(
      "it mixes the samples of a batch, or treats them differently; the batch must be the first "
      "axis of the model's input");
}

void add_term(Formula& sum, const Term& term) {
  if (term.index < 0) return;
  Term* same = sum.first.index == term.index    ? &sum.first
               : sum.second.index == term.index ? &sum.second
                                                : nullptr;
  if (same) {
    same->factor += term.factor;
  } else if (sum.is_constant() || (sum.first.factor == 0 && term.factor != 0)) {
    sum.first = term;
  } else if (term.factor != 0) {
    if (sum.has_two_terms()) fail("it adds more than two values of one layer; tiny cannot do that");
    sum.second = term;
  }
}

bool separates_samples(const Traced& x, const Layout& layout) {
  for (int64_t sample = 0; sample < layout.samples; ++sample) {
    for (int64_t step = 0; step < layout.steps; ++step) {
      const Formula& value = x.values[layout.place(sample, 0, step)];
      if (!value.is_constant() && value.sample != sample) return false;
    }
  }
  return true;
}

}  // namespace

Formula scaled(Formula value, float factor) {
  value.first.factor *= factor;
  value.second.factor *= factor;
  value.offset *= factor;
  return value;
}

Formula sum_of(Formula a, const Formula& b) {
  if (a.is_constant()) a.sample = b.sample;
  if (!b.is_constant() && a.sample != b.sample) refuse_mixed_samples();
  add_term(a, b.first);
  add_term(a, b.second);
  a.offset += b.offset;
  return a;
}

Traced as_traced(const Constant& constant) {
  Traced result{.dims = constant.dims};
  result.values.reserve(constant.values.size());
  for (const double value : constant.values) {
    result.values.push_back({.offset = static_cast<float>(value)});
  }
  return result;
}

Traced take(const Traced& from, const Ints& places, Ints dims) {
  Traced result{from.layer, std::move(dims)};
  result.values.reserve(places.size());
  for (const int64_t place : places) result.values.push_back(from.values[place]);
  return result;
}

Traced with_axes(const Traced& x, const Ints& order) {
  Ints dims, strides;
  for (const int64_t axis : order) {
    dims.push_back(x.dims[axis]);
    strides.push_back(strides_of(x.dims)[axis]);
  }
  return take(x, walk(dims, strides), dims);
}

Layout layout_along(const Traced& x, int64_t samples, size_t first_axis, size_t end_axis) {
  const auto axis = [&](size_t index) { return x.dims.begin() + static_cast<int>(index); };
  const int64_t channels = count_of({axis(first_axis), axis(end_axis)});
  const int64_t rows = std::ssize(x.values) / channels;
  Layout layout{samples, channels, rows / samples, count_of({axis(end_axis), x.dims.end()}), 0};
  if (rows % samples != 0) refuse_mixed_samples();
  for (layout.run = layout.steps; layout.run > 0; --layout.run) {
    if (layout.steps % layout.run == 0 && separates_samples(x, layout)) return layout;
  }
  refuse_mixed_samples();
}

// An axis holds channels if one step along it leads to another channel of the layer. The search
// starts from the last value, because a class token makes the first values constant.
Layout natural_layout(const Traced& x, int64_t samples, int64_t layer_steps) {
  const Ints strides = strides_of(x.dims);
  const Formula& last = x.values.back();
  size_t first_axis = 0, end_axis = 0;
  for (size_t axis = 0; axis < x.dims.size(); ++axis) {
    if (x.dims[axis] == 1) continue;
    const Formula& before = x.values[x.values.size() - 1 - strides[axis]];
    if (before.is_constant() ||
        before.first.index / layer_steps == last.first.index / layer_steps) {
      continue;
    }
    if (end_axis == 0) first_axis = axis;
    end_axis = axis + 1;
  }
  return layout_along(x, samples, first_axis, end_axis);
}

std::vector<Formula> one_sample(const Traced& x, const Layout& layout) {
  if (layout.samples * layout.channels * layout.steps != std::ssize(x.values)) {
    refuse_mixed_samples();
  }
  std::vector<Formula> values(layout.channels * layout.steps);
  for (int64_t sample = 0; sample < layout.samples; ++sample) {
    for (int64_t step = 0; step < layout.steps; ++step) {
      const int64_t row = layout.place(sample, 0, step);
      for (int64_t channel = 0; channel < layout.channels; ++channel) {
        const Formula& value = x.values[row + channel * layout.channel_stride];
        Formula& kept = values[channel * layout.steps + step];
        if (sample == 0) kept = value;
        const bool is_own = value.is_constant() || value.sample == sample;
        if (!is_own || (sample > 0 && !value.has_same_terms_and_offset(kept))) {
          refuse_mixed_samples();
        }
      }
    }
  }
  return values;
}

Traced output_of(int layer, const Layout& layout, Ints dims) {
  Traced result{layer, std::move(dims)};
  result.values.resize(layout.samples * layout.channels * layout.steps);
  for (int32_t sample = 0; sample < layout.samples; ++sample) {
    for (int64_t step = 0; step < layout.steps; ++step) {
      const int64_t row = layout.place(sample, 0, step);
      for (int64_t channel = 0; channel < layout.channels; ++channel) {
        const auto index = static_cast<int32_t>(channel * layout.steps + step);
        result.values[row + channel * layout.channel_stride] = {.first = {index, 1},
                                                                .sample = sample};
      }
    }
  }
  return result;
}

}  // namespace tiny::detail::exchange
