#include "saturating_pairs.h"

#include <cstdlib>
#include <utility>

#include "formats.h"

namespace tiny::detail::tiled {
namespace {

bool can_saturate(uint8_t first, uint8_t second) {
  return std::abs(static_cast<int8_t>(first) + static_cast<int8_t>(second)) > 128;
}

}  // namespace

SecondPass::SecondPass(uint8_t* packed, int pitch, const std::vector<int32_t>& all_steps,
                       int lanes) {
  const int size = lanes * word_bytes;
  for (const int32_t step : all_steps) {
    for (int i = 0; i < size; i += 2) {
      if (!can_saturate(packed[i], packed[i + 1])) continue;
      if (steps.empty() || steps.back() != step) {
        steps.push_back(step);
        weights.resize(weights.size() + size);
      }
      weights[weights.size() - size + i + 1] = std::exchange(packed[i + 1], 0);
    }
    packed += pitch;
  }
}

void SecondPass::run(Tile tile, int column, const Isa& isa) const {
  if (steps.empty()) return;
  tile.steps = steps.data();
  tile.end_step = tile.panel_depth = static_cast<int>(steps.size());
  tile.b = reinterpret_cast<const std::byte*>(weights.data());
  tile.columns = isa.lanes;
  tile.c += column * word_bytes;
  tile.add = true;
  tile.zero_point = 0;  // the first pass has subtracted its part, for all the weights
  isa.saturating_quads(tile);
}

// An estimate, which pairs each weight with the next channel's, as a forward pass mostly does.
bool has_few_unsafe_pairs(const QuantizedTensor& weights, int lanes) {
  const int64_t size = weights.dims.size(), next = weights.dims.h * weights.dims.w;
  int64_t unsafe = 0;
  for (int64_t i = next; i < size; ++i) {
    unsafe += can_saturate(weights.bytes[i - next], weights.bytes[i]);
  }
  return 2 * lanes * unsafe * 5 <= size;  // at most 1/5 of an unsafe pair per vector
}

}  // namespace tiny::detail::tiled
