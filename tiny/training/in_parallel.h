#pragma once

#include <exception>
#include <vector>

#include "../../kernels/runtime/parallel.h"

namespace tiny::detail {

// Runs task(0) to task(count - 1) on all threads. Unlike a kernel's tasks, these tasks may throw.
// The caller gets the exception of the lowest index, as it would from a plain loop.
inline void in_parallel(int count, FunctionRef<void(int index)> task) {
  std::vector<std::exception_ptr> errors(count);
  Workers(count).run([&](int index, int) {
    try {
      task(index);
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tiny::detail
