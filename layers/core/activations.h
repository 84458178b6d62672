#pragma once

#include <optional>

#include "../../kernels/ops/elementwise.h"
#include "../../kernels/runtime/layout.h"
#include "../describe/precision.h"

namespace tiny::detail {

// What one layer passes to the next: a batch of values. The channels are "innermost", so the
// channels of one pixel lie together in memory. In float32 the values are `reals`. In simulated
// they are `reals` that lie on `grid`. In int8 they are `codes` on `grid`.
struct Activations {
  Dims dims;
  Arithmetic form = Arithmetic::float32;
  Buffer<float> reals;
  Buffer<uint8_t> codes;
  // The grid that the values lie on. Values in float32 lie on no grid. There, this is the grid that
  // a later quantized layer should use. It is empty until a range has been observed.
  std::optional<Quantization> grid;
  Buffer<uint8_t> mask;  // see kernels/quantize/clip_mask.h; empty if nothing can have been clipped

  int64_t size() const { return dims.size(); }
  bool is_codes() const { return form == Arithmetic::int8; }
  const uint8_t* clip_mask() const { return mask.size() > 0 ? mask.data() : nullptr; }

  // Each of these makes room for new contents, and returns where to write them.
  float* write_reals() {
    form = Arithmetic::float32;
    grid.reset();
    return reals.resize(size());
  }
  uint8_t* write_codes(const Quantization& on) {
    form = Arithmetic::int8;
    grid = on;
    return codes.resize(size());
  }
  uint8_t* write_clip_mask(bool is_needed) {
    mask.resize(is_needed ? size() : 0);
    return is_needed ? mask.data() : nullptr;
  }
  // For a layer that only copies values, and so keeps the form and the grid of `source`.
  template <class Value>
  Value* write_like(const Activations& source) {
    form = source.form;
    grid = source.grid;
    if constexpr (std::is_same_v<Value, float>) {
      return reals.resize(size());
    } else {
      return codes.resize(size());
    }
  }

  // Calls use(codes) in int8, and otherwise use(reals).
  template <class Use>
  void visit(const Use& use) const {
    is_codes() ? use(codes.data()) : use(reals.data());
  }

  // A stored value stands for scale * (value - zero_point). Reals have scale 1 and zero point 0.
  Quantization units() const { return is_codes() ? *grid : Quantization{}; }

  // Returns the real values. Codes are first dequantized into `spare`.
  const float* as_reals(Buffer<float>& spare) const;
  Tensor to_tensor() const;
  void to_tensor(Tensor& tensor, Buffer<float>& spare) const;

  // Returns *this if a layer in `arithmetic` can read the values as they are. Otherwise it converts
  // them into `spare`. With `with_mask`, that copy has a mask of what the conversion clipped.
  const Activations& in_form(Arithmetic arithmetic, Activations& spare,
                             bool with_mask = false) const;
};

// Throws the error for a quantized layer that is evaluated before any range has been seen.
[[noreturn]] void fail_without_range();

}  // namespace tiny::detail
