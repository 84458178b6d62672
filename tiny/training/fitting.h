// Adapts a model and its data to each other, in the cases where there is only one sensible way.
#pragma once

#include <functional>
#include <optional>

#include "../../layers/describe/catalog.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// Returns a preset whose input has the data's shape, and whose outputs suit the data's classes or
// targets. If you give no task, it is `regress` for data with targets, and otherwise the preset's
// usual task.
ModelDescription preset(std::string_view name, const Data& data, std::optional<Task> task = {});

namespace detail {

// Sets the initializer of each linear layer that has no weights yet.
void set_initializer(ModelDescription& model, Initializer init);

// If the samples are too narrow to be pictures, returns their shape as a signal: channels x 1 x
// steps.
std::optional<Shape> shape_as_signal(const Data& data);

// Whether the samples hold the values of `input` in another shape: flat, or with the channels last.
bool can_reshape(Shape samples, Shape input);
void reshape_data(Data& data, Shape input);

// Labels such as 1, 2 and 3 cannot be the indices of three outputs, which are 0, 1 and 2. Such
// labels are taken as the names of the classes.
bool has_numbers_as_names(const Data& data, int outputs);
void name_numbered_classes(Data& data);

// The opposite conversion: class names that are numbers become the labels again. It is needed to
// resume a run whose network has an output for every number up to the highest label.
bool has_names_among_outputs(const Data& data, int outputs);
void number_named_classes(Data& data);
// Gives the network a new last layer if it has fewer outputs than such a run needs.
void widen_to(Network& network, int outputs);

// A model needs a new last layer if it was trained on other classes than the data's, or if it has
// more outputs than the data has classes. Returns the number of outputs that the new layer needs,
// or 0 if the model needs no new layer.
int outputs_for_new_last_layer(const ModelInfo& info, int outputs,
                               const std::function<bool()>& has_learned, const Data& data);
// Gives the last linear layer this many outputs, and removes its weights. Returns its index.
size_t renew_last_layer(ModelDescription& model, int outputs);
std::string new_last_layer_in_words(const LayerDescription& layer, int before, int outputs);

// Gives the network a new last layer if it needs one. If its task is `reconstruct` and the data has
// targets, the task becomes `regress`. Each change is described in `notes`. Returns whether a
// classifier got a new last layer.
bool fit_to_data(Network& network, const Data& data, std::vector<Message>& notes);

}  // namespace detail
}  // namespace tiny
