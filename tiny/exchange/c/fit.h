// Choosing each layer's width of weights, so that the exported C fits a given flash.
#pragma once

#include "../../graph/frozen.h"
#include "../../graph/network.h"
#include "../../training/dataset.h"
#include "weight_width.h"

namespace tiny::detail::c {

struct Fit {
  FrozenModel model;
  std::vector<WeightWidth> widths;  // of the layers whose weights can be packed
  int64_t flash;
};

// Chooses the bit widths that fit `flash` and change the outputs for `inputs` least. If there are
// `labelled` samples, their score chooses among several such widths. Throws if no widths fit.
Fit fit_to_flash(const Network& network, int64_t flash, const Tensor& inputs,
                 const Dataset& labelled);

}  // namespace tiny::detail::c
