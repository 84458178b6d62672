// A frozen model, run with one of the classic mistakes of lesson 8 in each linear layer.
#pragma once

#include <optional>
#include <vector>

#include "../../layers/describe/names.h"
#include "../graph/frozen_graph.h"

namespace tiny::lab {

enum class Mistake { padding, narrow_accumulator, truncation };
inline constexpr auto mistake_names = detail::words("padding", "accumulator", "truncation");

// What a 16-bit accumulator holds. After 32767 it goes on with -32768.
inline int64_t in_16_bits(int64_t sum) { return static_cast<int16_t>(sum); }

// A sum of products on its way to a code.
struct Outcome {
  int64_t sum = 0;
  int64_t steps = 0;  // of the output's grid, after the bias and the rescale
  int code = 0;
};

// One output of a layer, computed from the same inputs without and with the mistake.
struct WrongSum {
  int sample = 0;
  detail::Index at;
  Outcome right, mistaken;
};

// What the mistake has done to one linear layer, over all samples so far.
struct LayerDamage {
  int link = 0;
  bool pads = false;
  int64_t sums = 0, largest_sum = 0;
  int64_t hit = 0;  // the sums in which this layer itself makes the mistake
  // These compare the codes with those of the right model, so they include earlier layers' errors.
  int64_t changed = 0, error_sum = 0;
  std::optional<WrongSum> worst = {};  // empty if the layer's own mistakes have changed no code
  // What padding with the byte 0 adds to each of a sample's sums. It is the same for all samples.
  std::vector<int64_t> padding_errors = {};
};

class MistakenModel {
 public:
  MistakenModel(FrozenModel model, Mistake mistake);

  Tensor run(const Tensor& input);
  const std::vector<LayerDamage>& layers() const { return layers_; }

 private:
  void run_linear(LayerDamage& layer, int batch);

  FrozenModel model_;
  const detail::FrozenGraph& graph_;
  Mistake mistake_;
  std::vector<LayerDamage> layers_;
  int samples_done_ = 0;
  Workspace right_;
  detail::FrozenBuffers wrong_;
};

}  // namespace tiny::lab
