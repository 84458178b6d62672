// How the values of a recorded sample pass between the user's units and the layers.
#pragma once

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

  bool empty() const { return scaling.empty() && offsets.empty(); }
  Trace::UserValue at(int64_t index) const {
    const Unit map = unit_of(scaling, values.dims().sample(), index);
    const Unit piece = map.piece_at(values[index]);
    return {values[index], static_cast<float>(piece.mean), static_cast<float>(piece.deviation),
            map.is_bent(), offsets.at(index, values.size())};
  }
};

inline EndMap input_map(const Run& run) {
  return {run.input_scaling, input_offsets(run.info.recipe), run.input};
}

inline EndMap output_map(const Run& run) {
  return {run.output_scaling, output_offsets(run.info.recipe, run.info.task), run.output};
}

}  // namespace tiny::detail
