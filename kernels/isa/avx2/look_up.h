#pragma once

#include <cstdint>

namespace tiny::detail::avx2 {

// Isa::look_up, for AVX2 and all later instruction sets.
void look_up(const uint8_t* table, const uint8_t* codes, int64_t count, uint8_t* result);

}  // namespace tiny::detail::avx2
