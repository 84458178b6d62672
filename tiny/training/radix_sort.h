#pragma once

#include <vector>

namespace tiny::detail {

// Sorts finite values into rising order. On a long list it is several times as fast as std::sort.
void radix_sort(std::vector<float>& values);

}  // namespace tiny::detail
