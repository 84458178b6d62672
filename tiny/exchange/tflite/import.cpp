#include <numeric>

#include "../../../layers/core/range_observer.h"
#include "../../files/disk.h"
#include "../../files/model_file.h"
#include "../../model/text.h"
#include "../graph/formats.h"
#include "metadata.h"
#include "translation.h"
#include "user_units.h"

namespace tiny::detail {
namespace tflite {
namespace {

int64_t choose_output(const File& file, const std::string& wanted) {
  const Ints outputs = short_list(file.subgraph().outputs());
  std::vector<std::string> names;
  for (const int64_t output : outputs) {
    names.push_back(file.name(output));
    if (wanted == std::to_string(names.size())) return output;
  }
  if (wanted.empty() && outputs.size() != 1) exchange::refuse_outputs(names);
  if (wanted.empty()) return outputs[0];
  for (uint32_t i = 0; i < flatbuffers::VectorLength(file.subgraph().variables()); ++i) {
    if (file.name(i) == wanted) return i;
  }
  fail_unknown("output", wanted, std::vector<std::string_view>(names.begin(), names.end()));
}

// The scores before a softmax that ends a classifier, or else the output itself.
int64_t without_softmax(const File& file, int64_t output, exchange::Graph& graph) {
  const auto& operators = *file.subgraph().operators();
  int64_t at = output;
  for (uint32_t i = operators.size(); i-- > 0;) {
    const Operator& op = *operators.Get(i);
    const Ints inputs = short_list(op.inputs());
    if (short_list(op.outputs()) != Ints{at} || inputs.empty()) continue;
    const Code code = file.code_of(op);
    at = inputs[0];
    if (contains(std::array{Code::QUANTIZE, Code::DEQUANTIZE, Code::RESHAPE, Code::SQUEEZE},
                 code)) {
      continue;
    }
    const SoftmaxOptions* options = op.settings_as_SoftmaxOptions();
    const Ints dims = file.dims(at);
    if ((code != Code::LOG_SOFTMAX &&
         !(code == Code::SOFTMAX && options && options->beta() == 1)) ||
        dims.size() < 2 || dims.back() < 2 || exchange::count_of(dims) != dims[0] * dims.back()) {
      break;
    }
    note_scores(graph, file.name_of(op));
    return at;
  }
  return output;
}

}  // namespace

int64_t Translation::tensor(size_t place) const {
  if (!has_input(place)) fail("it lacks input {}; the file is damaged", place + 1);
  return inputs[place];
}

Name Translation::add(const char* kind, std::vector<Name> from, Attributes attributes,
                      Requantizing requantizing) {
  if (graph_.nodes.size() >= exchange::max_nodes) {
    fail("it is over the limit of {} steps", exchange::max_nodes);
  }
  Name name = fmt::format("node {}", graph_.nodes.size());
  graph_.nodes.push_back(
      {kind, std::move(from), {name}, std::move(attributes), label_, op_name_, requantizing});
  return name;
}

Name Translation::store(Constant constant) {
  Name name = fmt::format("constant {}", graph_.constants.size());
  graph_.constants[name] = std::move(constant);
  return name;
}

Name Translation::dequantized(Constant codes, const std::vector<Step>& steps, int64_t axis) {
  Constant scales{Type::float32, {std::ssize(steps)}}, zero_points{codes.type, scales.dims};
  for (const Step step : steps) {
    scales.values.push_back(step.scale);
    zero_points.values.push_back(step.zero_point);
  }
  const int64_t along = codes.dims.size() == 1 ? 0 : axis;
  return add("DequantizeLinear", {store(std::move(codes)), store(scales), store(zero_points)},
             {{"axis", along}});
}

Name Translation::input(size_t place) {
  const int64_t index = tensor(place);
  const Type type = file.type(index);
  if (file.is_constant(index) && !stored_.contains(index)) {
    Constant values = file.constant(index);
    if (is_code(type)) {
      const std::vector<Step> steps = file.steps(index);
      dequantized(std::move(values), steps, file.variable(index).grids()->axis());
      graph_.nodes.back().outputs = {name_of(index)};
    } else {
      graph_.constants[name_of(index)] = std::move(values);
    }
    stored_.insert(index);
  }
  return name_of(index);
}

Ints Translation::whole_numbers(size_t place) {
  const Constant given = file.constant(tensor(place));
  if (!is_whole(given.type) || given.values.size() > 2 * exchange::max_rank) {
    fail("input {} must be a few whole numbers; the file is damaged", place + 1);
  }
  Ints numbers;
  for (const double number : given.values) {
    numbers.push_back(static_cast<int64_t>(std::clamp<double>(number, INT32_MIN, INT32_MAX)));
  }
  return numbers;
}

std::optional<Quantization> Translation::input_grid(size_t place) const {
  const std::optional<Quantization> grid = file.grid(tensor(place));
  if (grid.has_value() != output_grid().has_value()) throw Unsupported{"between floats and codes"};
  return grid;
}

Name Translation::on_grid(const Name& value, const Quantization& grid, Requantizing requantizing) {
  const Name scale = store({Type::float32, {}, {grid.scale}});
  const Name zero_point = store({Type::uint8, {}, {1.0 * grid.zero_point}});
  const Name codes = add("QuantizeLinear", {value, scale, zero_point}, {}, requantizing);
  return add("DequantizeLinear", {codes, scale, zero_point});
}

Name Translation::look_up(const Name& value, const Table& table, const char* kind,
                          Attributes options) {
  options["kind"] = kind;
  options["tiny.codes"] = Ints(table.begin(), table.end());
  return add("tiny.Lookup", {value}, std::move(options));
}

void Translation::finish(Name value, Fused fused, size_t output) {
  if (fused < Fused::none || fused > Fused::relu6) {
    throw Unsupported{"with an unsupported fused activation"};
  }
  Range bounds =
      std::array<Range, 4>{unbounded, {0, infinity}, {-1, 1}, {0, 6}}[static_cast<int>(fused)];
  const std::optional<Quantization> grid = file.grid(outputs[output]);
  if (grid) {
    const int low = nearest_code(bounds.min, *grid), high = nearest_code(bounds.max, *grid);
    bounds = {low > 0 ? grid->real(low) : -infinity, high < 255 ? grid->real(high) : infinity};
  }
  if (bounds != unbounded) value = add("Clip", {value}, {{"min", bounds.min}, {"max", bounds.max}});
  define(outputs[output], value);
}

void Translation::define(int64_t index, const Name& value) {
  const std::optional<Quantization> grid = file.grid(index);
  add("Identity", {grid ? on_grid(value, *grid) : value});
  graph_.nodes.back().outputs = {name_of(index)};
}

void Translation::finish_moving(const Name& value, size_t from, Fused fused, size_t output) {
  if (input_grid(from) == file.grid(outputs[output])) return finish(value, fused, output);
  Table same{};
  std::iota(same.begin(), same.end(), 0);
  finish(look_up(value, same), fused, output);
}

void Translation::add_input(int64_t index) {
  label_ = file.name(index);
  Name port = "input " + name_of(index);
  try {
    define(index, port);
  } catch (const Unsupported&) {  // the operator that reads it is unsupported too, and is listed
    port = name_of(index);
  }
  graph_.inputs.push_back({port, Type::float32, file.open_dims(index)});
}

void Translation::add_operator(const Operator& given) {
  op = &given;
  code = file.code_of(given);
  inputs = short_list(given.inputs());
  outputs = short_list(given.outputs());
  if (outputs.empty()) return;
  label_ = file.name(outputs[0]);
  op_name_ = file.name_of(given);
  try {
    about(op_name_ + " node " + exchange::in_quotes(label_), [&] { translate(*this); });
  } catch (const Unsupported& form) {
    // The graph's importer lists it, unless nothing needs its output.
    exchange::Node node{"", {},     {},
                        {}, label_, op_name_ + (form.how.empty() ? "" : " ") + form.how};
    for (const int64_t index : inputs) node.inputs.push_back(name_of(index));
    for (const int64_t index : outputs) node.outputs.push_back(name_of(index));
    graph_.nodes.push_back(std::move(node));
  }
}

exchange::Graph to_graph(std::string_view bytes, const ImportOptions& options) {
  File file(bytes);
  exchange::Graph graph{.opset = 18,
                        .producer = "",
                        .metadata = file.our_metadata(),
                        .manual = "docs/tflite.md",
                        .has_channels_last = true};
  if (const auto recipe = graph.metadata.extract("tiny.recipe")) {
    graph.recipe = recipe_from_json(recipe.mapped());
  }
  const BetweenMaps layers = between_maps(file, graph.recipe, choose_output(file, options.output));
  const int64_t output = layers.output;
  read_support_metadata(file, output, graph);
  const bool classifies = may_classify(graph, options);
  const int64_t last = classifies ? without_softmax(file, output, graph) : output;
  graph.outputs = {{Translation::name_of(last)}};

  Translation translation(file, graph);
  const Ints last_dims = file.dims(last);
  const bool has_pixels = last_dims.size() == 4 && last_dims[1] > 1 && last_dims[2] > 1;
  translation.keeps_softmax = !classifies || (has_pixels && !options.task);
  for (const int64_t input : layers.inputs) translation.add_input(input);
  for (const Operator* op : layers.operators) translation.add_operator(*op);
  return graph;
}

}  // namespace tflite

exchange::Graph exchange::read_tflite(const std::string& path, const ImportOptions& options) {
  const std::string bytes = read_file(path, max_file_bytes);
  return about(path, [&] { return tflite::to_graph(bytes, options); });
}

}  // namespace tiny::detail
