#include "transformer.h"

#include <algorithm>

#include "../../../files/disk.h"
#include "../../../model/text.h"
#include "../activations.h"
#include "../operators/operators.h"
#include "tracer.h"

namespace tiny::detail::exchange {
namespace {

using TraceFunction = Traced (*)(Tracing&);

TraceFunction find_trace_function(std::string_view op) {
  static const std::vector<std::pair<TraceFunction, std::vector<std::string_view>>> table = {
      {trace_move,
       {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Transpose", "Slice", "tiny.Part",
        "Expand", "GatherND"}},
      {trace_concat, {"Concat"}},
      {trace_gather, {"Gather"}},
      {trace_cast, {"Cast"}},
      {trace_arithmetic, {"Add", "Sub", "Mul", "Div", "Neg"}},
      {trace_linear, {"MatMul", "Gemm"}},
      {trace_norm, {"LayerNormalization", "RMSNormalization", "tiny.RmsNorm"}},
      {trace_softmax, {"Softmax"}},
      {trace_mean, {"ReduceMean"}},
      {trace_elementwise, {"Relu", "Clip", "Min", "Max", "Dropout"}},
      {trace_picture,
       {"Conv", "ConvTranspose", "BatchNormalization", "MaxPool", "AveragePool", "GlobalMaxPool",
        "GlobalAveragePool", "ReduceMax", "Resize", "Upsample", "Pad"}},
      {trace_attention, {"Attention"}},
      {trace_spelled_attention, {"tiny.Attention"}},
      {trace_rotary, {"RotaryEmbedding"}},
  };
  if (find_activation(&OnnxActivation::op, op)) return trace_elementwise;
  for (const auto& [function, ops] : table) {
    if (contains(ops, op)) return function;
  }
  return nullptr;
}

// If the graph does not fix the batch size, two samples are enough to see that they stay apart.
int64_t traced_samples(const InputReading& input) {
  return input.value.dims[0] == free_batch ? 2 : input.value.dims[0];
}

InputReading reading_of_tokens(const Port& port, const ImportOptions& options) {
  if (port.dims.size() != 2) {
    fail("its token numbers have {} dimensions; export them as N, steps", port.dims.size());
  }
  if (port.dims[1] == free_size && !options.input) {
    fail({"its input has no fixed number of steps; give the context with ",
          Option{"input", {"1x1x64"}}, " or another length"});
  }
  const Shape shape =
      checked_shape(1, 1, port.dims[1] == free_size ? options.input->width : port.dims[1]);
  if (options.input && options.input != shape) {
    fail("it reads a row of tokens, so its input is {}, and cannot be given as {}",
         to_string(shape), to_string(*options.input));
  }
  const int64_t batch =
      port.dims[0] == free_size ? free_batch : to_size(port.dims[0], "the batch size");
  return {shape, {.dims = {batch, shape.width}}};
}

class GraphTracer {
 public:
  GraphTracer(const Graph& graph, std::map<std::string, Value> constants, int64_t stored_values,
              const InputReading& input)
      : graph_(graph),
        input_(input),
        samples_(traced_samples(input)),
        // Each step passes each weight about once, so real tensors grow with the weights.
        layers_(input.shape, (1 << 23) + 1024 * stored_values),
        scope_{Draft({1}, false), graph.opset, std::move(constants),
               (1 << 20) + std::min(256 * stored_values, 4 * max_traced_size)} {
    for (const Node& node : graph.nodes) {
      for (const std::string& name : node.inputs) last_readers_[name] = &node;
    }
    last_readers_.erase(graph.outputs[0].name);
  }

  GraphLayers run() {
    keep(graph_.inputs[0].name, traced_input());
    for (const Node& node : graph_.nodes) {
      layers_.node = node.described();
      about(layers_.node, [&] { add(node); });
    }
    const auto output = traced_.find(graph_.outputs[0].name);
    if (output == traced_.end()) {
      fail("its output {} is not a layer's first output", in_quotes(graph_.outputs[0].name));
    }
    layers_.node = "its output";
    GraphLayers result{{}, input_, {}};
    const int last = about(layers_.node, [&] { return add_output(output->second, result.notes); });
    result.model = layers_.describe(last);
    return result;
  }

 private:
  Traced traced_input() {
    Ints dims = input_.value.dims;
    dims[0] = samples_;
    layers_.reserve(dims);
    const int size = input_.shape.size();
    const Shuffle& shuffle = input_.value.shuffle;
    Traced input = output_of(0, Layout::plain(samples_, size, 1), dims);
    if (shuffle.empty()) return input;
    Ints sizes = shuffle.sizes, strides = shuffle.strides;
    sizes.insert(sizes.begin(), samples_);
    strides.insert(strides.begin(), size);
    return take(input, walk(sizes, strides), dims);
  }

  void keep(const std::string& name, Traced value) {
    if (value.values.empty()) fail("its result is empty");
    layers_.reserve(value.dims);
    kept_values_ += std::ssize(value.values);
    if (kept_values_ > 2 * max_traced_size) {
      fail("its tensors are over the limit for importing; export the model with a batch of 1");
    }
    scope_.values[name] = Activation{.dims = value.dims};
    traced_[name] = std::move(value);
  }

