#include "precision_flags.h"

#include "../../../layers/describe/names.h"
#include "../../graph/widths.h"

namespace tiny::command {

void PrecisionFlags::declare_for_freezing(Arguments& arguments) {
  arguments.integer("--bits", bits_, 2, 8,
                    "Of weights and activations, 2 to 8 (the model's, or 8)");
  arguments.integer("--weight-bits", weight_bits_, 2, 8, "The width of weights alone");
  arguments.add({"--layer-bits", "LAYER=N,...", "The width of some layers' weights",
                 [this](const std::string& text) {
                   for (const std::string& pair : split_at(text, ",")) {
                     const size_t sign = pair.rfind('=');
                     if (sign == pair.npos) detail::fail("expected LAYER=N, got \"{}\"", pair);
                     layer_bits_[pair.substr(0, sign)] = parse_integer(pair.substr(sign + 1), 2, 8);
                   }
                 }});
  arguments.integer("--activation-bits", activation_bits_, 2, 8, "The width of activations alone");
  arguments.choice<WeightScheme>("--weights", weights_, detail::weight_scheme_names,
                                 "A scale a filter, or a range a layer (per-channel)");
}

void PrecisionFlags::declare_for_training(Arguments& arguments) {
  arguments.add({"--arithmetic", "float|simulated|int8|integer",
                 "How it computes (the model's own, or int8);\ninteger has no float, and writes a "
                 "frozen model",
                 [this](const std::string& text) {
                   constexpr auto names = detail::words("float", "simulated", "int8", "integer");
                   const auto chosen =
                       static_cast<Arithmetic>(detail::index_of("value", text, names));
                   asks_for_integer_ = text == "integer";
                   arithmetic_ = asks_for_integer_ ? std::nullopt : std::optional(chosen);
                 }});
  declare_for_freezing(arguments);
  arguments.integer("--gradient-bits", gradient_bits_, 2, 8, "The width of gradients (8)");
  arguments.choice<RangeRule>("--ranges", ranges_, detail::range_rule_names,
                              "This batch's range, or a moving average (dynamic)");
  arguments.choice<Rounding>("--rounding", rounding_, detail::rounding_names,
                             "How gradients are rounded (stochastic)");
}

void PrecisionFlags::apply_to(Network& network) const {
  if (!layer_bits_.empty()) network = detail::with_widths(network, layer_bits_);
  Precision precision = network.precision();
  // Widths mean nothing in float, so they bring int8 with them.
  const bool leaves_float = are_any_given() && precision.arithmetic == Arithmetic::float32;
  precision.arithmetic =
      arithmetic_.value_or(leaves_float ? Arithmetic::int8 : precision.arithmetic);
  precision.weight_bits = weight_bits_.value_or(bits_.value_or(precision.weight_bits));
  precision.activation_bits = activation_bits_.value_or(bits_.value_or(precision.activation_bits));
  precision.gradient_bits = gradient_bits_.value_or(precision.gradient_bits);
  precision.weights = weights_.value_or(precision.weights);
  precision.ranges = ranges_.value_or(precision.ranges);
  precision.rounding = rounding_.value_or(precision.rounding);
  network.set_precision(precision);
}

}  // namespace tiny::command
