// Rewrites a graph so that the importer has fewer forms to know.
#include <algorithm>
#include <set>
#include <utility>

#include "../../../kernels/ops/merging.h"
#include "../../model/text.h"
#include "graph.h"

namespace tiny::detail::exchange {
namespace {

// Puts each node after the nodes that it reads, and otherwise keeps their order.
void sort_nodes(std::vector<Node>& nodes) {
  std::map<std::string_view, size_t> makers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].outputs) makers.emplace(output, i);
  }
  makers.erase("");
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<int> awaited(nodes.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& input : nodes[i].inputs) {
      if (!makers.contains(input)) continue;
      readers[makers[input]].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0) ready.insert(i);
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(nodes[next]));
    for (const size_t reader : readers[next]) {
      if (--awaited[reader] == 0) ready.insert(reader);
    }
  }
  if (sorted.size() < nodes.size()) {
    fail("its nodes read each other in a circle; the file is damaged");
  }
  nodes = std::move(sorted);
}

void drop_unused(Graph& graph) {
  std::set<std::string> needed;
  for (const Port& output : graph.outputs) needed.insert(output.name);
  const auto is_needed = [&](const auto& name) { return !name.empty() && needed.contains(name); };
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::none_of(node->outputs.begin(), node->outputs.end(), is_needed)) continue;
    needed.insert(node->inputs.begin(), node->inputs.end());
    kept.push_back(std::move(*node));
  }
  graph.nodes.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
}

// An operator of the QOperator form is defined as DequantizeLinear, a float operator and
// QuantizeLinear. Its inputs are codes, each followed by its scale and its zero point.
struct Compound {
  const char* op;
  std::vector<size_t> operands;  // the indices of the inputs that hold codes
  size_t output_scale;
  size_t bias = 0;  // the index of the bias input, or 0 if there is none
};

const std::map<std::string_view, Compound>& compounds() {
  static const std::map<std::string_view, Compound> table = {
      {"QLinearConv", {"Conv", {0, 3}, 6, 8}},
      {"QLinearMatMul", {"MatMul", {0, 3}, 6}},
      {"com.microsoft.QGemm", {"Gemm", {0, 3}, 7, 6}},
      {"com.microsoft.QLinearAdd", {"Add", {0, 3}, 6}},
      {"com.microsoft.QLinearMul", {"Mul", {0, 3}, 6}},
      {"com.microsoft.QLinearConcat", {"Concat", {}, 0}},
      {"com.microsoft.QLinearAveragePool", {"AveragePool", {0}, 3}},
      {"com.microsoft.QLinearGlobalAveragePool", {"GlobalAveragePool", {0}, 3}},
      {"com.microsoft.QLinearLeakyRelu", {"LeakyRelu", {0}, 3}},
      {"com.microsoft.QLinearSigmoid", {"Sigmoid", {0}, 3}},
      {"com.microsoft.QLinearSoftmax", {"Softmax", {0}, 3}},
  };
  return table;
}

