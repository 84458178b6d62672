// Writes a recording as the data that page/data.js describes.
#include <bit>
#include <cereal/external/base64.hpp>
#include <map>
#include <numeric>

#include "../../kernels/base/fail.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/pixels.h"
#include "../model/sound_settings.h"
#include "../model/sound_tables.h"
#include "answers.h"
#include "attention_maps.h"
#include "end_map.h"
#include "html.h"
#include "mask_view.h"
#include "page.h"
#include "text_sample.h"
#include "working.h"

namespace tiny::detail {
namespace {

constexpr int64_t most_values = 10'000'000;  // about 150 MB of page

// The bytes of a JavaScript typed array.
template <class T>
Json typed(const char* type, const std::vector<double>& numbers) {
  static_assert(std::endian::native == std::endian::little);
  const std::vector<T> values(numbers.begin(), numbers.end());
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  return {{"type", type}, {"base64", cereal::base64::encode(bytes, values.size() * sizeof(T))}};
}

// In the smallest type that holds all of the numbers exactly.
Json typed(const std::vector<double>& numbers) {
  const auto are_whole = [&](double low, double high) {
    return std::all_of(numbers.begin(), numbers.end(),
                       [&](double x) { return x >= low && x <= high && x == std::trunc(x); });
  };
  if (are_whole(0, UINT8_MAX)) return typed<uint8_t>("Uint8", numbers);
  if (are_whole(INT8_MIN, INT8_MAX)) return typed<int8_t>("Int8", numbers);
  if (are_whole(INT32_MIN, INT32_MAX)) return typed<int32_t>("Int32", numbers);
  const auto is_float = [](double x) { return x == static_cast<float>(x); };
  return std::all_of(numbers.begin(), numbers.end(), is_float) ? typed<float>("Float32", numbers)
                                                               : typed<double>("Float64", numbers);
}

Json json_of(Dims dims) { return {dims.n, dims.c, dims.h, dims.w}; }
Json json_of(Index at) { return {at.n, at.c, at.y, at.x}; }

Json json_of(const Route& route) {
  Json loops = Json::array();
  for (const auto& [count, step] : route.walk.loops) {
    loops.push_back({{"count", count}, {"step", json_of(step)}});
  }
  return {{"loops", loops},
          {"first", json_of(route.walk.first)},
          {"dims", json_of(route.dims)},
          {"operand", route.operand}};
}

// Whether each output is made from the input at its own offset alone, and so keeps its name.
bool keeps_names(const Run& run, const Stage& stage, const Working& forward) {
  const int size = stage.shape.size();
  if (stage.inputs.size() != 1 || size != std::ssize(value_names(run.info))) return false;
  for (int offset = 0; offset < size; ++offset) {
    const std::vector<Trace::Term> terms = terms_of(forward, offset);
    if (terms.size() != 1) return false;
    const auto [n, c, y, x] = terms[0].first.at;
    if (planar_offset(run.stages[stage.inputs[0]].shape, {n, c, y, x}) != offset) return false;
  }
  return true;
}

// A text model has so many weights that their gradients would make most of its page.
std::string why_page_has_no_backward(const Run& run) {
  if (run.tokens.empty() || !run.why_no_backward.empty()) return run.why_no_backward;
  return "the page of a text model leaves the gradients out, to stay small; tiny step shows them";
}

// An array or a formula is written once, however often it is used. It is referred to by number.
class PageWriter {
 public:
  explicit PageWriter(const Run& run) : run_(run) {}

  Json arrays = Json::array(), formulas = Json::array();

