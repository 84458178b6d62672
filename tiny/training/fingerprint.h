// Recognizing the samples that a model has learned from, in any file that holds them.
#pragma once

#include "dataset.h"

namespace tiny::detail {

// The CRC-32 of each sample's inputs.
std::vector<uint32_t> hash_samples(const Dataset& data);

// Adds these samples to the ones that the model has learned from.
void remember_samples(const Dataset& data, TrainingFile& learned);

// Estimates the fraction of these samples that the model was trained on, from 0 to 1.
double share_learned(const Dataset& data, const Recipe& recipe);

// Whether that fraction is so large that a score on these samples would be too good.
bool overlaps_training(const Dataset& data, const Recipe& recipe);

// For SplitBy::place: if `data` starts with the samples of the training file, returns their number.
// Otherwise it returns 0.
int length_of_training_file(const Dataset& data, const TrainingFile& file);
uint32_t checksum_of_samples(const Dataset& data);

}  // namespace tiny::detail
