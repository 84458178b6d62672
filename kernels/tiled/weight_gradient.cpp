// The weight gradient uses the forward pass's micro-kernel with two tables exchanged: its rows are
// the places in a window, and its steps walk over the windows.
#include "planners.h"
#include "sample_quads.h"
#include "sums.h"
#include "weight_gradient_base.h"

namespace tiny::detail::tiled {
namespace {

template <class Format>
class DenseWeightGradient final : public TiledWeightGradient<Format> {
  using Base = TiledWeightGradient<Format>;
  using Base::conv_, Base::isa_, Base::part_, Base::steps_, Base::columns_;
  using typename Base::Chunk, typename Base::Job;
  using Value = typename Format::Value;
  static constexpr bool is_quads = std::is_same_v<Format, Quads>;

 public:
  DenseWeightGradient(const Convolution& conv, const Isa& isa)
      : Base(conv, isa),
        depthwise_(conv.is_depthwise()),
        groups_(depthwise_ ? 1 : conv.groups),
        group_outputs_(conv.output.channels / groups_),
        pair_words_(part_.height * part_.width * conv.input.channels) {
    const Size kernel = conv.window.kernel;
    const int inputs = conv.group_inputs();
    columns_ = round_up(group_outputs_, isa.lanes);
    // An odd number of cache lines from row to row keeps a filter's sums out of one cache set.
    const int pitch =
        groups_ * columns_ < 64 ? groups_ * columns_ : round_up(groups_ * columns_, 32) + 16;
    this->sum_count_ = checked_shape(pitch, inputs, kernel.area()).size();
    for (int tap = 0; tap < kernel.area(); ++tap) {
      const int pixel = this->tap_pixel(tap / kernel.width, tap % kernel.width);
      for (int i = 0; i < inputs; ++i) {
        sum_rows_.push_back(static_cast<int>(rows_.size()) * pitch * word_bytes);
        rows_.push_back((pixel * conv.input.channels + i) * word_bytes);
      }
    }
    this->plan_steps(conv.input.channels);
    this->plan_delivery([&](int o, int i, int ky, int kx) {
      const int row = (ky * kernel.width + kx) * inputs + i;
      return row * pitch + o / group_outputs_ * columns_ + o % group_outputs_;
    });

    this->band_ = 128;
    gradient_at_ = Scratch::padded(int64_t{this->chunk_pairs_} * pair_words_ * word_bytes);
    panels_at_ = gradient_at_ + Scratch::padded(int64_t{conv.output.size()} * word_bytes);
    this->own_bytes_ = panels_at_ + std::ssize(steps_) * groups_ * columns_ * word_bytes;
    if constexpr (is_quads) {  // `finish` uses the same memory afterwards
      const int64_t totals = std::max(conv.input.size(), conv.output.size());
      this->own_bytes_ =
          std::max(this->own_bytes_, (totals + row_totals() + inputs + group_outputs_) * 8);
      no_offsets_.resize(columns_);
    }
  }

  std::string name() const override {
    return std::string(isa_.name) + (depthwise_ ? " depthwise, " : " direct, ") + Format::name;
  }

 private:
  int input_offset() const { return isa_.signed_quads ? 128 : 0; }
  int row_totals() const {
    return std::max(conv_.input.width * conv_.input.channels,
                    conv_.output.width * conv_.output.channels);
  }

  // The last two arguments are for quads only.
  static auto samples_of(const Job& job, Images<Value> images, int index,
                         [[maybe_unused]] int offset, [[maybe_unused]] int missing) {
    if constexpr (is_quads) {
      return SampleQuad(images, index, job.batch, offset, missing);
    } else {
      return SamplePair<Format>(images, index, job.batch);
    }
  }

  void pack(const Job& job, Chunk chunk) const override {
    const Shape output = conv_.output;
    std::byte* gradient = job.own + gradient_at_;
    for (int i = 0; i < chunk.pairs; ++i) {
      pack_samples(
          samples_of(job, job.input, chunk.first_pair + i, input_offset(), job.input.zero_point),
          conv_.input, part_, reinterpret_cast<Word<Format>*>(job.own) + i * pair_words_);
      pack_samples(samples_of(job, job.gradient, chunk.first_pair + i, 128, 128), output,
                   Rectangle{0, 0, output.height, output.width},
                   reinterpret_cast<Word<Format>*>(gradient));
      for (int group = 0; group < groups_; ++group) {
        for (int column = job.first_column; column < job.end_column; column += 2 * isa_.lanes) {
          const int64_t at =
              int64_t{group} * columns_ * chunk.steps +
              panel_offset(i * output.pixels(), column, chunk.steps, columns_, isa_.lanes);
          vectorized<copy_panel>(gradient + (group * group_outputs_ + column) * word_bytes,
                                 output.pixels(), output.channels,
                                 std::min(2 * isa_.lanes, columns_ - column),
                                 job.own + panels_at_ + at * word_bytes);
        }
      }
    }
  }