void spell_out(const Node& node, Compound form, std::vector<Node>& nodes) {
  const auto add = [&](const char* op, std::vector<std::string> inputs, Attributes attributes) {
    std::string output = derived(node.outputs[0], nodes.size());
    nodes.push_back({op, std::move(inputs), {output}, std::move(attributes), node.name});
    return output;
  };
  const auto has = [&](const char* name, int64_t value) {
    return node.attributes.contains(name) && node.attributes.at(name) == Attribute(value);
  };
  const std::string_view op = form.op;
  for (size_t at = 2; op == "Concat" && at < node.inputs.size(); at += 3) {
    form.operands.push_back(at);
  }

  const int64_t filter_axis = op == "Conv" || has("transB", 1) ? 0 : 1;
  std::vector<std::string> operands;
  for (const size_t at : form.operands) {
    operands.push_back(add("DequantizeLinear",
                           {node.input(at), node.input(at + 1), node.input(at + 2)},
                           {{"axis", filter_axis}}));
  }
  Attributes attributes = node.attributes;
  if (has("channels_last", 0)) attributes.erase("channels_last");
  if (form.bias > 0 && !node.input(form.bias).empty()) {
    // The bias is in the accumulator's units, which QGemm's alpha scales along with the products.
    const std::string unit = add("Mul", {node.input(1), node.input(4)}, {});
    operands.push_back(add("DequantizeLinear", {node.input(form.bias), unit}, {{"axis", -1}}));
    if (attributes.contains("alpha")) attributes["beta"] = attributes["alpha"];
  }
  const std::string result = add(form.op, operands, attributes);
  if (op != "Gemm" || !node.input(form.output_scale).empty()) {
    add("QuantizeLinear",
        {result, node.input(form.output_scale), node.input(form.output_scale + 1)}, {});
  }
  nodes.back().outputs = node.outputs;
}

// Split, one ConvTranspose for each part, and Concat are a grouped ConvTranspose (see export.cpp).
// If `concat` ends such a pattern, this appends the joined form. `makers` has each value's node.
bool join_groups(const Node& concat, const std::map<std::string, const Node*>& makers,
                 std::vector<Node>& nodes) {
  const auto maker = [&](const std::string& value, std::string_view op) {
    const auto found = makers.find(value);
    return found != makers.end() && found->second->op == op ? found->second : nullptr;
  };
  const Node* first = maker(concat.input(0), "ConvTranspose");
  const Node* split = first ? maker(first->input(0), "Split") : nullptr;
  const Attributes on_channels = {{"axis", 1}};
  Attributes counted = on_channels;
  counted["num_outputs"] = std::ssize(concat.inputs);
  if (!split || (split->attributes != on_channels && split->attributes != counted) ||
      concat.attributes != on_channels || split->inputs.size() != 1 ||
      split->outputs.size() != concat.inputs.size() || first->attributes.contains("group")) {
    return false;
  }
  const std::string& name = concat.outputs[0];
  Node weights{"Concat", {}, {derived(name, 0)}, {{"axis", 0}}, first->name};
  Node bias{"Concat", {}, {derived(name, 1)}, {{"axis", 0}}, first->name};
  for (size_t i = 0; i < concat.inputs.size(); ++i) {
    const Node* part = maker(concat.inputs[i], "ConvTranspose");
    if (!part || part->input(0) != split->outputs[i] || part->attributes != first->attributes ||
        part->input(2).empty()) {
      return false;
    }
    weights.inputs.push_back(part->input(1));
    bias.inputs.push_back(part->input(2));
  }
  Node whole{"ConvTranspose",
             {split->input(0), weights.outputs[0], bias.outputs[0]},
             concat.outputs,
             first->attributes,
             concat.name};
  whole.attributes["group"] = std::ssize(concat.inputs);
  nodes.insert(nodes.end(), {weights, bias, whole});
  return true;
}

void split_up(const Node& split, std::vector<Node>& nodes) {
  if (split.outputs.size() > max_merged) fail("a Split is over the limit of {} parts", max_merged);
  for (size_t i = 0; i < split.outputs.size(); ++i) {
    Node& part = nodes.emplace_back(split);
    part.own_op = std::exchange(part.op, "tiny.Part");
    part.outputs = {split.outputs[i]};
    part.attributes["part"] = static_cast<int64_t>(i);
    part.attributes["parts"] = std::ssize(split.outputs);
  }
}

