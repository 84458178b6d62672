#include "../reference/max_pool.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "../runtime/isa.h"
#include "../runtime/lanes.h"
#include "../runtime/parallel.h"
#include "../runtime/vectorized.h"
#include "pooling.h"

namespace tiny::detail {
namespace {

constexpr int most_taps = 256;  // a tap's number must fit a byte

bool is_tuned(const Pooling& pool) {
  return !current_isa().is_reference() && pool.window.kernel.area() <= most_taps;
}

// Calls use(output offset, its winner's offset) for every output.
template <class Value, class Use>
void for_winners(const Pooling& pool, int batch, const Value* input, const Use& use) {
  for_samples(batch, pool.input.size(), [&](int64_t n) {
    for (int i = 0; i < pool.output.size(); ++i) {
      const Index at = place_at(pool.output, n * pool.output.size() + i);
      use(n * pool.output.size() + i,
          interleaved_offset(pool.input, reference::max_pool_winner(pool, input, at)));
    }
  });
}

// Some rows of one sample's output. `winners` is null unless `with_winners`.
template <class Value>
struct PooledRows {
  const Value* input;
  Value *output, *winners;
  int first, end;
};

// The largest value so far in each lane, and the first tap that had it.
template <class Value>
struct RunningMax {
  using Vector = typename Lanes<Value>::Vector;
  Vector best, winner;

  RunningMax(const Value* first, int tap)
      : best(Lanes<Value>::load(first)), winner(Vector{} + static_cast<Value>(tap)) {}

  void update(const Value* at, int tap) {
    const Vector values = Lanes<Value>::load(at);
    winner = values > best ? Vector{} + static_cast<Value>(tap) : winner;
    best = values > best ? values : best;
  }

