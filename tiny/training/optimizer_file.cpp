#include "../../layers/describe/option_reader.h"
#include "../files/disk.h"
#include "checkpoint.h"
#include "names.h"
#include "settings.h"

namespace tiny {
namespace detail {

Options optimizer_settings(const Optimizer& optimizer) {
  const OptimizerOptions& options = optimizer.options();
  return {{"optimizer", name_of(optimizer.kind(), optimizer_names)},
          {"learning_rate", optimizer.learning_rate()},
          {"weight_decay", options.weight_decay.value_or(0)},
          {"momentum", options.momentum.value_or(0)},
          {"beta2", options.beta2.value_or(0)},
          {"epsilon", options.epsilon}};
}

void write_optimizer_state(const Optimizer& optimizer, TrainingState& state) {
  state.options["optimizer_steps"] = state_of(optimizer).steps;
  for (const auto& [name, steps] : state_of(optimizer).own_steps) {
    if (steps != state_of(optimizer).steps) state.options["steps/" + name] = steps;
  }
  add_arrays(state.arrays, "first/", state_of(optimizer).first);
  add_arrays(state.arrays, "second/", state_of(optimizer).second);
}

void read_optimizer_state(const TrainingState& state, Optimizer& optimizer) {
  OptionReader saved(state.options);
  OptimizerState& read = state_of(optimizer) = {
      saved.integer("optimizer_steps", 0, 0, INT64_MAX / 2), arrays_under(state.arrays, "first/"),
      arrays_under(state.arrays, "second/")};
  for (const auto& [name, array] : read.first) {
    if (!read.second.contains(name)) continue;  // only Adam has both arrays, and step counts
    read.own_steps[name] = saved.integer("steps/" + name, read.steps, 0, read.steps);
  }
}

void add_arrays(Arrays& all, const std::string& prefix, const Arrays& some) {
  for (const auto& [name, array] : some) all[prefix + name] = array;
}

Arrays arrays_under(const Arrays& all, std::string_view prefix) {
  Arrays some;
  for (auto entry = all.lower_bound(prefix); entry != all.end() && entry->first.starts_with(prefix);
       ++entry) {
    some[entry->first.substr(prefix.size())] = entry->second;
  }
  return some;
}

}  // namespace detail

void save_with_optimizer(const Network& network, const Optimizer& optimizer,
                         const std::string& path) {
  detail::ModelFile file{network.describe(), {.options = detail::optimizer_settings(optimizer)}};
  detail::write_optimizer_state(optimizer, file.training);
  detail::write_model_file(path, file);
}

Optimizer load_optimizer(const std::string& path) {
  const detail::TrainingState state = detail::read_model_file(path).training;
  return detail::about(path, [&] {
    OptionReader saved(state.options);
    if (!saved.has("optimizer")) detail::fail("it holds no optimizer; use save_with_optimizer");
    const auto kind =
        static_cast<OptimizerKind>(saved.choice("optimizer", detail::optimizer_names));
    OptimizerOptions options = Optimizer(kind).options();  // only the options that this kind uses
    options.learning_rate = saved.real("learning_rate", 0, 0, 3e38);
    options.weight_decay = saved.real("weight_decay", 0, 0, 1e38);
    if (options.momentum) options.momentum = saved.real("momentum", 0);
    if (options.beta2) options.beta2 = saved.real("beta2", 0);
    options.epsilon = saved.real("epsilon", options.epsilon, 0, 1e38);
    Optimizer optimizer(kind, options);
    detail::read_optimizer_state(state, optimizer);
    return optimizer;
  });
}

}  // namespace tiny
