// One sum that a classic mistake spoils, term by term and step by step.
#pragma once

#include "../command/terminal/json.h"
#include "../training/dataset.h"
#include "mistakes.h"

namespace tiny::lab {

// The worst sum of the first layer in which a code goes wrong. That layer still gets the right
// inputs, so the mistake is the only difference. It is null if no code goes wrong.
command::Json first_wrong_sum(const FrozenModel& model, const std::vector<LayerDamage>& layers,
                              Mistake mistake, const Dataset& samples);

}  // namespace tiny::lab
