// Sums and products. With a constant they change only the formulas, and LayerList later folds the
// constant into a layer. Between two layers they become an add layer or a mul layer.
#include "../operators/operators.h"
#include "tracer.h"

namespace tiny::detail::exchange {
namespace {

Traced merge_layers(Tracing& tracing, const char* kind, const Traced& a, const Traced& b) {
  LayerList& layers = tracing.layers;
  const Layout layout = tracing.natural_layout_of(a);
  const int first = layers.computing(a, layout);
  const Shape shape = layers[first].shape;
  const int second = layers.reshaped(layers.computing(b, layout), shape);
  return output_of(layers.add({.description = {kind}, .inputs = {first, second}, .shape = shape}),
                   layout, a.dims);
}

Traced negated(Traced x) { return times_constant(std::move(x), {Type::float32, {}, {-1}}); }

}  // namespace

Traced broadcast_to(const Traced& x, const Ints& dims) {
  return x.dims == dims ? x : take(x, broadcast(x.dims, dims), dims);
}

Traced times_constant(Traced x, const Constant& factors) {
  const Ints places = broadcast(factors.dims, x.dims);
  for (size_t i = 0; i < places.size(); ++i) {
    x.values[i] = scaled(x.values[i], static_cast<float>(factors.values[places[i]]));
  }
  return x;
}

Traced plus_constant(Traced x, const Constant& terms, float gain) {
  const Ints places = broadcast(terms.dims, x.dims);
  for (size_t i = 0; i < places.size(); ++i) {
    x.values[i].offset += gain * static_cast<float>(terms.values[places[i]]);
  }
  return x;
}

Traced trace_arithmetic(Tracing& tracing) {
  Call& call = tracing.call();
  const std::string& op = call.op();
  if (op == "Neg") return negated(tracing.input(0));
  if (op == "Div" && !call.is_constant(1))
    fail("tiny has no layer that divides by a layer's output");
  const Ints dims = broadcast_dims(call.dims(0), call.dims(1));
  tracing.layers.reserve(dims);
  const auto operand = [&](size_t index) {
    Traced x = broadcast_to(tracing.input(index), dims);
    if (tracing.reads_tokens && x.layer == 0) fail("tiny does not compute with token numbers");
    return op == "Sub" && index == 1 ? negated(std::move(x)) : std::move(x);
  };

  if (call.is_constant(0) || call.is_constant(1)) {
    const size_t place = call.is_constant(0) ? 0 : 1;
    Constant constant = call.constant(place);
    if (op == "Add" || op == "Sub") {
      return plus_constant(operand(1 - place), constant, op == "Sub" && place == 1 ? -1 : 1);
    }
    for (double& number : constant.values) number = op == "Div" ? 1 / number : number;
    return times_constant(operand(1 - place), constant);
  }
  Traced a = operand(0);
  const Traced b = operand(1);
  if (op == "Mul") return merge_layers(tracing, "mul", a, b);
  if (a.layer != b.layer) return merge_layers(tracing, "add", a, b);
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] = sum_of(a.values[i], b.values[i]);
  return a;
}

}  // namespace tiny::detail::exchange
