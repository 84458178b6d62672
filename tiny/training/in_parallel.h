#pragma once

#include "../../kernels/base/function_ref.h"
#include "progress.h"

namespace tiny::detail {

// Runs task(0) to task(count - 1) on all threads. Unlike a kernel's tasks, these tasks may throw.
// The caller gets the exception of the lowest index, as it would from a plain loop, and tasks after
// that index may be skipped. `progress` advances by one for each task.
void in_parallel(int count, FunctionRef<void(int index)> task, Progress* progress = nullptr);

}  // namespace tiny::detail
