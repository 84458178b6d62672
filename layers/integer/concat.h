// The channels of several inputs, one input after another.
#pragma once

#include "../../kernels/ops/merging.h"
#include "op.h"

namespace tiny::detail {

struct ConcatOp final : IntegerOp {
  std::vector<Table> tables;  // for each input: from its codes to the output's grid

  explicit ConcatOp(OpEnds ends) : IntegerOp(std::move(ends)) {
    for (const auto& grid : grids.inputs) tables.push_back(rescaling_table(grid, grids.output));
  }

  void run(const OpCall& call) const override {
    concatenate(inputs, tables, call.batch, call.inputs, call.output);
  }

  Parts parts() const override { return Parts::of_each_input; }
  void run_part(const OpCall& call, int input, int64_t first, int count) const override {
    const int channels = inputs[input].channels, length = std::min(count, channels);
    uint8_t* to =
        call.output + first / channels * output.channels + first_channel(input) + first % channels;
    place_channels(tables[input], call.inputs[input] + first, count / length, length, to,
                   output.channels);
  }

  // The channel of the output at which an input begins.
  int first_channel(int input) const {
    int channel = 0;
    for (int i = 0; i < input; ++i) channel += inputs[i].channels;
    return channel;
  }

  // The output channels of the other inputs get places outside this input, so they read nothing.
  Reach reach(int input) const override {
    return {{Walk::over(output).loops, {.c = -first_channel(input)}}};
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index) const override {
    return RuleSum{"distance", minus_zero_point(codes[0]), Rescale::of(ratio(codes[0].input))};
  }

  OpRule rule(Index) const override {
    return {.forward =
                "a table of 256 entries moves the code to the output's scale\n"
                "each entry rescales a distance = code - zero point",
            .backward = "the gradient goes back unchanged",
            .varies_over = {output.channels}};
  }

  std::optional<Derivative> derivative(int input) const override {
    return Derivative{{ratio(input)}};
  }

  OpConstants constants() const override {
    OpConstants result;
    for (const Table& table : tables) result.tables.emplace_back(table.begin(), table.end());
    return result;
  }
};

}  // namespace tiny::detail
