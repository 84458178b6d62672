#include "text_windows.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_set>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "token_loss.h"

namespace tiny::detail {
namespace {

// Calls visit(hash, end) for each run of long_passage tokens. The hash is a polynomial in the
// tokens, so the next one follows from the token that enters and the token that leaves.
void for_passages(const Tensor& tokens, auto visit) {
  constexpr uint64_t base = 0x9E3779B97F4A7C15;
  uint64_t hash = 0, leaving_factor = 1;
  for (int i = 0; i < long_passage; ++i) leaving_factor *= base;
  const auto term = [&](int64_t at) { return static_cast<int>(tokens[at] - no_token) * base; };
  for (int64_t at = 0; at < tokens.size(); ++at) {
    hash = hash * base + term(at);
    if (at >= long_passage) hash -= term(at - long_passage) * leaving_factor;
    if (at + 1 >= long_passage) visit(hash, at + 1);
  }
}

// The hashes of all passages that are in both texts, and of a few more from `train`. A table of
// bits keeps out most other passages, so that the set stays small.
std::unordered_set<uint64_t> hashes_in_common(const Tensor& held_out, const Tensor& train) {
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(held_out.size()))) + 6;
  std::vector<bool> may_be_held_out(size_t{1} << bits);
  const auto mark = [&](uint64_t hash) { return may_be_held_out[hash >> (64 - bits)]; };
  for_passages(held_out, [&](uint64_t hash, int64_t) { mark(hash) = true; });
  std::unordered_set<uint64_t> hashes;
  for_passages(train, [&](uint64_t hash, int64_t) {
    if (mark(hash)) hashes.insert(hash);
  });
  return hashes;
}

}  // namespace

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

Dataset without_repeats(const Dataset& held_out, const Dataset& train) {
  const std::unordered_set<uint64_t> known = hashes_in_common(held_out.targets(), train.targets());
  Tensor targets = held_out.targets();
  for_passages(held_out.targets(), [&](uint64_t hash, int64_t end) {
    if (known.contains(hash))
      std::fill_n(targets.begin() + end - long_passage, long_passage, no_token);
  });
  std::vector<int> scored;
  for (int n = 0; n < held_out.size(); ++n) {
    const std::span<const float> window = targets.sample(n);
    if (*std::max_element(window.begin(), window.end()) != no_token) scored.push_back(n);
  }
  Dataset windows = held_out;
  windows.set_targets(std::move(targets));
  return scored.empty() ? Dataset() : windows.subset(scored);
}

int64_t count_tokens(const Tensor& targets) {
  return targets.size() - std::count(targets.begin(), targets.end(), no_token);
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
