// A forecast works on changes, so that a series may move far from the values of its training.
//
//   the window                  the maps get            the maps give    the forecast
//   500  503  501  506          -6  -3  -5  506         +2               508
//
// The last step keeps its value, so the layers still know the level of the series.
// The functions that change tensors do nothing for a Scaling whose `changes_from` is empty.
#pragma once

#include "recipe.h"

namespace tiny::detail {

// The index of each channel's last step in a sample.
std::vector<int> last_steps_of(Shape input);
// For each target of a forecast, the index of its own column's last step in a sample. It is empty
// if the recipe is not that of a forecast with this input and this number of targets.
std::vector<int> last_steps_of_targets(const Recipe& recipe, Shape input, int targets);

// Returns the index of the last step that is subtracted from one of a sample's `size` values.
// The list `changes_from` must not be empty.
inline int last_step_for(const Scaling& scaling, int64_t index, int64_t size) {
  return scaling.changes_from[index * std::ssize(scaling.changes_from) / size];
}

// Throws unless the recipe's lists `changes_from` suit this input.
void check_changes(const Recipe& recipe, Shape input);

// In place, on a batch of windows. A sample that has one step, as an output does, stays as it is.
void windows_to_changes(const Scaling& input, Tensor& windows);
void changes_to_windows(const Scaling& input, Tensor& changes);

// In place, on the forecasts or the targets for a batch of windows.
void forecasts_to_changes(const Scaling& output, const Tensor& windows, Tensor& forecasts);
void changes_to_forecasts(const Scaling& output, const Tensor& windows, Tensor& changes);

// Turns the gradient of the changes into that of the windows. A last step is part of every change
// in its channel, and of the forecast.
void add_gradient_of_last_steps(const Recipe& recipe, const Tensor& output_gradient,
                                Tensor& input_gradient);

}  // namespace tiny::detail
