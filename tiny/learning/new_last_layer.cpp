// A frozen model for other classes than those that it has learned.
#include "../graph/frozen_graph.h"
#include "../training/check.h"
#include "../training/fitting.h"
#include "../training/ranges.h"
#include "frozen_trainee.h"

namespace tiny::detail {
namespace {

// What the layers up to `body`'s last give for some of the samples, with those samples' labels.
Data features_of(const FrozenModel& body, const Dataset& data) {
  const Dataset samples = draw_samples(data, 256, false);
  Data features;
  for (const Batch& batch : samples.batches(samples_at_once(body.layers()), body.info())) {
    features.train.append(Dataset(body.run(batch.images), batch.labels));
  }
  return features;
}

}  // namespace

// The new layer is frozen as a network of its own, on the values that the old layer was given.
void fit_to_data(FrozenModel& model, const Data& data, std::vector<Message>& notes) {
  const int before = answer_shape(model).size();
  const int outputs = outputs_for_new_last_layer(
      model.info(), before, [] { return true; }, data);
  if (outputs == 0) return;
  check_inputs(data.train, model.input_shape());
  ModelDescription description = model.describe();
  std::vector<LayerDescription>& layers = description.layers;
  const size_t last = renew_last_layer(description, outputs);
  const LayerDescription old = layers[last];
  const bool reads_the_one_before =
      last > 0 &&
      graph_of(model).wiring[static_cast<int>(last) + 1].inputs[0] == std::ssize(layers) - 1;
  if (last + 1 < layers.size() || !reads_the_one_before) {
    fail(
        "the data has other classes than the model, and this frozen model's last layer cannot be "
        "replaced; train the model that it was made from");
  }
  layers.pop_back();

  const Data features = features_of(FrozenModel(description), data.train);
  Network head(features.train.shape());
  head.add(FullyConnected({.units = outputs}), old.name);
  LayerDescription layer =
      freeze_for_learning(head, features, {.scaling = ScalingRule::none}).describe().layers[0];
  layer.inputs = old.inputs;
  layers.push_back(layer);
  model = FrozenModel(description);
  notes.push_back(new_last_layer_in_words(layer, before, outputs));
}

}  // namespace tiny::detail
