#include "text_windows.h"

#include <algorithm>
#include <numeric>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "token_loss.h"

namespace tiny::detail {

Dataset text_windows(std::span<const int> tokens, int context) {
  if (tokens.size() < 2 || tokens.size() > INT32_MAX || context < 1 || context > max_side) {
    fail("{} tokens cannot be cut into windows of {}; a text needs at least 2 tokens",
         tokens.size(), context);
  }
  const int64_t steps = std::ssize(tokens) - 1;  // nothing follows the last token
  const Dims dims{static_cast<int>((steps + context - 1) / context), 1, 1, context};
  Tensor inputs(dims), targets(dims);
  for (int64_t i = 0; i < dims.size(); ++i) {
    inputs[i] = static_cast<float>(tokens[i < steps ? i : i % steps]);
    targets[i] = i < steps ? static_cast<float>(tokens[i + 1]) : no_token;
  }
  Dataset windows(std::move(inputs), std::move(targets));
  // With these keys, a validation split is the end of the training text.
  SplitKeys keys{SplitBy::time, std::vector<double>(dims.n)};
  std::iota(keys.values.begin(), keys.values.end(), 0);
  windows.set_keys(std::move(keys));
  return windows;
}

Dataset shifted_windows(const Dataset& windows, int steps) {
  const auto shifted = [&](Tensor values) {
    std::rotate(values.begin(), values.begin() + steps, values.end());
    return values;
  };
  return {shifted(windows.inputs()), shifted(windows.targets())};
}

void check_windows(const Dataset& windows, int tokens, const std::string& name) {
  if (windows.inputs().empty() || windows.targets().dims() != windows.inputs().dims()) {
    fail("{}: expected a text, since the model is a text model; name a file of UTF-8 text", name);
  }
  const auto check = [&](const Tensor& values, float lowest) {
    for (const float value : values) {
      if (value >= lowest && is_class_or_none(value, tokens)) continue;
      fail("{}: expected token numbers from 0 to {}, found {}; use the model's own vocabulary",
           name, tokens - 1, value);
    }
  };
  check(windows.inputs(), 0);
  check(windows.targets(), no_token);
}

}  // namespace tiny::detail
