// The weight gradient uses the forward pass's micro-kernel with two tables exchanged: its rows are
// the places in a window, and its steps walk over the windows.
//
// The two halves of an int16 word must belong to the same sum. Here that sum runs over pixels and
// samples, so a word holds the same place in two samples, which works for any stride or padding:
//
//   a "sheet":  [ sample 0 | sample 1 ]  [ sample 0 | sample 1 ]  ...     H, W, C order
#include "weight_gradient.h"

#include <vector>

#include "../parallel.h"
#include "../vectors.h"
#include "carry.h"
#include "crop.h"

namespace tiny::detail::tiled {
namespace {

template <class Format>
using Word = std::conditional_t<Format::per_word == 1, float, uint32_t>;

// One sheet of a batch. The last of an odd batch has its second half blanked.
template <class Format>
struct Sheet {
  using Value = typename Format::Value;
  const Value *first, *second;
  int zero_point;
  uint32_t keep;

  Sheet(Images<Value> images, int sheet, int batch)
      : first(images.data + int64_t{sheet} * Format::per_word * images.shape.size()),
        second(first),
        zero_point(images.zero_point),
        keep(0xFFFF) {
    if (Format::per_word == 2 && 2 * sheet + 1 < batch) {
      second += images.shape.size();
      keep = 0xFFFFFFFF;
    }
  }

  void pack(int at, Word<Format>* __restrict words, int count) const {
    const Value* __restrict low = first + at;
    const Value* __restrict high = second + at;
    for (int i = 0; i < count; ++i) {
      if constexpr (Format::per_word == 1) {
        words[i] = low[i];
      } else {
        words[i] =
            (Singles::pack(low[i], zero_point) | Singles::pack(high[i], zero_point) << 16) & keep;
      }
    }
  }
};

template <class Format>
void pack_input(Sheet<Format> sheet, Shape shape, Rectangle part, Word<Format>* words) {
  crop(shape, part, Word<Format>{}, words,
       [&](int at, Word<Format>* to, int count) { sheet.pack(at, to, count); });
}

template <class Format>
void pack_gradient(Sheet<Format> sheet, int count, Word<Format>* words) {
  sheet.pack(0, words, count);
}

// Copies one panel's columns out of every pixel. Where the panel is wider than the channels that
// are left, it takes whatever follows: those columns' sums are never read.
void copy_panel(const std::byte* __restrict from, int pixels, int pitch, int width,
                std::byte* __restrict to) {
  for (int pixel = 0; pixel < pixels; ++pixel, from += pitch * word_bytes) {
    for (int i = 0; i < width * word_bytes; i += 32, to += 32) copy_vector(to, from + i);
  }
}

template <class Format>
class TiledWeightGradient final : public WeightGradient<typename Format::Value> {
  using Value = typename Format::Value;
  using Sum = typename Format::Sum;
  static constexpr bool is_float = std::is_same_v<Format, Floats>;
  static constexpr int slice = 128;  // steps for one call, so that its operands stay in the cache

 public:
  TiledWeightGradient(const Convolution& conv, const Isa& isa)
      : conv_(conv),
        isa_(isa),
        depthwise_(conv.is_depthwise()),
        groups_(depthwise_ ? 1 : conv.groups),
        group_outputs_(conv.output.channels / groups_),
        columns_(round_up(group_outputs_, isa.lanes)) {
    const Window& window = conv.window;
    part_ = {
        -window.padding.top, -window.padding.left,
        window.row(conv.output.height - 1, window.kernel.height - 1) + window.padding.top + 1,
        window.column(conv.output.width - 1, window.kernel.width - 1) + window.padding.left + 1};
    sheet_words_ = part_.height * part_.width * conv.input.channels;
    const int64_t words = sheet_words_ + int64_t{conv.output.pixels()} * groups_ * columns_;
    chunk_sheets_ = static_cast<int>(std::clamp<int64_t>(
        std::max<int64_t>(16384 / words,
                          std::min<int64_t>(32 / conv.output.pixels(), (1 << 22) / words)),
        1, 256));
    plan_offsets();
  }

