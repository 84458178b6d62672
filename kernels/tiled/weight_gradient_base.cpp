#include "weight_gradient_base.h"

#include <numeric>
#include <span>
#include <utility>

#include "sums.h"

namespace tiny::detail::tiled {
namespace {

// filter[i] (+)= sums[order[i]], where the order counts up in runs of `run`.
template <class Total>
void collect_sums(const Total* __restrict sums, std::span<const int32_t> order, int run, bool add,
                  Total* __restrict filter) {
  const size_t size = order.size();
  if (run < 8) {
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) filter[i] = (add ? filter[i] : 0) + sums[order[i]];
    return;
  }
  for (size_t first = 0; first < size; first += run, filter += run) {
    const Total* from = sums + order[first];
    for (int i = 0; i < run; ++i) filter[i] = (add ? filter[i] : 0) + from[i];
  }
}

}  // namespace

template <class Format>
TiledWeightGradient<Format>::TiledWeightGradient(const Convolution& conv, const Isa& isa)
    : conv_(conv), isa_(isa), pair_steps_(conv.output.pixels()) {
  const Window& window = conv.window;
  part_ = {-window.padding.top, -window.padding.left,
           window.row(conv.output.height - 1, window.kernel.height - 1) + window.padding.top + 1,
           window.column(conv.output.width - 1, window.kernel.width - 1) + window.padding.left + 1};
  // As many pairs as stay in the cache, but enough steps to pay for a pass over the sums.
  const int64_t words = int64_t{part_.height} * part_.width * conv.input.channels +
                        int64_t{conv.output.size()} +
                        conv.groups * isa.lanes * conv.output.pixels();
  const int64_t least = std::min<int64_t>(32 / conv.output.pixels(), (1 << 22) / words);
  chunk_pairs_ = static_cast<int>(std::clamp<int64_t>(std::max(16384 / words, least), 1, 256));
}

template <class Format>
void TiledWeightGradient<Format>::plan_steps(int pitch) {
  const Size stride = conv_.window.stride;
  for (int pair = 0; pair < chunk_pairs_; ++pair) {
    for (int y = 0; y < conv_.output.height; ++y) {
      for (int x = 0; x < conv_.output.width; ++x) {
        const int pixel =
            (pair * part_.height + y * stride.height) * part_.width + x * stride.width;
        steps_.push_back(pixel * pitch * word_bytes);
      }
    }
  }
}

template <class Format>
void TiledWeightGradient<Format>::find_delivery_run() {
  delivery_run_ = static_cast<int>(sum_within_.size());
  for (int i = 1; i < std::ssize(sum_within_); ++i) {
    if (sum_within_[i] != sum_within_[i - 1] + 1) delivery_run_ = std::gcd(delivery_run_, i);
  }
}

template <class Format>
auto TiledWeightGradient<Format>::share_out(int batch, Scratch& scratch) const -> Shares {
  const int64_t depth = int64_t{batch} * conv_.output.pixels();
  const int workers = batch * conv_.multiplies() > 400'000 ? threads() : 1;
  Shares shares{};
  shares.parts = depth >= 512 ? std::min(workers, divide_up(batch, Format::per_word)) : 1;
  shares.slices = shares.parts == 1 ? std::min(workers, divide_up(columns_, 2 * isa_.lanes)) : 1;
  shares.is_wide = !std::is_same_v<Value, float> && depth > products_in_int32;
  shares.sums_at = Scratch::padded(own_bytes_);
  shares.totals_at = shares.sums_at + Scratch::padded(sum_count_ * word_bytes);
  shares.filter_at = shares.totals_at + (shares.is_wide ? sum_count_ * 8 : 0);
  shares.deliveries = Pieces(first_sum_.size(), 1, scattered_cost * sum_within_.size()).count();
  shares.deliverers = Workers(shares.deliveries);
  scratch.prepare(std::max(shares.parts * shares.slices, shares.deliverers.count()),
                  shares.filter_at + std::ssize(sum_within_) * 8);
  return shares;
}

template <class Format>
void TiledWeightGradient<Format>::run(int batch, Images<Value> input, Images<Value> gradient,
                                      Sink sink, Scratch& scratch) const {
  const Shares shares = share_out(batch, scratch);
  const int64_t pairs = divide_up(batch, Format::per_word);
  Workers(shares.parts * shares.slices).run([&](int task, int) {
    const int part = task / shares.slices;
    const Slice slice = Slice::of(task % shares.slices, shares.slices, columns_, 2 * isa_.lanes);
    const Job job{.batch = batch,
                  .input = input,
                  .gradient = gradient,
                  .first_column = slice.first,
                  .end_column = slice.end,
                  .own = scratch.slot<std::byte>(task),
                  .sums = scratch.slot<std::byte>(part, shares.sums_at)};
    accumulate(job, static_cast<int>(pairs * part / shares.parts),
               static_cast<int>(pairs * (part + 1) / shares.parts),
               shares.is_wide ? scratch.slot<int64_t>(part, shares.totals_at) : nullptr);
  });
  if (shares.is_wide) return deliver<int64_t>(shares, shares.totals_at, sink, scratch);
  deliver<typename Format::Sum>(shares, shares.sums_at, sink, scratch);
}

template <class Format>
void TiledWeightGradient<Format>::accumulate(const Job& job, int first_pair, int end_pair,
                                             int64_t* totals) const {
  int64_t products = 0;  // in the int32 sums since they were last carried
  bool first_carry = true;
  for (int pair = first_pair; pair < end_pair; pair += chunk_pairs_) {
    const int pairs = std::min(chunk_pairs_, end_pair - pair);
    const Chunk chunk{pair, pairs, pairs * pair_steps_};
    pack(job, chunk);
    const int steps = divide_up(chunk.steps, divide_up(chunk.steps, band_));
    for (int first = 0; first < chunk.steps; first += steps) {
      if (totals && products + steps * step_products_ > products_in_int32) {
        carry_sums(job, totals, std::exchange(first_carry, false));
        products = 0;
      }
      multiply(job, chunk, first, std::min(first + steps, chunk.steps), products > 0);
      products += steps * step_products_;
    }
  }
  if (totals) carry_sums(job, totals, first_carry);
  finish(job, first_pair * Format::per_word, std::min(end_pair * Format::per_word, job.batch),
         totals);
}

// Adds up the parts' sums for each filter, in the weights' own order.
template <class Format>
template <class Total>
void TiledWeightGradient<Format>::deliver(const Shares& shares, int64_t from, Sink sink,
                                          Scratch& scratch) const {
  const int64_t filters = std::ssize(first_sum_);
  const int size = static_cast<int>(sum_within_.size());
  const int pieces = shares.deliveries;
  shares.deliverers.run([&](int piece, int worker) {
    Total* filter = scratch.slot<Total>(worker, shares.filter_at);
    for (int64_t o = filters * piece / pieces; o < filters * (piece + 1) / pieces; ++o) {
      for (int part = 0; part < shares.parts; ++part) {
        vectorized<collect_sums<Total>>(scratch.slot<Total>(part, from) + first_sum_[o],
                                        sum_within_, delivery_run_, part > 0, filter);
      }
      sink(Sums{o * size, size, worker}.with(filter));
    }
  });
}

template class TiledWeightGradient<Floats>;
template class TiledWeightGradient<Pairs>;
template class TiledWeightGradient<Quads>;

}  // namespace tiny::detail::tiled
