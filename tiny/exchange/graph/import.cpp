// Turns a Graph into a model. It first checks the graph as a whole, and then imports each node.
#include <algorithm>
#include <cmath>

#include "../../../layers/describe/names.h"
#include "../../files/disk.h"
#include "../../graph/frozen.h"
#include "../../graph/network.h"
#include "../../model/text.h"
#include "../../training/check.h"
#include "input.h"
#include "meaning.h"
#include "operators/operators.h"
#include "other_size.h"
#include "transformer/transformer.h"

namespace tiny::detail::exchange {
namespace {

const std::string& op_of(const Node& node) { return node.own_op.empty() ? node.op : node.own_op; }

// Facts about the whole graph, which are collected before any node is imported.
struct Survey {
  explicit Survey(const Graph& graph) : is_traced(is_transformer(graph)) {
    for (const Port& input : graph.inputs) varying.insert(input.name);
    for (const Port& output : graph.outputs) ++readers[output.name];
    std::set<std::string> quantized;
    for (const Node& node : graph.nodes) {
      if (node.op == "Shape") continue;  // it reads no values, and gives a constant
      int varying_inputs = 0;
      for (const std::string& input : node.inputs) {
        // Several QuantizeLinear of one value can share its grid.
        readers[input] += node.op != "QuantizeLinear" || quantized.insert(input).second;
        varying_inputs += !input.empty() && varying.contains(input);
      }
      if (varying_inputs > 0) varying.insert(node.outputs.begin(), node.outputs.end());
      const bool has_grid = node.op == "QuantizeLinear" || node.op == "DequantizeLinear";
      if (varying_inputs > 0 && has_grid) is_quantized = true;
      if (varying_inputs > 0 && node.op == "Transpose") transposes = true;

      const char* lack = lack_of(node.op, varying_inputs);
      if (lack) unsupported[tamed(op_of(node)) + lack].push_back(node.label());
    }
  }

  // Null if the node can be imported. Otherwise the words that follow its operator in the message.
  const char* lack_of(const std::string& op, int varying_inputs) const {
    const Operator* known = find_operator(op);
    if (is_traced && varying_inputs > 0) {
      const bool is_product = op == "MatMul" || op == "Gemm";
      if (is_product && varying_inputs > 1) return " of two computed tensors";
      return can_trace(op) ? nullptr : known ? " of a layer's output" : "";
    }
    return !known                                    ? ""
           : varying_inputs > 0 && !known->to_layers ? " of a layer's output"
           : varying_inputs > 1 && !known->merges    ? " of two computed tensors"
           : varying_inputs == 0 && !known->fold     ? " of constants"
                                                     : nullptr;
  }

  bool is_shared(const std::string& name) const {
    return readers.contains(name) && readers.at(name) > 1;
  }