  Json array(const std::vector<double>& numbers) {
    const auto [entry, is_new] = array_numbers_.emplace(typed(numbers), arrays.size());
    if (is_new) arrays.push_back(entry->first);
    return {{"array", entry->second}};
  }
  Json array(const Tensor& tensor) {
    return tensor.empty() ? Json() : array(std::vector<double>(tensor.begin(), tensor.end()));
  }
  // Values that lie exactly on the grid of `like` are written as codes, which take a quarter of the
  // room. Often the page has those codes already.
  Json array(const Tensor& tensor, const QuantizedTensor* like) {
    if (!like || tensor.empty()) return array(tensor);
    const Quantization& grid = like->grid();
    std::vector<double> numbers(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int code = grid.code(tensor[i]);
      if (grid.real(code) != tensor[i]) return array(tensor);
      numbers[i] = code;
    }
    return {{"realsOf", array(numbers)}, {"scale", grid.scale}, {"zero", grid.zero_point}};
  }

  Json stage(int index) {
    const Stage& stage = run_.stages[index];
    const Working forward = working_of(run_, index, Pass::forward);
    Json passes = {{"forward", sheet(index, Pass::forward, forward)}};
    for (const auto& [name, pass] :
         {std::pair{"input", Pass::input_gradient}, {"weight", Pass::weight_gradient}}) {
      if (!why_page_has_no_backward(run_).empty() || results_of(stage, pass).int8.empty()) continue;
      passes[name] = sheet(index, pass, working_of(run_, index, pass));
    }
    return {{"name", stage.name},
            {"title", stage.title()},
            {"kind", stage.kind_name},
            {"hasRelu", stage.relu.has_value()},
            {"keepsNames", keeps_names(run_, stage, forward)},
            {"inputs", stage.inputs},
            {"dims", json_of(batch_of(1, stage.shape))},
            {"codes", stage.codes ? codes(*stage.codes) : Json()},
            {"weights", stage.sums ? codes(stage.sums->product().weights.codes) : Json()},
            {"maps", attention_shape_of(stage) ? maps(stage) : Json()},
            {"passes", passes}};
  }

 private:
  Json maps(const Stage& stage) {
    const Tensor weights = attention_maps(stage);
    return {{"dims", json_of(weights.dims())}, {"values", array(weights)}};
  }

  Json codes(const QuantizedTensor& tensor) {
    Json grids = Json::array();
    for (const Quantization& grid : tensor.grids) {
      grids.push_back({{"scale", grid.scale},
                       {"zero", grid.zero_point},
                       {"min", grid.min_code},
                       {"max", grid.max_code}});
    }
    std::vector<double> numbers(tensor.dims.size());
    for (int64_t i = 0; i < tensor.dims.size(); ++i) numbers[i] = tensor.code(i);
    return {{"dims", json_of(tensor.dims)}, {"grids", grids}, {"codes", array(numbers)}};
  }

  Json operand(int index, const Working::Operand& read) {
    const auto& [role, values, grid, layer, pass] = read.tensor;
    Json from, owner;
    if (!layer.empty()) {
      from = {{"stage", run_.find(layer)}, {"pass", pass == Pass::forward ? "forward" : "input"}};
    }
    if (role != "weight") owner = role != "gradient" && !layer.empty() ? run_.find(layer) : index;
    return {{"role", role},
            {"dims", json_of(values.dims())},
            {"values", role == "weight" ? Json() : array(values, read.codes)},
            {"codes", read.codes ? codes(*read.codes) : Json()},
            {"owner", owner},
            {"from", from}};
  }

  // Looks up a recorded number for every result. If the results share it in runs of equal length,
  // such as the channels of an output, it is stored once for each run.
  Json recorded(const Formula::Lookup& lookup) {
    std::vector<double> numbers(results_);
    int64_t run = results_;
    for (int64_t i = 0; i < results_; ++i) {
      numbers[i] = lookup(i);
      if (i > 0 && numbers[i] != numbers[i - 1]) run = std::gcd(run, i);
    }
    for (int64_t i = 0; i < results_ / run; ++i) numbers[i] = numbers[i * run];
    numbers.resize(results_ / run);
    return {"recorded", array(numbers), run};
  }

