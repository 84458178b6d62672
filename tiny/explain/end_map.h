// How the values of a recorded sample pass between the user's units and the layers.
#pragma once

#include "../model/forecast.h"
#include "../model/offsets.h"
#include "../model/scaling.h"
#include "run.h"
#include "trace.h"

namespace tiny::detail {

// The scaling at one end of a model: at its input or at its output.
struct EndMap {
  const Scaling& scaling;
  Offsets offsets;
  const Tensor& values;  // in the user's units
  const Tensor& input;

  bool empty() const { return scaling.empty() && offsets.empty(); }
  Trace::UserValue at(int64_t index) const {
    const Unit map = unit_of(scaling, values.dims().sample(), index);
    const float last = last_value_at(index);
    const Unit piece = map.piece_at(values[index] - last);
    return {values[index], static_cast<float>(piece.mean + last),
            static_cast<float>(piece.deviation), map.is_bent(), offsets.at(index, values.size())};
  }

  // What a forecast subtracts from this value before the map. It is shown as a part of the mean.
  float last_value_at(int64_t index) const {
    if (scaling.changes_from.empty()) return 0;
    const int last = last_step_for(scaling, index, values.size());
    return &values == &input && index == last ? 0 : input[last];
  }
};

inline EndMap input_map(const Run& run) {
  return {run.input_scaling, input_offsets(run.info.recipe), run.input, run.input};
}

inline EndMap output_map(const Run& run) {
  return {run.output_scaling, output_offsets(run.info.recipe, run.info.task), run.output,
          run.input};
}

}  // namespace tiny::detail
