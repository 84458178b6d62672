// Recognizing the samples that a model has learned from, in any file that holds them.
#pragma once

#include "dataset.h"

namespace tiny::detail {

// The CRC-32 of each sample's inputs.
std::vector<uint32_t> hash_samples(const Dataset& data);

// Adds these samples to the ones that the model has learned from.
void remember_samples(const Dataset& data, TrainingFile& learned);

// About what share of these samples the model has learned from, from 0 to 1.
double share_learned(const Dataset& data, const Recipe& recipe);

// Whether that share is large enough to flatter a score.
bool overlaps_training(const Dataset& data, const Recipe& recipe);

// For a split by place: how many samples at the start of `data` are the training file, if any are.
int length_of_training_file(const Dataset& data, const TrainingFile& file);
uint32_t checksum_of_samples(const Dataset& data);

}  // namespace tiny::detail
