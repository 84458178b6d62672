// How a frozen model runs when only its output is wanted. The codes are those of running one layer
// after another, but they are moved less:
//
// - In x * f(x), both factors depend on the code of x alone, so the product is one table of x.
// - A table, an add or a concat can "follow" a linear layer. It then works on each run of that
//   layer's codes as soon as the run has been written, while it is in the cache of the same core.
// - Layers of one size take turns with a few buffers.
#pragma once

#include <vector>

#include "../../layers/core/layer.h"

namespace tiny::detail {

class FrozenGraph;
struct FrozenBuffers;

class FrozenPlan {
 public:
  FrozenPlan() = default;
  explicit FrozenPlan(const FrozenGraph& graph);

  // A run calls `start`, and then `run_task` for each link in order. The input is buffers.codes[0].
  void start(int batch, FrozenBuffers& buffers) const;
  void run_task(int link, int batch, FrozenBuffers& buffers) const;
  // The codes of a link, as long as a later link needs them.
  uint8_t* codes(int link, FrozenBuffers& buffers) const;

 private:
  // One for each link.
  struct Task {
    const IntegerOp* op = nullptr;  // null if nobody needs the link's codes
    std::vector<int> inputs = {};
    int follower = 0;      // the link that follows this one, if any
    bool follows = false;  // if so, the tasks of its inputs do its work
    int slot = -1;         // its buffer
  };
  using InputList = std::array<const uint8_t*, max_merged>;

  std::vector<int> count_readers() const;
  void join_tables();
  void choose_followers();
  void choose_slots();
  OpCall call_for(int link, int batch, FrozenBuffers& buffers, InputList& inputs) const;

  std::vector<Task> tasks_;
  std::vector<OpPointer> joined_tables_;
  std::vector<int64_t> slot_sizes_;  // for one sample
};

}  // namespace tiny::detail
