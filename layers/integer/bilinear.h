// Bilinear upsampling: each output is a weighted mean of the four inputs around its place.
#pragma once

#include "../../kernels/ops/bilinear.h"
#include "op.h"

namespace tiny::detail {

struct BilinearOp final : IntegerOp {
  Interpolation plan;
  Rescale rescale;

  BilinearOp(OpEnds ends, Interpolation interpolation)
      : IntegerOp(std::move(ends)),
        plan(std::move(interpolation)),
        rescale(Interpolation::rescale(grids.inputs[0], grids.output)) {}

  void run(const OpCall& call) const override {
    plan.run(call.batch, call.inputs[0], grids.inputs[0], grids.output, call.output);
  }

  // The four inputs always lie in the 3 x 3 pixels around the input that the output enlarges.
  Reach reach(int) const override {
    return {.starts = {{{output.channels, {.c = 1}},
                        {inputs[0].height, {.y = 1}},
                        {plan.factor.height, {}},
                        {inputs[0].width, {.x = 1}},
                        {plan.factor.width, {}}},
                       {.y = -1, .x = -1}},
            .taps = {{{3, {.y = 1}}, {3, {.x = 1}}}}};
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index at) const override {
    const int row = at.y / plan.factor.height, column = at.x / plan.factor.width;
    int64_t total = 0;
    size_t next = 0;
    for (int y = std::max(row - 1, 0); y < std::min(row + 2, inputs[0].height); ++y) {
      for (int x = std::max(column - 1, 0); x < std::min(column + 2, inputs[0].width); ++x) {
        total += int64_t{plan.rows[at.y].weight_of(y)} * plan.columns[at.x].weight_of(x) *
                 minus_zero_point(codes[next++]);
      }
    }
    return RuleSum{"sum", total, rescale};
  }

  OpRule rule(Index at) const override {
    const auto weights = [](const char* name, const Neighbours& pair) {
      std::string first =
          fmt::format("{} {} has the weight {}", name, pair.first, pair.weight_of(pair.first));
      if (pair.weight == 0) return first;
      return fmt::format("{}, and {} {} has {}", first, name, pair.second, pair.weight);
    };
    return {.forward = fmt::format(
                "{}; {}\nsum = (code - {}) × its row's weight × its column's weight, for each of "
                "these inputs\nthe multiplier includes the division by {} × {}\n{}",
                weights("row", plan.rows[at.y]), weights("column", plan.columns[at.x]),
                grids.inputs[0].zero_point, Neighbours::whole, Neighbours::whole,
                rounding_in_words("sum", rescale, grids.output)),
            .backward = "each output shares its gradient among its inputs, by their weights",
            .varies_over = {1, output.height, output.width}};
  }

  OpConstants constants() const override { return {{rescale}}; }
};

}  // namespace tiny::detail
