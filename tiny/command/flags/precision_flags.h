#pragma once

#include <map>
#include <optional>

#include "../../graph/network.h"
#include "app.h"

namespace tiny::command {

// The flags that change a network's Precision. What is not given stays as the network has it.
class PrecisionFlags {
 public:
  void declare_for_freezing(CLI::App& app);
  void declare_for_training(CLI::App& app);  // the flags for freezing, and more

  // Whether any of the flags for freezing was given.
  bool are_given() const {
    return bits_ || weight_bits_ || activation_bits_ || weights_ || group_size_ ||
           !layer_bits_.empty();
  }
  bool are_any_given() const { return are_given() || gradient_bits_ || ranges_ || rounding_; }
  const std::optional<Arithmetic>& arithmetic() const { return arithmetic_; }
  bool asks_for_integer() const { return asks_for_integer_; }  // which is no Network's arithmetic
  bool leave_integer_as_it_is() const { return !ranges_ && rounding_ != Rounding::nearest; }
  // `narrows_later` is set if --flash will choose bit widths for the weights.
  void apply_to(Network& network, bool narrows_later = false) const;

 private:
  std::optional<Arithmetic> arithmetic_;
  bool asks_for_integer_ = false;
  std::optional<int> bits_, weight_bits_, activation_bits_, gradient_bits_, group_size_;
  std::map<std::string, int> layer_bits_;
  std::optional<WeightScheme> weights_;
  std::optional<RangeRule> ranges_;
  std::optional<Rounding> rounding_;
};

}  // namespace tiny::command