  size_t formula(const Formula& it) {
    const Formula::Node& node = it.node();
    if (formula_numbers_.contains(&node)) return formula_numbers_[&node];
    Json json = node.lookup ? recorded(node.lookup) : Json::array({node.operation});
    if (node.operation == "constant") json.push_back(node.constant);
    if (node.operation == "list") json.push_back(array(node.numbers));
    for (const Formula& argument : node.arguments) json.push_back(formula(argument));
    formulas.push_back(json);
    return formula_numbers_[&node] = formulas.size() - 1;
  }

  Json sentence(const Sentence& it) {
    Json values = Json::array();
    for (const Formula& value : it.values) values.push_back(formula(value));
    return {
        {"name", it.name}, {"texts", it.texts}, {"values", values}, {"which", formula(it.which)}};
  }

  Json table(const WorkTable& it) {
    Json columns = Json::array();
    for (const auto& [heading, cells] : it.columns) {
      columns.push_back({{"heading", heading}, {"cells", formula(cells)}});
    }
    return {{"about", sentence(it.about)},
            {"columns", columns},
            {"operand", it.operand},
            {"offsets", formula(it.offsets)},
            {"listsSteps", it.lists_steps}};
  }

  Json sheet(int index, Pass pass, const Working& working) {
    const SideBySide& results = results_of(run_.stages[index], pass);
    const std::optional<QuantizedTensor>& own = run_.stages[index].codes;
    const QuantizedTensor* like = own && pass == Pass::forward ? &*own : nullptr;
    results_ = results.int8.size();
    formula_numbers_.clear();
    Json operands = Json::array(), nests = Json::array(), steps = Json::array();
    Json tables = Json::array();
    for (const Working::Operand& read : working.operands) operands.push_back(operand(index, read));
    for (const LoopNest& nest : working.nests) {
      nests.push_back({{"results", json_of(nest.results)}, {"multiplier", nest.multiplier}});
      for (const Route& factor : nest.factors) nests.back()["factors"].push_back(json_of(factor));
    }
    for (const WorkTable& one : working.tables) tables.push_back(table(one));
    for (const Sentence& step : working.steps) steps.push_back(sentence(step));
    return {{"dims", json_of(run_.dims_of(index, pass))},
            {"int8", array(results.int8, like)},
            // The simulated gradients of the weights would make the page a fifth larger.
            {"simulated", pass == Pass::weight_gradient ? Json() : array(results.simulated, like)},
            {"float", array(results.in_float)},
            {"operands", operands},
            {"nests", nests},
            {"multiplies", working.multiplies},
            {"isTurned", working.is_turned},
            {"tables", tables},
            {"key", working.key ? Json(formula(*working.key)) : Json()},
            {"steps", steps},
            {"agrees", working.agrees ? Json(formula(*working.agrees)) : Json()},
            {"unrounded", working.unrounded ? Json(formula(*working.unrounded)) : Json()}};
  }

