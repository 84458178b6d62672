#include "variants.h"

#include "../graph/graph.h"

namespace tiny::detail {

Network variant_of(const ModelDescription& description, Arithmetic arithmetic) {
  Network network(description);
  graph_of(network).precision.arithmetic = arithmetic;
  for (Node& node : graph_of(network).nodes) {
    if (arithmetic == Arithmetic::float32 || node.arithmetic != Arithmetic::float32) {
      node.arithmetic.reset();
    }
  }
  graph_of(network).plan();
  return network;
}

QuantizedTensor codes_of(const Activations& batch) {
  Activations spare;
  const Activations& held = batch.in_form(Arithmetic::int8, spare);
  QuantizedTensor codes{
      held.dims, CodeType::uint8, std::vector<uint8_t>(held.size()), {*held.grid}};
  to_planar(held.codes.data(), held.dims, codes.bytes.data());
  return codes;
}

Tensor local_output(const Graph& in_float, const Graph& int8, int index) {
  const Node& node = int8.nodes[index];
  std::vector<Activations> spare(node.operands.size());
  std::vector<const Activations*> operands(node.operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = &node.operands[i]->in_form(Arithmetic::float32, spare[i]);
  }
  Activations output;
  output.dims = node.output.dims;
  in_float.wiring[index].layer->forward(operands, output, in_float.nodes[index].context);
  return output.to_tensor();
}

}  // namespace tiny::detail
