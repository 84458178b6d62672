// The operators that only move or pick values.
#include <numeric>

#include "../../../../layers/describe/catalog.h"
#include "../operators/operators.h"
#include "tracer.h"

namespace tiny::detail::exchange {
namespace {

// Numbers the values of the first `count` inputs, and lets the operator move these numbers as it
// would move a constant. The result then says which value goes to each place.
Traced move_values(Tracing& tracing, size_t count) {
  Traced all;
  std::map<std::string, Value> numbered;
  for (size_t i = 0; i < count; ++i) {
    tracing.layers.reserve(tracing.call().dims(i));
    const Traced part = tracing.operand(i);
    Constant numbers{Type::float64, part.dims, std::vector<double>(part.values.size())};
    std::iota(numbers.values.begin(), numbers.values.end(), all.values.size());
    numbered[tracing.node.inputs[i]] = std::make_shared<const Constant>(std::move(numbers));
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
    all.layer = std::max(all.layer, part.layer);
  }
  for (size_t i = count; i < tracing.node.inputs.size(); ++i) {
    if (tracing.call().has_input(i)) tracing.call().constant(i);  // throws if it is not one
  }
  const Constant moved = find_operator(tracing.node.op)->fold(tracing.call_with(numbered));
  return take(all, {moved.values.begin(), moved.values.end()}, moved.dims);
}

Traced trace_embedding(Tracing& tracing) {
  Call& call = tracing.call();
  const Constant& table = call.constant(0);
  const Traced& tokens = tracing.input(1);
  if (!tracing.reads_tokens || tokens.layer != 0 || table.dims.size() != 2 ||
      axis_of(call.integer("axis", 0), 2) != 0) {
    fail("tiny looks up only the model's input, and only in the rows of a constant table");
  }
  const int rows = to_size(table.dims[0], "tokens"), channels = to_size(table.dims[1], "channels");
  const int steps = tracing.layers[0].shape.width;
  Embedding embedding({.tokens = rows, .channels = channels});
  tracing.layers.reserve(table.dims);
  embedding.arrays["weight"] = {{rows, channels},
                                std::vector<float>(table.values.begin(), table.values.end())};
  Traced result{
      tracing.layers.add(
          {.description = embedding, .inputs = {0}, .shape = checked_shape(channels, 1, steps)}),
      tokens.dims};
  result.dims.push_back(channels);
  tracing.layers.reserve(result.dims);
  for (Formula value : tokens.values) {
    if (value.first.factor != 1 || value.offset != 0 || value.has_two_terms()) {
      fail("its token numbers are computed; an embedding must read the model's input unchanged");
    }
    for (int c = 0; c < channels; ++c, value.first.index += steps) result.values.push_back(value);
  }
  return result;
}

}  // namespace

Traced trace_move(Tracing& tracing) { return move_values(tracing, 1); }

// Parts of one layer, and constants, are only moved. Different layers need a concat layer.
Traced trace_concat(Tracing& tracing) {
  Call& call = tracing.call();
  std::set<int> sources;
  for (size_t i = 0; i < call.inputs(); ++i) {
    if (!call.is_constant(i)) sources.insert(tracing.input(i).layer);
  }
  if (sources.size() == 1) return move_values(tracing, call.inputs());

  Ints dims = call.dims(0);
  const size_t axis = axis_of(call.integer("axis", 0), dims.size());
  Layout layout = layout_along(tracing.input(0), tracing.samples, axis, axis + 1);
  DraftLayer concat{.description = {"concat"}};
  int64_t channels = 0;
  for (size_t i = 0; i < call.inputs(); ++i) {
    const Traced& part = tracing.input(i);
    if (part.dims.size() == dims.size()) dims[axis] = layout.channels = part.dims[axis];
    if (part.dims != dims) fail("it cannot join {} and {}", shown(call.dims(0)), shown(part.dims));
    const int layer = tracing.layers.computing(part, layout);
    if (i == 0) concat.shape = tracing.layers[layer].shape;
    concat.inputs.push_back(tracing.layers.reshaped(
        layer, checked_shape(layout.channels, concat.shape.height, concat.shape.width)));
    channels += layout.channels;
  }
  dims[axis] = layout.channels = channels;
  tracing.layers.reserve(dims);
  concat.shape = checked_shape(channels, concat.shape.height, concat.shape.width);
  return output_of(tracing.layers.add(concat), layout, dims);
}

Traced trace_gather(Tracing& tracing) {
  return tracing.call().is_constant(0) ? trace_embedding(tracing) : trace_move(tracing);
}

Traced trace_cast(Tracing& tracing) {
  Call& call = tracing.call();
  call.disregard({"saturate"});
  const auto to = static_cast<Type>(to_size(call.integer("to", 0), "to"));
  const Traced& x = tracing.input(0);
  const bool holds_tokens = tracing.reads_tokens && x.layer == 0;
  if (holds_tokens ? to != Type::int32 && to != Type::int64 : !is_real(to)) {
    fail("tiny cannot turn {} into {}", holds_tokens ? "token numbers" : "a layer's values",
         name_of(to));
  }
  return x;
}

}  // namespace tiny::detail::exchange
