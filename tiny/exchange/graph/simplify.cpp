// Rewrites a graph so that the importer has fewer forms to know.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "../../../kernels/ops/merging.h"
#include "../../model/text.h"
#include "rewriter.h"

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

void spell_out(Rewriter& to, const Node& node, Compound form) {
  const auto has = [&](const char* name, int64_t value) {
    return node.attributes.contains(name) && node.attributes.at(name) == Attribute(value);
  };
  const std::string_view op = form.op;
  for (size_t at = 2; op == "Concat" && at < node.inputs.size(); at += 3) {
    form.operands.push_back(at);
  }

  const int64_t filter_axis = op == "Conv" || has("transB", 1) ? 0 : 1;
  std::vector<std::string> operands;
  operands.reserve(form.operands.size());
  for (const size_t at : form.operands) {
    operands.push_back(to.add("DequantizeLinear",
                              {node.input(at), node.input(at + 1), node.input(at + 2)},
                              {{"axis", filter_axis}}));
  }
  Attributes attributes = node.attributes;
  if (has("channels_last", 0)) attributes.erase("channels_last");
  if (form.bias > 0 && !node.input(form.bias).empty()) {
    // The bias is in the accumulator's units, which QGemm's alpha scales along with the products.
    const std::string unit = to.add("Mul", {node.input(1), node.input(4)});
    operands.push_back(to.add("DequantizeLinear", {node.input(form.bias), unit}, {{"axis", -1}}));
    if (attributes.contains("alpha")) attributes["beta"] = attributes["alpha"];
  }
  const std::string& scale = node.input(form.output_scale);
  if (op == "Gemm" && scale.empty()) return to.finish(form.op, operands, attributes);
  to.finish("QuantizeLinear",
            {to.add(form.op, operands, attributes), scale, node.input(form.output_scale + 1)});
}

// Split, one ConvTranspose for each part, and Concat are a grouped ConvTranspose (see export.cpp).
// If `concat` ends such a pattern, it is replaced with one ConvTranspose.
void join_groups(Rewriter& to, const Node& concat) {
  const Node* first = to.maker(concat.input(0), "ConvTranspose");
  const Node* split = first ? to.maker(first->input(0), "Split") : nullptr;
  const Attributes on_channels = {{"axis", 1}}, on_first_axis = {{"axis", 0}};
  Attributes counted = on_channels;
  counted["num_outputs"] = std::ssize(concat.inputs);
  if (!split || (split->attributes != on_channels && split->attributes != counted) ||
      concat.attributes != on_channels || split->inputs.size() != 1 ||
      split->outputs.size() != concat.inputs.size() || first->attributes.contains("group")) {
    return;
  }
  std::vector<std::string> weights, biases;
  for (size_t i = 0; i < concat.inputs.size(); ++i) {
    const Node* part = to.maker(concat.inputs[i], "ConvTranspose");
    if (!part || part->input(0) != split->outputs[i] || part->attributes != first->attributes ||
        part->input(2).empty()) {
      return;
    }
    weights.push_back(part->input(1));
    biases.push_back(part->input(2));
  }
  Attributes attributes = first->attributes;
  attributes["group"] = std::ssize(concat.inputs);
  to.finish("ConvTranspose",
            {split->input(0), to.add("Concat", weights, on_first_axis),
             to.add("Concat", biases, on_first_axis)},
            attributes);
}

// Whether the value is one constant number that is very near to `number`.
bool is_number(const Rewriter& in, const std::string& value, double number) {
  const Constant* given = in.constant(value);
  if (const Node* node = in.maker(value, "Constant"); node && node->attributes.contains("value")) {
    given = std::get_if<Constant>(&node->attributes.at("value"));
  }
  return given && given->dims.empty() && given->values.size() == 1 &&
         std::abs(given->values[0] - number) < 1e-6;
}

// If the value is `op` of this number and another value, returns the other value. Otherwise "".
std::string beside_number(const Rewriter& in, const std::string& value, const char* op,
                          double number) {
  const Node* node = in.maker(value, op);
  if (node && is_number(in, node->input(1), number)) return node->input(0);
  return node && is_number(in, node->input(0), number) ? node->input(1) : "";
}

