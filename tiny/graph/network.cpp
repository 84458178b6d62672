#include "network.h"

#include <utility>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/arrays.h"
#include "../model/model_options.h"
#include "graph.h"

namespace tiny {
namespace {

using namespace detail;

// Calls before_adding(link) once the layer has been checked.
template <class Prepare>
void append_layer(Graph& graph, const LayerDescription& description, const Prepare& before_adding) {
  // Every layer has these two options, and the graph keeps them for it.
  std::optional<Arithmetic> arithmetic;
  bool trainable = true;
  Link link = graph.wiring.connect(description, [&](OptionReader& options) {
    if (options.has("arithmetic")) {
      arithmetic = static_cast<Arithmetic>(options.choice("arithmetic", arithmetic_names));
    }
    trainable = options.flag("trainable", true);
  });
  link.options.erase("arithmetic");
  link.options.erase("trainable");
  before_adding(link);
  graph.append(std::move(link));
  graph.nodes.back().arithmetic = arithmetic;
  graph.nodes.back().trainable = trainable;
}

Node& node_of(Graph& graph, std::string_view layer) {
  const int index = graph.wiring.find(layer);
  if (index == 0) fail("\"input\" is not a layer, and has no settings; name one of the layers");
  return graph.nodes[index];
}

void check_range(Range range) {
  if (!(range.min <= range.max) || !std::isfinite(range.max - range.min)) {
    fail("a range must be finite, with its minimum first; got [{}, {}]", range.min, range.max);
  }
}

void read_range(const Arrays& arrays, RangeObserver& observer) {
  if (!arrays.contains("range")) return;
  const auto& ends = read_array<float>(arrays, "range", {2});
  check_range({ends[0], ends[1]});
  observer.average = {ends[0], ends[1]};
}

void write_range(const RangeObserver& observer, Arrays& arrays) {
  if (observer.average)
    arrays["range"] = list_of(std::vector{observer.average->min, observer.average->max});
}

// Gives a layer's tensors their memory and their values: those of `arrays`, or else fresh ones.
void fill(const Link& link, const Arrays& arrays, uint64_t seed, int index) {
  in_layer(link.name, [&] {
    Layer& layer = *link.layer;
    std::vector<std::string_view> names{"range"};
    for (const Layer::Slot& slot : layer.slots) names.push_back(slot.name);
    check_array_names(arrays, names);
    const bool is_fresh = arrays.size() == arrays.count("range");
    for (const auto& [name, dims, tensor, is_list, is_learned] : layer.slots) {
      if (!is_fresh) tensor->value = Tensor(dims, read_array<float>(arrays, name, dims));
      tensor->value.resize(dims);
      tensor->name = link.name + "." + name;
      if (is_learned) tensor->gradient = Tensor(dims);
    }
    Random random = Random(seed).stream(0).stream(index);  // training steps count from 1
    if (is_fresh) layer.initialize(random);
    read_range(arrays, layer.observer);
  });
}

}  // namespace

Network::Network(Shape input, const Precision& precision, uint64_t seed)
    : graph_(std::make_unique<Graph>(input, seed)) {
  set_precision(precision);
}

template <class>
Network::Network(const ModelDescription& description) {
  if (description.frozen) {
    fail("this model is frozen, and has no float weights to train; use the model it was made from");
  }
  OptionReader options(description.options);
  graph_ =
      std::make_unique<Graph>(description.input, options.integer("seed", 1, INT64_MIN, INT64_MAX));
  graph_->info = read_info(options, description);
  graph_->precision = read_precision(options);
  graph_->step = options.integer("step", 0, 0, int64_t{1} << 62);
  options.finish();
  check_array_names(description.arrays, words("range"));
  read_range(description.arrays, graph_->observer(0));

  // All sizes are checked before any memory is spent on them.
  for (const LayerDescription& layer : description.layers)
    append_layer(*graph_, layer, [](const Link&) {});
  for (int i = 1; i < graph_->wiring.size(); ++i) {
    fill(graph_->wiring[i], description.layers[i - 1].arrays, graph_->seed, i);
  }
  graph_->plan();
}

template Network::Network(const ModelDescription&);

Network::Network(const Network& other) : Network(other.describe()) {}
Network::Network(Network&& other) noexcept = default;
Network::~Network() = default;

Network& Network::operator=(Network other) noexcept {
  graph_.swap(other.graph_);
  return *this;
}

std::string Network::add(LayerDescription layer, std::string name,
                         std::vector<std::string> inputs) {
  if (!name.empty()) layer.name = std::move(name);
  if (!inputs.empty()) layer.inputs = std::move(inputs);
  append_layer(*graph_, layer, [&](const Link& link) {
    fill(link, layer.arrays, graph_->seed, graph_->wiring.size());
  });
  graph_->plan();
  return graph_->wiring.last().name;
}

Tensor Network::forward(const Tensor& input, Mode mode) {
  Tensor output;
  forward(input, mode, output);
  return output;
}

void Network::forward(const Tensor& input, Mode mode, Tensor& output) {
  graph_->forward(input, mode, output);
}

void Network::backward(const Tensor& gradient) { graph_->backward(gradient, nullptr); }

void Network::backward(const Tensor& gradient, Tensor& input_gradient) {
  graph_->backward(gradient, &input_gradient);
}

std::span<Parameter* const> Network::parameters() { return graph_->parameters; }

Parameter& Network::parameter(std::string_view name) {
  return const_cast<Parameter&>(std::as_const(*this).parameter(name));
}

const Parameter& Network::parameter(std::string_view name) const {
  std::vector<Parameter*> all;
  std::vector<std::string_view> names;
  for (int i = 1; i < graph_->wiring.size(); ++i) {
    for (const Layer::Slot& slot : graph_->wiring[i].layer->slots) {
      all.push_back(slot.tensor);
      names.push_back(slot.tensor->name);
    }
  }
  return *all[index_of("parameter", name, names)];
}

void Network::clear_gradients() {
  for (int i = 1; i < graph_->wiring.size(); ++i) {
    for (const Layer::Slot& slot : graph_->wiring[i].layer->slots) {
      std::fill(slot.tensor->gradient.begin(), slot.tensor->gradient.end(), 0.0F);
    }
  }
}

void Network::set_trainable(std::string_view layer, bool trainable) {
  for (const int index : graph_->wiring.find_all(layer)) {
    node_of(*graph_, graph_->wiring[index].name).trainable = trainable;
  }
  graph_->plan();
}

const Precision& Network::precision() const { return graph_->precision; }

void Network::set_precision(const Precision& precision) {
  Options written;
  write_precision(precision, written);
  OptionReader checking(written);
  graph_->precision = read_precision(checking);
  graph_->plan();
}

void Network::set_arithmetic(Arithmetic arithmetic) {
  graph_->precision.arithmetic = arithmetic;
  graph_->plan();
}

void Network::set_arithmetic(std::string_view layer, std::optional<Arithmetic> arithmetic) {
  node_of(*graph_, layer).arithmetic = arithmetic;
  graph_->plan();
}

Tensor Network::values(std::string_view layer) const {
  const Activations& held = graph_->output(graph_->wiring.find(layer));
  if (held.dims.n == 0) fail("layer \"{}\" has no values yet; call forward first", layer);
  return held.to_tensor();
}

std::optional<Range> Network::range(std::string_view layer) const {
  return graph_->observer(graph_->range_owner(graph_->wiring.find(layer))).average;
}

void Network::set_range(std::string_view layer, Range range) {
  check_range(range);
  graph_->observer(graph_->range_owner(graph_->wiring.find(layer))).average = range;
}

std::vector<std::string> Network::range_owners() const {
  std::vector<std::string> names;
  for (int i = 0; i < graph_->wiring.size(); ++i) {
    if (graph_->range_owner(i) == i) names.push_back(graph_->wiring[i].name);
  }
  return names;
}

Shape Network::input_shape() const { return graph_->wiring[0].shape; }
Shape Network::output_shape() const { return graph_->wiring.last().shape; }
ModelInfo& Network::info() { return graph_->info; }
const ModelInfo& Network::info() const { return graph_->info; }
std::vector<LayerSummary> Network::layers() const { return graph_->wiring.summarize(); }

ModelDescription Network::describe() const {
  graph_->check_tensors();
  ModelDescription model{.input = input_shape()};
  write_info(graph_->info, model);
  write_precision(graph_->precision, model.options);
  model.options["seed"] = static_cast<int64_t>(graph_->seed);
  model.options["step"] = graph_->step;
  write_range(graph_->observer(0), model.arrays);
  for (int i = 1; i < graph_->wiring.size(); ++i) {
    LayerDescription& layer = model.layers.emplace_back(graph_->wiring.describe(i));
    const Node& node = graph_->nodes[i];
    if (node.arithmetic) layer.options["arithmetic"] = to_string(*node.arithmetic);
    if (!node.trainable) layer.options["trainable"] = false;
    for (const auto& [name, dims, tensor, is_list, is_learned] : graph_->wiring[i].layer->slots) {
      layer.arrays[name] = {listed(dims, is_list),
                            std::vector<float>(tensor->value.begin(), tensor->value.end())};
    }
    write_range(graph_->observer(i), layer.arrays);
  }
  return model;
}

Graph& detail::graph_of(Network& network) { return *network.graph_; }
const Graph& detail::graph_of(const Network& network) { return *network.graph_; }
const Wiring& detail::wiring_of(const Network& network) { return graph_of(network).wiring; }

}  // namespace tiny
