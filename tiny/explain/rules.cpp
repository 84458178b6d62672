#include "rules.h"

#include <fmt/format.h>

namespace tiny::detail {
namespace {

std::string rounding(const std::string& product, int shift, const Quantization& grid) {
  return fmt::format("code = {} + (({} + 2^{}) >> {}), kept within {} to {}", grid.zero_point,
                     product, shift - 1, shift, grid.min_code, grid.max_code);
}

std::string times(const std::string& value, Rescale rescale) {
  return fmt::format("{} × {}{}", value, rescale.multiplier, rescale.rounds_twice ? " ± 2^30" : "");
}

std::string rounding(const char* value, Rescale rescale, const Quantization& grid) {
  return rounding(times(value, rescale), rescale.shift, grid) +
         (rescale.rounds_twice ? "\n± is the sign of what it follows: TensorFlow Lite rounds twice"
                               : "");
}

std::string real_rounding(const Quantization& grid) {
  return fmt::format("code = {} + round(real value / {:.6g}), kept within {} to {}",
                     grid.zero_point, grid.scale, grid.min_code, grid.max_code);
}

constexpr const char* handed_on = "the gradient is handed on unchanged";
constexpr const char* copied = "the code is copied to its new place";

// Each output reads the input at its own place. A side of length 1 serves every place along it.
Reach same_place(Shape input, Shape output) {
  return {{{{output.channels, {.c = input.channels > 1}},
            {output.height, {.y = input.height > 1}},
            {output.width, {.x = input.width > 1}}}}};
}

Reach windows_of(const Pooling& pool) {
  const auto& [kernel, stride, dilation, padding] = pool.window;
  return {
      .starts = {{{pool.output.channels, {.c = 1}},
                  {pool.output.height, {.y = stride.height}},
                  {pool.output.width, {.x = stride.width}}},
                 {.y = -padding.top, .x = -padding.left}},
      .taps = {{{kernel.height, {.y = dilation.height}}, {kernel.width, {.x = dilation.width}}}}};
}

struct RuleOfOp {
  const Stage& stage;
  Index at;

  LayerRule operator()(const ProductOp&) const { return {}; }  // its sums are followed term by term

  LayerRule operator()(const MaxPoolOp& op) const {
    return {
        "the largest code in the window wins\n"
        "a larger code is a larger value, so nothing is rescaled",
        "a window's gradient goes to its first largest input; the others get 0",
        {windows_of(op.pool)}};
  }

  LayerRule operator()(const AverageOp& op) const {
    const auto& [pool, input, output, rescales] = op.average;
    const int divisor = pool.divisor(pool.patch(at.y, at.x));
    const bool from_zero_point = input.zero_point == stage.operands[0].grid().zero_point;
    return {fmt::format("sum = the window's codes, each less {}{}\n"
                        "the multiplier holds the division of an average of {} values\n{}",
                        from_zero_point ? "the zero point " : "TensorFlow Lite's code 0, which is ",
                        input.zero_point, divisor,
                        rounding("sum", op.average.rescale(divisor), output)),
            "each window shares its gradient evenly among its inputs",
            {windows_of(pool)},
            false,
            rescales.size() > 1 ? Shape{1, pool.output.height, pool.output.width} : Shape{},
            std::vector<int32_t>(from_zero_point ? 1 : 0, 1)};
  }

  LayerRule operator()(const UpsampleOp& op) const {
    const Walk copies{{{op.input.channels, {.c = 1}},
                       {op.input.height, {.y = 1}},
                       {op.factor.height, {}},
                       {op.input.width, {.x = 1}},
                       {op.factor.width, {}}}};
    return {copied, "the sum of the gradients of its copies", {{copies}}};
  }

  LayerRule operator()(const ReshapeOp& op) const {
    return {copied, handed_on, {{Walk::over(op.input)}}};
  }

