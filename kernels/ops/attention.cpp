// Attention over whole sequences. One task is one sample's heads that share keys and values.
#include "attention.h"

#include "../base/exact_math.h"
#include "../base/random.h"
#include "../quantize/stochastic.h"
#include "../runtime/vectorized.h"
#include "attention_products.h"
#include "elementwise.h"
#include "requantizer.h"

namespace tiny::detail {
namespace {

// Where one task's head lies in the tensors of the whole batch.
struct HeadPlace {
  HeadPlace(const AttentionShape& shape, int task, int member)
      : number(int64_t{task} * shape.group() + member),
        query(number / shape.heads * shape.steps * shape.channels() +
              number % shape.heads * shape.size),
        key(number / shape.heads * shape.steps * shape.key_channels() +
            task % shape.key_heads * shape.size) {}

  int64_t number, query, key;
};

template <class Value>
class ForwardHeads {
 public:
  using Products = HeadProducts<Value>;
  using Number = typename Products::Number;
  using Sum = typename Products::Sum;

  struct Call {
    const AttentionShape& shape;
    Turns turns;
    const AttentionInputs<Value>& inputs;
    Sum* means;
    Value* weights;
  };

  ForwardHeads(const Call& call, Carver& carver)
      : call_(call),
        products_(call.shape, carver),
        head_(carver.take<Number>(products_.head_values())),
        keys_(carver.take<Number>(products_.head_values())),
        values_(carver.take<Number>(products_.head_values())),
        sums_(carver.take<Sum>(products_.head_values())),
        scores_(carver.take<Sum>(products_.square_values())),
        factors_(carver.take<Number>(products_.square_values())),
        entries_(carver.take<uint8_t>(products_.square_values())),
        weights_(carver.take<Value>(products_.square_values())),
        totals_(carver.take<int32_t>(products_.width)) {}

  void run(int task) {
    const AttentionShape& shape = call_.shape;
    const auto& [queries, keys, values, scales] = call_.inputs;
    const int64_t key = HeadPlace(shape, task, 0).key;
    products_.load(keys + key, shape.key_channels(), scales.key, call_.turns, head_);
    products_.pack_steps_as_columns(head_, keys_);
    products_.load(values + key, shape.key_channels(), scales.value, {}, head_);
    products_.pack_channels_as_columns(head_, values_);
    for (int member = 0; member < shape.group(); ++member) {
      const HeadPlace place(shape, task, member);
      products_.load(queries + place.query, shape.channels(), scales.query, call_.turns, head_);
      products_.over_channels(head_, keys_, scores_);
      weigh(call_.weights ? call_.weights + place.number * shape.weights_per_head() : weights_,
            call_.means + place.query);
    }
  }

 private:
  // Parts 3 and 4.
  void weigh(uint8_t* weights, int32_t* means) {
    const AttentionShape& shape = call_.shape;
    const int width = products_.width;
    for (int i = 0; i < shape.steps; ++i) {
      attention_rows::write_entries(scores_ + i * width, products_.seen(i), products_.columns(i),
                                    call_.inputs.scales, entries_ + i * width);
    }
    look_up_run(attention_weights(), entries_, shape.weights_per_head(), weights);
    for (int i = 0; i < shape.steps; ++i) {
      totals_[i] = widen(weights + i * width, products_.columns(i), factors_ + i * width);
    }
    products_.along_rows(factors_, values_, sums_);
    for (int i = 0; i < shape.steps; ++i) {
      attention_rows::write_means(sums_ + i * products_.padded_size, shape.size, totals_[i],
                                  means + i * shape.channels());
    }
  }

  void weigh(float* shares, float* means) {
    const AttentionShape& shape = call_.shape;
    for (int i = 0; i < shape.steps; ++i) {
      attention_rows::write_shares(scores_ + i * products_.width, products_.seen(i),
                                   products_.columns(i), shape.size, shares + i * products_.width);
    }
    products_.along_rows(shares, values_, sums_);
    for (int i = 0; i < shape.steps; ++i) {
      std::copy_n(sums_ + i * products_.padded_size, shape.size, means + i * shape.channels());
    }
  }

  // Returns the sum of the weights.
  static int32_t widen(const uint8_t* __restrict weights, int count, int16_t* __restrict wide) {
    int32_t total = 0;
    for (int j = 0; j < count; ++j) total += wide[j] = weights[j];
    return total;
  }

