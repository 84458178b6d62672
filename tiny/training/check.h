// Checks that a data set suits a model. Each check_ function throws if it does not.
#pragma once

#include <string>

#include "../graph/wiring.h"
#include "train.h"

namespace tiny::detail {

// What the values of a model's output are: logits, say, or probabilities.
inline Gives output_of(ModelView model) { return model.wiring.last().kind->gives; }

// A classifier that ends in a single sigmoid has two classes. Its output is the probability of the
// second class.
inline bool gives_one_probability(ModelView model) {
  return model.info.task == Task::classify && model.wiring.last().shape.size() == 1 &&
         output_of(model) == Gives::probability;
}

// The shape that labels or targets must fit. It is the output's shape, or 2 for a single sigmoid.
// A single score for each pixel also stands for two classes.
inline Shape answer_shape(ModelView model) {
  Shape shape = model.wiring.last().shape;
  if (model.info.task == Task::segment && shape.channels == 1) shape.channels = 2;
  return gives_one_probability(model) ? Shape{2} : shape;
}

// Refuses a softmax over a single value, because its result is always 1.
void check_softmax(const Wiring& wiring);

// Checks that there are samples, and that they have the shape of the model's input. The error
// message begins with `name`.
void check_inputs(const Dataset& data, Shape input, const std::string& name = "the data");

// Also checks that the samples have the labels or targets that the model's output needs.
void check_split(const Dataset& data, Shape input, Shape output, Task task,
                 const std::string& name = "the data");

// Does that for each split that is not empty. The error message names the split's file.
void check_data(const Data& data, Shape input, Shape output, Task task = Task::classify);

// Checks that the data is a text if, and only if, the task is `generate`.
void check_text_suits_task(Task task, const Data& data);

// Finds mistakes that the first training step would not notice, or would report less clearly.
void check_run(ModelView model, const Data& data, const TrainOptions& options);

}  // namespace tiny::detail
