#pragma once

#include <optional>
#include <vector>

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// How well a model does on a data set. The model's task decides which members are meaningful.
struct Evaluation {
  int samples = 0;
  double accuracy = 0;                // classify: from 0 to 1
  std::vector<int> predictions = {};  // classify: each sample's predicted class
  double mse = 0;                     // reconstruct and regress: the mean squared error
  // generate: the number of tokens that were predicted, and their mean cross-entropy in nats. The
  // accuracy is the fraction of these tokens that had the largest logit.
  int64_t tokens = 0;
  double loss = 0;
  // reconstruct, if the labels are 0 for normal samples and 1 for anomalies: the probability that
  // an anomaly has a higher anomaly score than a normal sample. Guessing gives 0.5.
  std::optional<double> auc = {};
  // A forecast: the mean squared error of repeating each window's last value.
  std::optional<double> baseline_mse = {};
  // segment: the number of pixels that were not ignored. The accuracy is the fraction of them that
  // got the right class. A class has no IoU (intersection over union) if no pixel has it, either in
  // the data or in the answers. The mean is over the other classes.
  int64_t pixels = 0;
  std::vector<std::optional<double>> iou = {};
  double mean_iou = 0;

  // e^loss. The model is as unsure as if it chose among this many equally likely tokens.
  double perplexity() const;
};

// Runs the model on all samples and scores its outputs. The batch size affects the speed, but it
// does not change any 8-bit result.
Evaluation evaluate(Network& network, const Dataset& data, int batch_size = 64);
Evaluation evaluate(const FrozenModel& model, const Dataset& data, int batch_size = 64);

namespace detail {
// A model with three outputs has no class number 3. If the labels are 1, 2 and 3, `train` makes
// them the names of the classes. For such a model, this returns the data with the labels 0, 1
// and 2.
std::optional<Dataset> with_labels_as_names(const Dataset& data,
                                            const std::vector<std::string>& classes);
}  // namespace detail

}  // namespace tiny
