// Attention, with its mask, its shared heads and its rotary positions.
#include <algorithm>
#include <cmath>

#include "../../../../layers/describe/catalog.h"
#include "../operators/operators.h"
#include "tracer.h"

namespace tiny::detail::exchange {
namespace {

// Queries, keys or values, in the order of a layer's output: N, heads, size, steps.
struct Heads {
  Traced tensor;

  int64_t count() const { return tensor.dims[1]; }
  int64_t size() const { return tensor.dims[2]; }
  int64_t steps() const { return tensor.dims[3]; }
  Layout layout() const { return Layout::plain(tensor.dims[0], count() * size(), steps()); }
};

// x ends in the axes steps, size. With `is_transposed` it ends in size, steps.
Heads heads_in(Traced x, int64_t samples, bool is_transposed = false) {
  const size_t rank = x.dims.size();
  const int64_t all = rank < 2 ? 0 : count_of({x.dims.begin(), x.dims.end() - 2});
  if (all == 0 || all % samples != 0) {
    fail("expected a batch of heads, got a tensor of size {}", shown(x.dims));
  }
  x.dims = {samples, all / samples, x.dims[rank - 2], x.dims[rank - 1]};
  return {is_transposed ? std::move(x) : with_axes(x, {0, 1, 3, 2})};
}

// Turns N, steps, heads * size into N, heads, steps, size. A tensor of four axes has that form.
Traced split_heads(Traced x, int64_t heads) {
  if (x.dims.size() == 4) return x;
  if (x.dims.size() != 3 || heads < 1 || x.dims[2] % heads != 0) {
    fail("it cannot split a tensor of size {} into {} heads", shown(x.dims), heads);
  }
  x.dims = {x.dims[0], x.dims[1], heads, x.dims[2] / heads};
  return with_axes(x, {0, 2, 1, 3});
}

// The opposite of split_heads, for a node whose input has the dimensions `dims`.
Traced join_heads(Traced y, const Ints& dims) {
  if (dims.size() == 3) y = with_axes(y, {0, 2, 1, 3});
  y.dims = dims;
  return y;
}

// Keeps the first head of each group, if all heads of a group are equal.
std::optional<Heads> without_repeats(const Heads& heads, int64_t group) {
  const int64_t head = heads.size() * heads.steps();
  const std::vector<Formula>& values = heads.tensor.values;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] != values[i - i / head % group * head]) return {};
  }
  Ints dims = heads.tensor.dims;
  dims[1] /= group;
  return Heads{take(heads.tensor, walk({dims[0] * dims[1], head}, {group * head, 1}), dims)};
}

// Many models repeat their keys and values for the heads that share them. The layer needs each
// head only once.
void drop_repeated_heads(Heads& keys, Heads& values) {
  for (int64_t group = keys.count(); group > 1; --group) {
    if (keys.count() % group != 0) continue;
    std::optional<Heads> fewer_keys = without_repeats(keys, group);
    std::optional<Heads> fewer_values = fewer_keys ? without_repeats(values, group) : std::nullopt;
    if (!fewer_keys || !fewer_values) continue;
    keys = std::move(*fewer_keys);
    values = std::move(*fewer_values);
    return;
  }
}

// Whether `given` is along * a + across * b. The tolerance covers angles that were floats.
bool is_rotated(const Formula& given, const Formula& a, const Formula& b, double along,
                double across) {
  constexpr double tolerance = 2e-3;
  const auto factor_of = [&](const Formula& part) {
    return (given.first.index == part.first.index ? given.first.factor : 0) +
           (given.second.index == part.first.index ? given.second.factor : 0);
  };
  const auto is_known = [&](const Term& term) {
    return term.factor == 0 || term.index == a.first.index || term.index == b.first.index;
  };
  const double scale = std::abs(a.first.factor) + std::abs(b.first.factor);
  return given.sample == a.sample && is_known(given.first) && is_known(given.second) &&
         std::abs(factor_of(a) - along * a.first.factor) <= tolerance * scale &&
         std::abs(factor_of(b) - across * b.first.factor) <= tolerance * scale &&
         std::abs(given.offset - (along * a.offset + across * b.offset)) <=
             tolerance * (std::abs(a.offset) + std::abs(b.offset));
}

