// Multi-head attention. reference/attention.h has the plain form of one head, and "part 1" and so
// on are the parts of that file. `Value` is uint8_t for codes, or float. Channels are innermost.
#pragma once

#include <array>
#include <optional>

#include "../base/buffer.h"
#include "../quantize/operands.h"
#include "key_value_cache.h"
#include "rotary.h"

namespace tiny::detail {

struct AttentionShape {
  // With these limits, every sum of products of codes is under 2^13 * 255^2, which is under 2^29.
  static constexpr int most_steps = 8192, largest_size = 4096;

  int steps, heads, key_heads;
  int size;  // the channels of one head
  bool causal, rotary;

  int channels() const { return heads * size; }
  int key_channels() const { return key_heads * size; }
  int group() const { return heads / key_heads; }  // the heads that share keys and values
  // A row of weights is stored with zeros after it, up to this width.
  int width() const { return round_up(steps, 32); }
  int64_t weights_per_head() const { return int64_t{steps} * width(); }
};

// The constants that follow from the grids of the three inputs. Floats use the defaults.
struct AttentionScales {
  AttentionScales() = default;
  AttentionScales(const AttentionShape& shape, const Quantization& queries,
                  const Quantization& keys, const Quantization& values);

  // The table's entry for a score that is `distance` below the largest score of its row (part 3).
  // The distance is limited first, so that its product fits 32 bits.
  uint8_t entry(int32_t distance) const {
    const auto near = static_cast<uint32_t>(distance < farthest ? distance : farthest);
    const uint32_t place = (near * multiplier + (1U << 22)) >> 23;
    return static_cast<uint8_t>(place < 255 ? place : 255);
  }
  // The real value of one unit of a mean.
  double mean_scale() const { return value.scale * 0x1p-12; }

  struct Input {
    int zero_point = 0;
    float scale = 1;         // after any rotation
    TurnedGrid turned = {};  // without a rotation, the input's own grid
  };
  Input query, key, value;
  uint32_t multiplier = 1;
  int32_t farthest = 0;
};

// The weight for each entry: 255 * exp(-entry / 40).
const std::array<uint8_t, 256>& attention_weights();

template <class Value>
struct AttentionInputs {
  const Value *queries, *keys, *values;
  AttentionScales scales = {};
};

// What the output's gradient is rounded to, and how the scores' gradient is rounded. Floats need
// only `values`.
template <class Value>
struct AttentionGradient {
  const Value* values;
  Quantization grid = {};
  int bits = 8;
  std::optional<uint32_t> noise_key = {};  // for stochastic rounding; without one, to nearest
  int first_sample = 0;                    // of this share, in the whole batch
};

// The key of the random numbers of one head. `head` counts through the whole batch.
uint32_t head_noise_key(uint32_t noise_key, int64_t head);

// The type of a weighted mean of values. Unlike std::conditional_t, this gives `forward` the same
// linker name with GCC and with Clang.
template <class Value>
struct MeanOf {
  using Type = int32_t;
};
template <>
struct MeanOf<float> {
  using Type = float;
};

// It does not change as it runs, so threads may share it.
class AttentionKernel {
 public:
  template <class Value>
  using Mean = typename MeanOf<Value>::Type;

  explicit AttentionKernel(const AttentionShape& its_shape)
      : shape(its_shape), rotary_(shape.steps, shape.size) {}

  // `weights` may be null. Otherwise it gets weights_per_head() values for each head of each
  // sample: codes, or in float the shares.
  template <class Value>
  void forward(int batch, const AttentionInputs<Value>& inputs, Mean<Value>* means, Value* weights,
               Scratch& scratch) const;

  // `results` are the gradients for the queries, the keys and the values. Any of them may be null.
  template <class Value>
  void backward(int batch, const AttentionInputs<Value>& inputs, const Value* weights,
                const AttentionGradient<Value>& gradient, const std::array<float*, 3>& results,
                Scratch& scratch) const;

  // One step of a causal layer. `inputs` hold only this step.
  void step(int position, const AttentionInputs<float>& inputs, KeyValueCache<float>& cache,
            float* output) const;
  void step(int position, const AttentionInputs<uint8_t>& inputs, KeyValueCache<uint8_t>& cache,
            Rescale rescale, const Quantization& grid, uint8_t* output) const;

  const AttentionShape shape;

 private:
  Turns turns() const { return shape.rotary ? rotary_.both() : Turns{}; }

  RotaryTable rotary_;
};

// The range of the real values that the means stand for.
Range range_of_means(const int32_t* means, int64_t count, const AttentionScales& scales);
// `means` must lie in a Buffer or a Scratch. `mask` may be null.
void requantize_means(const int32_t* means, int64_t count, Rescale rescale,
                      const Quantization& grid, uint8_t* codes, uint8_t* mask);

}  // namespace tiny::detail
