// An optimizer uses the gradients to update the parameters. docs/training.md has the formulas.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "../../layers/describe/description.h"
#include "../../layers/describe/parameter.h"

namespace tiny {

enum class OptimizerKind { sgd, nesterov, adam, adamw, rmsprop, adagrad };

// It is an error to set an option that the optimizer does not use.
struct OptimizerOptions {
  // The default is 0.002 for Adam and AdamW, 0.001 for RMSprop, and 0.02 for the others.
  std::optional<double> learning_rate = {};
  // The default is 0.01 for AdamW, and 0 for the others.
  std::optional<double> weight_decay = {};
  // Adam calls this beta1. The default is 0.9, also for Sgd, where PyTorch has 0.
  std::optional<double> momentum = {};
  // The decay of the running mean of squared gradients. The default is 0.999, or 0.99 for RMSprop.
  std::optional<double> beta2 = {};
  double epsilon = 1e-8;  // added to the divisor, so that nothing is divided by 0
};

class Optimizer;

namespace detail {
// What an optimizer remembers between steps, by parameter name.
struct OptimizerState {
  int64_t steps = 0;
  Arrays first = {};   // running gradients
  Arrays second = {};  // running squares of gradients
  // Adam's step count for each parameter. It is lower than `steps` if the parameter was held fixed
  // for some steps.
  std::map<std::string, int64_t, std::less<>> own_steps = {};
};
OptimizerState& state_of(Optimizer& optimizer);
const OptimizerState& state_of(const Optimizer& optimizer);
}  // namespace detail

// An optimizer stores its running means under the parameters' names. So do not use one optimizer
// for two networks.
class Optimizer {
 public:
  explicit Optimizer(OptimizerKind kind, const OptimizerOptions& options = {});

  // Updates the parameters, and clears their gradients for the next backward pass. If you give
  // `rate_factors`, each parameter's learning rate is multiplied by its factor.
  void step(std::span<Parameter* const> parameters, std::span<const double> rate_factors = {});

  double learning_rate() const { return options_.learning_rate.value_or(0); }
  void set_learning_rate(double rate);

  OptimizerKind kind() const { return kind_; }
  const OptimizerOptions& options() const { return options_; }  // with the defaults filled in

 private:
  friend detail::OptimizerState& detail::state_of(Optimizer& optimizer);
  friend const detail::OptimizerState& detail::state_of(const Optimizer& optimizer);

  OptimizerKind kind_;
  OptimizerOptions options_;
  detail::OptimizerState state_;
};

// clang-format off
struct Sgd      : Optimizer { explicit Sgd(const OptimizerOptions& options = {}); };
struct Nesterov : Optimizer { explicit Nesterov(const OptimizerOptions& options = {}); };
struct Adam     : Optimizer { explicit Adam(const OptimizerOptions& options = {}); };
struct AdamW    : Optimizer { explicit AdamW(const OptimizerOptions& options = {}); };
struct RmsProp  : Optimizer { explicit RmsProp(const OptimizerOptions& options = {}); };
struct Adagrad  : Optimizer { explicit Adagrad(const OptimizerOptions& options = {}); };
// clang-format on

// Takes all the gradients as one long vector. If its length (its norm) is over `max_norm`, this
// scales the vector down to that length. Returns the norm that it had before.
double clip_gradients(std::span<Parameter* const> parameters, double max_norm);

namespace detail {
// Returns `usual` with the given changes. An optimizer of another kind has its own defaults.
Optimizer with_changes(const Optimizer& usual, std::optional<OptimizerKind> kind,
                       OptimizerOptions changes);
}  // namespace detail

}  // namespace tiny