  const Call& call_;
  Products products_;
  Number *head_, *keys_, *values_;
  Sum *sums_, *scores_;
  Number* factors_;
  uint8_t* entries_;
  Value* weights_;
  int32_t* totals_;
};

template <class Value>
class BackwardHeads {
 public:
  using Products = HeadProducts<Value>;
  using Number = typename Products::Number;
  using Sum = typename Products::Sum;

  struct Call {
    const AttentionShape& shape;
    Turns turns;
    const AttentionInputs<Value>& inputs;
    const Value* weights;
    const AttentionGradient<Value>& gradient;
    const std::array<float*, 3>& results;
  };

  BackwardHeads(const Call& call, Carver& carver)
      : call_(call),
        products_(call.shape, carver),
        head_(carver.take<Number>(products_.head_values())),
        keys_(carver.take<Number>(products_.head_values())),
        values_(carver.take<Number>(products_.head_values())),
        queries_(carver.take<Number>(products_.head_values())),
        gradient_(carver.take<Number>(products_.head_values())),
        sums_(carver.take<Sum>(products_.head_values())),
        dshares_(carver.take<Sum>(products_.square_values())),
        shares_(carver.take<float>(products_.square_values())),
        dscores_(carver.take<float>(products_.square_values())),
        codes_(carver.take<Number>(products_.square_values())),
        spare_(carver.take<Number>(products_.square_values())),
        tops_(carver.take<float>(products_.width)),
        to_codes_(carver.take<float>(products_.width)) {}

  void run(int task) {
    const AttentionShape& shape = call_.shape;
    const Value *queries = call_.inputs.queries, *keys = call_.inputs.keys,
                *values = call_.inputs.values;
    const AttentionScales& scales = call_.inputs.scales;
    const auto [dq, dk, dv] = call_.results;
    const int64_t key = HeadPlace(shape, task, 0).key;
    const int channels = shape.channels(), key_channels = shape.key_channels();
    products_.load(keys + key, key_channels, scales.key, call_.turns, head_);
    products_.pack_channels_as_columns(head_, keys_);
    products_.load(values + key, key_channels, scales.value, {}, head_);
    products_.pack_steps_as_columns(head_, values_);

    for (int member = 0; member < shape.group(); ++member) {
      const HeadPlace place(shape, task, member);
      const Value* weights = call_.weights + place.number * shape.weights_per_head();
      products_.load(call_.gradient.values + place.query, channels,
                     {.zero_point = call_.gradient.grid.zero_point}, {}, head_);
      products_.over_channels(head_, values_, dshares_);
      products_.pack_channels_as_columns(head_, gradient_);
      const float unit = through_softmax(weights, place.number);
      if (dq) {
        products_.along_rows(codes_, keys_, sums_);
        store([&](int) { return unit * scales.key.scale; }, false, dq + place.query, channels);
        turn_back(dq + place.query, channels);
      }
      if (dk) {
        products_.load(queries + place.query, channels, scales.query, call_.turns, head_);
        products_.pack_channels_as_columns(head_, queries_);
        products_.along_columns(codes_, queries_, sums_, spare_);
        store([&](int) { return unit * scales.query.scale; }, member > 0, dk + key, key_channels);
      }
      if (dv) value_gradient(weights, member > 0, dv + key);
    }
    if (dk) turn_back(dk + key, key_channels);
  }

 private:
  // Each form writes the scores' gradient to codes_, and returns the real value of one unit of it,
  // divided by sqrt(size).
  float through_softmax(const float* shares, int64_t) {
    for (int i = 0; i < call_.shape.steps; ++i) {
      const int at = i * products_.width, columns = products_.columns(i);
      const float* __restrict share = shares + at;
      const float* __restrict dshare = dshares_ + at;
      float* __restrict dscore = codes_ + at;
      const float mean = sum_of_terms(columns, [&](int j) { return share[j] * dshare[j]; });
      for (int j = 0; j < columns; ++j) dscore[j] = share[j] * (dshare[j] - mean);
    }
    return 1 / std::sqrt(static_cast<float>(call_.shape.size));
  }

