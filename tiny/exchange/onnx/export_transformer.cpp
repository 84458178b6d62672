// The ONNX nodes for the layers of a transformer.
#include <algorithm>

#include "../../../kernels/ops/rotary.h"
#include "exporter.h"

namespace tiny::detail::exchange::to_onnx {
namespace {

// ONNX's operators for transformers take N, steps, C. These three convert to and from that form.
std::string as_signal(Exporter& e, int index) {
  const Shape shape = e.wiring()[index].shape;
  return e.reshape(e.output(index).reals, {0, shape.channels, shape.pixels()}, "signal");
}
std::string swap_last_axes(Exporter& e, const std::string& value, const std::string& role) {
  return e.add("Transpose", {value}, {{"perm", Ints{0, 2, 1}}}, role);
}
Output from_steps(Exporter& e, const std::string& value) {
  return {
      e.reshape(swap_last_axes(e, value, "channels"), dims_of(e.link().shape, false, 0), "planes")};
}

// A QDQ graph cannot express how these layers round inside.
void begin_transformer_layer(Exporter& e, int64_t opset) {
  if (e.frozen()) {
    fail("tiny cannot write a frozen \"{}\" layer as ONNX; export the model before freezing it",
         e.link().kind_name);
  }
  e.graph().opset = std::max(e.graph().opset, opset);
}

// A stored array of the layer, with these dimensions.
std::string stored(Exporter& e, const char* name, Ints dims) {
  Constant values = to_constant(e.arrays().at(name));
  values.dims = std::move(dims);
  return e.constant(name, std::move(values));
}

// x * cos + (the other channel of each pair) * sin, where x is N, C, steps. ONNX's own
// RotaryEmbedding would need a table for each sample of the batch.
std::string rotated(Exporter& e, const std::string& x, Shape shape, int head_size) {
  const RotaryTable table(shape.pixels(), head_size);
  Constant cos{Type::float32, {shape.channels, shape.pixels()}}, sin = cos;
  Ints partners;
  for (int c = 0; c < shape.channels; ++c) {
    partners.push_back(c % 2 == 0 ? c + 1 : c - 1);
    for (int step = 0; step < shape.pixels(); ++step) {
      const Turn& turn = table.turns()[(step * head_size + c % head_size) / 2];
      cos.values.push_back(turn.cos);
      sin.values.push_back(c % 2 == 0 ? -turn.sin : turn.sin);
    }
  }
  const std::string others =
      e.add("Gather", {x, e.list("partners", partners)}, {{"axis", 1}}, "others");
  const std::string along = e.add("Mul", {x, e.constant("cos", std::move(cos))}, {}, "along");
  const std::string across =
      e.add("Mul", {others, e.constant("sin", std::move(sin))}, {}, "across");
  return e.add("Add", {along, across}, {}, "rotated");
}

}  // namespace

std::string as_steps(Exporter& e, int index, const std::string& role) {
  return swap_last_axes(e, as_signal(e, index), role);
}

Output add_embedding(Exporter& e) {
  begin_transformer_layer(e, 13);
  const Shape shape = e.link().shape;
  std::string y =
      e.add("Gather", {stored(e, "weight", {e.wiring().tokens(), shape.channels}), "input"});
  if (e.option<bool>("positions")) {
    y = e.add("Add", {y, stored(e, "positions", {shape.width, shape.channels})}, {}, "placed");
  }
  return from_steps(e, y);
}

Output add_norm(Exporter& e) {
  const bool is_rms = e.link().kind == &rms_norm_kind;
  begin_transformer_layer(e, is_rms ? 23 : 17);
  Names inputs = {as_steps(e, e.link().inputs[0], "steps")};
  for (const char* name : {"weight", "bias"}) {
    if (e.arrays().contains(name)) inputs.push_back(stored(e, name, {e.link().shape.channels}));
  }
  return from_steps(e, e.add(is_rms ? "RMSNormalization" : "LayerNormalization", inputs,
                             {{"epsilon", e.real("epsilon")}}));
}

Output add_attention(Exporter& e) {
  begin_transformer_layer(e, 23);
  const int64_t heads = e.option<int64_t>("heads");
  const auto size = static_cast<int>(e.link().shape.channels / heads);
  Names inputs;
  for (const int input : e.link().inputs) {
    std::string x = as_signal(e, input);
    if (e.option<bool>("rotary") && inputs.size() < 2) {
      x = rotated(e, x, e.wiring()[input].shape, size);
    }
    inputs.push_back(swap_last_axes(e, x, "steps"));
  }
  return from_steps(e,
                    e.add("Attention", inputs,
                          {{"q_num_heads", heads},
                           {"kv_num_heads", e.wiring()[e.link().inputs[1]].shape.channels / size},
                           {"is_causal", int64_t{e.option<bool>("causal")}}}));
}

}  // namespace tiny::detail::exchange::to_onnx
