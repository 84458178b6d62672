// Choosing the samples that are held out, so that a score says how a model will do on new data.
//
// Each sample has a key: its time, the hash of its group, or the hash of its inputs. The samples
// with the largest keys are held out. Samples with equal keys always stay together.
#pragma once

#include "dataset.h"

namespace tiny::detail {

std::vector<int> in_order(int count);  // 0, 1, 2...

// The indices of the samples that are kept for training, and of those that are held out.
struct Division {
  std::vector<int> kept, held_out;
};

// True for a truth table, such as XOR's. None of its samples can be held out.
bool has_too_few_different(const Dataset& data);

// The samples that hold_out_test will keep for training, for a model that has no rule yet.
// `labels` may be empty.
std::vector<int> samples_to_keep(const SplitKeys& keys, std::span<const int> labels, double share,
                                 uint64_t seed);

// Moves some of `data.train` to `data.test`, and says so in a note. If the recipe has a rule that
// fits the data, that rule decides. Otherwise the recipe gets a new rule, with this share and seed.
void hold_out_test(Data& data, double share, uint64_t seed);

// For labels that are 0 for normal samples and 1 for anomalies. Samples without labels are normal.
Division normal_and_anomalies(const Dataset& data);  // the anomalies are `held_out`
// Removes the anomalies from the training and validation splits. If the test split was held out of
// the same data, it gets the training split's anomalies.
void set_aside_anomalies(Data& data);

// Whether the data was divided without the model's rule, so that its test split may hold samples
// that the model has learned from. If so, divide_again divides it by that rule.
bool needs_dividing_again(const Data& data, const Recipe& model);
void divide_again(Data& data, const Recipe& model, std::vector<Message>& notes);

// Moves a share of the training samples to the validation split, unless there is one already.
// `seed` is used only if the data has its own test split. Otherwise the split rule's seed is used.
void hold_out_validation(Data& data, double share, uint64_t seed);

// Up to `count` divisions of the training samples. Each sample is held out in one of them.
std::vector<Division> folds_of(const Data& data, int count, uint64_t seed);

}  // namespace tiny::detail