  void multiply(const Job& job, Chunk chunk, int first_step, int end_step,
                bool add) const override {
    for (int group = 0; group < groups_; ++group) {
      const int channel = depthwise_ ? job.first_column : group * conv_.group_inputs();
      const int64_t column = int64_t{group} * columns_ + job.first_column;
      Format::kernel(isa_,
                     depthwise_)({.a = job.own + channel * word_bytes,
                                  .rows = rows_.data(),
                                  .row_count = static_cast<int>(rows_.size()),
                                  .steps = steps_.data(),
                                  .first_step = first_step,
                                  .end_step = end_step,
                                  .b = job.own + panels_at_ + column * chunk.steps * word_bytes,
                                  .panel_depth = chunk.steps,
                                  .columns = job.end_column - job.first_column,
                                  .c = job.sums + column * word_bytes,
                                  .c_rows = sum_rows_.data(),
                                  .add = add,
                                  .column_sums = no_offsets_.data()});
    }
  }

  void carry_sums(const Job& job, int64_t* totals, bool first) const override {
    for (const int32_t row : sum_rows_) {
      for (int group = 0; group < groups_; ++group) {
        const int at = row / word_bytes + group * columns_ + job.first_column;
        vectorized<carry>(reinterpret_cast<const int32_t*>(job.sums) + at, totals + at,
                          job.end_column - job.first_column, first);
      }
    }
  }

  // Subtracts the two terms of the zero points (see sample_quads.h).
  void finish(const Job& job, int first_sample, int end_sample, int64_t* wide) const override {
    if constexpr (is_quads) {
      const Shape input = conv_.input, output = conv_.output;
      auto* const of_columns = reinterpret_cast<int64_t*>(job.own);
      int64_t* const of_rows = of_columns + output.channels;
      int64_t* const row = of_rows + input.channels;
      int64_t* const totals = row + row_totals();
      const int za = job.input.zero_point - input_offset(), zb = job.gradient.zero_point - 128;
      std::fill_n(of_columns, output.channels, 0);
      if (za != 0) {
        vectorized<add_up_samples>(job.gradient, first_sample, end_sample, 128, totals);
        vectorized<add_up_rows>(totals, output, Window{}, output.height, 0, row);
        vectorized<add_up_columns>(row, output, Window{}, output.width, 0, of_columns);
        for (int o = 0; o < output.channels; ++o) of_columns[o] *= za;
      }
      vectorized<add_up_samples>(job.input, first_sample, end_sample, job.input.zero_point, totals);

      const Size kernel = conv_.window.kernel;
      const int count = std::min(job.end_column, output.channels) - job.first_column;
      for (int tap = 0; tap < kernel.area(); ++tap) {
        const int ky = tap / kernel.width, kx = tap % kernel.width;
        if (kx == 0) vectorized<add_up_rows>(totals, input, conv_.window, output.height, ky, row);
        vectorized<add_up_columns>(row, input, conv_.window, output.width, kx, of_rows);
        for (int c = 0; c < input.channels; ++c) {
          const int at = sum_rows_[tap * input.channels + c] / word_bytes + job.first_column;
          const auto subtract = [&]<class Total>(Total* sums) {
            vectorized<subtract_offsets<Total>>(sums + at, zb * of_rows[c],
                                                of_columns + job.first_column, count);
          };
          wide ? subtract(wide) : subtract(reinterpret_cast<int32_t*>(job.sums));
        }
      }
    }
  }

  bool depthwise_;
  int groups_, group_outputs_;  // as in DirectPlan
  int pair_words_;
  std::vector<int32_t> rows_, sum_rows_;
  std::vector<int32_t> no_offsets_;  // zeros, for Tile::column_sums
  int64_t gradient_at_, panels_at_;  // in a job's own memory, after the chunk's packed input
};

}  // namespace

template <class Format>
std::unique_ptr<WeightGradient<typename Format::Value>> plan_weight_gradient(
    const Convolution& conv, const Isa& isa) {
  return std::make_unique<DenseWeightGradient<Format>>(conv, isa);
}

template decltype(plan_weight_gradient<Floats>) plan_weight_gradient<Floats>;
template decltype(plan_weight_gradient<Pairs>) plan_weight_gradient<Pairs>;
template decltype(plan_weight_gradient<Quads>) plan_weight_gradient<Quads>;

}  // namespace tiny::detail::tiled