  LayerRule operator()(const PickOp& op) const {
    const Walk picked{{{op.output.channels, op.steps[0]},
                       {op.output.height, op.steps[1]},
                       {op.output.width, op.steps[2]}},
                      op.first};
    return {.forward = copied,
            .backward = "the gradient is handed on to the values that were copied; others get 0",
            .reads = {{picked}}};
  }

  LayerRule operator()(const TfliteAddOp& op) const {
    std::string text = "TensorFlow Lite first brings each input to a common, very fine scale\n";
    for (const auto& [zero_point, rescale] : op.terms) {
      text += fmt::format("term = ({} + 2^{}) >> {}\n",
                          times(fmt::format("(code - {}) × 2^20", zero_point), rescale),
                          rescale.shift - 1, rescale.shift);
    }
    return {text + "sum = the two terms\n" + rounding("sum", op.rescale, op.output), "",
            std::vector(2, Reach{Walk::over(op.shape)})};
  }

  LayerRule operator()(const AddOp& op) const {
    std::string sum;
    for (size_t i = 0; i < op.add.inputs.size(); ++i) {
      sum += fmt::format("{}{} × (code - {})", i > 0 ? " + " : "", op.add.multipliers[i],
                         op.add.inputs[i].zero_point);
    }
    return {.forward = fmt::format(
                "each input has a multiplier that brings it to the output's scale\nsum = {}\n{}",
                sum, rounding("sum", op.add.shift, op.add.output)),
            .backward = "the gradient is handed on, or 0 if the output was cut off",
            .reads = std::vector(op.add.inputs.size(), Reach{Walk::over(op.shape)}),
            .multipliers = op.add.multipliers};
  }

  LayerRule operator()(const MulOp& op) const {
    return {
        .forward = fmt::format("product = (code - {}) × (code - {})\n"
                               "the multiplier holds both inputs' scales, over the output's\n{}",
                               op.a_zero_point, op.b_zero_point,
                               rounding("product", op.rescale, op.output)),
        .backward = "the sum of gradient × the other input, leaving out outputs that were cut off",
        .reads = {same_place(op.a, op.shape), same_place(op.b, op.shape)},
        .reads_other_input = true};
  }

  LayerRule operator()(const ConcatOp& op) const {
    int channels = 0;
    std::vector<Reach> reads;
    for (const Shape input : op.inputs) {
      reads.push_back({{Walk::over(stage.shape).loops, {.c = -channels}}});
      channels += input.channels;
    }
    return {.forward =
                "a table of 256 entries moves the code to the output's scale\n"
                "each entry rescales a distance = code - zero point",
            .backward = handed_on,
            .reads = reads,
            .varies_over = {channels}};
  }

  LayerRule operator()(const TableOp& op) const {
    return {
        "a code has only 256 values, so the function is a table\n"
        "entry = the output's code for f(the real value of the input's code)",
        "gradient × the function's slope at the input, or 0 if the output was cut off",
        {{Walk::over(op.shape)}}};
  }

  LayerRule operator()(const SoftmaxOp& op) const {
    Reach all_channels = same_place({1, stage.shape.height, stage.shape.width}, stage.shape);
    all_channels.taps = {{{stage.shape.channels, {.c = 1}}}};
    return {fmt::format("e = 2^15 × exp(-{:.6g} × (largest code - code)), from a table\n"
                        "share = (e << 16) / the sum of e over the channels\n{}",
                        op.softmax.input.scale,
                        rounding("share", op.softmax.rescale, op.softmax.output)),
            "output × (gradient - the sum of gradient × output), with the output before rounding",
            {all_channels}};
  }
};

struct SumOfOp {
  const Stage& stage;
  const std::vector<Source>& sources;
  Index at;

  int code(Source source) const {
    const QuantizedTensor& codes = stage.operands[source.input];
    return codes.code(planar_offset(codes.dims.sample(), source.at));
  }
  const Quantization& grid(Source source) const { return stage.operands[source.input].grid(); }
  int64_t distance(Source source) const { return code(source) - grid(source).zero_point; }

