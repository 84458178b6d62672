// A compiler may not reorder a sum of floats, so it cannot vectorize a plain loop that adds them.
// `fold` fixes an order that suits vectors. That order is the same on every processor.
#pragma once

namespace tiny::detail {

// Joins term(0) to term(count - 1). Lane l takes every 16th term, and then the lanes are joined.
template <class Term, class Join>
float fold(int count, float start, const Term& term, const Join& join) {
  constexpr int width = 16;
  float lanes[width];
  for (float& lane : lanes) lane = start;
  int first = 0;
  for (; first + width <= count; first += width) {
#pragma GCC unroll 1  // GCC would unroll this loop first, and then fail to vectorize it
    for (int l = 0; l < width; ++l) lanes[l] = join(lanes[l], term(first + l));
  }
  for (int l = 0; l < count - first; ++l) lanes[l] = join(lanes[l], term(first + l));
  for (int l = 0; l < 8; ++l) lanes[l] = join(lanes[l], lanes[l + 8]);
  for (int l = 0; l < 4; ++l) lanes[l] = join(lanes[l], lanes[l + 4]);
  return join(join(lanes[0], lanes[2]), join(lanes[1], lanes[3]));
}

template <class Term>
float sum_of_terms(int count, const Term& term) {
  return fold(count, 0, term, [](float a, float b) { return a + b; });
}

}  // namespace tiny::detail
