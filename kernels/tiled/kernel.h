// The interface of every convolution kernel. A kernel is planned once for a shape and an
// instruction set. It computes raw sums block by block, and passes each block to a callback, the
// "sink". The sink can requantize the block while it is still in the cache.
#pragma once

#include <memory>
#include <string>

#include "../base/buffer.h"
#include "../base/function_ref.h"
#include "../base/geometry.h"
#include "../quantize/operands.h"
#include "../runtime/isa.h"

namespace tiny::detail {

// A run of finished sums: whole pixels, some channels of one pixel, or one output channel's
// weights. One pointer is set, unless the kernel has written the codes itself (see Sink).
struct Sums {
  int64_t first = 0;  // where the run lies in the whole result
  int count = 0;
  int worker = 0;                   // below max_threads; sinks are called in parallel
  int channel = 0;                  // of the first sum
  const float* reals = nullptr;     // from floats
  const int32_t* narrow = nullptr;  // from codes, where int32 is certain to hold them
  const int64_t* wide = nullptr;    // from codes otherwise

  Sums with(const float* sums) const { return {first, count, worker, channel, sums}; }
  Sums with(const int32_t* sums) const { return {first, count, worker, channel, nullptr, sums}; }
  Sums with(const int64_t* sums) const {
    return {first, count, worker, channel, nullptr, nullptr, sums};
  }

  template <class Use>
  void integers(const Use& use) const {
    narrow ? use(narrow) : use(wide);
  }
};

struct Sink : FunctionRef<void(const Sums&)> {
  using FunctionRef::FunctionRef;

  // If this is set, a kernel may requantize the sums in its registers. The sink then gets only the
  // places of the codes that have been written.
  const Requantization* requantization = nullptr;
  // If the sink writes four bytes for each sum, this may say where the first goes. A kernel can
  // then fetch that memory into the cache while it multiplies.
  const void* destination = nullptr;
};

inline constexpr int64_t largest_product = 255 * 255;
inline constexpr int32_t largest_bias = 1 << 30;
// TensorFlow's converter has the same limit, but computes in float, so a bias can be a little over.
inline constexpr int32_t largest_foreign_bias = largest_bias + (1 << 15);
// The most products that an int32 ("narrow") sum may have, with room left for a bias: 16,512.
inline constexpr int narrow_depth = (INT32_MAX - largest_foreign_bias) / largest_product;

enum class Direction {
  forward,   // reference::output_sum
  backward,  // reference::input_gradient_sum
};

// A deconvolution's forward pass is the convolution's backward one, and the other way round.
inline Direction layer_forward(const Convolution& conv) {
  return conv.transposed ? Direction::backward : Direction::forward;
}
inline Direction layer_backward(const Convolution& conv) {
  return conv.transposed ? Direction::forward : Direction::backward;
}

// How many products one sum may have.
inline int depth_of(const Convolution& conv, Direction direction) {
  const int channels = direction == Direction::forward ? conv.group_inputs() : conv.group_outputs();
  return channels * conv.window.kernel.area();
}

// How often a kernel gets new weights.
enum class Changes { each_batch, each_sample, never };

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::string name() const = 0;
  // Allocates the working memory now, because a sparse kernel may first run late in training.
  virtual void reserve(int /*batch*/, Scratch&) const {}
};

// Images times weights, in either direction.
template <class Value>
class WeightedSums : public Kernel {
 public:
  // Chooses a kernel for weights of this kind. Some instructions need symmetric weights, which are
  // int8 with zero point 0. If the weights never change, their values affect the choice too.
  static std::unique_ptr<WeightedSums> plan(const Convolution& conv, Direction direction,
                                            const Weights<Value>& weights, Changes changes = {});

  // Packs the weights, which must outlive the runs. `is_final` says that no other weights will
  // follow, so the kernel can free the tables that only packing needs.
  virtual void set_weights(const Weights<Value>& weights, bool is_final) = 0;
  virtual void run(int batch, Images<Value> source, Sink sink, Scratch& scratch) const = 0;
  virtual bool is_wide() const = 0;  // whether the sink will get Sums::wide
};

// reference::weight_gradient_sum for every weight.
template <class Value>
class WeightGradient : public Kernel {
 public:
  static std::unique_ptr<WeightGradient> plan(const Convolution& conv);

  virtual void run(int batch, Images<Value> input, Images<Value> gradient, Sink sink,
                   Scratch& scratch) const = 0;
};

// A second kernel for the same sums, which skips a gradient's zeros (planners.h).
template <class Kind>
struct Sparse {
  std::unique_ptr<Kind> kernel;  // null if there is none for this convolution
  double pays_below = 0;         // it is faster if the fraction of nonzero words is below this
};
Sparse<WeightedSums<uint8_t>> sparse_input_gradient(const Convolution& conv);
Sparse<WeightGradient<uint8_t>> sparse_weight_gradient(const Convolution& conv);

// Keeps a plan for as long as the instruction set and the kind of weights stay as they were.
template <class Plan>
struct Planned {
  Plan plan{};
  const Isa* isa = nullptr;
  bool symmetric = false;

  template <class Make>
  Plan& current(bool is_symmetric, const Make& make) {
    if (isa != &current_isa() || symmetric != is_symmetric) plan = make();
    isa = &current_isa();
    symmetric = is_symmetric;
    return plan;
  }
};

bool is_symmetric(const QuantizedTensor& weights);

}  // namespace tiny::detail
