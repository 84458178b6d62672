#include "model_options.h"

#include "../../kernels/base/fail.h"
#include "../../layers/core/weight_groups.h"
#include "inputs.h"
#include "pixels.h"

namespace tiny::detail {
namespace {

template <class Enum>
Enum read_choice(OptionReader& options, std::string_view name,
                 std::span<const std::string_view> names, Enum otherwise) {
  return static_cast<Enum>(options.choice(name, names, static_cast<int>(otherwise)));
}

}  // namespace

ModelInfo read_info(OptionReader& options, const ModelDescription& model) {
  check_recipe(model.recipe, model.input);
  const std::string pixels = options.has("pixels") ? options.text("pixels", "") : "";
  if (!pixels.empty() && pixels != unknown_pixels) pixel_ranges(pixels, model.input.channels);
  return {read_choice(options, "task", task_names, Task::classify),
          model.classes,
          read_choice(options, "prepare", preparation_names, Preparation::automatic),
          static_cast<float>(options.real("pixel_divisor", 255, 1e-6, 1e6)),
          model.columns,
          model.recipe,
          pixels,
          options.has("channels_last") && options.flag("channels_last", false)};
}

void write_info(const ModelInfo& info, ModelDescription& model) {
  model.classes = info.classes;
  model.columns = info.columns;
  model.recipe = info.recipe;
  model.options["task"] = name_of(info.task, task_names);
  model.options["prepare"] = name_of(info.prepare, preparation_names);
  model.options["pixel_divisor"] = double{info.pixel_divisor};
  model.options.erase("pixels");  // only another tool's model has these two
  model.options.erase("channels_last");
  if (!info.pixels.empty()) model.options["pixels"] = info.pixels;
  if (info.channels_last) model.options["channels_last"] = true;
  OptionReader checking(model.options);  // users set the info freely, and it must load again
  read_info(checking, model);
}

Precision read_precision(OptionReader& options) {
  const Precision usual;
  const auto bits = [&](const char* name) {
    return static_cast<int>(options.integer(name, 8, 2, 8));
  };
  const Precision precision{read_choice(options, "arithmetic", arithmetic_names, usual.arithmetic),
                            bits("weight_bits"),
                            bits("activation_bits"),
                            bits("gradient_bits"),
                            read_choice(options, "weights", weight_scheme_names, usual.weights),
                            read_choice(options, "ranges", range_rule_names, usual.ranges),
                            read_choice(options, "rounding", rounding_names, usual.rounding),
                            read_group_size(options).value_or(0)};
  if (precision.group_size > 0 && precision.weights == WeightScheme::per_tensor) {
    fail({Option{"group_size"}, " divides each filter's own scale, so it cannot be used with ",
          Option{"weights", {"per-tensor"}}});
  }
  return precision;
}

void write_precision(const Precision& precision, Options& options) {
  options["arithmetic"] = name_of(precision.arithmetic, arithmetic_names);
  options["weight_bits"] = precision.weight_bits;
  options["activation_bits"] = precision.activation_bits;
  options["gradient_bits"] = precision.gradient_bits;
  options["weights"] = name_of(precision.weights, weight_scheme_names);
  options["ranges"] = name_of(precision.ranges, range_rule_names);
  options["rounding"] = name_of(precision.rounding, rounding_names);
  if (precision.group_size != 0) options["group_size"] = precision.group_size;
}

}  // namespace tiny::detail