  bool is_traced;                 // it is a transformer
  std::set<std::string> varying;  // the values that depend on the model's input
  std::map<std::string, int> readers;
  bool is_quantized = false, transposes = false;
  std::map<std::string, std::vector<std::string>> unsupported;  // the nodes of each operator
};

void refuse_unsupported(const Survey& survey, std::string_view manual) {
  if (survey.unsupported.empty()) return;
  std::string list;
  for (const auto& [op, nodes] : survey.unsupported) {
    list += fmt::format("{}{} (node{} {})", list.empty() ? "" : ", ", op,
                        nodes.size() > 1 ? "s" : "", data::some_of(nodes, 20));
  }
  const std::string remedy =
      survey.unsupported.size() == 1 && survey.unsupported.contains("LogSoftmax")
          ? "it is read only at the end of a classifier, so export the model without it"
          : fmt::format("replace them with operators that {} lists", manual);
  fail("unsupported operators: {}; {}", list, remedy);
}

// Whether the node's input has rows that were moved into the batch axis (Activation::is_in_rows).
// Throws unless the operator treats each row separately.
bool keeps_rows(const Call& call) {
  bool in_rows = false;
  int layers = 0;
  for (size_t i = 0; i < call.inputs(); ++i) {
    if (!call.has_input(i) || call.is_constant(i)) continue;
    in_rows |= call.activation(i).is_in_rows;
    ++layers;
  }
  if (!in_rows || call.op() == "Reshape") return false;
  const auto by_row = words("MatMul", "Gemm", "Add", "Relu", "Clip", "Identity", "QuantizeLinear",
                            "DequantizeLinear");
  if (layers > 1 || !contains(by_row, call.op())) {
    fail("its input has values that were moved into the batch axis; reshape them back first");
  }
  return true;
}

// If the batch size is 1, a Squeeze can remove the batch axis. Returns whether this node's output
// lacks that axis. import_view has already decided this for its own operators.
bool stays_without_batch(const Call& call, const Activation& output) {
  if (find_operator(call.op())->to_layers == import_view) return output.lacks_batch;
  if (!call.lacks_batch()) return false;
  if (!contains(words("Add", "Sum", "Sub", "Mul", "Div"), call.op())) return true;
  for (size_t i = 0; i < call.inputs(); ++i) {  // broadcasting can bring the axis back
    if (call.dims(i).size() >= output.dims.size()) return false;
  }
  return true;
}

// Without a batch axis, these operators would mistake another axis for the batch.
void check_batch_axis(const Call& call) {
  const auto need_it =
      words("Conv", "ConvTranspose", "BatchNormalization", "MaxPool", "AveragePool",
            "GlobalMaxPool", "GlobalAveragePool", "Resize", "Upsample", "Tile", "Pad");
  if (call.lacks_batch() && contains(need_it, call.op())) {
    fail("its input has lost the batch axis in a Squeeze; give that Squeeze its \"axes\"");
  }
}

Value import_node(const Node& node, const Survey& survey, Scope& scope) {
  Call call(node, scope);
  const Operator& known = *find_operator(node.op);
  const auto varies = [&](const auto& name) {
    return !name.empty() && survey.varying.contains(name);
  };
  Value result;
  if (node.op != "Shape" && std::any_of(node.inputs.begin(), node.inputs.end(), varies)) {
    const bool in_rows = keeps_rows(call);
    check_batch_axis(call);
    Activation output = known.to_layers(call);
    output.lacks_batch = stays_without_batch(call, output);
    output.is_in_rows |= in_rows;
    output.is_shared |= survey.is_shared(node.outputs[0]);
    result = std::move(output);
  } else {
    result = fold_node(call);
  }
  call.finish();
  return result;
}

// Throws if two values have the same name, because the Survey would then be wrong.
void check_names(const Graph& graph) {
  std::set<std::string_view> names;
  for (const Port& input : graph.inputs) names.insert(input.name);
  for (const auto& entry : graph.constants) names.insert(entry.first);
  for (const Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty() && !names.insert(output).second) {
        fail("two values are named {}; the file is damaged", in_quotes(output));
      }
    }
  }
}

void check_ports(const Graph& graph, const Survey& survey) {
  if (graph.opset < oldest_opset) {
    fail("its opset is {}; export it with {} or later", graph.opset, oldest_opset);
  }
  if (graph.inputs.size() > 1 && survey.is_traced) {
    fail("it has {} inputs; export it with only one, and without masks, positions or past keys",
         graph.inputs.size());
  }
  if (graph.inputs.size() != 1 || graph.outputs.empty()) {
    fail("a model has one input and one output, and this graph has {} and {}", graph.inputs.size(),
         graph.outputs.size());
  }
  if (graph.outputs.size() > 1) {
    std::vector<std::string> names;
    names.reserve(graph.outputs.size());
    for (const Port& output : graph.outputs) names.push_back(output.name);
    refuse_outputs(names);
  }
  const Type type = graph.inputs[0].type;
  if (!is_real(type) && !reads_tokens(graph) && !(is_code(type) && survey.is_quantized)) {
    fail("its input is {}; export it with a float32 input", name_of(type));
  }
}

// Keras takes colour pictures as H x W x 3. This detects them even in a model without convolutions.
bool takes_colours_last(const Graph& graph) {
  const Ints& dims = graph.inputs[0].dims;
  return graph.has_channels_last && dims.size() == 4 && dims[3] == 3 && dims[1] > 3 && dims[2] > 3;
}

