// The byte counts are the sizes of the routines' structs.
#include "transformer_steps.h"

#include "grouped_rows.h"

namespace tiny::detail::c {
namespace {

// In both orders of the codes, the pixels follow one another at the distance of a column.
std::string strides_of(const View& view) { return braced(view.steps.channels, view.steps.width); }

std::string head_input_of(const View& view, const AttentionScales::Input& input) {
  return braced(strides_of(view), input.zero_point, input.turned.shift, input.turned.grid);
}

// All layers with the same sizes share one table of turns.
std::string store_turns(Program& program, int steps, int size) {
  std::string name = fmt::format("turns_{}x{}", steps, size);
  if (!program.shared_constants.insert(name).second) return name;
  const RotaryTable table(steps, size);
  std::vector<std::string> turns;
  for (const WholeTurn turn : std::span(table.whole_turns(), steps * size / 2)) {
    turns.push_back(braced(turn.cos, turn.sin));
  }
  return program.store_structs("turn", name, turns, 4);
}

std::string store_attention_weights(Program& program) {
  std::string name = "attention_weights";
  if (!program.shared_constants.insert(name).second) return name;
  // With the zeros at its end, the C does not need to limit an entry to 255.
  std::vector<uint8_t> weights(512);
  std::copy(attention_weights().begin(), attention_weights().end(), weights.begin());
  return program.store_numbers("uint8_t", name, weights);
}

// The fewest bits that hold each of these signed codes.
int bits_of_signed_codes(const QuantizedTensor& codes) {
  int bits = 2;
  for (int64_t i = 0; i < codes.dims.size(); ++i) {
    while (codes.code(i) < -(1 << (bits - 1)) || codes.code(i) >= 1 << (bits - 1)) bits *= 2;
  }
  return bits;
}

// Packs the codes as routines/transformer/code_in_row.c reads them.
GroupedRows rows_without_groups(const QuantizedTensor& codes) {
  const int channels = codes.dims.c, bits = bits_of_signed_codes(codes);
  GroupedRows rows{bits, (channels * bits + 7) / 8};
  rows.bytes.resize(codes.dims.n * rows.row_bytes);
  for (int64_t row = 0; row < codes.dims.n; ++row) {
    for (int c = 0; c < channels; ++c) {
      const int stored = codes.code(row * channels + c) + (1 << (bits - 1));
      rows.bytes[row * rows.row_bytes + c * bits / 8] |= stored << c * bits % 8;
    }
  }
  return rows;
}

// Stores the first `count` rows, and returns a struct embedding_table.
std::string store_embedding_table(Program& program, const std::string& name,
                                  const QuantizedWeights& table,
                                  std::span<const int32_t> multipliers, int count) {
  if (count == 0) return "{0, 0, 0, 0, 0}";
  const bool has_groups = table.groups.size > 0;
  const GroupedRows rows = has_groups ? grouped_rows(table) : rows_without_groups(table.codes);
  program.routines.use(has_groups ? "groups/weight_in_row.c" : "transformer/code_in_row.c",
                       rows.bits);
  program.store_numbers("uint8_t", name, std::span(rows.bytes).first(count * rows.row_bytes));
  program.store_numbers("int32_t", name + "_multipliers", multipliers.first(count));
  const std::string reader = fmt::format("{}_in_row_{}", has_groups ? "weight" : "code", rows.bits);
  return braced(name, name + "_multipliers", reader, rows.row_bytes, table.groups.size);
}

}  // namespace

void add_norm(Program& program, const NormOp& op, const Site& site) {
  const IntegerNorm& norm = op.norm;
  std::vector<std::string> weights(norm.shape.channels);
  for (size_t c = 0; c < weights.size(); ++c) {
    weights[c] = braced(norm.multipliers[c], norm.biases[c]);
  }
  const Shape shape = site.view.shape;
  program.store_struct(
      "normalization", site.name,
      {{"epsilon", fmt::format("{}LL", norm.epsilon)},
       {"channels", shape.channels},
       {"steps", shape.pixels()},
       {"in", strides_of(site.input_views[0])},
       {"out", strides_of(site.view)},
       {"subtracts_mean", norm.shape.subtracts_mean},
       {"in_zero_point", norm.input_grid.zero_point},
       {"shift", norm.shift},
       {"grid", norm.output_grid},
       {"weights", program.store_structs("norm_channel", site.name + "_weights", weights, 8)}},
      48);
  program.state(
      program.call("transformer/normalize", "&" + site.name, site.inputs[0], site.output));
  program.spend({2800, 550}, shape.pixels());
  program.spend({55, 31}, shape.size());
}

int head_cache_bytes(const AttentionShape& shape, int steps) {
  return 2 * round_up(steps, 4) * round_up(shape.size, 4);
}

int head_room_length(const AttentionShape& shape, int steps) {
  return round_up(std::max(steps, shape.size), 4);
}

Room room_for_attention(const AttentionOp& op) {
  return {.scratch = head_cache_bytes(op.kernel.shape, op.kernel.shape.steps)};
}

AttentionPrices::AttentionPrices(const AttentionShape& shape) {
  // For each head: a price for the head, and a price for each of its channels.
  const auto for_heads = [&](int heads, Instructions head, Instructions channel) {
    return Instructions{heads * (head.m0 + channel.m0 * shape.size),
                        heads * (head.m4 + channel.m4 * shape.size)};
  };
  const Instructions turn = shape.rotary ? Instructions{32, 15} : Instructions{};
  keys = for_heads(shape.key_heads, {100, 60}, {38 + turn.m0, 24 + turn.m4});
  queries = for_heads(shape.heads, {600, 230}, {150 + turn.m0, 38 + turn.m4});
  each_seen = for_heads(shape.heads, {32, 21}, {11, 3.1});
}

void store_attention(Program& program, const AttentionOp& op, const Site& site, int steps) {
  const AttentionShape& shape = op.kernel.shape;
  const AttentionScales& scales = op.scales;
  program.store_struct("attention", site.name,
                       {{"steps", steps},
                        {"heads", shape.heads},
                        {"key_heads", shape.key_heads},
                        {"size", shape.size},
                        {"queries", head_input_of(site.input_views[0], scales.query)},
                        {"keys", head_input_of(site.input_views[1], scales.key)},
                        {"values", head_input_of(site.input_views[2], scales.value)},
                        {"out", strides_of(site.view)},
                        {"score_multiplier", scales.multiplier},
                        {"farthest", scales.farthest},
                        {"multiplier", op.rescale.multiplier},
                        {"shift", op.rescale.shift},
                        {"is_causal", shape.causal},
                        {"grid", op.grids.output},
                        {"weights", store_attention_weights(program)},
                        {"turns", shape.rotary ? store_turns(program, steps, shape.size) : "0"}},
                       100);
}

void add_attention(Program& program, const AttentionOp& op, const Site& site) {
  const AttentionShape& shape = op.kernel.shape;
  store_attention(program, op, site, shape.steps);
  // The lists are in a block of their own, so that all layers can use the same stack space.
  const int length = head_room_length(shape, shape.steps);
  program.statements += fmt::format(
      "  {{\n    int16_t factors[{0}];\n    int32_t sums[{0}];\n"
      "    const struct head_room room = {{factors, sums}};\n  ",
      length);
  program.state(program.call("transformer/attend_all", "&" + site.name, joined(site.inputs, ", "),
                             site.scratch, "room", site.output));
  program.statements += "  }\n";
  program.more_stack = std::max(program.more_stack, 6 * length + 128);

  const AttentionPrices prices(shape);
  const double steps = shape.steps;
  program.spend(prices.keys, steps);
  program.spend(prices.queries, steps);
  program.spend(prices.each_seen, shape.causal ? steps * (steps + 1) / 2 : steps * steps);
}

void add_embedding(Program& program, const EmbeddingOp& op, const Site& site, int steps) {
  const IntegerEmbedding& embedding = op.embedding;
  const int positions = std::min(steps, embedding.positions.codes.dims.n);
  program.store_struct(
      "embedding", site.name,
      {{"channels", embedding.channels()},
       {"grid", op.grids.output},
       {"tokens", store_embedding_table(program, site.name + "_tokens", embedding.tokens,
                                        embedding.token_multipliers, embedding.vocabulary())},
       {"positions", store_embedding_table(program, site.name + "_positions", embedding.positions,
                                           embedding.position_multipliers, positions)}},
      48);
  program.state(
      program.call("transformer/embed", "&" + site.name, "token", "position", site.output));
  program.spend({70, 45}, embedding.channels());
}

}  // namespace tiny::detail::c
