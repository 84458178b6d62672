// The length of a run, if the user gives none. defaults.cpp also has usual_options, of train.h.
#pragma once

#include "train.h"

namespace tiny::detail {

inline constexpr int usual_steps_for_text = 2000;

// For a run that does not stop by itself.
int usual_epochs(Task task, bool is_transfer, const Data& data, int batch_size);

// For a run that stops when it has learned enough.
int usual_most_epochs(const Data& data, int batch_size);
int usual_patience(const Data& data, int batch_size);
double usual_validation(const Data& data);

}  // namespace tiny::detail