// Returns the heads as they were before their rotation, or nothing if they are not rotated as the
// layer rotates them. Step 0 is not rotated, so it shows what each channel was. The layer pairs
// neighbouring channels. With `by_halves`, the graph pairs each channel of a head's first half with
// one of its second half, and so the channels are reordered.
std::optional<Heads> unrotated(const Heads& heads, bool by_halves) {
  const int64_t size = heads.size(), steps = heads.steps();
  if (size % 2 != 0) return {};
  Heads result = heads;
  const std::vector<Formula>& values = heads.tensor.values;
  for (int64_t pair = 0; pair < size / 2; ++pair) {
    const int64_t x = by_halves ? pair : 2 * pair, y = by_halves ? pair + size / 2 : 2 * pair + 1;
    const double speed =
        std::pow(1e4, -2.0 * static_cast<double>(pair) / static_cast<double>(size));
    for (int32_t step = 0; step < steps; ++step) {
      const double cos = std::cos(step * speed), sin = std::sin(step * speed);
      for (int64_t head = 0; head < std::ssize(values); head += size * steps) {
        Formula a = values[head + x * steps], b = values[head + y * steps];
        if (a.is_constant() || b.is_constant() || a.has_two_terms() || b.has_two_terms()) return {};
        a.first.index += step;
        b.first.index += step;
        if (!is_rotated(values[head + x * steps + step], a, b, cos, -sin) ||
            !is_rotated(values[head + y * steps + step], a, b, sin, cos)) {
          return {};
        }
        result.tensor.values[head + 2 * pair * steps + step] = a;
        result.tensor.values[head + (2 * pair + 1) * steps + step] = b;
      }
    }
  }
  return result;
}

// Takes the rotation out of the queries and the keys. Returns false if they have none.
bool undo_rotation(Heads& queries, Heads& keys) {
  const auto is_mixed = [](const Heads& heads) {
    return std::any_of(heads.tensor.values.begin(), heads.tensor.values.end(),
                       [](const Formula& value) { return value.has_two_terms(); });
  };
  if (!is_mixed(queries) && !is_mixed(keys)) return false;
  for (const bool by_halves : {false, true}) {
    std::optional<Heads> plain_queries = unrotated(queries, by_halves);
    std::optional<Heads> plain_keys = unrotated(keys, by_halves);
    if (!plain_queries || !plain_keys) continue;
    queries = std::move(*plain_queries);
    keys = std::move(*plain_keys);
    return true;
  }
  fail(
      "its queries and keys are rotated in a way that tiny does not have; tiny rotates all "
      "channels of both, with the base 10000, and counts the steps from 0");
}

// A mask of real values is added to the scores. Models write -infinity, or a number so far below
// all scores that its exponential is 0.
bool hides(const Constant& mask, int64_t place) {
  return mask.type == Type::flag ? mask.values[place] == 0 : mask.values[place] <= -1e4;
}

// Returns whether the attention is causal with this mask. `dims` are those of the scores.
bool read_mask(const Constant& mask, const Ints& dims, bool is_causal) {
  const int64_t steps = dims.back();
  if (broadcast_dims(mask.dims, dims) != dims ||
      (!mask.dims.empty() && mask.dims.back() != steps)) {
    fail("its mask of size {} does not fit scores of size {}", shown(mask.dims), shown(dims));
  }
  const int64_t count = std::ssize(mask.values), columns = mask.dims.empty() ? 1 : steps;
  const int64_t rows = mask.dims.size() < 2 ? 1 : mask.dims[mask.dims.size() - 2];
  bool shows_earlier = true, shows_later = true, hides_later = true;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_shown = mask.values[i] == (mask.type == Type::flag ? 1 : 0);
    // With one row for all steps, each column is also an earlier step for the last of them.
    const bool is_later = rows > 1 && i % columns > i / columns % rows;
    (is_later ? shows_later : shows_earlier) &= is_shown;
    hides_later &= !is_later || hides(mask, i);
  }
  if (!shows_earlier || !(is_causal || shows_later || hides_later)) {
    fail(
        "tiny's attention sees either all steps, or each step and the steps before it; this mask "
        "hides other steps, or adds numbers to the scores");
  }
  return is_causal || !shows_later;
}