class Importer {
 public:
  Importer(Graph& graph, const Survey& survey) : graph_(graph), survey_(survey) {
    for (auto& [name, constant] : graph.constants) {
      room_ += 4 * std::ssize(constant.values);
      constants_[name] = std::make_shared<const Constant>(std::move(constant));
    }
  }

  // A graph does not say which axis of its input holds the channels. This tries each reading. It
  // chooses the one that needs the fewest transposes and reshapes before the first layer with
  // weights.
  InputReading best_of(const std::vector<InputReading>& readings) const {
    size_t best = 0;
    int64_t fewest = INT64_MAX;
    for (size_t i = 0; i < readings.size() && readings.size() > 1 && fewest > 0; ++i) {
      if (const int64_t moves = count_moves(readings[i]); moves < fewest) {
        best = i;
        fewest = moves;
      }
    }
    return readings[best];
  }

  ModelDescription describe(const InputReading& input, bool as_quantized) const {
    Scope scope = begin(input, as_quantized);
    for (const Node& node : graph_.nodes) add(node, scope);
    const std::string& name = graph_.outputs[0].name;
    auto* output = std::get_if<Activation>(&scope.values[name]);
    if (!output) fail("its output {} is not a layer's first output", in_quotes(name));
    if (output->is_in_rows)
      fail("its output has values that were moved into the batch axis; reshape them back first");
    const Shape shape = output_shape(scope.draft, input, graph_.has_channels_last, *output);
    return scope.draft.describe(*output, shape);
  }

  // Prepares the graph for another height and width. A pool whose window is as large as its input
  // must stay so. Throws if the graph's layers need the size that they have.
  void free_the_size(const InputReading& own) {
    Scope scope = begin(own, false);
    const std::vector<DraftLayer>& layers = scope.draft.layers();
    for (Node& node : graph_.nodes) {
      add(node, scope);
      if ((node.op == "AveragePool" || node.op == "MaxPool") &&
          pools_globally(layers.back(), layers)) {
        node.attributes = {{"tiny.global", 1}};
      }
    }
    check_size_is_free(layers);
  }

 private:
  Scope begin(InputReading input, bool as_quantized) const {
    Scope scope{Draft(input.shape, as_quantized), graph_.opset, constants_, room_};
    const std::string& name = graph_.inputs[0].name;
    input.value.is_shared = survey_.is_shared(name);
    scope.values[name] = input.value;
    return scope;
  }

  void add(const Node& node, Scope& scope) const {
    scope.draft.node = node.described();
    // Other tools' node names are hard to type, so they do not become layer names.
    scope.draft.name = graph_.producer == "tiny" ? node.name : "";
    scope.draft.requantizing = node.requantizing;
    const Value& made = scope.values[node.outputs[0]] =
        about(scope.draft.node, [&] { return import_node(node, survey_, scope); });
    if (node.op == "Constant") scope.room += 4 * std::ssize(std::get<0>(made)->values);
  }

  int64_t count_moves(const InputReading& input) const try {
    Scope scope = begin(input, false);
    const std::vector<DraftLayer>& layers = scope.draft.layers();
    for (const Node& node : graph_.nodes) {
      if (layers.back().weights.empty() || layers.back().is_line) add(node, scope);
    }
    int64_t moves = 0;
    for (const DraftLayer& layer : layers) {
      moves += layer.kind == &transpose_kind ? 2 : layer.kind == &reshape_kind;
    }
    return moves;
  } catch (const Error&) {
    return INT64_MAX;
  }

  Graph& graph_;
  const Survey& survey_;
  std::map<std::string, Value> constants_;
  int64_t room_ = 1 << 20;  // limits the constants that a small file can make us compute
};

GraphLayers layers_for(const Importer& importer, const Survey& survey,
                       const InputReading& reading) {
  try {
    return {importer.describe(reading, survey.is_quantized), reading, {}};
  } catch (const LeftInFloat& left) {
    const Message note = fmt::format(
        "In this graph, {} is needed in float, but a frozen model has only integers. So the graph "
        "is read as a float model, which clips its values wherever the graph quantizes them.",
        left.node);
    return {importer.describe(reading, false), reading, {note}};
  }
}

