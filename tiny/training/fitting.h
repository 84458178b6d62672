// Making a model and its data fit each other, where only one way of doing that makes sense.
#pragma once

#include <functional>
#include <optional>

#include "../../layers/describe/catalog.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// A preset with the data's input, and with the outputs that its classes or targets need. Without a
// task, it is the preset's own, or `regress` if the data has targets.
ModelDescription preset(std::string_view name, const Data& data, std::optional<Task> task = {});

namespace detail {

// For the layers that come without weights.
void set_initializer(ModelDescription& model, Initializer init);

// The shape of a signal, if the samples are so narrow that they cannot be pictures.
std::optional<Shape> shape_as_signal(const Data& data);

// Whether the samples hold the values of `input` in another shape: flat, or with the channels last.
bool can_reshape(Shape samples, Shape input);
void reshape_data(Data& data, Shape input);

// Labels such as 1, 2 and 3 cannot be the places of three outputs, so they are the classes' names.
bool has_numbers_as_names(const Data& data, int outputs);
void name_numbered_classes(Data& data);

// The other way round, for a run that began with an output for every number up to the highest
// label: if the classes are named by such numbers, the labels become those numbers.
bool has_names_among_outputs(const Data& data, int outputs);
void number_named_classes(Data& data);
// A network that was built for the named classes gets the outputs of that run.
void widen_to(Network& network, int outputs);

// A model that has learned other classes than the data's gets a new last layer, and so does a model
// with outputs to spare. Returns the number of outputs that it needs then, or 0.
int outputs_for_new_last_layer(const ModelInfo& info, int outputs,
                               const std::function<bool()>& has_learned, const Data& data);
// Gives the last layer with weights that many outputs and no weights, and returns its place.
size_t renew_last_layer(ModelDescription& model, int outputs);
std::string new_last_layer_in_words(const LayerDescription& layer, int before, int outputs);

// Does that to a network. A network that copies its input learns the data's targets instead, if
// there are any. What is changed is added to `notes`.
void fit_to_data(Network& network, const Data& data, std::vector<std::string>& notes);

}  // namespace detail
}  // namespace tiny
