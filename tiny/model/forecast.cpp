#include "forecast.h"

#include <algorithm>

#include "../../kernels/base/fail.h"
#include "inputs.h"

namespace tiny::detail {
namespace {

int last_step_of(Shape input, int64_t channel) {
  return static_cast<int>(channel + 1) * input.pixels() - 1;
}

// Calls use(a value, the last value of its channel) for all steps but the last.
void for_earlier_steps(const Scaling& input, Tensor& windows, void (*use)(float&, float&)) {
  if (input.changes_from.empty()) return;
  const int64_t steps = windows.dims().sample().size() / std::ssize(input.changes_from);
  for (int64_t first = 0; first < windows.size(); first += steps) {
    const int64_t last = first + steps - 1;
    for (int64_t at = first; at < last; ++at) use(windows[at], windows[last]);
  }
}

void add_last_values(const Scaling& output, const Tensor& windows, float sign, Tensor& values) {
  if (output.changes_from.empty()) return;
  const int64_t count = std::ssize(output.changes_from);
  if (windows.dims().n * count != values.size()) {
    fail(
        "a forecast's codes stand for the change from its window's last value; also give the "
        "input, with one window for each forecast");
  }
  for (int n = 0; n < windows.dims().n; ++n) {
    for (int64_t k = 0; k < count; ++k) {
      values[n * count + k] += sign * windows.sample(n)[output.changes_from[k]];
    }
  }
}

}  // namespace

std::vector<int> last_steps_of(Shape input) {
  std::vector<int> steps(input.channels);
  for (int c = 0; c < input.channels; ++c) steps[c] = last_step_of(input, c);
  return steps;
}

std::vector<int> last_steps_of_targets(const Recipe& recipe, Shape input, int targets) {
  const std::vector<Column> channels = columns_in_role(recipe, ColumnRole::input);
  const std::vector<Column> labels = columns_in_role(recipe, ColumnRole::label);
  if (recipe.windows.horizon == 0 || std::ssize(channels) != input.channels ||
      std::ssize(labels) != targets) {
    return {};
  }
  std::vector<int> steps;
  for (const Column& label : labels) {
    const auto is_same = [&](const Column& channel) { return channel.place == label.place; };
    const auto channel = std::find_if(channels.begin(), channels.end(), is_same);
    if (channel == channels.end()) return {};
    steps.push_back(last_step_of(input, channel - channels.begin()));
  }
  return steps;
}

void check_changes(const Recipe& recipe, Shape input) {
  const std::vector<int>& of_input = recipe.input.changes_from;
  const std::vector<int>& of_output = recipe.output.changes_from;
  bool is_right = of_input.empty() || std::ssize(of_input) == input.channels;
  for (int c = 0; c < std::ssize(of_input); ++c) {
    is_right = is_right && of_input[c] == last_step_of(input, c);
  }
  if (!is_right) {
    fail("the input's `changes_from` must be empty, or list the last step of each channel of {}",
         to_string(input));
  }
  const auto is_last_step = [&](int index) {
    return std::binary_search(of_input.begin(), of_input.end(), index);
  };
  if (!of_output.empty() && (of_output.size() != recipe.output.mean.size() ||
                             !std::all_of(of_output.begin(), of_output.end(), is_last_step))) {
    fail(
        "the output is a forecast's change, so its `changes_from` needs one of the input's "
        "`changes_from` for each target; keep the scaling that the model has learned");
  }
}

void windows_to_changes(const Scaling& input, Tensor& windows) {
  for_earlier_steps(input, windows, [](float& value, float& last) { value -= last; });
}

void changes_to_windows(const Scaling& input, Tensor& changes) {
  for_earlier_steps(input, changes, [](float& change, float& last) { change += last; });
}

void forecasts_to_changes(const Scaling& output, const Tensor& windows, Tensor& forecasts) {
  add_last_values(output, windows, -1, forecasts);
}

void changes_to_forecasts(const Scaling& output, const Tensor& windows, Tensor& changes) {
  add_last_values(output, windows, 1, changes);
}

void add_gradient_of_last_steps(const Recipe& recipe, const Tensor& output_gradient,
                                Tensor& input_gradient) {
  for_earlier_steps(recipe.input, input_gradient,
                    [](float& of_change, float& of_last) { of_last -= of_change; });
  const std::vector<int>& steps = recipe.output.changes_from;
  const int64_t size = input_gradient.dims().sample().size();
  for (int n = 0; n < input_gradient.dims().n; ++n) {
    for (size_t k = 0; k < steps.size(); ++k) {
      input_gradient[n * size + steps[k]] += output_gradient.sample(n)[k];
    }
  }
}

}  // namespace tiny::detail
