// Gives each block of memory an offset in the arena. Finding the smallest arena is a hard problem,
// so this file searches. It places the blocks one by one, each at the lowest offset that is free.
// It then changes the order a little, and keeps the change unless the arena has grown.
#include <numeric>

#include "../../../kernels/base/random.h"
#include "memory.h"

namespace tiny::detail::c {
namespace {

constexpr int placement_trials = 300;

// Another block that is in use at the same time. A block must start at least `below` bytes before
// this rival, or at least `above` bytes after it.
struct Rival {
  int block;
  int64_t below, above;
};

struct Placement {
  std::vector<int> order;
  std::vector<int64_t> offsets;
  std::vector<int> supports;  // the rival that keeps each block from lying lower, or -1
  int top = 0;                // the block that ends last
  int64_t size = 0;
};

std::vector<std::vector<Rival>> rivals_of(const std::vector<Block>& blocks,
                                          const std::vector<Overlay>& overlays) {
  std::vector<std::vector<Rival>> rivals(blocks.size());
  for (int i = 0; i < std::ssize(blocks); ++i) {
    for (int k = 0; k < std::ssize(blocks); ++k) {
      const Block &own = blocks[i], &other = blocks[k];
      const bool meet = own.first <= other.last && other.first <= own.last;
      if (i != k && meet && own.size > 0 && other.size > 0) {
        rivals[i].push_back({k, own.size, other.size});
      }
    }
  }
  for (const Overlay& overlay : overlays) {
    for (Rival& rival : rivals[overlay.output]) {
      if (rival.block == overlay.input) rival.below = std::min(rival.below, overlay.lead);
    }
    for (Rival& rival : rivals[overlay.input]) {
      if (rival.block == overlay.output) rival.above = std::min(rival.above, overlay.lead);
    }
  }
  return rivals;
}

Placement place_in_order(const std::vector<Block>& blocks,
                         const std::vector<std::vector<Rival>>& rivals, std::vector<int> order) {
  Placement result{std::move(order), std::vector<int64_t>(blocks.size(), -1),
                   std::vector<int>(blocks.size(), -1)};
  for (const int block : result.order) {
    int64_t offset = 0;
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (const Rival& rival : rivals[block]) {
        const int64_t other = result.offsets[rival.block];
        if (other < 0 || offset + rival.below <= other || offset >= other + rival.above) continue;
        offset = other + rival.above;
        result.supports[block] = rival.block;
        has_moved = true;
      }
    }
    result.offsets[block] = offset;
    if (offset + blocks[block].size <= result.size) continue;
    result.size = offset + blocks[block].size;
    result.top = block;
  }
  return result;
}

// The arena's size is set by a pile of blocks, each of which rests on the next. This picks one of
// them, and moves it to some place in the order before the block that it rests on.
std::vector<int> changed_order(const Placement& placement, Random& random) {
  std::vector<int> pile, order = placement.order;
  for (int block = placement.top; placement.supports[block] >= 0;
       block = placement.supports[block]) {
    pile.push_back(block);
  }
  if (pile.empty()) return order;
  const int block = pile[random.below(static_cast<int>(pile.size()))];
  const auto from = std::find(order.begin(), order.end(), block);
  const auto support = std::find(order.begin(), order.end(), placement.supports[block]);
  const auto to = order.begin() + random.below(static_cast<int>(support - order.begin()) + 1);
  std::rotate(to, from, from + 1);
  return order;
}

}  // namespace

int64_t place_blocks(std::vector<Block>& blocks, const std::vector<Overlay>& overlays,
                     int64_t least) {
  const auto rivals = rivals_of(blocks, overlays);
  std::vector<int> latest_first(blocks.size());
  std::iota(latest_first.begin(), latest_first.end(), 0);
  std::stable_sort(latest_first.begin(), latest_first.end(),
                   [&](int a, int b) { return blocks[a].first > blocks[b].first; });
  std::vector<int> largest_first = latest_first;
  std::stable_sort(largest_first.begin(), largest_first.end(),
                   [&](int a, int b) { return blocks[a].size > blocks[b].size; });

  Random random;
  std::optional<Placement> best;
  for (const std::vector<int>& start : {largest_first, latest_first}) {
    Placement now = place_in_order(blocks, rivals, start);
    for (int trial = 0; trial < placement_trials && now.size > least; ++trial) {
      Placement next = place_in_order(blocks, rivals, changed_order(now, random));
      if (next.size <= now.size) now = std::move(next);
    }
    if (!best || now.size < best->size) best = std::move(now);
    if (best->size <= least) break;
  }
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i].offset = best->offsets[i];
  return best->size;
}

}  // namespace tiny::detail::c
