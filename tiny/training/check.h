// Whether a data set suits a model. Each of these throws unless it does.
#pragma once

#include <string>

#include "../graph/wiring.h"
#include "train.h"

namespace tiny::detail {

// What the values of a model's output are: logits, say, or probabilities.
template <class Model>
Gives output_of(const Model& model) {
  return wiring_of(model).last().kind->gives;
}

// A classifier that ends in a single sigmoid has two classes, and gives the second's probability.
template <class Model>
bool gives_one_probability(const Model& model) {
  return model.info().task == Task::classify && model.output_shape().size() == 1 &&
         output_of(model) == Gives::probability;
}

// What labels or targets are checked against: the output's shape, or those two classes.
template <class Model>
Shape answer_shape(const Model& model) {
  return gives_one_probability(model) ? Shape{2} : model.output_shape();
}

// A softmax over a single value gives 1, whatever the input.
void check_softmax(const Wiring& wiring);

// There are samples, and they have the shape of the model's input. `name` begins the message.
void check_inputs(const Dataset& data, Shape input, const std::string& name = "the data");

// The same, and they have the labels or targets that the model's output needs.
void check_split(const Dataset& data, Shape input, Shape output, Task task,
                 const std::string& name = "the data");

// The same for each part that is not empty, named by its file.
void check_data(const Data& data, Shape input, Shape output, Task task = Task::classify);

// What a run's first step would miss, or would report less clearly.
void check_run(const Wiring& wiring, const ModelInfo& info, Shape answers, const Data& data,
               const TrainOptions& options);
template <class Model>
void check_run(const Model& model, const Data& data, const TrainOptions& options) {
  check_run(wiring_of(model), model.info(), answer_shape(model), data, options);
}

}  // namespace tiny::detail