  template <bool with_winners>
  void store(const PooledRows<Value>& rows, int at, int end) const {
    Lanes<Value>::store(rows.output + at, best, end - at);
    if (with_winners) Lanes<Value>::store(rows.winners + at, winner, end - at);
  }
};

template <class Value, bool with_winners>
void pool_rows(Pooling pool, PooledRows<Value> rows) {
  using L = Lanes<Value>;
  const int channels = pool.input.channels, pitch = pool.input.width * channels;
  const int row_size = pool.output.width * channels, size = rows.end * row_size;
  const int kernel_width = pool.window.kernel.width;
  for (int y = rows.first, at = y * row_size; y < rows.end; ++y) {
    for (int x = 0; x < pool.output.width; ++x, at += channels) {
      const int top = pool.window.row(y, 0), left = pool.window.column(x, 0);
      const auto patch = pool.patch(y, x);
      const int first_tap = (patch.top - top) * kernel_width + patch.left - left;
      // One vector for each `way`, from channel c on. Several share the cost of the two loops.
      const auto pool_vectors = [&]<int... way>(int c, std::integer_sequence<int, way...>) {
        const Value* corner = rows.input + patch.top * pitch + patch.left * channels + c;
        std::array running{RunningMax<Value>(corner + way * L::count, first_tap)...};
        for (int ky = 0; ky < patch.bottom - patch.top; ++ky) {
          for (int kx = ky == 0 ? 1 : 0; kx < patch.right - patch.left; ++kx) {
            const Value* values = corner + ky * pitch + kx * channels;
            (running[way].update(values + way * L::count, first_tap + ky * kernel_width + kx), ...);
          }
        }
        (running[way].template store<with_winners>(rows, at + c + way * L::count, size), ...);
      };
      int c = 0;
      for (; c + 4 * L::count <= channels; c += 4 * L::count) {
        pool_vectors(c, std::make_integer_sequence<int, 4>());
      }
      for (; c < channels; c += L::count) pool_vectors(c, std::make_integer_sequence<int, 1>());
    }
  }
}

// The same for the usual unpadded 2x2 window.
template <class Value, bool with_winners>
void pool_2x2(Pooling pool, PooledRows<Value> rows) {
  using L = Lanes<Value>;
  const int channels = pool.input.channels, pitch = pool.input.width * channels;
  const int row_size = pool.output.width * channels, size = rows.end * row_size;
  const int step = pool.window.stride.width * channels;
  const auto pool_vector = [=](const Value* corner, int at) {
    RunningMax<Value> running(corner, 0);
    running.update(corner + channels, 1);
    running.update(corner + pitch, 2);
    running.update(corner + pitch + channels, 3);
    running.template store<with_winners>(rows, at, size);
  };
  for (int y = rows.first, at = y * row_size; y < rows.end; ++y) {
    const Value* corner = rows.input + pool.window.row(y, 0) * pitch;
    for (int x = 0; x < pool.output.width; ++x, at += channels, corner += step) {
      pool_vector(corner, at);
      for (int c = L::count; c < channels; c += L::count) pool_vector(corner + c, at + c);
    }
  }
}

template <class Value, bool with_winners>
void pool_tuned(const Pooling& pool, PooledRows<Value> rows) {
  const bool is_usual = pool.window.kernel == Size(2) && pool.window.padding == Padding(0);
  is_usual ? vectorized<pool_2x2<Value, with_winners>>(pool, rows)
           : pool_rows<Value, with_winners>(pool, rows);
}

template <class Value>
void scatter_sample(const Pooling& pool, const int* __restrict tap_offsets,
                    const Value* __restrict winners, const float* __restrict gradient,
                    float* __restrict input_gradient) {
  const Window window = pool.window;
  const int channels = pool.input.channels, width = pool.input.width;
  std::fill_n(input_gradient, pool.input.size(), 0.0F);
  for (int y = 0; y < pool.output.height; ++y) {
    for (int x = 0; x < pool.output.width; ++x, winners += channels, gradient += channels) {
      const int corner = (window.row(y, 0) * width + window.column(x, 0)) * channels;
      for (int c = 0; c < channels; ++c) {
        input_gradient[corner + c + tap_offsets[static_cast<int>(winners[c])]] += gradient[c];
      }
    }
  }
}

// Eight winners, one in each lane.
void load_winners(const float* winners, Words& taps) {
  typedef float Reals __attribute__((vector_size(32)));
  Reals reals;
  copy_vector(&reals, winners);
  taps = reinterpret_cast<Words>(__builtin_convertvector(reals, SignedWords));
}

void load_winners(const uint8_t* winners, Words& taps) {
  typedef uint64_t Doubled __attribute__((vector_size(32)));
  uint64_t bytes = 0;
  std::memcpy(&bytes, winners, 8);
  // Lanes 0 to 3 get the first four bytes and lanes 4 to 7 the rest; each then takes its own.
  const auto halves = reinterpret_cast<Words>(Doubled{} + bytes);
  const Words four = __builtin_shufflevector(halves, halves, 0, 0, 0, 0, 5, 5, 5, 5);
  taps = four >> Words{0, 8, 16, 24, 0, 8, 16, 24} & 0xFF;
}

// scatter_sample for 2x2 windows that tile the input, eight channels at a time. A last, partial
// vector overlaps the vector before it. With 4 to 7 channels, it overwrites the next pixel instead,
// which is written later. A row's last window has no next pixel, so it is done value by value.
template <class Value>
void spread_sample(Shape output, const Value* winners, const float* gradient, float* to) {
  const int channels = output.channels, row = 2 * output.width * channels;
  const std::array places{0, channels, row, row + channels};
  const int whole = channels >= 8 ? output.width : output.width - 1;
  for (int y = 0; y < output.height; ++y, to += row) {
    prefetch(to, 4 * row, 2 * row);
    for (int x = 0; x < output.width; ++x) {
      for (int next = 0; next < channels && x < whole; next += 8) {
        const int c = std::max(std::min(next, channels - 8), 0);
        Words values, taps;
        copy_vector(&values, gradient + c);
        load_winners(winners + c, taps);
        for (uint32_t tap = 0; tap < 4; ++tap) {
          const Words passed = values & (taps == tap);
          copy_vector(to + places[tap] + c, &passed);
        }
      }
      for (int c = 0; c < channels && x == whole; ++c) {
        for (const int place : places) to[place + c] = 0;
        to[places[static_cast<int>(winners[c])] + c] = gradient[c];
      }
      winners += channels;
      gradient += channels;
      to += 2 * channels;
    }
  }
}

}  // namespace

bool tiles_by_2x2(const Pooling& pool) {
  const Window& window = pool.window;
  return window.kernel == Size(2) && window.stride == Size(2) && window.padding == Padding(0) &&
         pool.input.size() == 4 * pool.output.size();
}

template <class Value>
void max_pool(const Pooling& pool, int batch, const Value* input, Value* output,
              Buffer<Value>* winners) {
  const int64_t in = pool.input.size(), out = pool.output.size();
  if (winners) winners->resize(is_tuned(pool) ? batch * out : 0);
  if (!is_tuned(pool)) {
    return for_winners(pool, batch, input,
                       [&](int64_t at, int64_t from) { output[at] = input[from]; });
  }
  const int height = pool.output.height;
  Pieces(int64_t{batch} * height, 1, in / height).run([&](int64_t row, int64_t count, int) {
    for (const int64_t end = row + count; row < end; row += height - row % height) {
      const int64_t n = row / height;
      const PooledRows<Value> rows{input + n * in, output + n * out,
                                   winners ? winners->data() + n * out : nullptr,
                                   static_cast<int>(row % height),
                                   static_cast<int>(std::min<int64_t>(end - n * height, height))};
      winners ? pool_tuned<Value, true>(pool, rows) : pool_tuned<Value, false>(pool, rows);
    }
  });
}

template <class Value>
void max_pool_gradient(const Pooling& pool, int batch, const Value* input,
                       const Buffer<Value>& winners, const float* gradient, float* input_gradient) {
  const int64_t in = pool.input.size(), out = pool.output.size();
  if (winners.size() == 0) {
    std::fill_n(input_gradient, batch * in, 0.0F);
    return for_winners(pool, batch, input,
                       [&](int64_t at, int64_t from) { input_gradient[from] += gradient[at]; });
  }
  const Size kernel = pool.window.kernel;
  if (tiles_by_2x2(pool) && pool.input.channels >= 4) {
    return for_samples(batch, in, [&](int64_t n) {
      vectorized<spread_sample<Value>>(pool.output, winners.data() + n * out, gradient + n * out,
                                       input_gradient + n * in);
    });
  }
  std::array<int, most_taps> tap_offsets{};
  for (int tap = 0; tap < kernel.area(); ++tap) {
    tap_offsets[tap] =
        (tap / kernel.width * pool.input.width + tap % kernel.width) * pool.input.channels;
  }
  for_samples(batch, in, [&](int64_t n) {
    scatter_sample(pool, tap_offsets.data(), winners.data() + n * out, gradient + n * out,
                   input_gradient + n * in);
  });
}

template decltype(max_pool<float>) max_pool<float>;
template decltype(max_pool<uint8_t>) max_pool<uint8_t>;
template decltype(max_pool_gradient<float>) max_pool_gradient<float>;
template decltype(max_pool_gradient<uint8_t>) max_pool_gradient<uint8_t>;

}  // namespace tiny::detail
