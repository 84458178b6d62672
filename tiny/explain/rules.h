// The short version, for layers that do not sum products: what they read, and their rule in words.
#pragma once

#include "../../kernels/base/walk.h"
#include "run.h"

namespace tiny::detail {

// The texts have this layer's numbers filled in. A line break separates their steps.
struct LayerRule {
  std::string forward, backward;
  std::vector<Reach> reads = {};   // one for each input; none if they are not known
  bool reads_other_input = false;  // in backward
  Shape varies_over = {};          // the sides along which the forward text or the rescale differs
  // If it adds up codes less their zero points: what those of each input are multiplied by.
  std::vector<int32_t> multipliers = {};
};
LayerRule rule_of(const Stage& stage, Index at = {});

struct Source {
  int input;  // which of the layer's
  Index at;
};
std::vector<Source> sources_of(const Run& run, const Stage& stage, const LayerRule& rule, Index at);

// The one integer that a rule makes of the codes that it read, and then rescales to the output's.
struct RuleSum {
  const char* name;  // in the rule's text
  int64_t value;
  Rescale rescale;
  std::optional<int> zero_point = {};  // that is added after it, if not the output's
};
std::optional<RuleSum> rule_sum(const Stage& stage, const std::vector<Source>& sources, Index at);

}  // namespace tiny::detail
