// Whether a data set suits a model. Each of these throws unless it does.
#pragma once

#include <string>

#include "../model.h"
#include "dataset.h"

namespace tiny::detail {

// There are samples, and they have the shape of the model's input. `name` begins the message.
void check_inputs(const Dataset& data, Shape input, const std::string& name = "the data");

// The same, and they have the labels or targets that the model's output needs.
void check_split(const Dataset& data, Shape input, Shape output, Task task,
                 const std::string& name = "the data");

// The same for each part that is not empty, named by its file.
void check_data(const Data& data, Shape input, Shape output, Task task = Task::classify);

}  // namespace tiny::detail
