// Transfer learning: a classifier that was trained on many pictures learns new classes from a few.
#pragma once

#include "train.h"

namespace tiny::detail {

// Whether the network has been trained, and the data has pictures of classes that are new to it.
// Pictures like MNIST's digits do not count, because the other defaults were chosen for them.
bool is_transfer(const Network& network, const Data& data);

// Makes the random weights of a new last layer small. Otherwise the first answers would be sure and
// wrong, and their large gradients would damage the trained layers.
void shrink_last_layer(Network& network);

// For TrainOptions::relative_rates: one factor for each of the network's parameters.
void find_relative_rates(const Network& network, std::vector<double>& factors);

// The note that tells the user how such a run trains. No option may still be `automatic`.
Message transfer_in_words(const TrainOptions& options);

}  // namespace tiny::detail
