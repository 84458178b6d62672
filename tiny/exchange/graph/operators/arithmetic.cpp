// Sums and products of layers, and arithmetic with constants. If possible, a constant is folded
// into the weights or the bias of the layer before it.
#include <algorithm>

#include "operators.h"

namespace tiny::detail::exchange {
namespace {

// Reshapes the layer's values and ignores their shuffle. The caller gives the result the same
// shuffle.
Activation in_own_order(Draft& draft, Activation x, Shape shape) {
  x.shuffle = {};
  return draft.shaped(x, shape);
}

// Returns a layer with weights into which `pattern` can be folded, with one number for each filter.
// That is the layer that made x, if it fits and may be changed. Otherwise a new layer is added,
// which does nothing yet.
Activation open_product(Draft& draft, const Activation& x, const Pattern& pattern) {
  const DraftLayer& layer = draft[x];
  const int filters = layer.weights.dims().n, size = layer.shape.size();
  const int run = layer.kind == &fully_connected_kind ? 1 : layer.shape.pixels();
  const bool is_uniform = pattern.numbers.size() == 1;
  if (filters > 0 && !x.is_shared && !layer.grid && layer.bounds == unbounded &&
      (is_uniform || (std::ssize(pattern.numbers) == filters && pattern.run == run))) {
    return x;
  }
  const Shape shape = is_uniform || pattern.run == layer.shape.pixels()
                          ? layer.shape
                          : checked_shape(size / pattern.run, pattern.run, 1);
  Activation y = draft.add_line(in_own_order(draft, x, shape));
  y.dims = x.dims;
  y.shuffle = x.shuffle;
  return y;
}

Activation add_activations(Call& call) {
  Draft& draft = call.draft;
  std::vector<Activation> terms;
  terms.reserve(call.inputs());
  for (size_t i = 0; i < call.inputs(); ++i) terms.push_back(call.reals(i));
  if (call.op() == "Sub") terms[1] = times(draft, terms[1], {{-1}});
  const Activation first = terms[0];
  if (terms.size() == 1) return terms[0];
  const auto is_like_first = [&](const Activation& term) { return term.shuffle == first.shuffle; };
  const bool are_alike = std::all_of(terms.begin(), terms.end(), is_like_first);
  const Shape shape = draft[first].shape;
  for (Activation& term : terms) {
    if (term.dims != first.dims) {
      fail("tiny adds only layers of the same shape, got {} and {}",
           to_string(shape_of(first.dims)), to_string(shape_of(term.dims)));
    }
    term = are_alike ? in_own_order(draft, term, shape) : draft.shaped(term, shape);
  }
  Activation sum = draft.add({"add"}, terms);
  sum.dims = first.dims;
  if (are_alike) sum.shuffle = first.shuffle;
  return sum;
}

Activation multiply_activations(Call& call) {
  Draft& draft = call.draft;
  Activation a = call.reals(0), b = call.reals(1);
  const size_t rank = std::max(a.dims.size(), b.dims.size());
  if (a.dims.size() != b.dims.size() &&
      // Broadcasting would match the batch axis of one layer with the channels of the other.
      a.dims[0] != 1) {
    fail("tiny multiplies only layers with the same number of dimensions, got {} and {}",
         shown(a.dims), shown(b.dims));
  }
  const size_t channels =
      draft.has_channels_last(count_of(a.dims) < count_of(b.dims) ? b : a) ? rank - 1 : 1;
  for (Activation* factor : {&a, &b}) {
    factor->dims.insert(factor->dims.begin(), rank - factor->dims.size(), 1);
    *factor = draft.shaped(draft.with_axis_moved(*factor, channels, 1));
  }
  return draft.with_axis_moved(draft.add({"mul"}, {a, b}, rank), 1, channels);
}

}  // namespace

Pattern pattern_of(Draft& draft, const Constant& constant, Activation& x) {
  const Ints dims = x.dims;
  const auto refuse = [&] {
    fail(
        "a constant of size {} must vary only along adjacent axes of one sample of {}, and match "
        "their sizes",
        shown(constant.dims), shown({dims.begin() + 1, dims.end()}));
  };
  if (constant.dims.size() > dims.size() || constant.values.empty()) refuse();
  Ints sizes = constant.dims;
  sizes.insert(sizes.begin(), dims.size() - sizes.size(), 1);
  size_t first = 0, end = sizes.size();
  while (first < end && sizes[first] == 1) ++first;
  while (first < end && sizes[end - 1] == 1) --end;
  for (size_t axis = first; axis < end; ++axis) {
    if (axis == 0 || sizes[axis] != dims[axis]) refuse();
  }
  if (first < end && !x.shuffle.empty()) {
    const std::optional<Ints> strides = x.shuffle.strides_over(without_batch(dims));
    if (strides && first + 1 == end) return {constant.values, (*strides)[first - 1]};
    x = draft.shaped(x);
  }
  return {constant.values, strides_of(dims)[end - 1]};
}

Activation times(Draft& draft, const Activation& x, const Pattern& factors) {
  Activation y = open_product(draft, x, factors);
  DraftLayer& layer = draft[y];
  const int size = layer.weights.dims().sample().size();
  for (int o = 0; o < layer.weights.dims().n; ++o) {
    const double factor = factors.numbers[o % factors.numbers.size()];
    for (int i = o * size; i < (o + 1) * size; ++i) {
      layer.weights[i] = static_cast<float>(layer.weights[i] * factor);
    }
    if (!layer.bias.empty()) layer.bias[o] *= factor;
    if (factor != 1) layer.weight_steps.clear();  // the weights are no longer on their grid
  }
  return y;
}

Activation plus(Draft& draft, const Activation& x, const Pattern& terms, double gain) {
  Activation y = open_product(draft, x, terms);
  std::vector<double>& bias = draft[y].bias;
  bias.resize(draft[y].weights.dims().n);
  for (size_t o = 0; o < bias.size(); ++o) {
    bias[o] += gain * terms.numbers[o % terms.numbers.size()];
  }
  return y;
}

Activation import_arithmetic(Call& call) {
  call.disregard({"broadcast"});  // opset 6 broadcasts only with this attribute
  if (call.op() == "Sum" || !(call.is_constant(0) || call.is_constant(1))) {
    return call.op() == "Mul" ? multiply_activations(call) : add_activations(call);
  }
  const bool constant_first = call.is_constant(0);
  Activation x = call.reals(constant_first ? 1 : 0);
  Draft& draft = call.draft;
  Pattern pattern = pattern_of(draft, call.constant(constant_first ? 0 : 1), x);
  if (call.op() == "Add") return plus(draft, x, pattern);
  if (call.op() == "Sub") {
    return constant_first ? plus(draft, times(draft, x, {{-1}}), pattern)
                          : plus(draft, x, pattern, -1);
  }
  if (call.op() == "Div") {
    if (constant_first) fail("tiny has no layer that divides by a layer's output");
    for (double& number : pattern.numbers) number = 1 / number;
  }
  return times(draft, x, pattern);
}

// Turns a quantized constant into a layer with the shape of x, whose weights are 0 and whose bias
// is the constant. An add or a mul then rounds with it in the same way as with any other layer.
Activation import_fill(Call& call) {
  Draft& draft = call.draft;
  Activation x = call.reals(0);
  const Constant& constant = call.constant(1);
  const std::optional<Quantization> grid = draft.grid_owner(x).grid;
  if (!grid || constant.steps.empty()) fail("both of its inputs must be quantized");
  const Pattern pattern = pattern_of(draft, constant, x);
  Activation y = plus(
      draft, times(draft, x, {std::vector<double>(pattern.numbers.size()), pattern.run}), pattern);
  draft[y].weight_steps.assign(draft[y].bias.size(), {constant.steps[0].scale / grid->scale});
  return y;
}

}  // namespace tiny::detail::exchange
