// Writes a recording as the data that page/data.js describes.
#include <algorithm>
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
#include "page_arrays.h"
#include "text_sample.h"
#include "working.h"

namespace tiny::detail {
namespace {

constexpr int64_t most_values = 10'000'000;     // about 150 MB of page
constexpr int64_t room_for_labels = 1'500'000;  // in bytes, for the backward passes of other labels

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

// A text model has so many weights that their gradients would make most of its page.
std::string why_page_has_no_backward(const Run& run) {
  if (run.tokens.empty() || !run.why_no_backward.empty()) return run.why_no_backward;
  return "the page of a text model leaves the gradients out, to stay small; tiny step shows them";
}

// What all passes of a page share. An array or a formula is written once, however often it is used.
struct PageStore {
  PageArrays arrays;
  Json formulas = Json::array();
  std::map<std::string, size_t> formula_numbers;  // by their JSON
};

class PageWriter {
 public:
  PageWriter(const Run& run, PageStore& store) : run_(run), store_(store), arrays_(store.arrays) {}

  // With its forward pass alone.
  Json stage(int index) {
    const Stage& stage = run_.stages[index];
    const bool has_names = stage.shape.size() == std::ssize(value_names(run_.info));
    std::vector<double> origins;
    origins.reserve(stage.origins.size());
    for (const ValueOrigin origin : stage.origins) origins.push_back(static_cast<int>(origin));
    Json relu;
    if (const auto top = stage.relu_top(); stage.relu) {
      relu = {{"top", top ? Json(*top) : Json()}, {"isUnnamed", stage.has_unnamed_relu()}};
    }
    return {{"name", stage.name},
            {"title", stage.title()},
            {"kind", stage.kind_name},
            {"relu", relu},
            {"keepsNames", has_names && keeps_places(run_, index)},
            {"origins", origins.empty() ? Json() : arrays_.add(origins)},
            {"inputs", stage.inputs},
            {"dims", json_of(batch_of(1, stage.shape))},
            {"codes", stage.codes ? codes(*stage.codes) : Json()},
            {"weights", stage.sums ? codes(stage.sums->product().weights.codes) : Json()},
            {"maps", attention_shape_of(stage) ? maps(stage) : Json()},
            {"passes", {{"forward", sheet(index, Pass::forward)}}}};
  }

  // For each stage, the passes of its gradients.
  Json backward_passes() {
    Json all = Json::array();
    for (int index = 0; index < std::ssize(run_.stages); ++index) {
      const Stage& stage = run_.stages[index];
      Json& passes = all.emplace_back(Json::object());
      if (!why_page_has_no_backward(run_).empty()) continue;
      if (!stage.input_gradient.int8.empty()) passes["input"] = sheet(index, Pass::input_gradient);
      if (stage.weights.gradient.int8.empty()) continue;
      if (stage.sums) offer_factors(stage);
      passes["weight"] = sheet(index, Pass::weight_gradient);
    }
    return all;
  }

 private:
  // In a fully connected layer, a weight's gradient is one gradient times one input.
  void offer_factors(const Stage& stage) {
    using Numbers = PageArrays::Numbers;
    const auto centred = [](const QuantizedTensor& tensor) {
      Numbers numbers(tensor.dims.size());
      for (int64_t i = 0; i < tensor.dims.size(); ++i)
        numbers[i] = tensor.code(i) - tensor.grid().zero_point;
      return numbers;
    };
    const auto listed = [](const auto& values) { return Numbers(values.begin(), values.end()); };
    const WeightRecord& record = stage.weights;
    if (stage.shape.size() != record.master.dims().n) return;
    arrays_.offer_factors(record.gradient.int8, centred(stage.sums->gradient()),
                          centred(stage.operands[0]), listed(record.gradient_scales));
    arrays_.offer_factors(record.gradient.in_float, listed(record.output_gradient_in_float),
                          listed(run_.stages[stage.inputs[0]].output.in_float),
                          Numbers(stage.shape.size(), 1));
  }

  Json maps(const Stage& stage) {
    const Tensor weights = attention_maps(stage);
    return {{"dims", json_of(weights.dims())}, {"values", arrays_.add(weights)}};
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
    return {{"dims", json_of(tensor.dims)}, {"grids", grids}, {"codes", arrays_.add(numbers)}};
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
            {"values", role == "weight" ? Json() : arrays_.add(values, read.codes)},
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
    return {"recorded", arrays_.add(numbers), run};
  }

  size_t formula(const Formula& it) {
    const Formula::Node& node = it.node();
    if (formula_numbers_.contains(&node)) return formula_numbers_[&node];
    Json json = node.lookup ? recorded(node.lookup) : Json::array({node.operation});
    if (node.operation == "constant") json.push_back(node.constant);
    if (node.operation == "list") json.push_back(arrays_.add(node.numbers));
    for (const Formula& argument : node.arguments) json.push_back(formula(argument));
    const auto [entry, is_new] =
        store_.formula_numbers.emplace(json.dump(), store_.formulas.size());
    if (is_new) store_.formulas.push_back(json);
    return formula_numbers_[&node] = entry->second;
  }

