// From a trained network and its data to a frozen model, with its score before and after.
#pragma once

#include <functional>
#include <optional>

#include "../training/calibrate.h"
#include "../training/evaluate.h"
#include "c/weight_width.h"

namespace tiny {

struct FreezeOptions {
  // How the ranges are taken from the data. Without a method, they cover all values but a
  // classifier's few farthest logits. A text model gets the method `percentile` by default, and so
  // does any model if only `percentile` is given. If a method that clips scores worse on the
  // training samples than the default, the default is used. A given `percentile` is always used.
  std::optional<CalibrationMethod> method = {};
  std::optional<double> percentile = {};
  int samples = CalibrationOptions().samples;
  // Narrows the weights until the model's C fits so many bytes of flash. If the training samples
  // have labels, their score chooses among the widths that fit.
  std::optional<int64_t> flash = {};
  // Changes the copy that is frozen, for example its bit widths. The score before is without this.
  std::function<void(Network&)> adjust = {};
};

struct FreezeScore {
  Evaluation before, frozen;
  // If the samples have no labels, the network's own answers take their place.
  bool has_labels = true;
  // Whether accuracy fell by over a point and over one sample, or an error rose by over a tenth.
  bool fell = false;
  std::string text = {};  // "accuracy 97.50% before and 97.40% frozen, on 1,000 samples"
};

struct FreezeResult {
  FrozenModel model;
  int calibration_samples = 0;            // 0 if the network's own ranges were kept
  std::optional<FreezeScore> score = {};  // none if there was nothing to check it on
  std::vector<WeightWidth> widths = {};   // with `flash`
  int64_t flash_bytes = 0;                // with `flash`
  std::vector<Message> notes = {};        // what was decided, and warnings
};

// Calibrates a copy of the network on the training split, and freezes it. Both are scored on the
// test split, or on the training split if there is no other. With no samples at all, the network's
// ranges are kept, and a model of handwritten digits is scored on the bundled ones. A network that
// has trained with activations of under 8 bits keeps its ranges too, unless a method is given.
FreezeResult freeze(const Network& network, const Data& data, const FreezeOptions& options = {});

namespace detail {

// The calibration of that function, by itself. Returns how many samples it looked at.
int calibrate_for_freezing(Network& network, const Data& data, const FreezeOptions& options,
                           std::vector<Message>& notes);

}  // namespace detail
}  // namespace tiny
