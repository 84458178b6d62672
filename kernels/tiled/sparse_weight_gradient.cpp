// d filter[o] = sum, over the places where channel o's gradient is not 0, of gradient * window.
#include <bit>
#include <cstring>

#include "planners.h"
#include "sums.h"
#include "weight_gradient_base.h"

namespace tiny::detail::tiled {
namespace {

// Bit 8 * i + j tells whether either of two runs of 64 codes differs from `zero` at 8 * j + i. That
// order is the fastest to compute, and the order of a sum's terms does not matter.
uint64_t nonzero_bits(const uint8_t* first, const uint8_t* second, uint8_t zero) {
  typedef uint8_t Bytes __attribute__((vector_size(32)));
  typedef uint64_t Eights __attribute__((vector_size(32)));
  Eights bits{};
  for (uint64_t j = 0; j < 8; j += 4) {
    Bytes a, b;
    copy_vector(&a, first + 8 * j);
    copy_vector(&b, second + 8 * j);
    const Eights own_bit = (Eights{} + 0x0101010101010101) << (Eights{0, 1, 2, 3} + j);
    bits |= reinterpret_cast<Eights>((a != zero) | (b != zero)) & own_bit;
  }
  return bits[0] | bits[1] | bits[2] | bits[3];
}

// For each channel, the windows that it has a gradient for, and those gradients.
struct Terms {
  int32_t* ends;  // channel c's list runs from c * capacity up to ends[c]
  int32_t* steps;
  uint32_t* words;
};

// Appends the nonzero words among `pixels` pixels of a pair, whose windows start at `steps`.
void list_terms(SamplePair<Pairs> pair, int first_pixel, int pixels, unsigned channels,
                const int32_t* steps, Terms terms) {
  const uint8_t* first = pair.first + size_t{channels} * first_pixel;
  const uint8_t* second = pair.second + size_t{channels} * first_pixel;
  const auto append = [&](unsigned at) {
    const int32_t step = steps[at / channels];
    const uint32_t word = pair.word(first[at], second[at]);
    const int place = terms.ends[at % channels]++;
    terms.steps[place] = step;
    terms.words[place] = word;
  };
  const unsigned count = pixels * channels, whole = count - count % 64;
  for (unsigned at = 0; at < whole; at += 64) {
    uint64_t bits = nonzero_bits(first + at, second + at, static_cast<uint8_t>(pair.zero_point));
    for (; bits != 0; bits &= bits - 1) {
      const unsigned bit = std::countr_zero(bits);
      append(at + bit % 8 * 8 + bit / 8);
    }
  }
  for (unsigned at = whole; at < count; ++at) {
    if (pair.word(first[at], second[at]) != 0) append(at);
  }
}

class SparseWeightGradient final : public TiledWeightGradient<Pairs> {
 public:
  SparseWeightGradient(const Convolution& conv, const Isa& isa) : TiledWeightGradient(conv, isa) {
    const Size kernel = conv.window.kernel;
    const int channels = conv.input.channels;
    // Every output channel reads the whole input again. To keep the input in the first-level cache,
    // we store it in "slabs" of a few channels, and work on one slab at a time.
    slab_ = isa.lanes * divide_up(8, kernel.area());
    if (channels % slab_ != 0 || conv.output.pixels() == 1) slab_ = channels;
    const int run = round_up(kernel.width * slab_, isa.lanes);  // words in a row of the window
    for (int ky = 0; ky < kernel.height; ++ky) {
      for (int word = 0; word < run; word += isa.lanes) {
        rows_.push_back((tap_pixel(ky, 0) * slab_ + word) * word_bytes);
        sum_rows_.push_back((ky * run + word) * word_bytes);
      }
    }
    slab_sums_ = kernel.height * run;
    filter_sums_ = channels / slab_ * slab_sums_;
    columns_ = conv.output.channels;
    sum_count_ = checked_shape(columns_, filter_sums_, 1).size();
    plan_steps(slab_);
    plan_delivery([&](int o, int i, int ky, int kx) {
      return o * filter_sums_ + i / slab_ * slab_sums_ + ky * run + kx * slab_ + i % slab_;
    });

    band_ = std::min(std::max(4096 / slab_, 64), static_cast<int>(steps_.size()));
    const int64_t pixels = int64_t{part_.height} * part_.width;
    slab_bytes_ = Scratch::padded(chunk_pairs_ * pixels * slab_ * word_bytes);
    pair_at_ = channels / slab_ * slab_bytes_;
    terms_at_ = pair_at_ + Scratch::padded(pixels * channels * word_bytes);
    own_bytes_ = terms_at_ + int64_t{columns_} * (1 + 2 * capacity()) * word_bytes;
  }

