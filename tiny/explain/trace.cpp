// Fills in a Trace. Sums come from the reference kernels, through their observer.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../../kernels/reference/requantize.h"
#include "end_map.h"
#include "rules.h"

namespace tiny::detail {
namespace {

Trace::Place as_place(Index at) { return {at.n, at.c, at.y, at.x}; }

class Tracer {
 public:
  Tracer(const Run& run, int index, Index at, Pass pass)
      : run_(run),
        stage_(run.stages[index]),
        index_(index),
        at_(at),
        pass_(pass),
        offset_(planar_offset(run.dims_of(index, pass).sample(), at)) {}

  Trace trace() {
    const SideBySide& results = results_of(stage_, pass_);
    trace_.layer = stage_.name;
    trace_.kind = stage_.kind_name;
    trace_.fused = stage_.fused;
    trace_.pass = pass_;
    trace_.at = as_place(at_);
    trace_.dims = results.int8.dims();
    trace_.tuned.real = results.int8[offset_];
    if (!results.in_float.empty()) trace_.in_float = results.in_float[offset_];
    if (pass_ == Pass::forward && stage_.codes) {
      trace_.grid = stage_.codes->grid();
      trace_.tuned.code = stage_.codes->code(offset_);
    }

    if (!stage_.sums) {
      pass_ == Pass::forward ? apply_forward_rule() : apply_backward_rule();
      trace_.result = trace_.tuned;
    } else if (pass_ == Pass::forward) {
      sum_output();
    } else {
      pass_ == Pass::input_gradient ? sum_input_gradient() : sum_weight_gradient();
    }
    if (pass_ == Pass::forward && index_ == 0) add_user_value(input_map(run_));
    if (pass_ == Pass::forward && &stage_ == &run_.stages.back()) add_user_value(output_map(run_));
    return std::move(trace_);
  }

 private:
  void add_user_value(const EndMap& map) {
    if (!map.empty()) trace_.in_user_units = map.at(offset_);
  }

  void sum_output() {
    const IntegerProduct& product = stage_.sums->product();
    const int filter = stage_.sums->filter_of(at_);
    const int64_t sum = collect_terms(input(0), weights(product.weights.codes.grid(filter)));
    trace_.bias = product.weights.bias[filter];
    trace_.accumulator = sum + trace_.bias;
    scale_by(static_cast<float>(product.weights.sum_scale(filter, product.input().scale)));
    if (!trace_.grid) {
      const Range bounds = stage_.layer->observer.bounds;
      trace_.result.real = saturate(trace_.result.real, bounds.min, bounds.max);
      return;
    }
    const Rescale rescale = product.rescale(filter);
    const auto requantize = rescale.rounds_twice ? reference::requantize<int64_t, true>
                                                 : reference::requantize<int64_t>;
    const int32_t shift = rescale.shift;
    uint8_t code = 0;
    requantize(&sum, &trace_.bias, &rescale.multiplier, &shift, clamp_of(*trace_.grid, false),
               &code, nullptr, 1);
    trace_.rescale = rescale;
    trace_.result = {code, trace_.grid->real(code)};
  }

  // The weights' scales are in the gradient's codes, so here a weight counts as its bare code.
  void sum_input_gradient() {
    Quantization bare = stage_.sums->product().weights.codes.grid();
    bare.scale = 1;
    trace_.accumulator = collect_terms(gradient(), weights(bare));
    scale_by(stage_.sums->gradient().grid().scale);
  }

  void sum_weight_gradient() {
    const IntegerProduct& product = stage_.sums->product();
    trace_.accumulator = product.convolution().transposed ? collect_terms(gradient(), input(0))
                                                          : collect_terms(input(0), gradient());
    const WeightRecord& record = stage_.weights;
    scale_by(record.gradient_scales[at_.n]);
    const Quantization& grid = product.weights.codes.grid(at_.n);
    trace_.update = {.learning_rate = run_.learning_rate,
                     .grid = grid,
                     .before = record.master[offset_],
                     .after = record.updated[offset_],
                     .code_before = product.weights.codes.code(offset_),
                     .code_after = grid.code(record.updated[offset_])};
    if (!record.in_integers) return;
    const IntegerUpdate& done = *record.in_integers;
    const auto [multiplier, shift] = done.paces[at_.n];
    const int64_t random = done.fractions[at_.n];
    trace_.update->code_after = done.codes.code(offset_);
    trace_.integer_update = {done.exponent,
                             multiplier,
                             shift,
                             random,
                             (trace_.accumulator * multiplier + random) >> shift,
                             done.low_before[offset_],
                             done.low_after[offset_]};
  }

  void scale_by(float scale) {
    trace_.scale = scale;
    trace_.result.real = static_cast<float>(trace_.accumulator) * scale;
  }

  // The operands are in the order in which the kernel shows its factors.
  int64_t collect_terms(Trace::Operand first, Trace::Operand second) {
    trace_.operands = {std::move(first), std::move(second)};
    int64_t before = 0;
    return stage_.sums->sum(
        pass_, at_, [&](const Factor<uint8_t>& a, const Factor<uint8_t>& b, int64_t sum) {
          trace_.terms.push_back({reading(0, a), reading(1, b), sum - before, sum});
          before = sum;
        });
  }

