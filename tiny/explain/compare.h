// Where a network's accuracy goes when it is quantized, layer by layer.
#pragma once

#include <optional>

#include "../../kernels/base/message.h"
#include "../../kernels/runtime/layout.h"
#include "../../layers/describe/names.h"
#include "../graph/network.h"
#include "scores.h"

namespace tiny::detail {

enum class Cause { none, outlier, clipping, dead_channel, too_few_bits, rounding, mixed_units };
inline constexpr auto cause_names =
    words("", "outlier", "clipping", "dead channel", "too few bits", "rounding", "mixed units");

struct LayerComparison {
  std::string name, fused;

  // Signal-to-noise ratios in decibels, infinite where nothing differs. "Local" means the output
  // of the float layer when it runs on the input of the int8 layer.
  double int8_snr = 0;       // int8 against float
  double own_snr = 0;        // int8 against local: the noise that this layer adds
  double inherited_snr = 0;  // local against float: the noise that came with the input
  double simulated_snr = 0;  // simulated against float

  double clipped = 0;                // the share of local values that lie outside the range
  int codes_used = 0, codes = 0;     // both 0 where the output stays real
  std::vector<int> dead_channels{};  // often active in float, but always 0 in int8

  struct Difference {
    Index at;  // n is the number of the sample in the data
    int simulated, int8;
  };
  std::optional<Difference> first_difference{};
  double differing = 0;  // the share of codes in which simulated and int8 differ

  Cause cause = Cause::none;  // if the layer is bad
  Message diagnosis{};        // the evidence and a remedy

  // The rest is only for a text model. added_loss.h explains the estimate.
  std::optional<double> added_loss{};  // by this layer's own noise, in nats for each token
  int worst_channel = 0;               // the channel whose noise adds most to the loss
  double worst_channel_share = 0;      // of added_loss
  int widest_channel = 0;              // the channel with the largest absolute value
  double widest_channel_ratio = 1;     // that value, divided by the median channel's
};

// Good 8-bit layers have 35 dB or more. Each bit is worth 6 dB.
inline constexpr double bad_snr = 25;

// A network's scores in "float", "simulated" and "int8", and "frozen", in that order. A text model
// also has "weight-only", after "float".
using ScoreList = std::vector<std::pair<std::string, Scores>>;

// The first entry is for the input. A fused ReLU has no entry of its own. If `scores` is given, it
// gets the scores of the same runs, and the data then needs answers.
std::vector<LayerComparison> compare_layers(const Network& network, const Dataset& data,
                                            ScoreList* scores = nullptr);

// The layer with the largest added_loss, and a few sentences about it. They are null and empty
// unless the layers are those of a text model. The code is in added_loss.cpp.
const LayerComparison* loses_most(const std::vector<LayerComparison>& layers);
std::string largest_loss_in_words(const std::vector<LayerComparison>& layers);

// The arithmetics whose score is worse than the float score.
std::vector<std::string> fallen_in(const ScoreList& scores);

}  // namespace tiny::detail
