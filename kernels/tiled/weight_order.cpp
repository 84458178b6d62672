#include "weight_order.h"

#include <span>

#include "../runtime/layout.h"
#include "../runtime/vectorized.h"
#include "formats.h"
#include "kernel.h"

namespace tiny::detail::tiled {
namespace {

// A byte is an int8 code, and a float may be a code minus its zero point.
template <class Packed, class Source>
Packed packed_weight(Source weight) {
  if constexpr (std::is_same_v<Source, uint8_t>) {
    return static_cast<Packed>(static_cast<int8_t>(weight));
  } else if constexpr (std::is_integral_v<Packed>) {
    return static_cast<Packed>(static_cast<int>(weight));
  } else {
    return weight;
  }
}

template <int per_word, class Run, class Source, class Packed>
void deal_runs(std::span<const Run> runs, const Source* __restrict turned,
               Packed* __restrict packed) {
  for (const Run run : runs) {
    Packed* words = packed + int64_t{run.first_word} * per_word;
    const auto deal = [&](int count) {
#pragma GCC unroll 1
      for (int i = 0; i < count; ++i) {
        for (int k = 0; k < per_word; ++k) {
          words[i * per_word + k] = packed_weight<Packed>((turned + run.from[k])[i]);
        }
      }
    };
    // With a length that is known, the loop is a few vector instructions.
    if (run.count < WeightOrder::run_length) {
      deal(run.count);
    } else if constexpr (per_word == 1) {  // GCC would turn deal() into a call to memmove
      for (int i = 0; i < WeightOrder::run_length; i += 8)
        copy_vector(words + i, turned + run.from[0] + i);
    } else {
      deal(WeightOrder::run_length);
    }
  }
}

}  // namespace

// Filters are transposed in groups of run_length, so that threads can share the work.
int32_t WeightOrder::place_of(Index weight) const {
  const Shape filter = dims_.sample();
  if (!by_filters_) return static_cast<int32_t>(interleaved_offset(filter, weight));
  const int first = weight.n - weight.n % run_length, width = std::min(run_length, dims_.n - first);
  const auto within = static_cast<int>(planar_offset(filter, {0, weight.c, weight.y, weight.x}));
  return first * filter.size() + within * width + (weight.n - first);
}

// The zeros are stored after the last weight.
WeightOrder::Places WeightOrder::zeros() const {
  const auto end = static_cast<int32_t>(dims_.size());
  return {end, end, end, end};
}

bool WeightOrder::continues(const Run& run, int64_t word, const Places& from) const {
  const auto follows = [&](int32_t first, int32_t next) {
    return next == (first == dims_.size() ? first : first + run.count);
  };
  return run.count < run_length && word == run.first_word + run.count &&
         std::equal(run.from.begin(), run.from.end(), from.begin(), follows);
}

void WeightOrder::add(int64_t word, const Places& from) {
  if (runs_.empty() || !continues(runs_.back(), word, from))
    runs_.push_back({static_cast<int32_t>(word), 0, from});
  ++runs_.back().count;
}

bool WeightOrder::add_run(int64_t first_word, const Places& first, int64_t last_word,
                          const Places& last) {
  const auto start = static_cast<int32_t>(first_word);
  if (!continues({start, run_length - 1, first}, last_word, last)) return false;
  runs_.push_back({start, run_length, first});
  return true;
}

template <class Format>
void WeightOrder::pack(const Weights<typename Format::Value>& weights,
                       typename Format::Packed* packed) {
  if constexpr (std::is_same_v<Format, Floats>) {
    pack_from<Format>(weights.data(), turned_reals_, packed);
  } else if (is_symmetric(weights)) {
    pack_from<Format>(weights.bytes.data(), turned_codes_, packed);
  } else {
    float* centred = centred_.resize(dims_.size());
    const int size = dims_.sample().size();
    for_samples(dims_.n, size, [&](int64_t filter) {
      const int zero_point = weights.grid(static_cast<int>(filter)).zero_point;
      for (int64_t i = filter * size; i < (filter + 1) * size; ++i) {
        centred[i] = static_cast<float>(weights.code(i) - zero_point);
      }
    });
    pack_from<Format>(centred, turned_reals_, packed);
  }
}

template <class Format, class Source>
void WeightOrder::pack_from(const Source* weights, Buffer<Source>& turned,
                            typename Format::Packed* packed) {
  Source* to = turned.resize(dims_.size() + run_length);
  if (by_filters_) {
    const int size = dims_.sample().size(), rest = dims_.n % run_length;
    const int64_t last = int64_t{dims_.n - rest} * size;
    transpose(weights, dims_.n / run_length, run_length, size, to);
    if (rest > 0) transpose(weights + last, 1, rest, size, to + last);
  } else {
    to_interleaved(weights, dims_, to);
  }
  Pieces(std::ssize(runs_), 1, run_length).run([&](int64_t first, int64_t count, int) {
    vectorized<deal_runs<Format::per_word, Run, Source, typename Format::Packed>>(
        std::span<const Run>(runs_).subspan(first, count), to, packed);
  });
}

template void WeightOrder::pack<Floats>(const Tensor&, float*);
template void WeightOrder::pack<Pairs>(const QuantizedTensor&, int16_t*);
template void WeightOrder::pack<PixelPairs>(const QuantizedTensor&, int16_t*);
template void WeightOrder::pack<Quads>(const QuantizedTensor&, uint8_t*);
template void WeightOrder::pack<SaturatingQuads>(const QuantizedTensor&, uint8_t*);

}  // namespace tiny::detail::tiled