  std::optional<RuleSum> operator()(const AverageOp& op) const {
    int64_t sum = 0;
    for (const Source source : sources) sum += code(source) - op.average.input.zero_point;
    const Pooling& pool = op.average.pool;
    return RuleSum{"sum", sum, op.average.rescale(pool.divisor(pool.patch(at.y, at.x))),
                   op.average.output.zero_point};
  }

  std::optional<RuleSum> operator()(const TfliteAddOp& op) const {
    return RuleSum{"sum", op.terms[0].of(code(sources[0])) + op.terms[1].of(code(sources[1])),
                   op.rescale};
  }

  std::optional<RuleSum> operator()(const AddOp& op) const {
    int64_t sum = 0;
    for (const Source source : sources) sum += op.add.multipliers[source.input] * distance(source);
    return RuleSum{"sum", sum, {1, op.add.shift}};
  }

  std::optional<RuleSum> operator()(const MulOp& op) const {
    return RuleSum{"product", distance(sources[0]) * distance(sources[1]), op.rescale};
  }

  std::optional<RuleSum> operator()(const ConcatOp&) const {
    return RuleSum{"distance", distance(sources[0]),
                   Rescale::of(double{grid(sources[0]).scale} / stage.codes->grid().scale)};
  }

  std::optional<RuleSum> operator()(const SoftmaxOp& op) const {
    int largest = 0;
    for (const Source source : sources) largest = std::max(largest, code(source));
    const auto e = [&](Source source) -> int64_t {
      return op.softmax.exponentials[largest - code(source)];
    };
    int64_t sum = 0;
    for (const Source source : sources) sum += e(source);
    return RuleSum{"share", (e(sources[at.c]) << 16) / sum, op.softmax.rescale};
  }

  std::optional<RuleSum> operator()(const auto&) const { return {}; }  // the rest rescale nothing
};

// Batch norm has no IntegerOp, since freezing folds it away.
LayerRule batch_norm_rule(const Stage& stage, int channel) {
  const auto slot = [&](int i) { return stage.layer->slots[i].tensor->value[channel]; };
  std::string forward = fmt::format(
      "in float, with this channel's stored mean and variance:\n"
      "{:.6g} × (input - {:.6g}) / sqrt({:.6g} + {:g}) + {:.6g}\n",
      slot(0), slot(2), slot(3), std::get<double>(stage.options.at("epsilon")), slot(1));
  if (stage.codes) forward += real_rounding(stage.codes->grid()) + "\n";
  return {
      .forward = forward + "freezing folds this into the weights before it",
      .backward = "gradient × weight / sqrt(variance + epsilon), or 0 if the output was cut off",
      .reads = {{Walk::over(stage.shape)}},
      .varies_over = {stage.shape.channels}};
}

}  // namespace

LayerRule rule_of(const Stage& stage, Index at) {
  constexpr const char* in_float = "this layer runs in float, so there are no codes to follow";
  if (!stage.layer) return {real_rounding(stage.codes->grid()), in_float};
  if (stage.kind == &batch_norm_kind) return batch_norm_rule(stage, at.c);
  if (!stage.op) return {in_float, in_float};
  LayerRule rule = std::visit(RuleOfOp{stage, at}, *stage.op);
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
      const Index place = start + taps[tap];
      if (place.c < 0 || place.y < 0 || place.x < 0) continue;
      if (place.c >= shape.channels || place.y >= shape.height || place.x >= shape.width) continue;
      sources.push_back({input, place});
    }
  }
  return sources;
}

std::optional<RuleSum> rule_sum(const Stage& stage, const std::vector<Source>& sources, Index at) {
  if (!stage.op || !stage.codes) return {};
  return std::visit(SumOfOp{stage, sources, at}, *stage.op);
}

}  // namespace tiny::detail
