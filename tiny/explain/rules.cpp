#include "rules.h"

#include <fmt/format.h>

namespace tiny::detail {
namespace {

std::string real_rounding(const Quantization& grid) {
  return fmt::format("code = {} + round(real value / {:.6g}), kept within {} to {}",
                     grid.zero_point, grid.scale, grid.min_code, grid.max_code);
}

// Batch norm has no IntegerOp, since freezing folds it away.
LayerRule batch_norm_rule(const Stage& stage, int channel) {
  const auto slot = [&](int i) { return stage.layer->slots[i].tensor->value[channel]; };
  std::string forward = fmt::format(
      "in float, with this channel's stored mean and variance:\n"
      "{:.6g} × (input - {:.6g}) / sqrt({:.6g} + {:g}) + {:.6g}\n",
      slot(0), slot(2), slot(3), std::get<double>(stage.options.at("epsilon")), slot(1));
  if (stage.codes) forward += real_rounding(stage.codes->grid()) + "\n";
  return {{.forward = forward + "freezing folds this into the weights before it",
           .backward = "gradient × the channel's factor, which uses the stored variance",
           .varies_over = {stage.shape.channels}},
          {{Walk::over(stage.shape)}}};
}

}  // namespace

LayerRule rule_of(const Stage& stage, Index at) {
  constexpr const char* in_float = "this layer runs in float, so there are no codes to follow";
  if (!stage.layer && !stage.codes) return {{"a token's number is not rounded", in_float}};
  if (!stage.layer) return {{real_rounding(stage.codes->grid()), in_float}};
  if (stage.kind == &batch_norm_kind) return batch_norm_rule(stage, at.c);
  if (!stage.op) return {{in_float, in_float}};
  LayerRule rule{stage.op->rule(at)};
  for (int i = 0; i < std::ssize(stage.inputs); ++i) rule.reads.push_back(stage.op->reach(i));
  if (stage.kind->training_only) {
    rule.forward = fmt::format("outside training, {} passes every code on", stage.kind_name);
  }
  return rule;
}

std::vector<Source> sources_of(const Run& run, const Stage& stage, const LayerRule& rule,
                               Index at) {
  std::vector<Source> sources;
  for (int input = 0; input < std::ssize(rule.reads); ++input) {
    const auto& [starts, taps] = rule.reads[input];
    const Shape shape = run.stages[stage.inputs[input]].shape;
    const Index start = starts[planar_offset(stage.shape, at)];
    for (int64_t tap = 0; tap < taps.size(); ++tap) {
      if (is_inside(shape, start + taps[tap])) sources.push_back({input, start + taps[tap]});
    }
  }
  return sources;
}

std::optional<RuleSum> rule_sum(const Stage& stage, const std::vector<Source>& sources, Index at) {
  if (!stage.op || !stage.codes) return {};
  std::vector<CodeRead> read;
  read.reserve(sources.size());
  for (const auto& [input, place] : sources) {
    const QuantizedTensor& codes = stage.operands[input];
    read.push_back({input, codes.code(planar_offset(codes.dims.sample(), place))});
  }
  return stage.op->sum(read, at);
}

}  // namespace tiny::detail