// Returns the result as N, heads, steps, size.
Traced add_attention(Tracing& tracing, Heads queries, Heads keys, Heads values, bool is_causal,
                     std::optional<double> scale) {
  if (keys.tensor.dims != values.tensor.dims || keys.size() != queries.size() ||
      keys.steps() != queries.steps()) {
    fail(
        "its queries, keys and values must have the same number of steps and the same head size; "
        "got {}, {} and {} steps, and the sizes {}, {} and {}",
        queries.steps(), keys.steps(), values.steps(), queries.size(), keys.size(), values.size());
  }
  drop_repeated_heads(keys, values);
  const bool is_rotary = undo_rotation(queries, keys);
  // The layer divides the scores by sqrt(size). Any other scale becomes a factor of the queries.
  const double factor = scale ? *scale * std::sqrt(queries.size()) : 1;
  if (!(factor > 0)) fail("its scale must be positive");
  if (std::abs(factor - 1) > 1e-6) {
    queries.tensor = times_constant(std::move(queries.tensor), {Type::float32, {}, {factor}});
  }
  LayerList& layers = tracing.layers;
  const int heads = to_size(queries.count(), "heads");
  DraftLayer layer{.description =
                       Attention({}, {.heads = heads, .causal = is_causal, .rotary = is_rotary})};
  for (const Heads* part : {&queries, &keys, &values}) {
    const int input = layers.computing(part->tensor, part->layout());
    if (part == &queries) layer.shape = layers[input].shape;
    layer.inputs.push_back(layers.reshaped(
        input, {layers[input].shape.channels, layer.shape.height, layer.shape.width}));
  }
  const Traced result = output_of(layers.add(layer), queries.layout(), queries.tensor.dims);
  return with_axes(result, {0, 1, 3, 2});
}

Ints dims_of_scores(Ints queries) {
  queries.back() = queries[queries.size() - 2];
  return queries;
}

}  // namespace

Traced trace_attention(Tracing& tracing) {
  Call& call = tracing.call();
  for (size_t i = 4; i < call.inputs(); ++i) {
    if (!call.has_input(i)) continue;
    fail("it takes past keys or their lengths; export it without a cache, as tiny has its own");
  }
  if (call.real("softcap", 0) != 0) fail("\"softcap\" limits its scores, which tiny cannot do");
  // The mode is for an output that tiny does not read.
  call.disregard({"softmax_precision", "qk_matmul_output_mode"});
  const int64_t key_heads = call.integer("kv_num_heads", 0);
  const Traced queries = split_heads(tracing.input(0), call.integer("q_num_heads", 0));
  const auto other = [&](size_t index) {
    Traced x = split_heads(tracing.input(index), key_heads);
    if (x.dims[0] != queries.dims[0]) fail("its inputs must have the same batch size");
    return heads_in(std::move(x), tracing.samples);
  };
  bool is_causal = call.integer("is_causal", 0) == 1;
  if (!is_causal) call.require("is_causal", 0);
  if (call.has_input(3)) {
    is_causal = read_mask(call.constant(3), dims_of_scores(queries.dims), is_causal);
  }
  std::optional<double> scale;
  if (call.has("scale")) scale = call.real("scale", 1);
  Traced result = add_attention(tracing, heads_in(queries, tracing.samples), other(1), other(2),
                                is_causal, scale);
  result.dims = queries.dims;
  return join_heads(std::move(result), call.dims(0));
}

