#include "graph.h"

#include <algorithm>

#include "../../../kernels/runtime/platform.h"
#include "../../files/model_file.h"

namespace tiny::detail::exchange {

const std::string& Node::input(size_t index) const {
  static const std::string none;
  return index < inputs.size() ? inputs[index] : none;
}

std::string Node::label() const {
  return in_quotes(name.empty() && !outputs.empty() ? outputs[0] : name);
}

std::string Node::described() const {
  return fmt::format("{} node {}", own_op.empty() ? op : own_op, label());
}

bool may_classify(const Graph& graph, const ImportOptions& options) {
  if (options.task) return options.task == Task::classify;
  const auto task = graph.metadata.find("tiny.task");
  return task == graph.metadata.end() || task->second == "classify";
}

void write_metadata(const ModelDescription& model, Graph& graph) {
  for (const std::string key : {"task", "prepare"}) {
    graph.metadata["tiny." + key] = std::get<std::string>(model.options.at(key));
  }
  graph.metadata["tiny.pixel_divisor"] =
      fmt::format("{}", std::get<double>(model.options.at("pixel_divisor")));
  if (model.options.contains("pixels")) {
    graph.metadata["tiny.pixels"] = std::get<std::string>(model.options.at("pixels"));
  }
  if (const auto last = model.options.find("channels_last");
      last != model.options.end() && last->second == OptionValue(true)) {
    graph.metadata["tiny.channels_last"] = "true";
  }
  if (model.recipe != Recipe{}) graph.metadata["tiny.recipe"] = recipe_to_json(model.recipe);
  for (size_t i = 0; i < model.classes.size(); ++i) {
    graph.metadata[fmt::format("tiny.class.{}", i)] = model.classes[i];
  }
  for (size_t i = 0; i < model.columns.size(); ++i) {
    graph.metadata[fmt::format("tiny.column.{}", i)] = model.columns[i];
  }
}

void read_metadata(const Graph& graph, ModelDescription& model) {
  const auto find = [&](const std::string& key) {
    const auto found = graph.metadata.find("tiny." + key);
    return found == graph.metadata.end() ? nullptr : &found->second;
  };
  for (const char* key : {"task", "prepare", "pixels"}) {
    if (const auto* word = find(key)) model.options[key] = *word;
  }
  if (find("channels_last")) model.options["channels_last"] = true;
  if (const auto* number = find("pixel_divisor")) {
    // Text that is not a number gives 0, which the model refuses.
    model.options["pixel_divisor"] = strtod_in_c_locale(number->c_str(), nullptr);
  }
  while (const auto* name = find(fmt::format("class.{}", model.classes.size()))) {
    model.classes.push_back(*name);
  }
  while (const auto* name = find(fmt::format("column.{}", model.columns.size()))) {
    model.columns.push_back(*name);
  }
}

std::string tamed(std::string_view name) {
  constexpr size_t longest = 120;
  std::string text(name.substr(0, longest));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return name.size() > longest ? text + "..." : text;
}

std::string in_quotes(std::string_view name) { return fmt::format("\"{}\"", tamed(name)); }

}  // namespace tiny::detail::exchange
