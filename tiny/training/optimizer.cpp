#include "optimizer.h"

#include <array>
#include <vector>

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/update.h"
#include "names.h"

namespace tiny {
namespace {

using detail::fail;
using detail::name_of;
using Rule = detail::Update::Rule;

struct Method {
  Rule rule;
  bool keeps_first, keeps_second;
  double learning_rate, weight_decay, beta2;  // beta2 is 0 if the method has none
};

// In the order of OptimizerKind.
constexpr std::array<Method, 6> methods = {{
    {Rule::momentum, true, false, 0.02, 0, 0},
    {Rule::nesterov, true, false, 0.02, 0, 0},
    {Rule::adam, true, true, 0.002, 0, 0.999},
    {Rule::adam, true, true, 0.002, 0.01, 0.999},
    {Rule::rmsprop, false, true, 0.001, 0, 0.99},
    {Rule::adagrad, false, true, 0.02, 0, 0},
}};

const Method& method_of(OptimizerKind kind) { return methods.at(static_cast<size_t>(kind)); }

double checked(std::string_view name, double value, double min, double limit) {
  if (!(value >= min && value < limit)) {
    fail("an optimizer's {} must be at least {} and under {}, got {}", name, min, limit, value);
  }
  return value;
}

// By repeated squaring, since std::pow differs between platforms.
double power(double base, int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

// The running values of one parameter, which start at zero.
float* running(Arrays& arrays, const Parameter& parameter) {
  const auto [n, c, h, w] = parameter.value.dims();
  const auto [entry, is_new] = arrays.try_emplace(parameter.name);
  if (is_new) entry->second = {{n, c, h, w}, std::vector<float>(parameter.value.size())};
  auto* values = std::get_if<std::vector<float>>(&entry->second.values);
  if (!values || std::ssize(*values) != parameter.value.size()) {
    fail(
        "the optimizer's state for \"{}\" does not fit its {} values; give each network its own "
        "optimizer",
        parameter.name, parameter.value.size());
  }
  return values->data();
}

}  // namespace

Optimizer::Optimizer(OptimizerKind kind, const OptimizerOptions& options) : kind_(kind) {
  const Method& usual = method_of(kind);
  set_learning_rate(options.learning_rate.value_or(usual.learning_rate));
  options_.weight_decay =
      checked("weight decay", options.weight_decay.value_or(usual.weight_decay), 0, 1e38);
  const auto kept_share = [&](const char* name, std::optional<double> given, double otherwise) {
    if (otherwise > 0) return std::optional(checked(name, given.value_or(otherwise), 0, 1));
    if (given) fail("{} has no {}; leave it out", name_of(kind, detail::optimizer_names), name);
    return given;
  };
  options_.momentum = kept_share("momentum", options.momentum, usual.keeps_first ? 0.9 : 0);
  options_.beta2 = kept_share("beta2", options.beta2, usual.beta2);
  options_.epsilon = checked("epsilon", options.epsilon, 1e-30, 1e38);
}

void Optimizer::set_learning_rate(double rate) {
  options_.learning_rate = checked("learning rate", rate, 0, 3e38);
}

detail::OptimizerState& detail::state_of(Optimizer& optimizer) { return optimizer.state_; }
const detail::OptimizerState& detail::state_of(const Optimizer& optimizer) {
  return optimizer.state_;
}

void Optimizer::step(std::span<Parameter* const> parameters, std::span<const double> rate_factors) {
  if (!rate_factors.empty() && rate_factors.size() != parameters.size()) {
    fail("each of the {} parameters needs one rate factor, got {}", parameters.size(),
         rate_factors.size());
  }
  const Method& method = method_of(kind_);
  thread_local std::vector<detail::UpdateTarget> targets;  // kept, so that a step allocates nothing
  targets.clear();
  for (Parameter* parameter : parameters) {
    if (parameter->gradient.size() != parameter->value.size()) {
      fail("parameter \"{}\" has {} values, but its gradient has {}", parameter->name,
           parameter->value.size(), parameter->gradient.size());
    }
    targets.push_back({parameter->value.data(), parameter->gradient.data(),
                       method.keeps_first ? running(state_.first, *parameter) : nullptr,
                       method.keeps_second ? running(state_.second, *parameter) : nullptr,
                       parameter->value.size()});
  }

  ++state_.steps;
  const double beta1 = options_.momentum.value_or(0), beta2 = options_.beta2.value_or(0);
  for (size_t i = 0; method.rule == Rule::adam && i < targets.size(); ++i) {
    // Adam's running means start at 0, so they are too small at first. These factors correct that.
    const int64_t steps = ++state_.own_steps[parameters[i]->name];
    targets[i].correction1 = static_cast<float>(1 - power(beta1, steps));
    targets[i].correction2 = static_cast<float>(1 - power(beta2, steps));
  }
  const double decay = options_.weight_decay.value_or(0);
  // AdamW shrinks the weights directly. The others add the decay to the gradient, where Adam's
  // division by the gradient's size would undo much of it.
  const bool shrinks = kind_ == OptimizerKind::adamw;
  const auto update = [&](double rate, std::span<const detail::UpdateTarget> some) {
    detail::update({.rule = method.rule,
                    .rate = static_cast<float>(rate),
                    .beta1 = static_cast<float>(beta1),
                    .beta2 = static_cast<float>(beta2),
                    .epsilon = static_cast<float>(options_.epsilon),
                    .l2 = static_cast<float>(shrinks ? 0 : decay),
                    .shrink = static_cast<float>(shrinks ? 1 - rate * decay : 1)},
                   some);
  };
  if (rate_factors.empty()) update(learning_rate(), targets);
  for (size_t i = 0; i < rate_factors.size(); ++i)
    update(learning_rate() * rate_factors[i], {&targets[i], 1});
}

Optimizer detail::with_changes(const Optimizer& usual, std::optional<OptimizerKind> kind,
                               OptimizerOptions changes) {
  if (kind && kind != usual.kind()) return Optimizer(*kind, changes);
  using Given = OptimizerOptions;
  for (const auto option :
       {&Given::learning_rate, &Given::weight_decay, &Given::momentum, &Given::beta2}) {
    if (!(changes.*option)) changes.*option = usual.options().*option;
  }
  return Optimizer(usual.kind(), changes);
}

Sgd::Sgd(const OptimizerOptions& options) : Optimizer(OptimizerKind::sgd, options) {}
Nesterov::Nesterov(const OptimizerOptions& options) : Optimizer(OptimizerKind::nesterov, options) {}
Adam::Adam(const OptimizerOptions& options) : Optimizer(OptimizerKind::adam, options) {}
AdamW::AdamW(const OptimizerOptions& options) : Optimizer(OptimizerKind::adamw, options) {}
RmsProp::RmsProp(const OptimizerOptions& options) : Optimizer(OptimizerKind::rmsprop, options) {}
Adagrad::Adagrad(const OptimizerOptions& options) : Optimizer(OptimizerKind::adagrad, options) {}

}  // namespace tiny