  std::string name() const override { return std::string(isa_.name) + " sparse, " + Pairs::name; }

  // Costs are in multiply-adds of a vector, for one output pixel.
  double pays_below() const {
    const int outputs = conv_.output.channels, window = conv_.weight_dims().size() / outputs;
    const double saving = suits_winograd_weight_gradient(conv_, isa_) ? 2.3 : isa_.quads ? 1.8 : 1;
    const double dense = 1.0 * window * divide_up(outputs, isa_.lanes) / saving + 0.5 * outputs;
    return dense / (outputs * (1.25 * filter_sums_ / isa_.lanes + 14));
  }

 private:
  int capacity() const { return band_ | 16; }  // keeps the lists out of one cache set

  void pack(const Job& job, Chunk chunk) const override {
    const int pixels = part_.height * part_.width, channels = conv_.input.channels;
    for (int i = 0; i < chunk.pairs; ++i) {
      std::byte* slabs = job.own + int64_t{i} * pixels * slab_ * word_bytes;
      std::byte* whole = slab_ == channels ? slabs : job.own + pair_at_;
      pack_samples(SamplePair<Pairs>(job.input, chunk.first_pair + i, job.batch), conv_.input,
                   part_, reinterpret_cast<uint32_t*>(whole));
      if (whole == slabs) continue;
      for (int c = 0; c < channels; c += slab_, slabs += slab_bytes_) {
        vectorized<copy_panel>(whole + c * word_bytes, pixels, channels, slab_, slabs);
      }
    }
  }

  Terms terms_of(const Job& job, Chunk chunk, int first_step, int end_step) const {
    auto* ends = reinterpret_cast<int32_t*>(job.own + terms_at_);
    int32_t* steps = ends + columns_;
    const Terms terms{ends, steps, reinterpret_cast<uint32_t*>(steps) + columns_ * capacity()};
    for (int o = 0; o < columns_; ++o) ends[o] = o * capacity();
    const int pixels = conv_.output.pixels();
    for (int step = first_step, count = 0; step < end_step; step += count) {
      count = std::min(pixels - step % pixels, end_step - step);
      vectorized<list_terms>(
          SamplePair<Pairs>(job.gradient, chunk.first_pair + step / pixels, job.batch),
          step % pixels, count, columns_, &steps_[step], terms);
    }
    return terms;
  }

  void multiply(const Job& job, Chunk chunk, int first_step, int end_step,
                bool add) const override {
    const Terms terms = terms_of(job, chunk, first_step, end_step);
    Tile tile{.rows = rows_.data(),
              .row_count = static_cast<int>(rows_.size()),
              .steps = terms.steps,
              .b = reinterpret_cast<const std::byte*>(terms.words),
              .c_rows = sum_rows_.data(),
              .add = add};
    for (int64_t slab = 0; slab * slab_ < conv_.input.channels; ++slab) {
      tile.a = job.own + slab * slab_bytes_;
      for (int o = job.first_column; o < job.end_column; ++o) {
        tile.first_step = o * capacity();
        tile.end_step = terms.ends[o];
        tile.c = job.sums + (o * filter_sums_ + slab * slab_sums_) * word_bytes;
        isa_.sparse_pairs(tile);
      }
    }
  }

  void carry_sums(const Job& job, int64_t* totals, bool first) const override {
    const int64_t at = int64_t{job.first_column} * filter_sums_;
    vectorized<carry>(reinterpret_cast<const int32_t*>(job.sums) + at, totals + at,
                      (job.end_column - job.first_column) * filter_sums_, first);
  }

  int slab_, slab_sums_, filter_sums_;    // channels in a slab; sums for one, and for all
  std::vector<int32_t> rows_, sum_rows_;  // the vectors of a window in one slab
  int64_t slab_bytes_, pair_at_, terms_at_;
};

}  // namespace

Sparse<WeightGradient<uint8_t>> plan_sparse_weight_gradient(const Convolution& conv,
                                                            const Isa& isa) {
  auto kernel = std::make_unique<SparseWeightGradient>(conv, isa);
  const double pays_below = kernel->pays_below();
  return {std::move(kernel), pays_below};
}

}  // namespace tiny::detail::tiled
