#pragma once

#include <cstdint>

namespace tiny::detail {

template <class Signature>
class FunctionRef;

// A callable that is borrowed for the length of a call. Unlike std::function it never allocates.
template <class... Arguments>
class FunctionRef<void(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* stored, Arguments... arguments) {
          (*static_cast<const Callable*>(stored))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

// Joins two passes over a batch: one pass calls this with the start and the length of each run of
// values, while that run is in the cache. Several threads call it at once.
using JoinedPass = FunctionRef<void(int64_t first, int count)>;

}  // namespace tiny::detail
