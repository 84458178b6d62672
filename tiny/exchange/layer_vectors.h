// The numbers that an integer operation adds to a layer's test vectors.
#pragma once

#include <nlohmann/json.hpp>

#include "../../kernels/runtime/layout.h"
#include "../../layers/integer/attention.h"
#include "../../layers/integer/layer_norm.h"
#include "../graph/frozen_graph.h"
#include "../model/text.h"

namespace tiny::detail::vectors {

using Json = nlohmann::ordered_json;

// Whole numbers in row-major order, with the NumPy type that they are written in.
struct Numbers {
  char kind;  // 'u' or 'i'
  int bytes;
  std::vector<int> dims;
  std::vector<int64_t> values;

  std::string npy() const {
    std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   kind, bytes, detail::joined(dims, ", "));
    text.append(63 - (text.size() + 10) % 64, ' ') += '\n';
    text = fmt::format("\x93NUMPY\1{0}{1}{0}{2}", '\0', static_cast<char>(text.size()), text);
    for (const int64_t value : values) {
      for (int byte = 0; byte < bytes; ++byte) text += static_cast<char>(value >> 8 * byte);
    }
    return text;
  }

  std::string hex() const {
    std::string text;
    const uint64_t mask = ~uint64_t{0} >> (64 - 8 * bytes);
    for (const int64_t value : values) text += fmt::format("{:0{}x}\n", value & mask, 2 * bytes);
    return text;
  }
};

inline std::vector<int> dims_of(Shape shape) { return {shape.channels, shape.height, shape.width}; }

Numbers listed(char kind, int bytes, const auto& values) {
  return {kind, bytes, {static_cast<int>(values.size())}, {values.begin(), values.end()}};
}

// The files and the JSON of one layer.
struct LayerVectors {
  const uint8_t* input;  // channels innermost
  Json json = {};
  std::vector<std::pair<std::string, Numbers>> files = {};

  void add_rescales(const std::vector<Rescale>& rescales) {
    std::vector<int> multipliers, shifts;
    for (const Rescale rescale : rescales) {
      multipliers.push_back(rescale.multiplier);
      shifts.push_back(rescale.shift);
    }
    json.update({{"multipliers", multipliers}, {"shifts", shifts}});
    files.insert(files.end(),
                 {{"multiplier", listed('i', 4, multipliers)}, {"shift", listed('u', 1, shifts)}});
  }

  // With the bias, in the output's order.
  Numbers accumulators(const detail::ProductOp& op) const {
    const detail::IntegerProduct& product = *op.product;
    const std::vector<int32_t>& bias = product.weights.bias;
    std::vector<uint8_t> rows(op.input.size());
    detail::to_planar(input, batch_of(1, op.input), rows.data());
    std::vector<int64_t> sums(op.output.size());
    const auto keep = [&](const detail::Sums& block) {
      block.integers([&](const auto* values) {
        for (int i = 0; i < block.count; ++i) {
          sums[block.first + i] = int64_t{values[i]} + bias[(block.first + i) % bias.size()];
        }
      });
    };
    detail::Scratch scratch;
    product.sum(std::max(op.rows, 1), op.rows > 0 ? rows.data() : input, keep, scratch);
    Numbers result{'i', 4, dims_of(op.output), sums};
    const int pixels = op.output.pixels();
    for (int i = 0; op.rows == 0 && i < op.output.size(); ++i) {
      result.values[i] = sums[i % pixels * op.output.channels + i / pixels];
    }
    for (int o = 0; o < std::ssize(bias); ++o) {
      if (product.largest_sum(o) > INT32_MAX) result.bytes = 8;
    }
    return result;
  }

  void add_weights(const detail::ProductOp& op) {
    const QuantizedTensor& codes = op.product->weights.codes;
    const auto [filters, channels, height, width] = codes.dims;
    Numbers weights{
        codes.type == CodeType::int8 ? 'i' : 'u', 1, {filters, channels, height, width}, {}};
    for (int64_t i = 0; i < codes.dims.size(); ++i) weights.values.push_back(codes.code(i));
    files.insert(files.end(), {{"weight", weights},
                               {"bias", listed('i', 4, op.product->weights.bias)},
                               {"accumulator", accumulators(op)}});
    for (int o = 0; o < filters; ++o) {
      json["weight_scales"].push_back(codes.grid(o).scale);
      json["weight_zero_points"].push_back(codes.grid(o).zero_point);
    }
  }

  void add_norm(const IntegerNorm& norm) {
    std::vector<Rescale> rescales;
    rescales.reserve(norm.multipliers.size());
    for (const int32_t multiplier : norm.multipliers) rescales.push_back({multiplier, norm.shift});
    add_rescales(rescales);
    files.emplace_back("bias", listed('i', 4, norm.biases));
    json["epsilon"] = norm.epsilon;
  }

  void add_attention(const AttentionOp& op) {
    add_rescales({op.rescale});
    files.emplace_back("table", listed('u', 1, attention_weights()));
    json["score_multiplier"] = op.scales.multiplier;
    const AttentionShape& shape = op.kernel.shape;
    if (!shape.rotary) return;
    for (const TurnedGrid& turned : {op.scales.query.turned, op.scales.key.turned}) {
      json["turned"].push_back({{"zero_point", turned.grid.zero_point}, {"shift", turned.shift}});
    }
    const RotaryTable table(shape.steps, shape.size);
    Numbers turns{'i', 2, {shape.steps, shape.size / 2, 2}, {}};
    for (const WholeTurn turn : std::span(table.whole_turns(), shape.steps * shape.size / 2)) {
      turns.values.insert(turns.values.end(), {turn.cos, turn.sin});
    }
    files.emplace_back("turns", turns);
  }

  void add(const IntegerOp& op) {
    if (const auto* norm = op.as<NormOp>()) return add_norm(norm->norm);
    if (const auto* attention = op.as<AttentionOp>()) return add_attention(*attention);
    if (const auto* product = op.as<ProductOp>()) add_weights(*product);
    const auto [rescales, tables] = op.constants();
    if (!rescales.empty()) add_rescales(rescales);
    if (tables.empty()) return;
    Numbers all{'u', 1, {256}, {}};
    if (tables.size() > 1) all.dims = {static_cast<int>(tables.size()), 256};
    for (const auto& table : tables)
      all.values.insert(all.values.end(), table.begin(), table.end());
    if (*std::max_element(all.values.begin(), all.values.end()) > 255) all.bytes = 2;
    files.emplace_back("table", all);
  }
};

}  // namespace tiny::detail::vectors
