// One step of attention, from a cache. A single query is too little work for the micro-kernel, so
// these are plain loops along the steps, which the compiler vectorizes.
#include "../runtime/vectorized.h"
#include "attention_products.h"
#include "elementwise.h"

namespace tiny::detail {
namespace {

template <class Value>
class AttentionStep {
 public:
  using Number = attention_rows::Number<Value>;
  using Sum = AttentionKernel::Mean<Value>;
  static constexpr int block = 32;    // of steps; the loops run on whole blocks
  static constexpr int together = 8;  // channels in one pass along the steps

  static int row_length(const AttentionShape& shape) { return round_up(shape.steps, block); }

  AttentionStep(const AttentionShape& shape, Turns turns, int position, Carver& carver)
      : shape_(shape),
        turns_(turns),
        position_(position),
        row_(row_length(shape)),
        columns_(round_up(position + 1, block)),
        head_(carver.take<Number>(shape.size)),
        scores_(carver.take<Sum>(row_)),
        entries_(carver.take<uint8_t>(row_)),
        weights_(carver.take<Value>(row_)),
        sums_(carver.take<Sum>(shape.size)),
        means_(carver.take<Sum>(shape.channels())) {}

  const Sum* run(const AttentionInputs<Value>& inputs, Value* keys, Value* values) {
    const int size = shape_.size;
    // The keys keep a zero point. It adds the same number to all scores of a row, and so changes no
    // weight.
    const int key_zero_point = inputs.scales.key.turned.grid.zero_point;
    for (int first = 0; first < shape_.key_channels(); first += size) {
      load(inputs.keys + first, inputs.scales.key);
      for (int d = 0; d < size; ++d) {
        keys[(first + d) * row_ + position_] = static_cast<Value>(head_[d] + key_zero_point);
        values[(first + d) * row_ + position_] = inputs.values[first + d];
      }
    }
    for (int head = 0; head < shape_.heads; ++head) {
      const ptrdiff_t shared = head / shape_.group() * size * row_;
      load(inputs.queries + head * size, inputs.scales.query);
      score(keys + shared);
      weigh(values + shared, inputs.scales, means_ + head * size);
    }
    return means_;
  }

 private:
  void load(const Value* from, const AttentionScales::Input& input) {
    for (int d = 0; d < shape_.size; ++d)
      head_[d] = static_cast<Number>(from[d] - input.zero_point);
    attention_rows::turn_head(turns_, position_, shape_.size, input, head_);
  }

  // The products of `count` channels of the query with one step's key.
  template <int count>
  static float dot(const float* query, const float* key, ptrdiff_t row) {
    float sum = 0;
    for (int d = 0; d < count; ++d) sum += query[d] * key[d * row];
    return sum;
  }

  // With 128 as the keys' zero point, a product fits 16 bits. So do the sums of the products' high
  // bytes and of their low bytes. A vector then holds twice as many steps.
  template <int count>
  static int32_t dot(const int16_t* query, const uint8_t* key, ptrdiff_t row) {
    int16_t high = 0, low = 0;
    for (int d = 0; d < count; ++d) {
      const auto product = static_cast<int16_t>(query[d] * (key[d * row] - 128));
      high = static_cast<int16_t>(high + (product >> 8));
      low = static_cast<int16_t>(low + (product & 255));
    }
    return high * 256 + low;
  }

  void score(const Value* __restrict keys) {
    const Number* __restrict query = head_;
    Sum* __restrict scores = scores_;
    const int size = shape_.size, columns = columns_;
    const ptrdiff_t row = row_;
    std::fill_n(scores, columns, 0);
    int d = 0;
    for (; d + together <= size; d += together) {
      for (int j = 0; j < columns; ++j)
        scores[j] += dot<together>(query + d, keys + d * row + j, row);
    }
    for (; d < size; ++d) {
      for (int j = 0; j < columns; ++j) scores[j] += dot<1>(query + d, keys + d * row + j, row);
    }
  }

