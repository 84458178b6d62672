// Writes a recording as the data that page/data.js describes.
#include <bit>
#include <cereal/external/base64.hpp>

#include "../../kernels/base/fail.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/pixels.h"
#include "answers.h"
#include "end_map.h"
#include "html.h"
#include "page.h"
#include "rules.h"

namespace tiny::detail {
namespace {

constexpr int64_t most_values = 10'000'000;  // about 150 MB of page

// The bytes of a JavaScript typed array.
template <class T>
Json typed(const char* type, std::span<const T> values) {
  static_assert(std::endian::native == std::endian::little);
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  return {{"type", type}, {"base64", cereal::base64::encode(bytes, values.size_bytes())}};
}

Json whole_numbers(const std::vector<double>& sums) {
  if (std::any_of(sums.begin(), sums.end(), [](double sum) { return std::abs(sum) > INT32_MAX; })) {
    return typed<double>("Float64", sums);
  }
  return typed<int32_t>("Int32", std::vector<int32_t>(sums.begin(), sums.end()));
}

Json json_of(const Tensor& tensor) {
  return tensor.empty() ? Json() : typed<float>("Float32", {tensor.begin(), tensor.end()});
}

Json json_of(Shape shape) { return {1, shape.channels, shape.height, shape.width}; }
Json json_of(Size size) { return {size.height, size.width}; }
Json json_of(Rescale rescale) {
  return {rescale.multiplier, rescale.shift, int{rescale.rounds_twice}};
}

Json json_of(const Window& window) {
  return {{"kernel", json_of(window.kernel)},
          {"stride", json_of(window.stride)},
          {"dilation", json_of(window.dilation)},
          {"padding", {window.padding.top, window.padding.left}}};
}

Json json_of(Index at) { return {at.n, at.c, at.y, at.x}; }

Json json_of(const Walk& walk) {
  Json loops = Json::array();
  for (const auto& [count, step] : walk.loops)
    loops.push_back({{"count", count}, {"step", json_of(step)}});
  return {{"loops", loops}, {"first", json_of(walk.first)}};
}

Json json_of(const QuantizedTensor& codes) {
  Json grids = Json::array();
  for (const Quantization& grid : codes.grids) {
    grids.push_back({{"scale", grid.scale},
                     {"zero", grid.zero_point},
                     {"min", grid.min_code},
                     {"max", grid.max_code}});
  }
  return {{"dims", {codes.dims.n, codes.dims.c, codes.dims.h, codes.dims.w}},
          {"grids", grids},
          {"codes", typed<uint8_t>(codes.type == CodeType::int8 ? "Int8" : "Uint8", codes.bytes)}};
}

Json json_of(const SideBySide& results) {
  if (results.int8.empty()) return {};
  return {{"int8", json_of(results.int8)},
          {"simulated", json_of(results.simulated)},
          {"float", json_of(results.in_float)}};
}

// Every sum of one pass, from the reference kernel. The page checks its own against these.
Json all_sums(const Stage& stage, Pass pass) {
  const Dims dims = results_of(stage, pass).int8.dims();
  std::vector<double> sums(dims.size());
  for (int64_t i = 0; i < dims.size(); ++i) {
    sums[i] = static_cast<double>(stage.sums->sum(pass, place_of(i, dims.sample())));
  }
  return whole_numbers(sums);
}

// The weights that have terms but get no gradient, as a connection table leaves them out.
std::vector<int64_t> cut_weights(const Stage& stage) {
  const WeightRecord& record = stage.weights;
  std::vector<int64_t> cut;
  for (int64_t i = 0; i < record.master.size(); ++i) {
    if (record.master[i] != 0 || record.gradient.int8[i] != 0) continue;
    const Index at = place_of(i, record.master.dims().sample());
    if (stage.sums->sum(Pass::weight_gradient, at) != 0) cut.push_back(i);
  }
  return cut;
}

Json backward_of(const Stage& stage) {
  const WeightRecord& record = stage.weights;
  const QuantizedTensor& weights = stage.sums->product().weights.codes;
  return {{"gradient", json_of(stage.sums->gradient())},
          {"inputSums", all_sums(stage, Pass::input_gradient)},
          {"weightSums", all_sums(stage, Pass::weight_gradient)},
          {"weightUnits", record.gradient_scales},
          {"floatWeightGradient", json_of(record.gradient.in_float)},
          {"cut", cut_weights(stage)},
          {"master", json_of(record.master)},
          {"updated", json_of(quantize_on(record.updated, weights.grids))["codes"]}};
}

Json product_of(const Stage& stage) {
  const IntegerProduct& product = stage.sums->product();
  const Convolution& conv = product.convolution();
  Json rescales;
  for (int filter = 0; stage.codes && filter < conv.weight_dims().n; ++filter) {
    rescales.push_back(json_of(product.rescale(filter)));
  }
  return {{"input", json_of(conv.input)},
          {"output", json_of(conv.output)},
          {"window", json_of(conv.window)},
          {"groups", conv.groups},
          {"transposed", conv.transposed},
          {"rows", stage.sums->rows()},
          {"weights", json_of(product.weights.codes)},
          {"bias", product.weights.bias},
          {"rescales", rescales},
          {"sums", all_sums(stage, Pass::forward)},
          {"backward", stage.gradient.empty() ? Json() : backward_of(stage)}};
}

// What the rule makes of each output's inputs, if that is an integer.
Json rule_sums(const Run& run, const Stage& stage, const LayerRule& rule) {
  const auto sum_at = [&](int offset, Shape shape) {
    const Index at = place_of(offset, shape);
    return rule_sum(stage, sources_of(run, stage, rule, at), at);
  };
  const std::optional<RuleSum> first = sum_at(0, stage.shape);
  if (!first) return {};
  std::vector<double> values(stage.shape.size());
  for (int i = 0; i < stage.shape.size(); ++i) {
    values[i] = static_cast<double>(sum_at(i, stage.shape).value_or(*first).value);
  }
  Json rescales = Json::array();
  for (int i = 0; i < rule.varies_over.size(); ++i) {
    rescales.push_back(json_of(sum_at(i, rule.varies_over).value_or(*first).rescale));
  }
  return {{"name", first->name},
          {"values", whole_numbers(values)},
          {"rescales", rescales},
          {"zero", first->zero_point ? Json(*first->zero_point) : Json()}};
}

Json rule_json(const Run& run, const Stage& stage) {
  const LayerRule rule = rule_of(stage);
  const Json sums = rule_sums(run, stage, rule);
  Json forward;
  for (int i = 0; i < rule.varies_over.size(); ++i) {
    forward.push_back(rule_of(stage, place_of(i, rule.varies_over)).forward);
  }
  Json reads = Json::array();
  for (const auto& [starts, taps] : rule.reads)
    reads.push_back({{"starts", json_of(starts)}, {"taps", json_of(taps)}});
  return {{"reads", reads},
          {"forward", forward},
          {"dims", json_of(rule.varies_over)},
          {"multipliers", rule.multipliers},
          {"sums", sums},
          {"unrounded", sums.is_null() ? json_of(stage.unrounded) : Json()},
          {"backward", rule.backward}};
}

Json json_of(const Run& run, const Stage& stage) {
  Json operands = Json::array();
  for (const QuantizedTensor& operand : stage.operands) operands.push_back(json_of(operand));
  return {{"name", stage.name},
          {"title", stage.title()},
          {"kind", stage.kind_name},
          {"hasRelu", stage.relu.has_value()},
          {"inputs", stage.inputs},
          {"dims", json_of(stage.shape)},
          {"operands", operands},
          {"output", json_of(stage.output)},
          {"codes", stage.codes ? json_of(*stage.codes) : Json()},
          {"gradient", json_of(stage.gradient)},
          {"inputGradient", json_of(stage.input_gradient)},
          {"product", stage.sums ? product_of(stage) : Json()},
          {"rule", stage.sums ? Json() : rule_json(run, stage)}};
}

// What the network answered, and what the backward pass aimed at.
Json outcome_of(const Run& run) {
  const auto name = [&](int index) { return class_name(run.info, index); };
  Json outcome = {{"loss", run.loss}, {"label", run.label ? Json(name(*run.label)) : Json()}};
  if (run.info.task == Task::classify) {
    const Stage& last = run.stages.back();
    const Answers answers = answers_of(last.output.int8, last.kind->gives);
    const int skipped = answers.probabilities.size() > last.shape.size();  // one sigmoid: class 1
    outcome["probabilities"] =
        std::vector(answers.probabilities.begin() + skipped, answers.probabilities.end());
    outcome["answer"] = name(answers.classes[0]);
    outcome["probability"] = answers.probabilities[answers.classes[0]];
  }
  return outcome;
}

// What the user calls the input's values, or its channels. Empty if they have no names.
std::vector<std::string> input_names(const Run& run) {
  const std::vector<std::string> names = value_names(run.info);
  const Shape shape = run.stages[0].shape;
  const bool fits = std::ssize(names) == shape.size() || std::ssize(names) == shape.channels;
  return fits ? names : std::vector<std::string>();
}

std::vector<std::string> output_names(const Run& run) {
  const Stage& last = run.stages.back();
  if (run.info.task == Task::reconstruct) return input_names(run);
  if (run.info.task == Task::regress && last.shape.pixels() > 1) return {};
  // One sigmoid stands for class 1.
  const int first = last.shape.size() == 1 && last.kind->gives == Gives::probability ? 1 : 0;
  std::vector<std::string> names(last.shape.size());
  for (int i = 0; i < last.shape.size(); ++i) {
    names[i] = run.info.task == Task::classify ? class_name(run.info, first + i)
                                               : target_name(run.info, i);
  }
  return names;
}

// The values of no and of full red, green and blue, if the sample is a colour picture.
Json colour_ranges(const Run& run) {
  const Shape shape = run.stages[0].shape;
  const bool is_colour =
      is_picture(shape) && shape.channels == 3 && run.info.recipe.kind != InputKind::measurements;
  if (!is_colour) return {};
  Json ranges = Json::array();
  for (const Range range : black_and_white(run.info, 3)) ranges.push_back({range.min, range.max});
  return ranges;
}

// One entry for each run of values. On a bent map, each value may lie in another piece.
Json json_of(const EndMap& map) {
  if (map.empty()) return {};
  const int64_t size = map.values.size();
  const int64_t runs = map.scaling.bends.empty()
                           ? std::max(std::ssize(map.scaling.mean), std::ssize(map.offsets.each))
                           : size;
  Json json;
  for (int64_t at = 0; at < size; at += size / runs) {
    const Trace::UserValue user = map.at(at);
    json.push_back({{"mean", user.mean},
                    {"deviation", user.deviation},
                    {"isBent", user.is_bent},
                    {"offset", user.offset}});
  }
  return json;
}

}  // namespace

std::string explore_page(const Recording& recording, const std::string& model_name,
                         const std::string& sample_name) {
  const Run& run = run_of(recording);
  int64_t values = 0;
  for (const Stage& stage : run.stages) {
    values +=
        stage.shape.size() + (stage.sums ? stage.sums->product().weights.codes.dims.size() : 0);
  }
  if (values > most_values) {
    fail("{} values and weights are too many for a page, which holds {}; use tiny step", values,
         most_values);
  }
  Json stages;
  for (const Stage& stage : run.stages) stages.push_back(json_of(run, stage));
  return with_data(explore_html, {{"model", model_name},
                                  {"sample", sample_name},
                                  {"input", json_of(run.input)},
                                  {"output", json_of(run.output)},
                                  {"inputScaling", json_of(input_map(run))},
                                  {"outputScaling", json_of(output_map(run))},
                                  {"task", name_of(run.info.task, task_names)},
                                  {"inputNames", input_names(run)},
                                  {"outputNames", output_names(run)},
                                  {"colourRanges", colour_ranges(run)},
                                  {"outcome", outcome_of(run)},
                                  {"learningRate", run.learning_rate},
                                  {"whyNoBackward", run.why_no_backward},
                                  {"stages", stages}});
}

}  // namespace tiny::detail
