// Converts values between the user's units and the units that the layers work in.
#pragma once

#include <string_view>

#include "../../kernels/quantize/quantization.h"
#include "recipe.h"

namespace tiny::detail {

bool all_finite(std::span<const float> values);

// Throws unless the scaling suits samples of this shape. `side` is "input" or "output".
void check_scaling(const Scaling& scaling, Shape shape, std::string_view side);

// In place, on a batch whose shape has been checked. They also convert a forecast's windows to and
// from changes, but its outputs stay changes (forecast.h).
void to_layer_units(const Scaling& scaling, Tensor& values);  // (bend(value) - mean) / deviation
void to_user_units(const Scaling& scaling, Tensor& values);   // the inverse
// The backward passes of these two functions. The slope of a bent map depends on the value, so they
// need the batch's `values` in the user's units. `values` may be empty if the scaling has no bends.
void divide_by_deviation(const Scaling& scaling, const Tensor& values, Tensor& gradient);
void multiply_by_deviation(const Scaling& scaling, const Tensor& values, Tensor& gradient);

// The map for one value of a sample. It points into its Scaling, which must outlive it.
struct Unit {
  double mean = 0, deviation = 1;
  std::span<const float> from = {}, to = {};  // the points of its bend

  bool is_bent() const { return !from.empty(); }
  double to_layers(double value) const;
  double to_user(double scaled) const;
  // Returns the straight piece of this map that contains `value`, which is in the user's units.
  Unit piece_at(double value) const;

  // For a straight map: on a grid over scaled values, the user's value is origin + step * code.
  double origin(const Quantization& grid) const { return to_user(grid.real(0)); }
  double step(const Quantization& grid) const { return deviation * grid.scale; }
};
Unit unit_of(const Scaling& scaling, int64_t part);
Unit unit_of(const Scaling& scaling, Shape shape, int64_t offset);  // in C, H, W order
inline Unit unit_of(const Bend& bend) { return {0, 1, bend.from, bend.to}; }

// The same maps, with one for each value of a sample of this shape.
Scaling for_each_value(const Scaling& scaling, Shape shape);

}  // namespace tiny::detail
