// Any function of one value. A code has only 256 values, so the function is a table.
#pragma once

#include "../../kernels/ops/elementwise.h"
#include "op.h"

namespace tiny::detail {

struct TableOp final : IntegerOp {
  Table table;
  std::vector<float> slopes;  // of the real function at each input code; empty if it is not known

  TableOp(OpEnds ends, const Table& codes, std::vector<float> real_slopes = {})
      : IntegerOp(std::move(ends)), table(codes), slopes(std::move(real_slopes)) {}

  void run(const OpCall& call) const override {
    look_up(table, call.inputs[0], batch_of(call.batch, output).size(), call.output);
  }

  Parts parts() const override { return Parts::of_all_inputs; }
  void run_part(const OpCall& call, int, int64_t first, int count) const override {
    look_up_run(table, call.inputs[0] + first, count, call.output + first);
  }

  OpRule rule(Index) const override {
    return {
        "a code has only 256 values, so the function is a table\n"
        "entry = the output's code for f(the real value of the input's code)",
        "gradient × the function's slope at the input, or 0 if the output was clipped"};
  }

  // One slope for each input code. If only the table is known, the slope is measured in the table,
  // from two entries below to two above, which smooths the steps that rounding has left.
  std::optional<Derivative> derivative(int) const override {
    Derivative result{.run = 0};
    for (int code = 0; code < 256; ++code) {
      const int low = std::max(code - 2, 0), high = std::min(code + 2, 255);
      result.slopes.push_back(slopes.empty() ? 1.0 * (table[high] - table[low]) / (high - low)
                                             : ratio(0) * slopes[code]);
    }
    return result;
  }

  OpConstants constants() const override {
    return {.tables = {std::vector<int>(table.begin(), table.end())}};
  }

  Overlap overlap() const override { return Overlap::in_place; }
};

}  // namespace tiny::detail