  // Parts 5 and 6.
  float through_softmax(const uint8_t* weights, int64_t head) {
    const AttentionShape& shape = call_.shape;
    const AttentionGradient<Value>& gradient = call_.gradient;
    int32_t largest_bits = std::bit_cast<int32_t>(1.0F);
    for (int i = 0; i < shape.steps; ++i) {
      const int at = i * products_.width;
      largest_bits = slopes_of_row(weights + at, dshares_ + at, products_.columns(i), shares_ + at,
                                   dscores_ + at, largest_bits);
    }
    const auto largest = std::bit_cast<float>(largest_bits);
    const int last = (1 << (gradient.bits - 1)) - 1;
    const float to_steps = static_cast<float>(last) / largest;
    const uint32_t key = head_noise_key(gradient.noise_key.value_or(0),
                                        int64_t{gradient.first_sample} * shape.heads + head);
    for (int i = 0; i < shape.steps; ++i) {
      const float* __restrict dscore = dscores_ + i * products_.width;
      Number* __restrict code = codes_ + i * products_.width;
      const int columns = products_.columns(i), first = i * shape.steps;
      if (!gradient.noise_key) {
        for (int j = 0; j < columns; ++j) code[j] = round_small_to_even(dscore[j] * to_steps);
        continue;
      }
      for (int j = 0; j < columns; ++j) {
        const float raised = dscore[j] * to_steps + noise(key, first + j);
        const int whole = static_cast<int>(raised);
        code[j] = static_cast<Number>(
            saturate(whole - (static_cast<float>(whole) > raised), -last, last));
      }
    }
    return largest / static_cast<float>(last) * gradient.grid.scale *
           call_.inputs.scales.value.scale / std::sqrt(static_cast<float>(shape.size));
  }

  // Returns the bits of the largest absolute dscore so far. Positive floats compare as their bits
  // do.
  static int32_t slopes_of_row(const uint8_t* __restrict weights, const int32_t* __restrict dshares,
                               int count, float* __restrict shares, float* __restrict dscores,
                               int32_t largest) {
    int32_t total = 0;
    int64_t weighted = 0;
    for (int j = 0; j < count; ++j) {
      const int32_t weight = weights[j];
      total += weight;
      weighted += int64_t{weight} * dshares[j];
      shares[j] = static_cast<float>(weight);
    }
    const float inverse = 1 / static_cast<float>(total);
    const float mean = static_cast<float>(weighted) / static_cast<float>(total);
    for (int j = 0; j < count; ++j) {
      shares[j] *= inverse;
      dscores[j] = shares[j] * (static_cast<float>(dshares[j]) - mean);
      const int32_t bits = std::bit_cast<int32_t>(dscores[j]) & INT32_MAX;
      largest = bits > largest ? bits : largest;
    }
    return largest;
  }

  void value_gradient(const float* shares, bool adds, float* result) {
    products_.along_columns(shares, gradient_, sums_, spare_);
    store([](int) { return 1.0F; }, adds, result, call_.shape.key_channels());
  }

  // Part 7.
  void value_gradient(const uint8_t*, bool adds, float* result) {
    const int width = products_.width, steps = call_.shape.steps;
    float* __restrict tops = tops_;
    float* __restrict to_codes = to_codes_;
    std::fill_n(tops, width, 0x1p-30F);
    for (int i = 0; i < steps; ++i) {
      const float* __restrict share = shares_ + i * width;
      const int columns = products_.columns(i);
      for (int j = 0; j < columns; ++j) tops[j] = share[j] > tops[j] ? share[j] : tops[j];
    }
    for (int j = 0; j < width; ++j) to_codes[j] = 255 / tops[j];
    for (int i = 0; i < steps; ++i) {
      const float* __restrict share = shares_ + i * width;
      Number* __restrict code = codes_ + i * width;
      const int columns = products_.columns(i);
      for (int j = 0; j < columns; ++j) code[j] = round_small_to_even(share[j] * to_codes[j]);
    }
    products_.along_columns(codes_, gradient_, sums_, spare_);
    store([&](int j) { return tops[j] / 255 * call_.gradient.grid.scale; }, adds, result,
          call_.shape.key_channels());
  }

  // Writes or adds sums_ * scale_of(step) to one head of a gradient.
  template <class ScaleOf>
  void store(const ScaleOf& scale_of, bool adds, float* result, int channels) const {
    const int size = call_.shape.size;
    for (int i = 0; i < call_.shape.steps; ++i) {
      const Sum* __restrict sums = sums_ + i * products_.padded_size;
      float* __restrict row = result + i * channels;
      const float scale = scale_of(i);
      if (adds) {
        for (int d = 0; d < size; ++d) row[d] += static_cast<float>(sums[d]) * scale;
      } else {
        for (int d = 0; d < size; ++d) row[d] = static_cast<float>(sums[d]) * scale;
      }
    }
  }

  void turn_back(float* result, int channels) const {
    const int size = call_.shape.size;
    for (int i = 0; call_.turns.real && i < call_.shape.steps; ++i) {
      turn(call_.turns.real + i * size / 2, size, -1.0F, result + i * channels);
    }
  }

