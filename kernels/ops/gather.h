// Copies values to new places. A walk over the input names the source of each output, in the
// output's C, H, W order. Reshape, slice, transpose and upsample are all such copies.
#pragma once

#include "../base/buffer.h"
#include "../base/walk.h"

namespace tiny::detail {

// One of the nested loops of a copy. `from` and `to` are its steps in memory.
struct CopyLoop {
  int count, from, to;
};

class Gather {
 public:
  Gather() = default;
  // Unless this is a reshape, each loop of the walk must run along only one side of the output.
  Gather(Shape input, Shape output, Walk walk);

  const Walk& walk() const { return walk_; }
  bool is_reshape() const { return is_reshape_; }  // all values stay in their C, H, W order

  // The loops of the copy, outermost first. `from` and `to` say how far apart the
  // channels, the rows and the columns lie in the two memories. It is not for a reshape.
  std::vector<CopyLoop> loops(Shape from, Shape to) const;

  // `Value` is float or uint8_t.
  template <class Value>
  void run(int batch, const Value* input, Value* output, Scratch& spare) const;
  // d input = the sum of d output over the value's copies, or 0 if it has none
  void gradient(int batch, const float* given, float* result, Scratch& spare) const;

 private:
  Shape input_, output_;
  Walk walk_;
  bool is_reshape_ = false;
  std::vector<CopyLoop> loops_;  // for channels innermost
};

}  // namespace tiny::detail
