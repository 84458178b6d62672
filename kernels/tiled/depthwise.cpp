// The forward pass of a depthwise convolution on codes. Each output has so few products that
// packing the input would cost more than multiplying it, so this kernel reads the codes as they
// are.
//
// With a stride of 1, a row of the picture is one long list of codes, and a tap is an offset in
// that list. The weights repeat along it, so any number of channels fills whole vectors. With a
// larger stride, each pixel starts a new vector.
#include <numeric>
#include <vector>

#include "../runtime/parallel.h"
#include "crop.h"
#include "planners.h"

namespace tiny::detail::tiled {
namespace {

constexpr int least_split = 2048;  // outputs that are worth giving to two threads

// A band is the rows that share one padded copy of their input. It should fit the first-level
// cache, but a band of very few rows would copy most rows several times.
int bands_of(Shape output) {
  const int rows = std::max(16384 / (output.width * output.channels), 4);
  return output.size() < least_split
             ? 1
             : std::min(round_up(divide_up(output.height, rows), 2), output.height);
}

template <class Format>
class Depthwise final : public WeightedSums<uint8_t> {
  static constexpr int per_word = Format::per_word;

 public:
  Depthwise(const Convolution& conv, const Isa& isa)
      : conv_(conv),
        isa_(isa),
        width_(word_bytes * isa.lanes),
        row_size_(conv.output.width * conv.output.channels),
        bands_(bands_of(conv.output)),
        band_(input_under(divide_up(conv.output.height, bands_))) {
    const auto& [kernel, stride, dilation, padding] = conv.window;
    const int channels = conv.input.channels;
    const int64_t whole_vectors = std::lcm<int64_t>(channels, width_);
    const bool is_one_list = stride.width == 1 && 2 * whole_vectors <= row_size_;
    period_ = is_one_list ? static_cast<int>(whole_vectors) : channels;
    for (int ky = 0; ky < kernel.height; ++ky) {
      for (int kx = 0; kx < kernel.width; ++kx) {
        taps_.push_back((ky * dilation.height * band_.width + kx * dilation.width) * channels);
      }
    }
    taps_.resize(round_up(taps_.size(), per_word));  // the extra taps have a weight of 0
    weights_.resize(round_up(period_, width_) * std::ssize(taps_));
    weight_sums_.resize(round_up(period_, width_));
  }

  // The weights lie block after block, and within a block one word of taps after another.
  void set_weights(const QuantizedTensor& weights, bool) override {
    const int channels = conv_.input.channels, area = conv_.window.kernel.area();
    for (int i = 0; i < period_; ++i) {
      const int c = i % channels, first = i - i % width_, output = i % width_;
      // Where the kernel's zips put this output: in which of four vectors, and where within it.
      const int word = output % 16 / 4 * isa_.lanes + output / 16 * 4 + output % 4;
      auto* words = &weights_[first * std::ssize(taps_) + per_word * word];
      int32_t& sum = weight_sums_[first + word] = 0;
      for (int tap = 0; tap < area; ++tap) {
        const int weight = weights.code(int64_t{c} * area + tap) - weights.grid(c).zero_point;
        words[tap / per_word * per_word * width_ + tap % per_word] = Format::pack(weight, 0);
        sum += weight;
      }
    }
  }

  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    const int64_t all = int64_t{batch} * bands_;
    const int64_t most_sums = int64_t{divide_up(conv_.output.height, bands_)} * row_size_;
    const int pieces =
        static_cast<int>(std::min<int64_t>(all, Pieces(all * most_sums, 1, 16).count()));
    const Workers workers(pieces);
    scratch.prepare(workers.count(), sums_at() + (most_sums + width_) * word_bytes);
    workers.run([&](int piece, int worker) {
      for (int64_t i = all * piece / pieces; i < all * (piece + 1) / pieces; ++i) {
        run_band(static_cast<int>(i / bands_), i % bands_, source, sink, worker, scratch);
      }
    });
  }

  bool is_wide() const override { return false; }
  std::string name() const override {
    return std::string(isa_.name) + " depthwise, " + Format::name;
  }

 private:
  // The padded input that so many rows of the output read.
  Shape input_under(int rows) const {
    const auto& [kernel, stride, dilation, padding] = conv_.window;
    const auto extent = [](int64_t outputs, int step, int64_t taps, int apart) {
      return (outputs - 1) * step + (taps - 1) * apart + 1;
    };
    return checked_shape(conv_.input.channels,
                         extent(rows, stride.height, kernel.height, dilation.height),
                         extent(conv_.output.width, stride.width, kernel.width, dilation.width));
  }

  int64_t sums_at() const { return Scratch::padded(band_.size()); }

  void run_band(int n, int64_t band, Images<uint8_t> source, Sink sink, int worker,
                Scratch& scratch) const {
    const Shape output = conv_.output;
    const Window& window = conv_.window;
    const int y = static_cast<int>(output.height * band / bands_);
    const int rows = static_cast<int>(output.height * (band + 1) / bands_) - y;
    auto* const codes = scratch.slot<uint8_t>(worker);
    auto* const sums = scratch.slot<int32_t>(worker, sums_at());
    const Rectangle part{window.row(y, 0), window.column(0, 0), input_under(rows).height,
                         band_.width};
    vectorized<pack_images<Quads>>(source, n, 1, part, 0, codes, 0);  // this adds the padding

    const Sums place{interleaved_offset(output, {n, 0, y, 0}), rows * row_size_, worker};
    const Requantization target =
        sink.requantization ? sink.requantization->from(place.first, 0) : Requantization{};
    (per_word == 4 ? isa_.depthwise_quads : isa_.depthwise_pairs)(
        {.codes = codes,
         .codes_step = output.width > 1 ? period_ * window.stride.width : 0,
         .row_step = rows > 1 ? window.stride.height * band_.width * band_.channels : 0,
         .taps = taps_.data(),
         .words = static_cast<int>(taps_.size() / per_word),
         .weights = reinterpret_cast<const std::byte*>(weights_.data()),
         .weight_sums = weight_sums_.data(),
         .zero_point = source.zero_point,
         .channels = output.channels,
         .period = period_,
         .count = row_size_,
         .rows = rows,
         .sums = sums,
         .requantization = sink.requantization ? &target : nullptr});
    sink(sink.requantization ? place : place.with(sums));
  }

  Convolution conv_;
  const Isa& isa_;
  int width_;  // the outputs of one block of the kernel
  int row_size_, bands_;
  Shape band_;  // the padded input of the highest band
  int period_ = 0;
  std::vector<int32_t> taps_;
  Buffer<typename Format::Packed> weights_;
  Buffer<int32_t> weight_sums_;
};

}  // namespace

std::unique_ptr<WeightedSums<uint8_t>> plan_depthwise(const Convolution& conv, bool symmetric,
                                                      const Isa& isa) {
  if (symmetric && isa.depthwise_quads) return std::make_unique<Depthwise<Quads>>(conv, isa);
  return std::make_unique<Depthwise<Pairs>>(conv, isa);
}

}  // namespace tiny::detail::tiled
