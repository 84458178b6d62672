#include "../../../kernels/base/format.h"
#include "../../files/model_file.h"
#include "../../files/packed.h"
#include "../../graph/frozen_graph.h"
#include "../../model/model_options.h"
#include "../../model/presets.h"
#include "../flags/any_model.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"
#include "recipe_table.h"

namespace tiny::command {
namespace {

// Until training has chosen, pictures are resized.
const char* preparation_of(const ModelInfo& info) {
  return info.prepare == Preparation::digits ? "digits" : "resize";
}

struct Row : LayerSummary {
  std::optional<Range> range = {};
  int64_t bytes = 0;
};

int64_t bytes_of(const Arrays& arrays) {
  size_t bytes = 0;
  for (const auto& [name, array] : arrays) {
    const auto plain = [](const auto& all) { return all.size() * sizeof(all[0]); };
    const auto packed = detail::packed_form(array);
    bytes += packed ? packed->bytes.size() : std::visit(plain, array.values);
  }
  return static_cast<int64_t>(bytes);
}

// The input, and then each layer.
std::vector<Row> rows_of(Model& model) {
  const ModelDescription description = model.describe();
  std::vector<Row> rows = {
      {{"input", "", {}, model.input_shape()}, {}, bytes_of(description.arrays)}};
  for (const LayerSummary& layer : model.layers()) {
    rows.push_back({layer, {}, bytes_of(description.layers[rows.size() - 1].arrays)});
  }
  for (Row& row : rows) {
    if (const FrozenModel* frozen = model.frozen()) {
      const detail::FrozenGraph& graph = detail::graph_of(*frozen);
      row.range = graph.grid(graph.wiring.find(row.name)).range();
    } else {
      row.range = model.network()->range(row.name);
    }
  }
  return rows;
}

Row total_of(const std::vector<Row>& rows) {
  Row total;
  for (const Row& row : rows) {
    total.parameters += row.parameters;
    total.multiplies += row.multiplies;
    total.bytes += row.bytes;
  }
  return total;
}

Json json_of(Shape shape) { return {shape.channels, shape.height, shape.width}; }

void print_as_json(const Model& model, const std::vector<Row>& rows) {
  const auto range_of = [](const Row& row) {
    return row.range ? Json{row.range->min, row.range->max} : Json();
  };
  Json layers = Json::array();
  for (const Row& row : std::span(rows).subspan(1)) {
    layers.push_back({{"name", row.name},
                      {"kind", row.kind},
                      {"inputs", row.inputs},
                      {"output", json_of(row.output)},
                      {"range", range_of(row)},
                      {"parameters", row.parameters},
                      {"multiplies", row.multiplies},
                      {"bytes", row.bytes}});
  }
  const Row total = total_of(rows);
  print_json({{"frozen", model.frozen() != nullptr},
              {"arithmetic", model.arithmetic()},
              {"task", detail::name_of(model.info().task, detail::task_names)},
              {"prepare", preparation_of(model.info())},
              {"classes", model.info().classes},
              {"input", json_of(model.input_shape())},
              {"input_range", range_of(rows[0])},
              {"recipe", Json::parse(detail::recipe_to_json(model.info().recipe))},
              {"layers", layers},
              {"parameters", total.parameters},
              {"multiplies", total.multiplies},
              {"bytes", total.bytes}});
}

void print_as_table(const std::vector<Row>& rows) {
  const auto number = [](int64_t value) { return value > 0 ? with_commas(value) : ""; };
  Table table = {{"layer", "kind", "output", "range", "parameters", "multiplies", "bytes"}};
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    std::string kind = row.kind;
    if (!row.inputs.empty() && row.inputs != std::vector{rows[i - 1].name}) {
      kind += fmt::format("({})", detail::joined(row.inputs, ", "));
    }
    table.push_back(
        {row.name, kind, to_string(row.output),
         row.range ? fmt::format("{:.3g} to {:.3g}", row.range->min, row.range->max) : "",
         number(row.parameters), number(row.multiplies), number(row.bytes)});
  }
  const Row total = total_of(rows);
  table.push_back({"total", "", "", "", with_commas(total.parameters),
                   with_commas(total.multiplies), with_commas(total.bytes)});
  if (!rows[0].range) {
    for (auto& row : table) row.erase(row.begin() + 3);
  }
  print_table(table, 3);
}

class Summary : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("NET_OR_MODEL", name_, "A preset, a network file or a model")->required();
    add_shape(app, "--input", input_, "The input's shape, for a preset or another tool's model");
    add_integer(app, "--outputs", outputs_, 1, INT32_MAX, "For a preset: how many classes (10)");
  }

  Status run(bool json) override {
    Model model(describe(), name_);
    const std::vector<Row> rows = rows_of(model);
    if (json) {
      print_as_json(model, rows);
      return Status::done;
    }
    const ModelInfo& info = model.info();
    fmt::print("{}: {}, {}, task {}, prepare {}\n", printable(name_),
               model.frozen() ? "frozen" : "trainable", model.arithmetic(),
               detail::name_of(info.task, detail::task_names), preparation_of(info));
    if (info.task == Task::generate) {
      fmt::print("vocabulary: {}\n", counted(model.output_shape().channels, "token"));
    } else if (!info.classes.empty()) {
      fmt::print("classes: {}\n", printable(detail::joined(info.classes, ", ")));
    }
    print_recipe(model);
    fmt::print("\n");
    print_as_table(rows);
    return Status::done;
  }

 private:
  ModelDescription describe() const {
    if (is_preset(name_)) {
      return preset(name_, input_.value_or(Shape{1, 28, 28}), outputs_.value_or(10));
    }
    if (outputs_) throw UsageError("--outputs is for presets only");
    if (input_ && !detail::foreign_format(name_)) {
      throw UsageError("--input is for presets, and for .onnx and .tflite files");
    }
    return open_description(name_, {}, input_);
  }

  std::string name_;
  std::optional<Shape> input_;
  std::optional<int> outputs_;
};

}  // namespace

std::unique_ptr<Command> make_summary() { return std::make_unique<Summary>(); }

}  // namespace tiny::command
