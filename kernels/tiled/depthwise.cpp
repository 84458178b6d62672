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

class Depthwise final : public WeightedSums<uint8_t> {
 public:
  Depthwise(const Convolution& conv, const Isa& isa)
      : conv_(conv),
        isa_(isa),
        width_(word_bytes * isa.lanes),
        row_size_(conv.output.width * conv.output.channels),
        sink_rows_(std::max(4096 / row_size_, 1)),
        band_rows_(std::min(4 * sink_rows_, conv.output.height)) {
    const auto& [kernel, stride, dilation, padding] = conv.window;
    const int channels = conv.input.channels;
    const int64_t whole_vectors = std::lcm<int64_t>(channels, width_);
    const bool is_one_list = stride.width == 1 && 2 * whole_vectors <= row_size_;
    period_ = is_one_list ? static_cast<int>(whole_vectors) : channels;
    const auto extent = [](int64_t outputs, int step, int64_t taps, int apart) {
      return (outputs - 1) * step + (taps - 1) * apart + 1;
    };
    band_ =
        checked_shape(channels, extent(band_rows_, stride.height, kernel.height, dilation.height),
                      extent(conv.output.width, stride.width, kernel.width, dilation.width));
    for (int ky = 0; ky < kernel.height; ++ky) {
      for (int kx = 0; kx < kernel.width; ++kx) {
        taps_.push_back((ky * dilation.height * band_.width + kx * dilation.width) * channels);
      }
    }
    if (taps_.size() % 2 == 1) taps_.push_back(0);  // with a weight of 0
    weights_.resize(round_up(period_, width_) * std::ssize(taps_));
    weight_sums_.resize(round_up(period_, width_));
  }

  // The weights lie block after block, and within a block one pair of taps after another.
  void set_weights(const QuantizedTensor& weights, bool) override {
    const int channels = conv_.input.channels, area = conv_.window.kernel.area();
    for (int i = 0; i < period_; ++i) {
      const int c = i % channels, first = i - i % width_, output = i % width_;
      // Where the kernel's zips put this output: in which of four vectors, and where within it.
      const int word = output % 16 / 4 * isa_.lanes + output / 16 * 4 + output % 4;
      int16_t* pairs = &weights_[first * std::ssize(taps_) + 2 * word];
      int32_t& sum = weight_sums_[first + word] = 0;
      for (int tap = 0; tap < area; ++tap) {
        const int16_t weight =
            Pairs::pack(weights.code(int64_t{c} * area + tap), weights.grid(c).zero_point);
        pairs[tap / 2 * 2 * width_ + tap % 2] = weight;
        sum += weight;
      }
    }
  }

  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    const Shape output = conv_.output;
    const Window& window = conv_.window;
    const int bands = divide_up(output.height, band_rows_);
    const int64_t sums_at = Scratch::padded(band_.size());
    const Pieces pieces(int64_t{batch} * bands, 1, int64_t{band_rows_} * row_size_);
    const Workers workers(pieces.count());
    scratch.prepare(workers.count(),
                    sums_at + (int64_t{sink_rows_} * row_size_ + width_) * word_bytes);

    const auto run_band = [&](int n, int y, int worker) {
      auto* const codes = scratch.slot<uint8_t>(worker);
      auto* const sums = scratch.slot<int32_t>(worker, sums_at);
      const Rectangle part{window.row(y, 0), window.column(0, 0), band_.height, band_.width};
      vectorized<pack_images<Quads>>(source, n, 1, part, 0, codes, 0);  // this adds the padding
      const int rows = std::min(band_rows_, output.height - y);
      for (int row = 0; row < rows; ++row) {
        isa_.depthwise(
            {.codes = codes + interleaved_offset(band_, {.y = row * window.stride.height}),
             .codes_step = output.width > 1 ? period_ * window.stride.width : 0,
             .taps = taps_.data(),
             .pairs = static_cast<int>(taps_.size() / 2),
             .weights = weights_.data(),
             .weight_sums = weight_sums_.data(),
             .zero_point = source.zero_point,
             .period = period_,
             .count = row_size_,
             .sums = sums + row % sink_rows_ * row_size_});
        const int done = row % sink_rows_ + 1;
        if (done < sink_rows_ && row + 1 < rows) continue;
        const int64_t first = interleaved_offset(output, {n, 0, y + row + 1 - done, 0});
        sink(Sums{first, done * row_size_, worker}.with(sums));
      }
    };
    workers.run([&, all = int64_t{batch} * bands](int piece, int worker) {
      const int count = pieces.count();
      for (int64_t i = all * piece / count; i < all * (piece + 1) / count; ++i) {
        run_band(static_cast<int>(i / bands), static_cast<int>(i % bands) * band_rows_, worker);
      }
    });
  }

  bool is_wide() const override { return false; }
  std::string name() const override { return std::string(isa_.name) + " depthwise, 8-bit codes"; }

 private:
  Convolution conv_;
  const Isa& isa_;
  int width_;  // the outputs of one block of the kernel
  int row_size_;
  int sink_rows_;  // rows that go to the sink together, from the first-level cache
  int band_rows_;  // rows that share one padded copy of their input
  int period_ = 0;
  Shape band_;  // the padded input of one band
  std::vector<int32_t> taps_;
  Buffer<int16_t> weights_;
  Buffer<int32_t> weight_sums_;
};

}  // namespace

std::unique_ptr<WeightedSums<uint8_t>> plan_depthwise(const Convolution& conv, const Isa& isa) {
  return std::make_unique<Depthwise>(conv, isa);
}

}  // namespace tiny::detail::tiled
