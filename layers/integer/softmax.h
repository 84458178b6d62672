// Softmax over the channels of each pixel.
#pragma once

#include "../../kernels/ops/softmax.h"
#include "op.h"

namespace tiny::detail {

struct SoftmaxOp final : IntegerOp {
  IntegerSoftmax softmax;

  explicit SoftmaxOp(OpEnds ends)
      : IntegerOp(std::move(ends)), softmax(output, grids.inputs[0], grids.output) {}

  void run(const OpCall& call) const override {
    softmax.run(call.batch, call.inputs[0], call.output);
  }

  // Every output reads all channels of its pixel.
  Reach reach(int) const override {
    return {
        .starts = {{{output.channels, {}}, {output.height, {.y = 1}}, {output.width, {.x = 1}}}},
        .taps = {{{output.channels, {.c = 1}}}}};
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index at) const override {
    int largest = 0;
    for (const CodeRead read : codes) largest = std::max(largest, read.code);
    const auto e = [&](CodeRead read) -> int64_t {
      return softmax.exponentials[largest - read.code];
    };
    int64_t total = 0;
    for (const CodeRead read : codes) total += e(read);
    return RuleSum{"share", (e(codes[at.c]) << 16) / total, softmax.rescale};
  }

  OpRule rule(Index) const override {
    return {
        fmt::format("e = 2^15 × exp(-{:.6g} × (largest code - code)), from a table\n"
                    "share = (e << 16) / the sum of e over the channels\n{}",
                    softmax.input.scale, rounding_in_words("share", softmax.rescale, grids.output)),
        "output × (gradient - the sum of gradient × output), with the output before rounding"};
  }

  // A classifier's last softmax is a part of the loss, and does not come here.
  std::optional<Derivative> derivative(int) const override {
    fail(
        "in integers a gradient passes a softmax only at the end of a classifier; take it out, or "
        "hold the layers before it fixed");
  }

  OpConstants constants() const override {
    return {{softmax.rescale},
            {std::vector<int>(softmax.exponentials.begin(), softmax.exponentials.end())}};
  }
};

}  // namespace tiny::detail