  void run(int batch, Images<Value> input, Images<Value> gradient, Sink sink,
           Scratch& scratch) const override {
    // Long sums are shared out by samples, and short ones by columns.
    const int sheets = divide_up(batch, Format::per_word);
    const int64_t depth = int64_t{batch} * conv_.output.pixels();
    const int shares = batch * conv_.multiplies() > 400'000 ? threads() : 1;
    const int parts = depth >= 512 ? std::min(shares, sheets) : 1;
    const int panels = divide_up(columns_, 2 * isa_.lanes);
    const int slices = parts == 1 ? std::min(shares, panels) : 1;
    const bool is_wide = !is_float && depth > products_in_int32;

    const Memory memory = lay_out(is_wide);
    const int filters = conv_.weight_dims().n;
    const Pieces pieces(filters, 1, conv_.weight_dims().sample().size());
    const int tasks = parts * slices;
    scratch.prepare(std::max(tasks, workers_for(pieces.count())), memory.end);

    parallel_for(tasks, [&](int task, int) {
      const int part = task / slices, share = task % slices;
      const Job job{
          .first_sheet = static_cast<int>(int64_t{sheets} * part / parts),
          .end_sheet = static_cast<int>(int64_t{sheets} * (part + 1) / parts),
          .first_column = panels * share / slices * 2 * isa_.lanes,
          .end_column = std::min(panels * (share + 1) / slices * 2 * isa_.lanes, columns_),
          .own = scratch.slot<std::byte>(task),
          .sums = scratch.slot<std::byte>(part, memory.sums),
          .totals = is_wide ? scratch.slot<int64_t>(part, memory.totals) : nullptr};
      accumulate(job, memory, batch, input, gradient);
    });

    parallel_for(pieces.count(), [&](int piece, int worker) {
      const int end = static_cast<int>(int64_t{filters} * (piece + 1) / pieces.count());
      for (int o = static_cast<int>(int64_t{filters} * piece / pieces.count()); o < end; ++o) {
        if (is_wide) {
          deliver<int64_t>(o, parts, memory.totals, memory.filter, worker, sink, scratch);
        } else {
          deliver<Sum>(o, parts, memory.sums, memory.filter, worker, sink, scratch);
        }
      }
    });
  }

  std::string name() const override {
    return std::string(isa_.name) + (depthwise_ ? " depthwise, " : " direct, ") + Format::name;
  }

 private:
  // Byte offsets in a task's slot, which starts with a chunk of packed input.
  struct Memory {
    int64_t sheet, panels, sums, totals, filter, end;
  };

  struct Job {
    int first_sheet, end_sheet, first_column, end_column;
    std::byte *own, *sums;
    int64_t* totals;
  };

  int pitch() const { return groups_ * columns_; }
  int64_t sum_count() const { return std::ssize(rows_) * pitch(); }

  void plan_offsets() {
    const Window& window = conv_.window;
    const auto offset = [&](int y, int x, int c) {
      return (((y - part_.top) * part_.width + x - part_.left) * conv_.input.channels + c) *
             word_bytes;
    };
    for (int sheet = 0; sheet < chunk_sheets_; ++sheet) {
      for (int y = 0; y < conv_.output.height; ++y) {
        for (int x = 0; x < conv_.output.width; ++x) {
          steps_.push_back(sheet * sheet_words_ * word_bytes +
                           offset(window.row(y, 0), window.column(x, 0), 0));
        }
      }
    }
    const Dims dims = conv_.weight_dims();
    checked_shape(pitch(), conv_.group_inputs(), window.kernel.area());
    sum_of_weight_.resize(dims.size());
    for (int ky = 0; ky < window.kernel.height; ++ky) {
      for (int kx = 0; kx < window.kernel.width; ++kx) {
        for (int i = 0; i < conv_.group_inputs(); ++i) {
          const int first_sum = static_cast<int>(rows_.size()) * pitch();
          rows_.push_back(offset(window.row(0, ky), window.column(0, kx), i));
          sum_rows_.push_back(first_sum * word_bytes);
          for (int o = 0; o < conv_.output.channels; ++o) {
            const int group = o / conv_.group_outputs(), within = o % conv_.group_outputs();
            const Index at = conv_.weight_at(group, within, i, ky, kx);
            sum_of_weight_[planar_offset(dims.sample(), at)] =
                first_sum + (depthwise_ ? o : group * columns_ + within);
          }
        }
      }
    }
  }

  Memory lay_out(bool is_wide) const {
    Memory at{};
    at.sheet = Scratch::padded(int64_t{chunk_sheets_} * sheet_words_ * word_bytes);
    at.panels = at.sheet + Scratch::padded(int64_t{conv_.output.size()} * word_bytes);
    at.sums = at.panels + Scratch::padded(std::ssize(steps_) * pitch() * word_bytes);
    at.totals = at.sums + Scratch::padded(sum_count() * word_bytes);
    at.filter = at.totals + (is_wide ? sum_count() * 8 : 0);
    at.end = at.filter + int64_t{conv_.weight_dims().sample().size()} * 8;
    return at;
  }

