#include "precision_flags.h"

#include "../../../kernels/base/limits.h"
#include "../../../layers/describe/names.h"
#include "../../graph/widths.h"
#include "values.h"

namespace tiny::command {

void PrecisionFlags::declare_for_freezing(CLI::App& app) {
  add_integer(app, "--bits", bits_, 2, 8,
              "Bit width of weights and activations, 2 to 8 (the model's, or 8)");
  add_integer(app, "--weight-bits", weight_bits_, 2, 8, "Bit width of the weights only");
  add_value(app, "--layer-bits", "LAYER=N,...", "Bit width of the weights of these layers",
            [this](const std::string& text) {
              for (const std::string& pair : split_at(text, ",")) {
                const size_t sign = pair.rfind('=');
                if (sign == pair.npos) detail::fail("expected LAYER=N, got \"{}\"", pair);
                layer_bits_[pair.substr(0, sign)] = parse_integer(pair.substr(sign + 1), 2, 8);
              }
            });
  add_integer(app, "--group-size", group_size_, 0, detail::max_side,
              "Narrow weights get a scale for every N (0: one for a filter)");
  add_integer(app, "--activation-bits", activation_bits_, 2, 8,
              "Bit width of the activations only");
  add_choice<WeightScheme>(app, "--weights", weights_, detail::weight_scheme_names,
                           "One scale for each filter, or one for the layer (per-channel)");
}

void PrecisionFlags::declare_for_training(CLI::App& app) {
  add_value(app, "--arithmetic", "float|simulated|int8|weight-only|integer",
            "Which arithmetic to train in (the model's own, or int8);\n"
            "integer uses no float at all, and writes a frozen model",
            [this](const std::string& text) {
              constexpr auto names =
                  detail::words("float", "simulated", "int8", "weight-only", "integer");
              const auto chosen = static_cast<Arithmetic>(detail::index_of("value", text, names));
              asks_for_integer_ = text == "integer";
              arithmetic_ = asks_for_integer_ ? std::nullopt : std::optional(chosen);
            });
  declare_for_freezing(app);
  add_integer(app, "--gradient-bits", gradient_bits_, 2, 8, "Bit width of the gradients (8)");
  add_choice<RangeRule>(app, "--ranges", ranges_, detail::range_rule_names,
                        "Use each batch's own range, or a moving average (dynamic)");
  add_choice<Rounding>(app, "--rounding", rounding_, detail::rounding_names,
                       "How gradients are rounded (stochastic)");
}

void PrecisionFlags::apply_to(Network& network, bool narrows_later) const {
  if (!layer_bits_.empty()) network = detail::with_widths(network, layer_bits_);
  Precision precision = network.precision();
  // Bit widths have no effect in float, so giving one switches to int8.
  const bool leaves_float = are_any_given() && precision.arithmetic == Arithmetic::float32;
  precision.arithmetic =
      arithmetic_.value_or(leaves_float ? Arithmetic::int8 : precision.arithmetic);
  precision.weight_bits = weight_bits_.value_or(bits_.value_or(precision.weight_bits));
  precision.activation_bits = activation_bits_.value_or(bits_.value_or(precision.activation_bits));
  precision.gradient_bits = gradient_bits_.value_or(precision.gradient_bits);
  precision.weights = weights_.value_or(precision.weights);
  precision.ranges = ranges_.value_or(precision.ranges);
  precision.rounding = rounding_.value_or(precision.rounding);
  precision.group_size = group_size_.value_or(precision.group_size);
  network.set_precision(precision);
  if (group_size_ > 0 && !narrows_later && !detail::has_narrow_weights(network)) {
    throw UsageError(
        "--group-size is for weights of under 8 bits; add --weight-bits 4, for example");
  }
}

}  // namespace tiny::command