  Trace::Reading reading(int operand, const Factor<uint8_t>& factor) const {
    const Trace::Operand& from = trace_.operands[operand];
    Index at = factor.at;
    if (from.role == "input") at = stage_.sums->input_place(at);
    if (from.role == "gradient") at = stage_.sums->output_place(at);
    const float real = factor.is_padding ? 0 : from.values(at.n, at.c, at.y, at.x);
    return {operand, as_place(at), static_cast<int>(factor.value), real, factor.is_padding};
  }

  void apply_forward_rule() {
    const LayerRule rule = rule_of(stage_, at_);
    const std::vector<Source> sources = sources_of(run_, stage_, rule, at_);
    trace_.rule = rule.forward + worked_out(sources);
    if (index_ == 0) {
      trace_.operands = {{"input", run_.input}};
      trace_.readings = {{0, trace_.at, 0, run_.input[offset_]}};
      return;
    }
    for (int i = 0; i < std::ssize(stage_.inputs); ++i) trace_.operands.push_back(input(i));
    for (const Source source : sources) read_input(source);
  }

  // More lines for the rule, with this value's own numbers.
  std::string worked_out(const std::vector<Source>& sources) const {
    if (!stage_.codes) return "";
    Quantization grid = stage_.codes->grid();
    std::string text;
    double steps = 0;
    if (const auto sum = rule_sum(stage_, sources, at_)) {
      grid.zero_point = sum->zero_point.value_or(grid.zero_point);
      steps = static_cast<double>(sum->rescale.apply(sum->value));
      text = fmt::format("\nhere the {} is {}, which rescales to {}", sum->name, sum->value, steps);
    } else if (!stage_.unrounded.empty()) {
      const float real = stage_.unrounded[offset_];
      steps = std::nearbyint(real / grid.scale) + 0.0;  // never -0
      text = fmt::format("\nhere the real value is {:.6g}, or {:.3f} steps of the output", real,
                         real / grid.scale);
      if (stage_.relu && real < 0) return text + "\nthe ReLU makes that 0";
    }
    const double code = steps + grid.zero_point;
    if (code >= grid.min_code && code <= grid.max_code) return text;
    return text + fmt::format("\ncode {} lies outside {} to {}: {}", code, grid.min_code,
                              grid.max_code,
                              stage_.relu && steps < 0 ? "this is the ReLU" : "it is clipped");
  }

  // The operand with this input's number must be that input.
  void read_input(Source source) {
    const Tensor& values = trace_.operands[source.input].values;
    const int64_t offset = planar_offset(values.dims().sample(), source.at);
    const int code = stage_.operands.empty() ? 0 : stage_.operands[source.input].code(offset);
    trace_.readings.push_back({source.input, as_place(source.at), code, values[offset]});
  }

  // Lists the gradients of the outputs that read this input.
  void apply_backward_rule() {
    const LayerRule rule = rule_of(stage_);
    trace_.rule = rule.backward;
    trace_.operands = {gradient()};
    if (rule.reads_other_input) trace_.operands.push_back(input(1));
    for (int offset = 0; offset < stage_.shape.size(); ++offset) {
      const Index output = place_of(offset, stage_.shape);
      const std::vector<Source> sources = sources_of(run_, stage_, rule, output);
      for (const auto [i, at] : sources) {
        if (i != 0 || at != at_) continue;
        trace_.readings.push_back({0, as_place(output), 0, stage_.gradient[offset]});
        if (rule.reads_other_input) read_input(sources[1]);
      }
    }
  }

  Trace::Operand input(int i) const {
    const Stage& from = run_.stages[stage_.inputs[i]];
    if (stage_.operands.empty()) return {"input", from.output.int8, {}, from.name};
    return {"input", dequantize(stage_.operands[i]), stage_.operands[i].grid(), from.name};
  }

  Trace::Operand weights(const Quantization& grid) const {
    return {"weight", dequantize(stage_.sums->product().weights.codes), grid};
  }

  Trace::Operand gradient() const {
    Trace::Operand operand{"gradient", stage_.gradient, {}, {}, Pass::input_gradient};
    if (stage_.sums) {
      operand.values = stage_.sums->real_gradient();
      operand.grid = stage_.sums->gradient().grid();
    }
    // Only a layer's first input has its share recorded, and several shares are added up.
    int64_t shares = 0;
    for (const Stage& reader : run_.stages) {
      if (reader.input_gradient.int8.empty()) continue;
      shares += std::count(reader.inputs.begin(), reader.inputs.end(), index_);
      if (reader.inputs[0] == index_) operand.layer = reader.name;
    }
    if (shares > 1) operand.layer.clear();
    return operand;
  }

  const Run& run_;
  const Stage& stage_;
  int index_;
  Index at_;
  Pass pass_;
  int64_t offset_;
  Trace trace_;
};

}  // namespace

Trace trace_of(const Run& run, int stage, Index at, Pass pass) {
  return Tracer(run, stage, at, pass).trace();
}

}  // namespace tiny::detail
