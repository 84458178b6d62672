#include <algorithm>

#include "memory.h"

namespace tiny::detail::c {
namespace {

// Gives each block an offset, and returns the arena's size. The largest blocks are placed first.
// Each gets the lowest offset where it overlaps no block that is in use at the same time.
int64_t place(std::vector<Block*> blocks) {
  std::stable_sort(blocks.begin(), blocks.end(),
                   [](auto* a, auto* b) { return a->size > b->size; });
  std::vector<const Block*> placed;  // by offset
  int64_t end = 0;
  for (Block* block : blocks) {
    for (const Block* other : placed) {
      if (other->last < block->first || block->last < other->first) continue;
      if (block->offset + block->size <= other->offset) break;
      block->offset = std::max(block->offset, other->offset + other->size);
    }
    const auto is_later = [&](const Block* other) { return other->offset > block->offset; };
    placed.insert(std::find_if(placed.begin(), placed.end(), is_later), block);
    end = std::max(end, block->offset + block->size);
  }
  return end;
}

}  // namespace

Arena plan_arena(const FrozenGraph& graph, const std::vector<Room>& rooms, bool copies_input,
                 Afterwards afterwards) {
  const Wiring& wiring = graph.wiring;
  const int count = wiring.size();
  std::vector<int> last_reader(count);
  for (int i = 0; i < count; ++i) {
    last_reader[i] = i;
    for (const int input : wiring[i].inputs) last_reader[input] = i;
  }
  for (size_t i = 0; i < afterwards.read_until.size(); ++i) {
    last_reader[i] = std::max(last_reader[i], afterwards.read_until[i]);
  }

  // The first block is the caller's input, unless that is copied, and the last is the output.
  std::vector<Block> blocks = {{wiring[0].shape.size(), 0, last_reader[0]}}, scratch;
  std::vector<size_t> block_of(count);
  const size_t first_own = copies_input ? 0 : 1;
  for (int i = 1; i < count; ++i) {
    const Overlap overlap = graph.op(i).overlap();
    const int input = wiring[i].inputs[0];
    Block& source = blocks[block_of[input]];
    source.size =
        std::max<int64_t>(source.size, wiring[input].shape.size() + rooms[i].beyond_input);
    const bool overwrites =
        overlap == Overlap::in_place && block_of[input] >= first_own && source.last == i;
    if (i + 1 < count && (overwrites || overlap == Overlap::same_bytes)) {
      block_of[i] = block_of[input];
      source.last = std::max(source.last, last_reader[i]);
    } else {
      block_of[i] = blocks.size();
      blocks.push_back({wiring[i].shape.size(), i, last_reader[i]});
    }
  }
  for (int i = 0; i < count; ++i) scratch.push_back({rooms[i].scratch, i, i});

  std::vector<Block*> own;
  for (size_t i = first_own; i + 1 < blocks.size(); ++i) own.push_back(&blocks[i]);
  for (std::vector<Block>* list : {&scratch, &afterwards.blocks}) {
    for (Block& block : *list) {
      if (block.size > 0) own.push_back(&block);
    }
  }
  Arena arena{.places = {}, .scratch = {}, .extras = {}, .size = place(own)};
  if (!copies_input) blocks.front().offset = Arena::in_input;
  blocks.back().offset = Arena::in_output;
  for (const size_t block : block_of) arena.places.push_back(blocks[block].offset);
  for (const Block& block : scratch) arena.scratch.push_back(block.offset);
  for (const Block& block : afterwards.blocks) arena.extras.push_back(block.offset);
  return arena;
}

}  // namespace tiny::detail::c
