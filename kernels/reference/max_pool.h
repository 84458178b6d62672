#pragma once

#include "../base/geometry.h"

namespace tiny::detail::reference {

// Finds the first largest value in the window of output `at`. The padding is ignored.
template <class Value>
Index max_pool_winner(const Pooling& pool, const Value* input, Index at) {
  const Pooling::Patch patch = pool.patch(at.y, at.x);
  const auto value = [&](Index place) { return input[interleaved_offset(pool.input, place)]; };
  Index best{at.n, at.c, patch.top, patch.left};
  for (int y = patch.top; y < patch.bottom; ++y) {
    for (int x = patch.left; x < patch.right; ++x) {
      if (value({at.n, at.c, y, x}) > value(best)) best = {at.n, at.c, y, x};
    }
  }
  return best;
}

}  // namespace tiny::detail::reference