  void weigh(const float* __restrict values, const AttentionScales&, float* means) {
    attention_rows::write_shares(scores_, position_ + 1, columns_, shape_.size, weights_);
    for (int d = 0; d < shape_.size; ++d, values += row_) {
      means[d] = sum_of_terms(position_ + 1, [&](int j) { return weights_[j] * values[j]; });
    }
  }

  void weigh(const uint8_t* __restrict values, const AttentionScales& scales, int32_t* means) {
    const int columns = columns_;
    attention_rows::write_entries(scores_, position_ + 1, columns, scales, entries_);
    look_up_run(attention_weights(), entries_, columns, weights_);
    int32_t total = 0;
    for (int j = 0; j < columns; ++j) total += weights_[j];
    const int32_t start = -scales.value.zero_point * total;
    int d = 0;
    for (; d + together <= shape_.size; d += together) add_values<together>(values, d, start);
    for (; d < shape_.size; ++d) add_values<1>(values, d, start);
    attention_rows::write_means(sums_, shape_.size, total, means);
  }

  // Writes the weighted sums of `count` channels, from channel `first` on.
  template <int count>
  void add_values(const uint8_t* __restrict values, int first, int32_t start) {
    const uint8_t* __restrict weights = weights_;
    const int columns = columns_;
    const ptrdiff_t row = row_;
    int32_t sums[count] = {};
    for (int j = 0; j < columns; ++j) {
      // With a negative weight, the compiler uses signed 16-bit products, which are the fastest.
      const auto weight = static_cast<int16_t>(-weights[j]);
      for (int k = 0; k < count; ++k)
        sums[k] += weight * static_cast<int16_t>(values[(first + k) * row + j]);
    }
    for (int k = 0; k < count; ++k) sums_[first + k] = start - sums[k];
  }

  const AttentionShape& shape_;
  Turns turns_;
  int position_;
  ptrdiff_t row_;
  int columns_;
  Number* head_;
  Sum* scores_;
  uint8_t* entries_;
  Value* weights_;
  Sum *sums_, *means_;
};

template <class Value>
auto run_attention_step(const AttentionShape& shape, Turns turns, int position,
                        const AttentionInputs<Value>& inputs, KeyValueCache<Value>* cache) {
  Carver carver(cache->scratch.template slot<std::byte>(0));
  return AttentionStep<Value>(shape, turns, position, carver)
      .run(inputs, cache->keys.data(), cache->values.data());
}

// Returns the means, which lie in the cache's scratch memory.
template <class Value>
auto means_of_step(const AttentionShape& shape, Turns turns, int position,
                   const AttentionInputs<Value>& inputs, KeyValueCache<Value>& cache) {
  const int64_t size = int64_t{shape.key_channels()} * AttentionStep<Value>::row_length(shape);
  cache.keys.resize(size);
  cache.values.resize(size);
  Carver counter;
  const AttentionStep<Value> without_memory(shape, {}, position, counter);
  cache.scratch.prepare(1, counter.bytes());
  return vectorized<run_attention_step<Value>>(shape, turns, position, inputs, &cache);
}

void step_codes_loop(const int32_t* __restrict means, int count, Rescale rescale, Quantization grid,
                     uint8_t* __restrict codes) {
  for (int c = 0; c < count; ++c) {
    const int64_t code = grid.zero_point + rescale.apply(means[c]);
    codes[c] = static_cast<uint8_t>(saturate<int64_t>(code, grid.min_code, grid.max_code));
  }
}

}  // namespace

void AttentionKernel::step(int position, const AttentionInputs<float>& inputs,
                           KeyValueCache<float>& cache, float* output) const {
  std::copy_n(means_of_step(shape, turns(), position, inputs, cache), shape.channels(), output);
}

void AttentionKernel::step(int position, const AttentionInputs<uint8_t>& inputs,
                           KeyValueCache<uint8_t>& cache, Rescale rescale, const Quantization& grid,
                           uint8_t* output) const {
  vectorized<step_codes_loop>(means_of_step(shape, turns(), position, inputs, cache),
                              shape.channels(), rescale, grid, output);
}

}  // namespace tiny::detail