  const Run& run_;
  std::map<Json, size_t> array_numbers_;
  int64_t results_ = 0;                                     // how many the current sheet has
  std::map<const Formula::Node*, size_t> formula_numbers_;  // of the current sheet
};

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
  if (run.info.task == Task::generate) {
    const Answers next = next_token_of(run);
    outcome["answer"] = quoted_token(name(next.classes[0]));
    outcome["probability"] = next.probabilities[next.classes[0]];
  }
  return outcome;
}

// What the user calls the input's values, or its channels. Empty if they have no names.
std::vector<std::string> input_names(const Run& run) {
  const std::vector<std::string> names = value_names(run.info);
  const Shape shape = run.stages[0].shape;
  // A table's row may hold a whole signal. A plot then says more than the columns' names, but it
  // cannot show an offset for each column.
  const bool is_plotted = is_signal(shape) && shape.pixels() >= 8 && input_map(run).offsets.empty();
  const bool fits =
      (std::ssize(names) == shape.size() && !is_plotted) || std::ssize(names) == shape.channels;
  return fits ? names : std::vector<std::string>();
}

std::vector<std::string> output_names(const Run& run) {
  const Stage& last = run.stages.back();
  if (run.info.task == Task::generate || run.info.task == Task::segment) return {};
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

// For a colour picture: the input values of darkest and brightest red, green and blue.
Json colour_ranges(const Run& run) {
  const Shape shape = run.stages[0].shape;
  const bool is_colour =
      is_picture(shape) && shape.channels == 3 && run.info.recipe.kind != InputKind::measurements;
  if (!is_colour) return {};
  Json ranges = Json::array();
  for (const Range range : black_and_white(run.info, 3)) ranges.push_back({range.min, range.max});
  return ranges;
}

// For a sound model: where each feature lies in the input, and its time and its frequency.
Json sound_axes(const Run& run) {
  if (!run.info.recipe.sound) return {};
  const SoundFeatures& features = *run.info.recipe.sound;
  const FeatureSteps steps = feature_steps(features, run.stages[0].shape);
  Json seconds, hertz;
  for (int frame = 0; frame < features.frames(); ++frame) {
    const double middle = frame * features.frame_step + features.frame_length / 2.0;
    seconds.push_back(middle / features.sample_rate);
  }
  for (int band = 0; band < features.mel_bands && features.coefficients == 0; ++band) {
    hertz.push_back(peak_of_band(features, band));
  }
  return {{"about", features_in_words(features)},
          {"seconds", seconds},
          {"frameSeconds", 1.0 * features.frame_step / features.sample_rate},
          {"hertz", hertz},
          {"values", features.values_in_frame()},
          {"frameStep", steps.frame},
          {"valueStep", steps.value}};
}

}  // namespace

std::string explore_page(const Recording& recording, const std::string& model_name,
                         const std::string& sample_name) {
  std::optional<MaskView> view;
  if (run_of(recording).info.task == Task::segment) view = mask_view_of(run_of(recording));
  const Run& run = run_of(view && view->middle ? *view->middle : recording);
  int64_t values = 0;
  for (const Stage& stage : run.stages) {
    values +=
        stage.shape.size() + (stage.sums ? stage.sums->product().weights.codes.dims.size() : 0);
    if (const AttentionShape* shape = attention_shape_of(stage)) {
      values += int64_t{shape->heads} * shape->steps * shape->steps;
    }
  }
  if (values > most_values) {
    fail("the model has {} values and weights, but a page holds at most {}; use {}", values,
         most_values, run.tokens.empty() ? "tiny step" : "a shorter text, or tiny step");
  }
  PageWriter writer(run);
  Json stages;
  for (int i = 0; i < std::ssize(run.stages); ++i) stages.push_back(writer.stage(i));
  const Json input = writer.array(run.input), output = writer.array(run.output);
  Json tokens = Json::array();
  for (const std::string& token : run.tokens) tokens.push_back(quoted_token(token));
  Json mask;
  if (view) {
    mask = {{"height", view->shape.height},
            {"width", view->shape.width},
            {"top", view->top},
            {"left", view->left},
            {"names", view->names},
            {"picture", view->picture},
            {"classes", std::vector<int>(view->classes.begin(), view->classes.end())}};
  }
  return with_data(explore_html, {{"model", model_name},
                                  {"sample", sample_name},
                                  {"input", input},
                                  {"output", output},
                                  {"isScaled", !input_map(run).empty()},
                                  {"inputOffsets", input_map(run).offsets.each},
                                  {"outputOffsets", output_map(run).offsets.each},
                                  {"task", name_of(run.info.task, task_names)},
                                  {"inputNames", input_names(run)},
                                  {"outputNames", output_names(run)},
                                  {"colourRanges", colour_ranges(run)},
                                  {"outcome", outcome_of(run)},
                                  {"tokens", tokens},
                                  {"sound", sound_axes(run)},
                                  {"mask", mask},
                                  {"firstStage", run.first_to_show()},
                                  {"whyNoBackward", why_page_has_no_backward(run)},
                                  {"stages", stages},
                                  {"arrays", writer.arrays},
                                  {"formulas", writer.formulas}});
}

}  // namespace tiny::detail
