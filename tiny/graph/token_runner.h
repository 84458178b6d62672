// Runs a text model on one token at a time. Each attention layer keeps the keys and values of the
// earlier tokens in a cache, so a new token costs one step and not a whole window.
#pragma once

#include <memory>

#include "frozen.h"
#include "network.h"

namespace tiny::detail {

class TokenRunner {
 public:
  TokenRunner() = default;
  TokenRunner(const TokenRunner&) = delete;
  virtual ~TokenRunner() = default;

  // Gives the model the token at this position, and returns the logits of the next token. Positions
  // count up from 0, and stay under the model's context. Position 0 begins a new text. The result
  // is valid until the next call.
  virtual std::span<const float> step(int token, int position) = 0;
};

// The cache holds 8-bit codes. The logits are exactly those that FrozenModel::run gives.
std::unique_ptr<TokenRunner> make_token_runner(const FrozenModel& model);
// All layers and the cache are in float. The network must outlive the runner.
std::unique_ptr<TokenRunner> make_float_token_runner(const Network& network);

}  // namespace tiny::detail