// Makes the layers of a graph that is not a transformer.
GraphLayers import_nodes(Graph& graph, const Survey& survey, const ImportOptions& options) {
  Importer importer(graph, survey);
  const bool may_shuffle =
      (survey.transposes || takes_colours_last(graph)) && graph.producer != "tiny";
  if (!asks_for_other_size(graph, options, may_shuffle)) {
    return layers_for(importer, survey, importer.best_of(readings_of(graph, options, may_shuffle)));
  }
  const InputReading own = importer.best_of(readings_of(graph, {}, may_shuffle));
  const Shape given = options.input.value_or(own.shape);
  try {
    const InputReading reading = with_other_size(graph, own, given);
    importer.free_the_size(own);
    GraphLayers made = layers_for(importer, survey, reading);
    made.notes.emplace_back(fmt::format(
        "It was made for {}, and takes {} here. It may be less accurate until it is trained at "
        "that size.",
        to_string(own.shape), to_string(given)));
    return made;
  } catch (const Error& error) {
    fail({fmt::format("its input is {}, which cannot be given as {}: ", to_string(own.shape),
                      to_string(given)),
          error.message()});
  }
}

}  // namespace

void refuse_outputs(std::vector<std::string> names) {
  for (std::string& name : names) name = in_quotes(name);
  fail({fmt::format("it has {} outputs, {}", names.size(), data::some_of(names, 20)),
        "; choose one with ", Option{"output"}});
}

Imported import_graph(Graph graph, const ImportOptions& options) {
  take_recipe(graph);
  simplify_scikit_learn(graph);
  simplify(graph);
  check_names(graph);
  join_spelled_out(graph, Survey(graph).varying);
  const Survey survey(graph);
  if (survey.is_traced && survey.is_quantized) {
    fail("tiny reads a transformer only in float; import the float model, and quantize it here");
  }
  if (graph.outputs.size() < 2) refuse_unsupported(survey, graph.manual);
  check_ports(graph, survey);

  GraphLayers made =
      survey.is_traced ? trace_graph(graph, options) : import_nodes(graph, survey, options);
  const InputReading& reading = made.input;
  Imported result{std::move(made.model), std::move(graph.notes)};
  result.notes.insert(result.notes.end(), made.notes.begin(), made.notes.end());
  ModelDescription& model = result.model;
  // If the graph never transposes, its users most likely store flat rows in the graph's own order.
  const bool is_shuffled = !reading.value.shuffle.empty();
  std::optional<InputOrder> order = options.input_order;
  if (!order && is_shuffled && !survey.transposes) order = InputOrder::channels_last;
  if (is_shuffled && !order) {
    result.notes.push_back({"Its input of ", joined(without_batch(reading.value.dims), "x"), " is ",
                            to_string(model.input),
                            " here, with the channels first. An array may have either shape.",
                            " For flat rows with the channels last, convert it with ",
                            Option{"input_order", {"channels-last"}}, "."});
  }
  read_metadata(graph, model);
  model.recipe = graph.recipe;
  if (order) model.options.erase("channels_last");
  if (order == InputOrder::channels_last) model.options["channels_last"] = true;
  // Making the model checks its layers, and fills in the options that they leave out.
  const auto checked_layers = [](const auto& built) {
    check_softmax(wiring_of(built));
    return built.describe().layers;
  };
  model.layers = model.frozen ? checked_layers(FrozenModel(model)) : checked_layers(Network(model));
  if (reads_tokens(graph) && decide_text(options, result)) return result;
  if (!options.vocabulary.empty()) {
    fail({"it is not a text model, so it has no vocabulary; leave out ", Option{"vocabulary"}});
  }
  if (!reads_tokens(graph)) decide_inputs(graph, options, result);
  decide_outputs(graph, options, result);
  return result;
}

}  // namespace tiny::detail::exchange