// Whether the value is erf(x / sqrt(2)).
bool is_gelu_erf(const Rewriter& in, const std::string& value, const std::string& x) {
  const Node* erf = in.maker(value, "Erf");
  const Node* div = erf ? in.maker(erf->input(0), "Div") : nullptr;
  return div && div->input(0) == x && is_number(in, div->input(1), std::numbers::sqrt2);
}

// Whether the value is tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)).
bool is_gelu_tanh(const Rewriter& in, const std::string& value, const std::string& x) {
  const Node* tanh = in.maker(value, "Tanh");
  if (!tanh) return false;
  const Node* sum =
      in.maker(beside_number(in, tanh->input(0), "Mul", std::sqrt(2 / std::numbers::pi)), "Add");
  if (!sum || sum->input(0) != x) return false;
  const Node* cube = in.maker(beside_number(in, sum->input(1), "Mul", 0.044715), "Pow");
  return cube && cube->input(0) == x && is_number(in, cube->input(1), 3);
}

// Before opset 20 there is no Gelu, and PyTorch writes 0.5 * x * (erf(x / sqrt(2)) + 1). Its two
// exporters multiply the three factors in different orders. Many copies of GPT-2 spell out the form
// with tanh.
void join_gelu(Rewriter& to, const Node& mul) {
  const auto is_half = [&](const std::string& value) { return is_number(to, value, 0.5); };
  for (const size_t place : {0, 1}) {
    const Node* inner = to.maker(mul.input(place), "Mul");
    if (!inner) continue;
    std::vector factors = {mul.input(1 - place), inner->input(0), inner->input(1)};
    if (std::erase_if(factors, is_half) != 1) continue;
    for (const size_t term : {1, 0}) {
      const std::string curve = beside_number(to, factors[term], "Add", 1);
      const std::string& x = factors[1 - term];
      if (is_gelu_erf(to, curve, x)) return to.finish("Gelu", {x});
      if (is_gelu_tanh(to, curve, x)) return to.finish("Gelu", {x}, {{"approximate", "tanh"}});
    }
  }
}

void split_up(Rewriter& to, const Node& split) {
  if (split.outputs.size() > max_merged) fail("a Split is over the limit of {} parts", max_merged);
  Attributes attributes = split.attributes;
  attributes["parts"] = std::ssize(split.outputs);
  for (size_t i = 0; i < split.outputs.size(); ++i) {
    attributes["part"] = static_cast<int64_t>(i);
    to.finish("tiny.Part", split.inputs, attributes, i);
  }
}

// Dynamic quantization finds a new grid for each batch, which a frozen model cannot do. So it is
// removed: the real values take the place of the codes, with the scale 1. The graph later
// multiplies by the weights' scale, which gives the right result.
bool undo_dynamic(Rewriter& to, const Node& node) {
  if (node.op == "DynamicQuantizeLinear" && node.outputs.size() == 3) {
    to.finish("Identity", node.inputs);
    to.finish("Constant", {}, {{"value_float", 1.0F}}, 1);
    return true;
  }
  if ((node.op != "MatMulInteger" && node.op != "ConvInteger") ||
      !to.maker(node.input(0), "DynamicQuantizeLinear")) {
    return false;
  }
  const auto as_float = [&](size_t input) {
    return to.add("Cast", {node.input(input)}, {{"to", static_cast<int>(Type::float32)}});
  };
  std::string weights = as_float(1);
  if (!node.input(3).empty()) weights = to.add("Sub", {weights, as_float(3)});  // the zero point
  to.finish(node.op == "ConvInteger" ? "Conv" : "MatMul", {node.input(0), weights},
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

void simplify(Graph& graph) {
  sort_nodes(graph.nodes);
  drop_unused(graph);
  Rewriter to(graph);
  bool was_dynamic = false;
  to.apply([&](const Node& node) {
    if (compounds().contains(node.op)) spell_out(to, node, compounds().at(node.op));
    if (node.op == "Split") split_up(to, node);
    if (node.op == "Concat") join_groups(to, node);
    if (node.op == "Mul") join_gelu(to, node);
    was_dynamic |= undo_dynamic(to, node);
  });
  drop_unused(graph);
  if (was_dynamic) {
    graph.notes.emplace_back(
        "It is quantized dynamically, with no fixed ranges, and so is read as a float model.");
  }
}

}  // namespace tiny::detail::exchange