  Json sentence(const Sentence& it) {
    Json values = Json::array();
    for (const Formula& value : it.values) values.push_back(formula(value));
    return {
        {"name", it.name}, {"texts", it.texts}, {"values", values}, {"which", formula(it.which)}};
  }

  Json columns(const std::vector<WorkTable::Column>& all) {
    Json list = Json::array();
    for (const auto& [heading, cells] : all)
      list.push_back({{"heading", heading}, {"cells", formula(cells)}});
    return list;
  }

  Json table(const WorkTable& it) {
    return {{"about", sentence(it.about)},
            {"columns", columns(it.columns)},
            {"operand", it.operand},
            {"offsets", formula(it.offsets)},
            {"listsSteps", it.lists_steps}};
  }

  Json sheet(int index, Pass pass) {
    const Working working = working_of(run_, index, pass);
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
            {"int8", arrays_.add(results.int8, like)},
            // The simulated gradients of the weights would make the page much larger.
            {"simulated",
             pass == Pass::weight_gradient ? Json() : arrays_.add(results.simulated, like)},
            {"float", arrays_.add(results.in_float)},
            {"operands", operands},
            {"nests", nests},
            {"multiplies", working.multiplies},
            {"isTurned", working.is_turned},
            {"tables", tables},
            {"shares", columns(working.shares)},
            {"key", working.key ? Json(formula(*working.key)) : Json()},
            {"steps", steps},
            {"agrees", working.agrees ? Json(formula(*working.agrees)) : Json()},
            {"unrounded", working.unrounded ? Json(formula(*working.unrounded)) : Json()}};
  }

  const Run& run_;
  PageStore& store_;
  PageArrays& arrays_;
  int64_t results_ = 0;                                     // how many the current sheet has
  std::map<const Formula::Node*, size_t> formula_numbers_;  // of the current sheet
};

// What must change in `first` to give `other`: an object of the changes by key or by index, or a
// list that holds the whole new value.
Json changes_to(const Json& other, const Json& first) {
  if (!other.is_structured() || other.type() != first.type() || other.size() != first.size()) {
    return Json::array({other});
  }
  Json changes = Json::object();
  size_t index = 0;
  for (const auto& item : other.items()) {
    if (other.is_object() && !first.contains(item.key())) return Json::array({other});
    const Json& before = other.is_object() ? first[item.key()] : first[index++];
    if (item.value() != before) changes[item.key()] = changes_to(item.value(), before);
  }
  return changes;
}

// The backward pass for the recording's own label or target. A classifier gets one for each other
// label too, from the most probable on, as far as they have room. Then the page can change the
// label. The other passes are written as changes to the first.
Json aims_of(const Run& run, PageStore& store) {
  Json aims = Json::array();
  const auto add = [&](const Run& one) {  // returns how many bytes it took
    const int64_t before = store.arrays.bytes();
    const Json aim = {{"label", one.label ? Json(*one.label) : Json()},
                      {"name", one.label ? Json(class_name(one.info, *one.label)) : Json()},
                      {"loss", one.loss},
                      {"passes", PageWriter(one, store).backward_passes()}};
    aims.push_back(aims.empty() ? aim : changes_to(aim, aims[0]));
    return store.arrays.bytes() - before + std::ssize(aims.back().dump());
  };
  int64_t cost = add(run), spent = 0;
  if (run.info.task != Task::classify || !run.label || run.frozen) return aims;
  const Tensor shares = answers_of(run.output, run.stages.back().kind->gives).probabilities;
  std::vector<int> labels(shares.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::stable_sort(labels.begin(), labels.end(),
                   [&](int a, int b) { return shares[a] > shares[b]; });
  for (const int label : labels) {
    if (spent + cost > room_for_labels) break;
    if (label == *run.label) continue;
    Run other(Network(run.described), run.input,
              {.label = label, .learning_rate = run.learning_rate});
    // The page works out each update itself. It checks them against the optimizer only for the
    // first label, because those results would take a fifth of the room.
    for (Stage& stage : other.stages) stage.weights.updated = {};
    cost = add(other);
    spent += cost;
  }
  return aims;
}

// What the network answered.
Json outcome_of(const Run& run) {
  const auto name = [&](int index) { return class_name(run.info, index); };
  Json outcome = Json::object();
  if (run.info.task == Task::classify) {
    const Stage& last = run.stages.back();
    const Answers answers = answers_of(last.output.int8, last.kind->gives);
    const int skipped = answers.probabilities.size() > last.shape.size();  // one sigmoid: class 1
    outcome["probabilities"] =
        std::vector(answers.probabilities.begin() + skipped, answers.probabilities.end());
    outcome["classes"] = answers.probabilities.size();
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
  PageStore store;
  PageWriter writer(run, store);
  Json stages;
  for (int i = 0; i < std::ssize(run.stages); ++i) stages.push_back(writer.stage(i));
  const Json aims = aims_of(run, store);
  const Json input = store.arrays.add(run.input), output = store.arrays.add(run.output);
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
                                  {"aims", aims},
                                  {"arrays", store.arrays.list()},
                                  {"formulas", store.formulas}});
}

}  // namespace tiny::detail
