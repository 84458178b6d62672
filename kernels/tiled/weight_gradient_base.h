// What the tuned weight gradients share: cutting the batch into chunks of pairs for
// the threads, carrying long sums into int64, and handing over the result filter by filter. A
// "pair" is the samples that share a word: two as int16, but one in float and four as quads.
#pragma once

#include <vector>

#include "../runtime/parallel.h"
#include "kernel.h"
#include "sample_pairs.h"

namespace tiny::detail::tiled {

template <class Format>
class TiledWeightGradient : public WeightGradient<typename Format::Value> {
 public:
  using Value = typename Format::Value;

  void run(int batch, Images<Value> input, Images<Value> gradient, Sink sink,
           Scratch& scratch) const final;
  void reserve(int batch, Scratch& scratch) const final { share_out(batch, scratch); }

 protected:
  TiledWeightGradient(const Convolution& conv, const Isa& isa);

  // One thread's share: some pairs, and some of the gradient's channels ("columns").
  struct Job {
    int batch;
    Images<Value> input, gradient;
    int first_column, end_column;
    std::byte *own, *sums;
  };

  // The pairs of samples that are packed at one time. `steps` counts the steps of all these pairs.
  struct Chunk {
    int first_pair, pairs, steps;
  };

  virtual void pack(const Job& job, Chunk chunk) const = 0;
  virtual void multiply(const Job& job, Chunk chunk, int first_step, int end_step,
                        bool add) const = 0;
  virtual void carry_sums(const Job& job, int64_t* totals, bool first) const = 0;
  // Is called when the job's samples have been added up. `totals` is null if the sums are int32.
  virtual void finish(const Job&, int /*first_sample*/, int /*end_sample*/,
                      int64_t* /*totals*/) const {}

  // Fills steps_, for packed input with this many words a pixel.
  void plan_steps(int pitch);
  // The padded input's pixel under a tap of the first window.
  int tap_pixel(int ky, int kx) const {
    return ky * conv_.window.dilation.height * part_.width + kx * conv_.window.dilation.width;
  }

  // Fills in where deliver() finds each weight's sum.
  template <class SumOf>
  void plan_delivery(const SumOf& sum_of) {
    const Dims dims = conv_.weight_dims();
    const auto sum_of_weight = [&](int filter, int c, int ky, int kx) {
      if (!conv_.transposed) return sum_of(filter, c, ky, kx);
      const int group = filter / conv_.group_inputs();
      return sum_of(group * conv_.group_outputs() + c, filter % conv_.group_inputs(), ky, kx);
    };
    for (int filter = 0; filter < dims.n; ++filter) {
      first_sum_.push_back(sum_of_weight(filter, 0, 0, 0));
    }
    for (int c = 0; c < dims.c; ++c) {
      for (int tap = 0; tap < dims.h * dims.w; ++tap) {
        sum_within_.push_back(sum_of_weight(0, c, tap / dims.w, tap % dims.w));
      }
    }
    find_delivery_run();
  }

  const Convolution conv_;
  const Isa& isa_;
  Rectangle part_;  // the padded input
  int chunk_pairs_;
  int pair_steps_, step_products_ = Format::per_word;  // as a rule, a step is one output pixel
  std::vector<int32_t> steps_;                         // where each step's window starts

  // For a subclass to set.
  int columns_ = 0;
  int band_ = 0;  // steps for one call of multiply, so that its operands stay in the cache
  int64_t own_bytes_ = 0, sum_count_ = 0;

 private:
  // Threads split long sums into `parts` of the batch, and short sums into `slices` of columns.
  struct Shares {
    int parts, slices, deliveries;
    bool is_wide;
    int64_t sums_at, totals_at, filter_at;  // in a task's slot
    Workers deliverers{1};
  };

  void find_delivery_run();
  Shares share_out(int batch, Scratch& scratch) const;
  void accumulate(const Job& job, int first_pair, int end_pair, int64_t* totals) const;
  template <class Total>
  void deliver(const Shares& shares, int64_t from, Sink sink, Scratch& scratch) const;

  std::vector<int32_t> first_sum_, sum_within_;  // of a filter; of a weight in a filter
  int delivery_run_ = 1;                         // so many weights have their sums side by side
};

}  // namespace tiny::detail::tiled
