#include "wrong_sum.h"

#include <cmath>

#include "../explain/recording.h"

namespace tiny::lab {
namespace {

using command::Json;

// The factors are codes minus their zero points.
Json terms_with_mistake(const Trace& trace, Mistake mistake) {
  const int input_zero = trace.operands[0].grid.value_or(Quantization{}).zero_point;
  const int weight_zero = trace.operands[1].grid.value_or(Quantization{}).zero_point;
  Json list = Json::array();
  int64_t mistaken_sum = 0;
  for (const Trace::Term& term : trace.terms) {
    const bool is_padding = term.first.is_padding;
    const int input = is_padding ? 0 : term.first.code - input_zero;
    const int weight = term.second.code - weight_zero;
    const int mistaken_input = is_padding && mistake == Mistake::padding ? -input_zero : input;
    const int64_t unwrapped = mistaken_sum + mistaken_input * weight;
    mistaken_sum = mistake == Mistake::narrow_accumulator ? in_16_bits(unwrapped) : unwrapped;
    list.push_back({{"input", input},
                    {"weight", weight},
                    {"sum", term.sum},
                    {"mistaken_input", mistaken_input},
                    {"mistaken_sum", mistaken_sum},
                    {"goes_wrong", mistaken_input != input || mistaken_sum != unwrapped}});
  }
  return list;
}

Json outcome_as_json(const Outcome& outcome, const Trace& trace, bool adds_half) {
  const Rescale rescale = trace.rescale.value_or(Rescale{});
  const int64_t accumulator = outcome.sum + trace.bias;
  const std::string product = detail::times_in_words(
      std::to_string(accumulator),
      {rescale.multiplier, rescale.shift, adds_half && rescale.rounds_twice});
  const std::string half = adds_half ? fmt::format(" + 2^{}", rescale.shift - 1) : "";
  return {{"sum", outcome.sum},
          {"accumulator", accumulator},
          {"exact", std::ldexp(1.0 * accumulator * rescale.multiplier, -rescale.shift)},
          {"formula", fmt::format("({}{}) >> {}", product, half, rescale.shift)},
          {"steps", outcome.steps},
          {"code", outcome.code},
          {"real", trace.grid.value_or(Quantization{}).real(outcome.code)}};
}

}  // namespace

Json first_wrong_sum(const FrozenModel& model, const std::vector<LayerDamage>& layers,
                     Mistake mistake, const Dataset& samples) {
  for (const LayerDamage& layer : layers) {
    if (!layer.worst) continue;
    const auto& [sample, at, right, mistaken] = *layer.worst;
    const detail::FrozenGraph& graph = detail::graph_of(model);
    const std::string& name = graph.wiring[layer.link].name;
    const Tensor input = samples.batches(1, model.info()).at(sample).images;
    const Trace trace = Recording(model, input).trace(name, {at.c, at.y, at.x});
    const Rescale rescale = trace.rescale.value_or(Rescale{});
    const Quantization& grid = graph.grid(layer.link);
    const bool truncates = mistake == Mistake::truncation;
    return {{"layer", name},
            {"sample", sample},
            {"at", {at.c, at.y, at.x}},
            {"terms", truncates ? Json::array() : terms_with_mistake(trace, mistake)},
            {"bias", trace.bias},
            {"factor", std::ldexp(rescale.multiplier, -rescale.shift)},
            {"zero_point", grid.zero_point},
            {"codes", {grid.min_code, grid.max_code}},
            {"right", outcome_as_json(right, trace, true)},
            {"mistaken", outcome_as_json(mistaken, trace, !truncates)}};
  }
  return {};
}

}  // namespace tiny::lab
