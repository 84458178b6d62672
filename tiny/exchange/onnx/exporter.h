// Turns a model into a Graph, one layer after another. A frozen model uses the same float operators
// as a trainable one. It also has QuantizeLinear and DequantizeLinear after each operator, and
// DequantizeLinear between each operator and its stored weights.
#pragma once

#include <set>

#include "../../graph/frozen_graph.h"
#include "../../graph/graph.h"
#include "../graph/graph.h"

namespace tiny::detail::exchange::to_onnx {

using Names = std::vector<std::string>;

// A layer's output. ONNX's Gemm takes and gives N, C, where we always have N, C, H, W.
struct Output {
  std::string reals;
  bool is_flat = false;
  std::string codes = {};
};

// Holds the graph so far, and gives each new node and constant a name of its own.
class Exporter {
 public:
  // `frozen` is null for a trainable model.
  Exporter(const ModelDescription& model, const Wiring& wiring, const FrozenGraph* frozen)
      : model_(model), wiring_(wiring), frozen_(frozen) {}

  Graph run();

  const Wiring& wiring() const { return wiring_; }
  const FrozenGraph* frozen() const { return frozen_; }
  Graph& graph() { return graph_; }

  // The layer that is being written, and its options.
  int at() const { return at_; }
  const Link& link() const { return wiring_[at_]; }
  const Arrays& arrays() const { return model_.layers[at_ - 1].arrays; }
  template <class T>
  const T& option(const char* name) const {
    return std::get<T>(link().options.at(name));
  }
  Ints sizes(const char* name) const {
    return {option<std::vector<int>>(name).begin(), option<std::vector<int>>(name).end()};
  }
  float real(const char* name) const { return static_cast<float>(option<double>(name)); }
  Attributes window(const char* kernel) const;

  // The output of an earlier link, and its real values as N, C or as N, C, H, W.
  const Output& output(int index) const { return outputs_[index]; }
  std::string view(int index, bool flat);
  // The layer's first input, as it is and as N, C, H, W.
  const Output& first_input() const { return outputs_[link().inputs[0]]; }
  std::string planes() { return view(link().inputs[0], false); }

  // Returns `wanted`, with a number after it if that name is taken.
  std::string fresh(const std::string& wanted);

  // Each of these adds a constant or a node, and returns the name of its value. That is the layer's
  // name and the `role`. A layer's main node has no role.
  std::string constant(const std::string& role, Constant value);
  std::string list(const std::string& role, const Ints& numbers);
  std::string add(const char* op, Names inputs, Attributes attributes = {},
                  const std::string& role = "");
  std::string clip(const std::string& value, Range range, const std::string& role);
  std::string reshape(const std::string& value, const Ints& dims, const std::string& role);

  // An operator that takes the layer's input in either form. `more` are its other inputs.
  Output add_in_any_form(const char* op, Attributes attributes = {}, Names more = {});
  // Quantizes, unless `output` has its codes already, and dequantizes.
  Output on_grid(Output output, const Quantization& grid, const std::string& role);

 private:
  Output finish(Output output);

  const ModelDescription& model_;
  const Wiring& wiring_;
  const FrozenGraph* frozen_;
  int at_ = 0;
  std::vector<Output> outputs_;
  std::set<std::string> taken_ = {"input", "output"};
  Graph graph_;
};

Constant to_constant(const Array& array);
Ints dims_of(Shape shape, bool flat, int64_t batch);
Names after(const std::string& first, Names rest);

// export_layers.cpp: adds the nodes for any kind of layer.
Output add_layer(Exporter& e);

// export_linear.cpp
Output add_convolution(Exporter& e);
Output add_fully_connected(Exporter& e);

// export_transformer.cpp
Output add_embedding(Exporter& e);
Output add_norm(Exporter& e);
Output add_attention(Exporter& e);
// Returns the output of link `index` as N, steps, C, which is how ONNX lays out a sequence.
std::string as_steps(Exporter& e, int index, const std::string& role);

}  // namespace tiny::detail::exchange::to_onnx