  void add(const Node& node) {
    const auto is_traced = [&](const std::string& name) { return traced_.contains(name); };
    if (node.op == "Shape" || std::none_of(node.inputs.begin(), node.inputs.end(), is_traced)) {
      Call call(node, scope_);
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (call.has_input(i)) call.value(i);  // throws if the value is missing
      }
      scope_.values[node.outputs[0]] = fold_node(call);
      call.finish();
    } else {
      std::map<std::string, Value> inputs;
      for (const std::string& name : node.inputs) {
        if (scope_.values.contains(name)) inputs[name] = scope_.values[name];
      }
      Tracing tracing(node, graph_.opset, std::move(inputs), traced_, layers_, samples_,
                      reads_tokens(graph_));
      Traced result = find_trace_function(node.op)(tracing);
      tracing.call().finish();
      keep(node.outputs[0], std::move(result));
    }
    for (const std::string& name : node.inputs) {
      if (!is_traced(name) || last_readers_[name] != &node) continue;
      kept_values_ -= std::ssize(traced_.extract(name).mapped().values);
    }
  }

  int add_output(const Traced& output, std::vector<Message>& notes) {
    const Layout layout = natural_layout(output, samples_, layers_[output.layer].shape.pixels());
    const int last = layers_.computing(output, layout);
    if (layout.steps == 1) return last;
    const bool has_channels_first = layout.channels == 1 || layout.channel_stride == layout.steps;
    if (has_channels_first && output.dims[0] == samples_) {
      const bool is_text = reads_tokens(graph_) && layout.channels > 1;  // its steps are the width
      return is_text ? last : layers_.reshaped(last, shape_of(output.dims));
    }
    notes.emplace_back(fmt::format("Its output is {} here, with the channels moved to the front.",
                                   to_string(layers_[last].shape)));
    return last;
  }

  const Graph& graph_;
  const InputReading& input_;
  int64_t samples_;
  LayerList layers_;
  Scope scope_;  // the constants, and the sizes of the traced values
  std::map<std::string, Traced> traced_;
  std::map<std::string, const Node*> last_readers_;
  int64_t kept_values_ = 0;
};

int64_t count_transposes(const ModelDescription& model) {
  return std::count_if(model.layers.begin(), model.layers.end(),
                       [](const LayerDescription& layer) { return layer.kind == "transpose"; });
}

}  // namespace

Tracing::Tracing(const Node& read, int64_t opset, std::map<std::string, Value> values,
                 const std::map<std::string, Traced>& traced, LayerList& list, int64_t batch,
                 bool tokens)
    : node(read),
      layers(list),
      samples(batch),
      reads_tokens(tokens),
      traced_(traced),
      scope_(new Scope{Draft({1}, false), opset, std::move(values)}),
      call_(std::in_place, node, *scope_) {}

Call& Tracing::call_with(const std::map<std::string, Value>& values, Shape input) {
  std::unique_ptr<Scope> scope(
      new Scope{Draft(input, false), scope_->opset, scope_->values, layers.room()});
  for (const auto& [name, value] : values) scope->values[name] = value;
  call_.emplace(node, *scope);
  scope_ = std::move(scope);
  return *call_;
}

const Traced& Tracing::input(size_t index) const {
  call_->activation(index);  // throws if it is missing or a constant
  return traced_.at(node.inputs[index]);
}

Traced Tracing::operand(size_t index) const {
  return call_->is_constant(index) ? as_traced(call_->constant(index)) : input(index);
}

Layout Tracing::natural_layout_of(const Traced& x) const {
  return natural_layout(x, samples, layers[x.layer].shape.pixels());
}

bool reads_tokens(const Graph& graph) {
  return !graph.inputs.empty() &&
         (graph.inputs[0].type == Type::int64 || graph.inputs[0].type == Type::int32) &&
         std::any_of(graph.nodes.begin(), graph.nodes.end(),
                     [](const Node& node) { return node.op == "Gather"; });
}

bool is_transformer(const Graph& graph) {
  return reads_tokens(graph) ||
         std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const Node& node) {
           const TraceFunction function = find_trace_function(node.op);
           return function == trace_norm || function == trace_attention ||
                  function == trace_spelled_attention;
         });
}

bool can_trace(std::string_view op) { return find_trace_function(op) != nullptr; }

// A graph does not say which axis of its input holds the channels. The reading that needs the
// fewest transposes is chosen.
GraphLayers trace_graph(Graph& graph, const ImportOptions& options) {
  std::map<std::string, Value> constants;
  int64_t stored_values = 0;
  for (auto& [name, constant] : graph.constants) {
    stored_values += std::ssize(constant.values);
    constants[name] = std::make_shared<const Constant>(std::move(constant));
  }
  const std::vector<InputReading> readings =
      reads_tokens(graph) ? std::vector{reading_of_tokens(graph.inputs[0], options)}
                          : readings_of(graph, options, graph.producer != "tiny");
  std::optional<GraphLayers> best;
  std::exception_ptr first_error;
  for (const InputReading& reading : readings) {
    if (best && count_transposes(best->model) == 0) break;
    try {
      GraphLayers traced = GraphTracer(graph, constants, stored_values, reading).run();
      if (!best || count_transposes(traced.model) < count_transposes(best->model)) {
        best = std::move(traced);
      }
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(first_error);
  return std::move(*best);
}

}  // namespace tiny::detail::exchange
