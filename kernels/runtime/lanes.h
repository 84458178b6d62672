#pragma once

#include <cstring>

namespace tiny::detail {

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