// The node that join_spelled_out makes. Its inputs are the queries, the transposed keys, the
// values, and what scores of 0 and scores of 1 become before the softmax.
Traced trace_spelled_attention(Tracing& tracing) {
  Call& call = tracing.call();
  const Ints dims = call.dims(0);
  Heads queries = heads_in(tracing.input(0), tracing.samples);
  Heads keys = heads_in(tracing.input(1), tracing.samples, true);
  Heads values = heads_in(tracing.input(2), tracing.samples);
  const int64_t axis = call.integer("axis", call.opset() < 13 ? 1 : -1);
  const auto leading = [&](size_t input) {
    const Ints all = call.dims(input);
    return Ints(all.begin(), all.end() - 2);
  };
  if (axis_of(axis, dims.size()) + 1 != dims.size() || leading(1) != leading(0) ||
      leading(2) != leading(0)) {
    fail("an attention needs keys and values for each head, and a softmax along the last axis");
  }
  const Constant &mask = call.constant(3), &ones = call.constant(4);
  if (mask.dims != ones.dims) fail("its scores have no single scale; the file is damaged");
  const bool is_causal = read_mask(mask, dims_of_scores(dims), false);
  for (size_t i = 0; i < ones.values.size(); ++i) {
    if (hides(mask, static_cast<int64_t>(i)) || ones.values[i] == ones.values[0]) continue;
    fail("it scales its scores by different factors, but tiny's attention has one scale");
  }
  Traced result = add_attention(tracing, std::move(queries), std::move(keys), std::move(values),
                                is_causal, ones.values[0]);
  result.dims = dims;
  return result;
}

// This only writes the rotation into the formulas. The attention that follows recognizes it.
Traced trace_rotary(Tracing& tracing) {
  Call& call = tracing.call();
  Traced x = split_heads(tracing.input(0), call.integer("num_heads", 0));
  const int64_t steps = x.dims[2], size = x.dims[3], pairs = size / 2;
  const int64_t rotated = call.integer("rotary_embedding_dim", 0);
  if (size % 2 != 0 || (rotated != 0 && rotated != size)) {
    fail("tiny rotates all channels of a head, and their number must be even");
  }
  const Constant &cos = call.constant(1), &sin = call.constant(2);
  if (cos.dims != sin.dims || cos.dims.size() < 2 || cos.dims.back() != pairs) {
    fail("its tables of size {} do not fit heads of {} channels", shown(cos.dims), size);
  }
  // The row of the tables for each step of each sample.
  const Ints given = call.has_input(3) ? call.dims(3) : Ints(cos.dims.begin(), cos.dims.end() - 1);
  Ints rows = broadcast(given, {x.dims[0], steps});
  const Ints positions = call.has_input(3) ? call.whole_numbers(3) : Ints();
  for (int64_t& row : rows) {
    if (call.has_input(3)) row = positions[row];
    if (row < 0 || row >= std::ssize(cos.values) / pairs) fail("its tables have no row {}", row);
  }
  const bool is_interleaved = call.integer("interleaved", 0) != 0;
  for (int64_t head_step = 0; head_step < std::ssize(x.values) / size; ++head_step) {
    const int64_t row = rows[head_step / (x.dims[1] * steps) * steps + head_step % steps];
    for (int64_t pair = 0; pair < pairs; ++pair) {
      Formula& a = x.values[head_step * size + (is_interleaved ? 2 * pair : pair)];
      Formula& b = x.values[head_step * size + (is_interleaved ? 2 * pair + 1 : pair + pairs)];
      const auto c = static_cast<float>(cos.values[row * pairs + pair]);
      const auto s = static_cast<float>(sin.values[row * pairs + pair]);
      const Formula turned = sum_of(scaled(a, c), scaled(b, -s));
      b = sum_of(scaled(a, s), scaled(b, c));
      a = turned;
    }
  }
  return join_heads(std::move(x), call.dims(0));
}

}  // namespace tiny::detail::exchange