// Dynamic quantization finds a new grid for each batch, which a frozen model cannot do. So it is
// removed: the real values take the place of the codes, with the scale 1. The graph later
// multiplies by the weights' scale, which gives the right result.
bool undo_dynamic(const Node& node, const std::map<std::string, const Node*>& makers,
                  std::vector<Node>& nodes) {
  const auto add = [&](const char* op, std::vector<std::string> inputs, std::string output,
                       Attributes attributes = {}) {
    nodes.push_back(
        {op, std::move(inputs), {std::move(output)}, std::move(attributes), node.name, node.op});
  };
  if (node.op == "DynamicQuantizeLinear" && node.outputs.size() == 3) {
    add("Identity", node.inputs, node.outputs[0]);
    add("Constant", {}, node.outputs[1], {{"value_float", 1.0F}});
    return true;
  }
  const auto maker = makers.find(node.input(0));
  if ((node.op != "MatMulInteger" && node.op != "ConvInteger") || maker == makers.end() ||
      maker->second->op != "DynamicQuantizeLinear") {
    return false;
  }
  const auto name = [&](size_t number) { return derived(node.outputs[0], number); };
  const Attributes to_float = {{"to", static_cast<int>(Type::float32)}};
  const bool has_zero_point = !node.input(3).empty();
  add("Cast", {node.input(1)}, name(has_zero_point ? 1 : 0), to_float);
  if (has_zero_point) {
    add("Cast", {node.input(3)}, name(2), to_float);
    add("Sub", {name(1), name(2)}, name(0));
  }
  add(node.op == "ConvInteger" ? "Conv" : "MatMul", {node.input(0), name(0)}, node.outputs[0],
      node.attributes);
  return true;
}

}  // namespace

std::string derived(const std::string& name, size_t number) {
  return name + '\0' + std::to_string(number);
}

void choose_output(Graph& graph, const std::string& name) {
  if (name.empty()) return;
  std::vector<std::string> names;
  for (const Port& output : graph.outputs) {
    names.push_back(tamed(output.name));
    if (output.name != name && name != std::to_string(names.size())) continue;
    graph.outputs = {Port(output)};
    return;
  }
  const auto makes_it = [&](const Node& node) { return contains(node.outputs, name); };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), makes_it)) {
    fail_unknown("output", name, std::vector<std::string_view>(names.begin(), names.end()));
  }
  graph.outputs = {{name}};
}

void skip_log_softmax(Graph& graph) {
  if (graph.outputs.size() != 1 || graph.outputs[0].dims.size() != 2) return;
  std::string& output = graph.outputs[0].name;
  for (const Node& node : graph.nodes) {
    if (node.op != "LogSoftmax" || node.outputs != std::vector{output}) continue;
    const auto is_along = [&](int axis) { return node.attributes == Attributes{{"axis", axis}}; };
    if (!node.attributes.empty() && !is_along(1) && !is_along(-1)) return;
    output = node.input(0);
    return note_scores(graph, "LogSoftmax");
  }
}

void note_scores(Graph& graph, std::string_view left_out) {
  graph.metadata.emplace("tiny.task", "classify");
  graph.notes.push_back(fmt::format(
      "It ends in {}, which is left out. The outputs are the scores before it, which give the same "
      "classes and probabilities.",
      left_out));
}

void simplify(Graph& graph) {
  sort_nodes(graph.nodes);
  drop_unused(graph);  // every node has an output from here on
  std::map<std::string, const Node*> makers;
  for (const Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) makers[output] = &node;
  }
  std::vector<Node> nodes;
  bool was_dynamic = false;
  for (const Node& node : graph.nodes) {
    if (const auto form = compounds().find(node.op); form != compounds().end()) {
      spell_out(node, form->second, nodes);
    } else if (node.op == "Split") {
      split_up(node, nodes);
    } else if (undo_dynamic(node, makers, nodes)) {
      was_dynamic = true;
    } else if (node.op != "Concat" || !join_groups(node, makers, nodes)) {
      nodes.push_back(node);
    }
  }
  graph.nodes = std::move(nodes);
  drop_unused(graph);
  if (was_dynamic) {
    graph.notes.emplace_back(
        "It is quantized dynamically, with no fixed ranges, and so is read as a float model.");
  }
}

}  // namespace tiny::detail::exchange
