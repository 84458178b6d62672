// A gradient as integer learning passes it from layer to layer. reference/learning.h has the plain
// form.
#pragma once

#include <vector>

#include "../base/buffer.h"
#include "../quantize/learning.h"
#include "../quantize/operands.h"

namespace tiny::detail {

// A slope is the change of an output's code, if the integer that it is computed from grows by 1.
struct Slopes {
  std::vector<int16_t> values;  // a real slope is value / 2^shift
  int shift = 0;
  // Value i of a sample, with the channels innermost, has the slope values[i / run % size]. If
  // `run` is 0, `values` is a table with one slope for each input code.
  int run = 1;

  // Returns one slope for each of a sample's `size` values. If `run` is 0, it returns the table.
  std::vector<int16_t> spelt_out(int size) const;
};

// Stands for (code - 128) * 2^exponent. The 128 lets the kernels read it as they read activations.
class IntegerGradient {
 public:
  static constexpr int zero_point = 128;

  // Sets the gradient to sums * 2^exponent, shifted right by at least `least_shift` to fit the
  // codes. The absolute value of a sum may be up to 2^31 - 2^24.
  void narrow(const Buffer<int32_t>& sums, int exponent, uint32_t key, int least_shift = 0);
  // Adds `other` to this gradient, and may take its memory. `sums` is working memory.
  void merge(IntegerGradient& other, uint32_t key, Buffer<int32_t>& sums);
  void clear() { is_zero_ = true; }

  // sums = codes * slopes, or 0 where follows() stops the gradient. `slopes` comes from
  // spelt_out(). If `inputs` is not null, `slopes` is a table that the input's code indexes.
  void times_slopes(const std::vector<int16_t>& slopes, const uint8_t* inputs,
                    const uint8_t* outputs, Clamp ends, Buffer<int32_t>& sums) const;

  // If is_zero() is true, the functions after it have no meaning.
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
