// The short version, for layers that do not sum products: what they read, and their rule in words.
#pragma once

#include "run.h"

namespace tiny::detail {

struct LayerRule : OpRule {
  std::vector<Reach> reads = {};  // one for each input; none if they are not known
};
LayerRule rule_of(const Stage& stage, Index at = {});

struct Source {
  int input;  // which of the layer's
  Index at;
};
std::vector<Source> sources_of(const Run& run, const Stage& stage, const LayerRule& rule, Index at);

std::optional<RuleSum> rule_sum(const Stage& stage, const std::vector<Source>& sources, Index at);

}  // namespace tiny::detail