  const Call& call_;
  Products products_;
  Number *head_, *keys_, *values_, *queries_, *gradient_;
  Sum *sums_, *dshares_;
  float *shares_, *dscores_;
  Number *codes_, *spare_;
  float *tops_, *to_codes_;
};

template <class Heads>
void run_heads_task(const typename Heads::Call& call, std::byte* memory, int task) {
  Carver carver(memory);
  Heads(call, carver).run(task);
}

template <class Heads>
void run_heads(int batch, const typename Heads::Call& call, Scratch& scratch) {
  Carver counter;
  const Heads without_memory(call, counter);
  const Workers workers(batch * call.shape.key_heads);
  scratch.prepare(workers.count(), counter.bytes());
  workers.run([&](int task, int worker) {
    vectorized<run_heads_task<Heads>>(call, scratch.slot<std::byte>(worker), task);
  });
}

Extremes mean_extremes_loop(const int32_t* means, int64_t count, float scale) {
  int32_t low = 0, high = 0;
  for (int64_t i = 0; i < count; ++i) {
    low = std::min(low, means[i]);
    high = std::max(high, means[i]);
  }
  Extremes extremes;
  extremes.add(static_cast<float>(low) * scale);
  extremes.add(static_cast<float>(high) * scale);
  return extremes;
}

}  // namespace

AttentionScales::AttentionScales(const AttentionShape& shape, const Quantization& queries,
                                 const Quantization& keys, const Quantization& values)
    : value{values.zero_point, values.scale} {
  const auto turned = [&](const Quantization& grid) -> Input {
    const TurnedGrid after = shape.rotary ? TurnedGrid::after(grid) : TurnedGrid{grid};
    return {grid.zero_point, after.grid.scale, after};
  };
  query = turned(queries);
  key = turned(keys);
  const double unit = double{query.scale} * key.scale / std::sqrt(shape.size);
  multiplier = static_cast<uint32_t>(std::llround(std::clamp(unit * 40, 0x1p-23, 255.0) * 0x1p23));
  farthest = static_cast<int32_t>(((int64_t{255} << 23) + multiplier - 1) / multiplier);
}

const Table& attention_weights() {
  static const Table table = [] {
    Table weights{};
    for (int i = 0; i < 256; ++i) {
      weights[i] = static_cast<uint8_t>(std::lround(255 * exact::exp(-i / 40.0)));
    }
    return weights;
  }();
  return table;
}

uint32_t head_noise_key(uint32_t noise_key, int64_t head) {
  return static_cast<uint32_t>(Random(noise_key).stream(head).next());
}

template <class Value>
void AttentionKernel::forward(int batch, const AttentionInputs<Value>& inputs, Mean<Value>* means,
                              Value* weights, Scratch& scratch) const {
  run_heads<ForwardHeads<Value>>(batch, {shape, turns(), inputs, means, weights}, scratch);
}

template <class Value>
void AttentionKernel::backward(int batch, const AttentionInputs<Value>& inputs,
                               const Value* weights, const AttentionGradient<Value>& gradient,
                               const std::array<float*, 3>& results, Scratch& scratch) const {
  run_heads<BackwardHeads<Value>>(batch, {shape, turns(), inputs, weights, gradient, results},
                                  scratch);
}

template void AttentionKernel::forward(int, const AttentionInputs<float>&, float*, float*,
                                       Scratch&) const;
template void AttentionKernel::forward(int, const AttentionInputs<uint8_t>&, int32_t*, uint8_t*,
                                       Scratch&) const;
template void AttentionKernel::backward(int, const AttentionInputs<float>&, const float*,
                                        const AttentionGradient<float>&,
                                        const std::array<float*, 3>&, Scratch&) const;
template void AttentionKernel::backward(int, const AttentionInputs<uint8_t>&, const uint8_t*,
                                        const AttentionGradient<uint8_t>&,
                                        const std::array<float*, 3>&, Scratch&) const;

Range range_of_means(const int32_t* means, int64_t count, const AttentionScales& scales) {
  return range_over_pieces(count, [&](int64_t at, int64_t n) {
    return vectorized<mean_extremes_loop>(means + at, n, static_cast<float>(scales.mean_scale()));
  });
}

void requantize_means(const int32_t* means, int64_t count, Rescale rescale,
                      const Quantization& grid, uint8_t* codes, uint8_t* mask) {
  const Requantizer to_codes(rescale, grid);
  Pieces(count).run([&](int64_t first, int64_t length, int) {
    to_codes.run(first, length, codes, mask,
                 [&](int64_t at, int n, int32_t* sums) { std::copy_n(means + at, n, sums); });
  });
}

}  // namespace tiny::detail
