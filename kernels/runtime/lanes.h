#pragma once

#include <cstdint>
#include <cstring>

namespace tiny::detail {

// The compiler's generic vectors of any size. The unsigned ones may wrap around.
template <int bytes>
struct VectorsOf {
  typedef uint8_t Bytes __attribute__((vector_size(bytes)));
  typedef int16_t Shorts __attribute__((vector_size(bytes)));
  typedef uint16_t Halves __attribute__((vector_size(bytes)));
  typedef int32_t Ints __attribute__((vector_size(bytes)));
  typedef uint32_t Words __attribute__((vector_size(bytes)));
  typedef uint64_t Longs __attribute__((vector_size(bytes)));
  typedef uint8_t Anywhere
      __attribute__((vector_size(bytes), aligned(1)));  // bytes may alias anything
};

// Sixteen bytes of channels at a time, in the compiler's generic vectors. With fewer channels, the
// spare lanes overwrite the next pixel. That is harmless, because that pixel is written next.
template <class Value>
struct Lanes {
  typedef Value Vector __attribute__((vector_size(16)));
  static constexpr int count = 16 / sizeof(Value);

  static Vector load(const Value* at) {
    Vector values;
    std::memcpy(&values, at, 16);
    return values;
  }
  static void store(Value* at, Vector values, int room) {
    if (room >= count) [[likely]] {
      std::memcpy(at, &values, 16);
    } else {
      const Vector copy = values;
      std::memcpy(at, &copy, room * sizeof(Value));
    }
  }
};

}  // namespace tiny::detail