  void accumulate(const Job& job, const Memory& memory, int batch, Images<Value> input,
                  Images<Value> gradient) const {
    int products = 0;  // in the int32 sums since they were last carried
    bool carried = false;
    const auto carry_sums = [&] {
      for (int64_t row = 0; row < std::ssize(rows_) * groups_; ++row) {
        const int64_t at = row * columns_ + job.first_column;
        vectorized<carry>(reinterpret_cast<const int32_t*>(job.sums) + at, job.totals + at,
                          job.end_column - job.first_column, !carried);
      }
      carried = true;
      products = 0;
    };
    for (int sheet = job.first_sheet; sheet < job.end_sheet; sheet += chunk_sheets_) {
      const int count = std::min(chunk_sheets_, job.end_sheet - sheet);
      const int depth = count * conv_.output.pixels();
      for (int i = 0; i < count; ++i) {
        pack({input, sheet + i, batch}, {gradient, sheet + i, batch}, i, depth, job, memory);
      }
      const int steps = divide_up(depth, divide_up(depth, slice));
      for (int first = 0; first < depth; first += steps) {
        if (job.totals && products + steps * Format::per_word > products_in_int32) carry_sums();
        multiply(job, memory, first, std::min(first + steps, depth), depth, products > 0);
        products = job.totals ? products + steps * Format::per_word : 1;
      }
    }
    if (job.totals) carry_sums();
  }

  void pack(Sheet<Format> input, Sheet<Format> gradient, int place, int depth, const Job& job,
            const Memory& memory) const {
    auto* words = reinterpret_cast<Word<Format>*>(job.own);
    vectorized<pack_input<Format>>(input, conv_.input, part_, words + place * sheet_words_);

    std::byte* whole = job.own + memory.sheet;
    const int pixels = conv_.output.pixels();
    vectorized<pack_gradient<Format>>(gradient, conv_.output.size(),
                                      reinterpret_cast<Word<Format>*>(whole));
    for (int group = 0; group < groups_; ++group) {
      for (int column = job.first_column; column < job.end_column; column += 2 * isa_.lanes) {
        const int64_t at = int64_t{group} * columns_ * depth +
                           panel_offset(place * pixels, column, depth, columns_, isa_.lanes);
        vectorized<copy_panel>(whole + (group * group_outputs_ + column) * word_bytes, pixels,
                               conv_.output.channels, std::min(2 * isa_.lanes, columns_ - column),
                               job.own + memory.panels + at * word_bytes);
      }
    }
  }

  void multiply(const Job& job, const Memory& memory, int first_step, int end_step, int depth,
                bool add) const {
    for (int group = 0; group < groups_; ++group) {
      const int channel = depthwise_ ? job.first_column : group * conv_.group_inputs();
      const int64_t column = int64_t{group} * columns_ + job.first_column;
      Format::kernel(isa_, depthwise_)({.a = job.own + channel * word_bytes,
                                        .rows = rows_.data(),
                                        .row_count = static_cast<int>(rows_.size()),
                                        .steps = steps_.data(),
                                        .first_step = first_step,
                                        .end_step = end_step,
                                        .b = job.own + memory.panels + column * depth * word_bytes,
                                        .panel_depth = depth,
                                        .columns = job.end_column - job.first_column,
                                        .c = job.sums + column * word_bytes,
                                        .c_rows = sum_rows_.data(),
                                        .add = add});
    }
  }

  // Adds up the parts' sums for filter `o`, in the weights' own order.
  template <class Total>
  void deliver(int o, int parts, int64_t from, int64_t to, int worker, Sink sink,
               Scratch& scratch) const {
    const int size = conv_.weight_dims().sample().size();
    const int32_t* __restrict order = &sum_of_weight_[int64_t{o} * size];
    Total* __restrict filter = scratch.slot<Total>(worker, to);
    for (int part = 0; part < parts; ++part) {
      const Total* __restrict sums = scratch.slot<Total>(part, from);
      for (int i = 0; i < size; ++i) filter[i] = (part == 0 ? 0 : filter[i]) + sums[order[i]];
    }
    sink(Sums{int64_t{o} * size, size, worker}.with(filter));
  }

  Convolution conv_;
  const Isa& isa_;
  bool depthwise_;
  int groups_, group_outputs_, columns_;  // as in GatherPlan
  Rectangle part_{};                      // the padded input
  int sheet_words_ = 0;
  int chunk_sheets_ = 0;  // packed at a time
  std::vector<int32_t> rows_, sum_rows_, steps_, sum_of_weight_;
};

}  // namespace

template <class Format>
std::unique_ptr<WeightGradient<typename Format::Value>> plan_weight_gradient(
    const Convolution& conv, const Isa& isa) {
  return std::make_unique<TiledWeightGradient<Format>>(conv, isa);
}

template decltype(plan_weight_gradient<Floats>) plan_weight_gradient<Floats>;
template decltype(plan_weight_gradient<Pairs>) plan_weight_gradient<Pairs>;

}  // namespace tiny::detail::tiled
