// Warnings for any front end to show.
#pragma once

#include "../graph/frozen.h"
#include "../training/train.h"

namespace tiny::detail {

// Checks a finished run for a rare class, an input that gets too few codes, and a model that does
// no better than guessing. Each warning includes a remedy.
std::vector<Message> advise_on_run(Network& network, const Data& data, const TrainOptions& options,
                                   bool had_enough_epochs);
// This also checks for values that have outgrown their grids, and for weights that need more bits
// than they did in `before`.
std::vector<Message> advise_on_run(const FrozenModel& model, const FrozenModel& before,
                                   const Data& data, const TrainOptions& options,
                                   bool had_enough_epochs);

// input_checks.cpp: what is lost on the way from a user's values to the input's codes.

// The values that a model's input can hold.
struct InputLimits {
  explicit InputLimits(const Network& network);
  explicit InputLimits(const FrozenModel& model);

  ModelInfo info;
  Shape shape;
  int parts = 1;                       // that have units of their own: channels, or single values
  std::optional<Quantization> scaled;  // the grid after the scaling; none without ranges
  std::optional<Quantization> raw;     // before it, where a frozen model has folded it in
  bool clips = true;                   // a float network does not
};

// For each part, the values that are not far outside its range, in the user's units. The range
// is empty if the part's map has a gap, since a value may then be a stray anywhere in it.
std::vector<Range> tolerated_ranges(const InputLimits& limits);

// Refuses real-valued pictures from 0 to 1 for a model that learned from 0 to 255, and the other
// way round.
void check_pixel_scale(const ModelInfo& info, const Tensor& pictures);

// Warns if samples lie far outside the input's range, or deep in a gap between the training values,
// and names the worst value. A second warning is for pictures that are nearly black.
std::vector<Message> find_stray_samples(const InputLimits& limits, const Dataset& data);

// A model that has learned its own maps has neither of the next two faults. One that came from
// another tool, or that was given its scaling, may have them.

// Finds an unscaled column or channel whose values span less than this share of the input's codes.
std::optional<std::string> find_coarse_input(const InputLimits& limits, const Dataset& data,
                                             double least_share = 12.0 / 255);
inline constexpr const char* coarse_input_remedy =
    "; train it afresh, so that each column gets a map of its own";

// Finds a column with a straight map in which a few outliers leave almost no codes for the rest.
// The text ends with the remedy.
std::optional<std::string> find_input_outliers(const InputLimits& limits, const Dataset& data);

}  // namespace tiny::detail
