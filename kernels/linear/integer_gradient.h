// A gradient as integer learning passes it from layer to layer. reference/learning.h has the plain
// form.
#pragma once

#include <vector>

#include "../base/buffer.h"
#include "../quantize/learning.h"
#include "../quantize/operands.h"

namespace tiny::detail {

// How many codes a layer's output moves when the integer that it is made from moves by 1.
struct Slopes {
  std::vector<int16_t> values;  // each over 2^shift
  int shift = 0;
  // Value i of a sample, channels innermost, has values[i / run % size]. With a run of 0 the values
  // are a table, by the input's code.
  int run = 1;

  // The slopes of a whole sample, one after another; or else the table.
  std::vector<int16_t> spelt_out(int size) const;
};

// Stands for (code - 128) * 2^exponent. The 128 lets the kernels read it as they read activations.
class IntegerGradient {
 public:
  static constexpr int zero_point = 128;

  // Sums of up to 2^31 - 2^24 in size, times 2^exponent. The shift is `least_shift` or more.
  void narrow(const Buffer<int32_t>& sums, int exponent, uint32_t key, int least_shift = 0);
  // Adds another, and may take its memory. `sums` is room to work in.
  void merge(IntegerGradient& other, uint32_t key, Buffer<int32_t>& sums);
  void clear() { is_zero_ = true; }

  // sums = the codes times their slopes, and 0 where `outputs` cannot follow them. `slopes` are
  // spelt out, and are a table by `inputs` unless that is null.
  void times_slopes(const std::vector<int16_t>& slopes, const uint8_t* inputs,
                    const uint8_t* outputs, Clamp ends, Buffer<int32_t>& sums) const;

  // The rest means nothing if it is zero.
  bool is_zero() const { return is_zero_; }
  int exponent() const { return exponent_; }
  int64_t size() const { return codes_.size(); }
  int operator[](int64_t i) const { return codes_[i] - zero_point; }
  const uint8_t* codes() const { return codes_.data(); }

 private:
  Buffer<uint8_t> codes_;
  int exponent_ = 0;
  bool is_zero_ = true;
};

}  // namespace tiny::detail
