// A recipe's scaling as nodes at the two ends of a graph.
#include "../../model/scaling.h"

#include <algorithm>

#include "../../files/model_file.h"
#include "../../model/forecast.h"
#include "../../model/offsets.h"
#include "../../model/text.h"
#include "bend_sum.h"
#include "graph.h"

namespace tiny::detail::exchange {
namespace {

// A node that reads the node before it. If `role` is set, it also reads `constant`, whose name ends
// in that word. If `side` is set, it reads that value instead.
struct MapNode {
  const char* op;
  const char* role = nullptr;
  Constant constant = {};
  Attributes attributes = {};
  std::string side = {};
};
using MapChain = std::vector<MapNode>;

// Makes a constant that broadcasts over a sample. `values` has one entry for the whole sample, one
// for each channel, or one for each value.
Constant along_sample(const Port& port, Type type, const auto& values) {
  Ints dims = port.dims;
  dims[0] = 1;
  if (std::ssize(values) != count_of(dims)) {
    std::fill(dims.begin(), dims.end(), 1);
    dims[1] = std::ssize(values);
  }
  return {type, dims, {values.begin(), values.end()}};
}

MapNode cast_to(Type type) { return {"Cast", nullptr, {}, {{"to", static_cast<int>(type)}}}; }

// The sum of bend_sum.h, on N x bends x values x pieces.
void append_bends(const std::vector<Bend>& bends, bool inverse, const Port& port, MapChain& chain) {
  if (bends.empty()) return;
  const BendSum sum = sum_for(bends, inverse);
  const int64_t count = std::ssize(bends);
  const auto terms = [&](const std::vector<float>& values) {
    return Constant{
        Type::float32, {count, 1, std::ssize(values) / count}, {values.begin(), values.end()}};
  };
  Ints whole = port.dims;
  whole[0] = 0;
  chain.insert(chain.end(),
               {{"Reshape", "parts", list_constant(Type::int64, Ints{0, count, -1, 1})},
                {"Max", "low", terms(sum.low)},
                {"Min", "high", terms(sum.high)},
                {"Sub", "start", terms(sum.start)},
                {"Div", "width", terms(sum.width)},
                {"Mul", "rise", terms(sum.rise)},
                {"ReduceSum", "pieces", list_constant(Type::int64, Ints{3})},
                {"Add", "base", terms(sum.base)},
                {"Reshape", "whole", list_constant(Type::int64, whole)}});
}

// Subtracts each channel's last step from its other steps (model/forecast.h). Gather puts each
// value beside that last step, and the pair is then summed with the signs 1 and -1.
void append_changes(const Scaling& scaling, const Port& port, MapChain& chain) {
  if (scaling.changes_from.empty()) return;
  Ints dims(port.dims.begin() + 1, port.dims.end());
  dims.push_back(2);
  Constant pairs{Type::int64, dims, {}}, signs{Type::float32, dims, {}};
  const int size = static_cast<int>(scaling.mean.size());
  for (int i = 0; i < size; ++i) {
    const int last = last_step_for(scaling, i, size);
    pairs.values.insert(pairs.values.end(), {1.0 * i, 1.0 * last});
    signs.values.insert(signs.values.end(), {1, i == last ? 0.0 : -1.0});
  }
  chain.insert(chain.end(),
               {{"Reshape", "flat", list_constant(Type::int64, Ints{0, -1})},
                {"Gather", "pairs", pairs, {{"axis", 1}}},
                {"Mul", "signs", signs},
                {"ReduceSum", "pair", list_constant(Type::int64, Ints{-1}), {{"keepdims", 0}}}});
}

// A reading that has an offset needs more digits than a float has, so it comes as a double.
MapChain input_chain(const Scaling& scaling, const Offsets& offsets, const Port& port) {
  MapChain chain;
  if (!offsets.empty()) {
    chain = {{"Sub", "offset", along_sample(port, Type::float64, offsets.each)},
             cast_to(Type::float32)};
  }
  if (scaling.empty()) return chain;
  append_changes(scaling, port, chain);
  append_bends(scaling.bends, false, port, chain);
  chain.push_back({"Sub", "mean", along_sample(port, Type::float32, scaling.mean)});
  chain.push_back({"Div", "deviation", along_sample(port, Type::float32, scaling.deviation)});
  return chain;
}

// `last_values` names the value that a forecast adds to its changes.
MapChain output_chain(const Scaling& scaling, const Offsets& offsets, const Port& port,
                      const std::string& last_values) {
  MapChain chain;
  if (!scaling.empty()) {
    chain = {{"Mul", "deviation", along_sample(port, Type::float32, scaling.deviation)},
             {"Add", "mean", along_sample(port, Type::float32, scaling.mean)}};
    append_bends(scaling.bends, true, port, chain);
  }
  if (!scaling.changes_from.empty()) chain.push_back({.op = "Add", .side = last_values});
  if (offsets.empty()) return chain;
  chain.push_back(cast_to(Type::float64));
  chain.push_back({"Add", "offset", along_sample(port, Type::float64, offsets.each)});
  return chain;
}

Offsets offsets_of_output(const Recipe& recipe, const Graph& graph) {
  const auto task = graph.metadata.find("tiny.task");
  if (task == graph.metadata.end() || task->second == "classify") return {};
  return output_offsets(recipe, task->second == "regress" ? Task::regress : Task::reconstruct);
}

std::string unused_value_name(const Graph& graph, std::string name) {
  const auto makes_it = [&](const Node& node) { return node.outputs[0] == name; };
  while (graph.constants.contains(name) ||
         std::any_of(graph.nodes.begin(), graph.nodes.end(), makes_it)) {
    name += "_";
  }
  return name;
}

// Appends the chain's nodes to the graph, and returns the last one's output. The first reads `x`.
std::string append_chain(const MapChain& chain, const Port& port, std::string x, Graph& graph) {
  for (const MapNode& step : chain) {
    const std::string name = unused_value_name(graph, port.name + "." + step.op);
    Node node{step.op, {x}, {name}, step.attributes, name};
    if (step.role) {
      node.inputs.push_back(unused_value_name(graph, port.name + "." + step.role));
      graph.constants[node.inputs[1]] = step.constant;
    }
    if (!step.side.empty()) node.inputs.push_back(step.side);
    graph.nodes.push_back(std::move(node));
    x = name;
  }
  return x;
}

// Picks the values that a forecast's changes start from, and returns their name. The graph's first
// Reshape is that of append_changes.
std::string append_last_values(const Scaling& output, const Port& port, Graph& graph) {
  if (output.changes_from.empty()) return "";
  const auto is_reshape = [](const Node& node) { return node.op == "Reshape"; };
  const auto flat = std::find_if(graph.nodes.begin(), graph.nodes.end(), is_reshape);
  const Constant steps{Type::int64,
                       Ints(port.dims.begin() + 1, port.dims.end()),
                       {output.changes_from.begin(), output.changes_from.end()}};
  return append_chain({{"Gather", "last_steps", steps, {{"axis", 1}}}}, port, flat->outputs[0],
                      graph);
}

void read_instead(std::span<Node> nodes, const std::string& before, const std::string& after) {
  for (Node& node : nodes) std::replace(node.inputs.begin(), node.inputs.end(), before, after);
}

bool is_step(const Graph& graph, const Node& node, const MapNode& step) {
  const size_t inputs = step.role || !step.side.empty() ? 2 : 1;
  if (node.op != step.op || node.inputs.size() != inputs || node.outputs.size() != 1) return false;
  if (!step.role || !is_real(step.constant.type)) return true;
  const auto constant = graph.constants.find(node.inputs[1]);
  return constant != graph.constants.end() && constant->second.values == step.constant.values;
}

// Follows the chain's nodes from the value `x`, and returns the value at their other end. Returns
// std::nullopt if the graph does not have all of these nodes.
std::optional<std::string> follow_chain(const Graph& graph, MapChain chain, std::string x,
                                        bool backward) {
  if (backward) std::reverse(chain.begin(), chain.end());
  for (const MapNode& step : chain) {
    const auto node = std::find_if(graph.nodes.begin(), graph.nodes.end(), [&](const Node& one) {
      return is_step(graph, one, step) && (backward ? one.outputs : one.inputs)[0] == x;
    });
    if (node == graph.nodes.end()) return std::nullopt;
    x = (backward ? node->inputs : node->outputs)[0];
  }
  return x;
}

// Bypasses the scaling nodes, so that the graph takes or gives values in the layers' units. If the
// graph does not have these nodes, it clears `scaling` instead.
void skip_chain(Graph& graph, bool is_output, Scaling& scaling, const Offsets& offsets) {
  if (scaling.empty() && offsets.empty()) return;
  Port& port = (is_output ? graph.outputs : graph.inputs)[0];
  check_scaling(scaling, {static_cast<int>(scaling.mean.size())}, is_output ? "output" : "input");
  const Port any_shape{"", Type::float32, {1, 1}};  // only the constants' values are compared
  const MapChain chain = is_output ? output_chain(scaling, offsets, any_shape, "any name")
                                   : input_chain(scaling, offsets, any_shape);
  const auto end = follow_chain(graph, chain, port.name, is_output);
  const auto reads_port = [&](const Node& node) { return contains(node.inputs, port.name); };
  if (!end ||
      (!is_output && std::count_if(graph.nodes.begin(), graph.nodes.end(), reads_port) > 1)) {
    if (!offsets.empty()) fail("the nodes for its columns' offsets were changed; export it again");
    scaling = {};
    return;
  }
  if (!offsets.empty()) port.type = Type::float32;
  if (is_output) {
    port.name = *end;
  } else {
    read_instead(graph.nodes, *end, port.name);
  }
}

}  // namespace

void add_scaling_nodes(const Scaling& input, const Scaling& output, Graph& graph) {
  Port &first = graph.inputs[0], &last = graph.outputs[0];
  const Offsets before = input_offsets(graph.recipe),
                after = offsets_of_output(graph.recipe, graph);
  if (!before.empty()) first.type = Type::float64;
  if (!after.empty()) last.type = Type::float64;

  const int64_t count = std::ssize(graph.nodes);
  const std::string scaled_input =
      append_chain(input_chain(input, before, first), first, first.name, graph);
  read_instead(std::span(graph.nodes).first(count), first.name, scaled_input);
  std::rotate(graph.nodes.begin(), graph.nodes.begin() + count, graph.nodes.end());
  if (output.empty() && after.empty()) return;

  const std::string scaled = unused_value_name(graph, last.name + ".scaled");
  graph.nodes.back().outputs = {scaled};
  const std::string last_values = append_last_values(output, last, graph);
  append_chain(output_chain(output, after, last, last_values), last, scaled, graph);
  graph.nodes.back().outputs = {last.name};
}

void take_recipe(Graph& graph) {
  const auto text = graph.metadata.find("tiny.recipe");
  if (text == graph.metadata.end() || graph.inputs.empty() || graph.outputs.empty()) return;
  Recipe& recipe = graph.recipe = recipe_from_json(text->second);
  skip_chain(graph, false, recipe.input, input_offsets(recipe));
  skip_chain(graph, true, recipe.output, offsets_of_output(recipe, graph));
}

}  // namespace tiny::detail::exchange
