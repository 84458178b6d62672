// Writes a layer with weights as one or more convolutions, for routines/fast/. The weights are
// stored in the order in which the routine reads them. A tap is one position in the kernel.
#include <numeric>
#include <utility>

#include "../../../kernels/quantize/packing.h"
#include "program.h"

namespace tiny::detail::c {
namespace {

enum class Routine { dense, convolve, convolve_gathered, depthwise };

constexpr int filler = -1;  // as an index, it stands for an extra weight of 0

int in_fours(int count) { return (count + 3) / 4 * 4; }

// One call of a routine. Its views have the channels of one group.
struct Part {
  View in, out;
  Window window;
  std::vector<int> taps;  // for each tap of `window`, its index in the layer's kernel
};

// Along one side of a deconvolution, outputs that are one stride apart use the same taps. Such a
// set of outputs is a phase. Each phase is an ordinary convolution with those taps, reversed.
struct Phase {
  Phase(int first, int size, int kernel, int stride, int spread, int before)
      : outputs((size - first + stride - 1) / stride), dilation(spread / std::gcd(spread, stride)) {
    for (int k = kernel - 1; k >= 0; --k) {
      const int distance = first + before - k * spread;
      if (distance % stride != 0) continue;
      if (taps.empty()) padding = -distance / stride;
      taps.push_back(k);
    }
    if (taps.empty()) taps = {filler};
  }
  int outputs, dilation, padding = 0;
  std::vector<int> taps;
};

Part phase_of(const Part& whole, int y, int x) {
  const auto [kernel, stride, dilation, padding] = whole.window;
  const Shape shape = whole.out.shape, steps = whole.out.steps;
  const Phase rows(y, shape.height, kernel.height, stride.height, dilation.height, padding.top);
  const Phase columns(x, shape.width, kernel.width, stride.width, dilation.width, padding.left);
  Part part{whole.in,
            {{shape.channels, rows.outputs, columns.outputs},
             {steps.channels, steps.height * stride.height, steps.width * stride.width},
             whole.out.place({0, 0, y, x})},
            {Size(std::ssize(rows.taps), std::ssize(columns.taps)), 1,
             Size(rows.dilation, columns.dilation), Padding(rows.padding, columns.padding)},
            {}};
  for (const int ky : rows.taps) {
    for (const int kx : columns.taps) {
      part.taps.push_back(ky == filler || kx == filler ? filler : ky * kernel.width + kx);
    }
  }
  return part;
}

// The routines are faster along a row. So if a window is one column wide, rows and columns are
// swapped.
void lay_flat(Part& part) {
  auto& [kernel, stride, dilation, padding] = part.window;
  if (kernel.width != 1) return;
  for (Shape* sides : {&part.in.shape, &part.in.steps, &part.out.shape, &part.out.steps}) {
    std::swap(sides->height, sides->width);
  }
  for (Size* sides : {&kernel, &stride, &dilation}) std::swap(sides->height, sides->width);
  std::swap(padding.top, padding.left);
}

class FastProduct {
 public:
  FastProduct(const ProductOp& op, const Site& site)
      : product_(*op.product), conv_(product_.convolution()), site_(site) {
    const Dims dims = conv_.weight_dims();
    Part whole{site.input_views[0], site.view, site.window.value_or(conv_.window),
               std::vector<int>(dims.h * dims.w)};
    std::iota(whole.taps.begin(), whole.taps.end(), 0);
    if (op.rows > 0 || is_dense(op)) {  // a pixel for each row
      const int rows = std::max(op.rows, 1), depth = conv_.input.size();
      whole = {View::interleaved({depth, 1, rows}), View::interleaved({dims.n, 1, rows}), {}, {0}};
    }
    whole.in.shape.channels /= conv_.groups;
    whole.out.shape.channels /= conv_.groups;
    channels_ = whole.in.shape.channels;
    filters_ = whole.out.shape.channels;

    if (!is_dense(op)) join_columns(whole);
    routine_ = is_dense(op)                         ? Routine::dense
               : conv_.groups > 1 && channels_ == 1 ? Routine::depthwise
               : whole.in.steps.channels == 1 && makes_a_run(channels_)
                   ? Routine::convolve
                   : Routine::convolve_gathered;
    const Size phases = conv_.transposed ? conv_.window.stride : 1;
    for (int y = 0; y < std::min(phases.height, whole.out.shape.height); ++y) {
      for (int x = 0; x < std::min(phases.width, whole.out.shape.width); ++x) {
        Part& part = parts_.emplace_back(conv_.transposed ? phase_of(whole, y, x) : whole);
        if (part.out.shape.width == 1 || routine_ == Routine::convolve_gathered) lay_flat(part);
      }
    }
  }

  Room room() const {
    Room room;
    if (routine_ == Routine::convolve) {
      const bool pads = conv_.transposed || conv_.window.padding != Padding(0);
      room = {pads ? in_fours(channels_) : 0, in_fours(channels_) - channels_};
    }
    for (size_t i = 0; routine_ == Routine::convolve_gathered && i < parts_.size(); ++i) {
      room.scratch = std::max(room.scratch, in_fours(channels_ * parts_[i].window.kernel.area()));
    }
    const Shape made = parts_[0].out.shape;  // lay_flat may have swapped its sides
    const bool keeps_rows = made.height == 1 || made.width == 1 ||
                            parts_[0].out.steps.height == site_.view.steps.height;
    room.in_pixel_order =
        !conv_.transposed && keeps_rows && (routine_ != Routine::convolve || conv_.groups == 1);
    return room;
  }

  void add_to(Program& program) {
    packing_ = packing_of(product_.weights.codes);
    for (size_t i = 0; i < parts_.size(); ++i) {
      add(program, parts_[i],
          parts_.size() > 1 ? fmt::format("{}_{}", site_.name, i + 1) : site_.name);
      count_work(program.work, parts_[i], program.least_shift);
    }
  }

 private:
  // Whether this many codes are worth reading in place. A run is read four codes at a time. That
  // wastes too much work on a short run, and it must not read past the end of the caller's buffer.
  bool makes_a_run(int codes) const {
    return codes % 4 == 0 ? codes >= 8 : codes >= 10 && !site_.reads_caller;
  }

  // Without padding at the left and right, each row of a window is contiguous in memory. It can
  // then be treated as one tap with more channels.
  void join_columns(Part& whole) {
    auto& [kernel, stride, dilation, padding] = whole.window;
    if (conv_.transposed || conv_.groups > 1 || dilation.width > 1 ||
        conv_.window.padding.left + conv_.window.padding.right > 0 ||
        whole.in.steps.channels != 1 || !makes_a_run(channels_ * kernel.width)) {
      return;
    }
    joined_ = std::exchange(kernel.width, 1);
    whole.in.shape.channels = channels_ *= joined_;
    std::erase_if(whole.taps, [&](int tap) { return tap % joined_ != 0; });
  }

  int zero_point(int filter) const {
    return product_.weights.codes.grid(filter).zero_point - packing_.lowest;
  }
  int weight(int filter, int place) const {
    const QuantizedTensor& codes = product_.weights.codes;
    if (place == filler) return zero_point(filter);
    return codes.code(int64_t{filter} * codes.dims.sample().size() + place) - packing_.lowest;
  }

  // For each input, in the order in which the routine reads them, the index of its weight in a
  // filter.
  std::vector<int> order_of(const Part& part) const {
    const int own = channels_ / joined_, area = conv_.weight_dims().sample().size() / own;
    const int width = part.window.kernel.width;
    const auto place = [&](int c, int tap) {
      return c >= channels_ || tap == filler ? filler : c % own * area + tap + c / own;
    };
    std::vector<int> order;
    if (routine_ == Routine::dense) {
      const View& view = site_.input_views[0];
      order.resize(channels_);
      for (int i = 0, pixels = view.shape.pixels(); i < channels_; ++i) {
        order[view.place({0, i / pixels, 0, i % pixels})] = i;
      }
    } else if (routine_ == Routine::convolve_gathered) {
      for (int row = 0; row < std::ssize(part.taps); row += width) {
        for (int c = 0; c < channels_; ++c) {
          for (int kx = 0; kx < width; ++kx) order.push_back(place(c, part.taps[row + kx]));
        }
      }
    } else {
      for (const int tap : part.taps) {
        for (int c = 0; c < in_fours(channels_); ++c) order.push_back(place(c, tap));
      }
    }
    order.resize(in_fours(std::ssize(order)), filler);
    return order;
  }

  // Packs the weights into tiles. routines/fast/filters.c has a drawing of the layout.
  std::vector<uint8_t> tiles_of(const std::vector<int>& order) const {
    const int bits = packing_.bits;
    std::vector<uint8_t> bytes;
    for (int first = 0, count = 0; first < filters_ * conv_.groups; first += count) {
      count = std::min(4, filters_ - first % filters_);
      for (size_t four = 0; four < order.size(); four += 4) {
        const size_t tile = bytes.size();
        bytes.resize(tile + (count * bits + 7) / 8 * 4);
        for (int f = 0; f < count; ++f) {
          for (int i = 0; i < 4; ++i) {
            bytes[tile + f * bits / 8 * 4 + i] |= weight(first + f, order[four + i])
                                                  << f * bits % 8;
          }
        }
      }
    }
    return bytes;
  }

  // Helium reads the tiles of 16 inputs at once, even if a run has only four inputs left. These
  // bytes after the last tile keep that read inside the array. 2-bit tiles are read exactly.
  int spare_bytes(const std::vector<int>& order) const {
    if (routine_ == Routine::depthwise || filters_ < 4 || packing_.bits == 2) return 0;
    const bool whole_vectors =
        (routine_ == Routine::convolve_gathered ? std::ssize(order) : channels_) % 16 == 0;
    return whole_vectors ? 0 : 12 * 4 * packing_.bits / 8;
  }

  // The channels that the depthwise routine can take four at a time.
  int depthwise_fours(const Part& part) const {
    const auto& grids = product_.weights.codes.grids;
    const auto differs = [&](const Quantization& grid) {
      return grid.zero_point != grids[0].zero_point;
    };
    const bool can = filters_ == 1 && part.in.steps.channels == 1 &&
                     std::none_of(grids.begin(), grids.end(), differs);
    return can ? conv_.groups / 4 * 4 : 0;
  }

  void add(Program& program, const Part& part, const std::string& name) const {
    const int all = filters_ * conv_.groups, in_zero_point = product_.input().zero_point;
    std::vector<int> order;
    std::vector<uint8_t> weights;
    if (routine_ == Routine::depthwise) {
      for (const int tap : part.taps) {
        for (int o = 0; o < all; ++o) weights.push_back(weight(o, tap));
      }
    } else {
      order = order_of(part);
      weights = tiles_of(order);
    }
    const size_t group_bytes = weights.size() / conv_.groups;
    weights.resize(weights.size() + spare_bytes(order));
    std::vector<std::string> filters(all);
    bool rounds_twice = false;
    for (int o = 0; o < all; ++o) {
      int32_t bias = product_.weights.bias[o];
      for (const int place : order) bias -= in_zero_point * (weight(o, place) - zero_point(o));
      const Rescale rescale =
          product_.rescale(o).multiplier == 0 ? Rescale{0, 62} : product_.rescale(o);
      program.least_shift = std::min(program.least_shift, rescale.shift);
      rounds_twice |= rescale.rounds_twice;
      filters[o] = braced(bias, rescale.multiplier, shift_of(rescale), zero_point(o));
    }
    program.has_narrow_grids |= product_.output().min_code > 0 || product_.output().max_code < 255;
    program.store_struct(
        "product", name,
        {{"in", part.in},
         {"out", part.out},
         {"window", part.window},
         {"groups", conv_.groups},
         {"group_bytes", group_bytes},
         {"in_zero_point", in_zero_point},
         {"grid", product_.output()},
         {"weights", program.store_numbers("ALIGNED uint8_t", name + "_weights", weights)},
         {"filters", program.store_structs("filter", name + "_filters", filters, 12)},
         {"rounds_twice", rounds_twice}},
        104);

    const char* routine = std::array{"dense", "convolve", "convolve_gathered",
                                     "depthwise"}[static_cast<int>(routine_)];
    std::string helpers = std::to_string(depthwise_fours(part));
    if (routine_ != Routine::depthwise) {
      program.routines.use("fast/filters.c", packing_.bits);
      helpers = fmt::format("filters_{}", packing_.bits);
      if (routine_ != Routine::dense) helpers += ", " + site_.scratch;
    }
    if (routine_ == Routine::depthwise || routine_ == Routine::convolve) {
      program.most_taps = std::max(program.most_taps, part.window.kernel.area());
    }
    program.state(program.call(fmt::format("fast/{}", routine), "&" + name, helpers,
                               site_.inputs[0], moved_by(site_.output, part.out.first)));
  }

  void count_work(Work& work, const Part& part, int least_shift) const {
    const Size kernel = part.window.kernel;
    const double pixels = part.out.shape.pixels(), windows = pixels * conv_.groups;
    if (least_shift <= 32) work["rescaled code"] += windows * filters_;
    if (routine_ == Routine::depthwise) {
      const double fours = pixels * depthwise_fours(part) / 4,
                   singles = windows * filters_ - 4 * fours;
      work["depthwise window"] += pixels;
      work["depthwise four"] += fours;
      work["depthwise products"] += fours * kernel.area();
      work["depthwise single"] += singles * (kernel.area() + 2);
      return;
    }
    double calls = windows;
    int runs = 1, fours = in_fours(channels_ * kernel.area()) / 4;
    if (routine_ == Routine::convolve) {
      fours = in_fours(channels_) / 4 * kernel.area();
      const bool touch = part.in.steps.width * part.window.dilation.width == in_fours(channels_);
      runs = touch ? kernel.height : kernel.area();
      // A list serves all of a row's windows that need no padding.
      const auto at_edges = [](int outputs, int taps, int stride) {
        return std::min(outputs, (taps - 1 + stride - 1) / stride);
      };
      const bool pads = room().scratch > 0;
      const int height = part.out.shape.height, width = part.out.shape.width;
      const int rows = pads ? at_edges(height, kernel.height, part.window.stride.height) : 0;
      const int columns = pads ? at_edges(width, kernel.width, part.window.stride.width) : 0;
      calls = conv_.groups *
              (1.0 * rows * width + (height - rows) * std::min(columns + 1.0, 1.0 * width));
    } else if (routine_ == Routine::convolve_gathered) {
      work["gathered row"] += windows * channels_ * kernel.height;
      work["gathered code"] += windows * channels_ * kernel.area();
    }
    const double banks = windows * (filters_ - filters_ % 4) / 4,
                 singles = windows * (filters_ % 4);
    work["call of filters"] += calls;
    work["window"] += windows;
    work["four inputs"] += windows * fours;
    work["four filters"] += banks;
    work["run"] += (windows + banks + singles) * runs;
    work["single filter"] += singles * (fours + 2);
    work[packing_.bits == 8   ? "tile"
         : packing_.bits == 4 ? "4-bit tile"
                              : "2-bit tile"] += banks * fours;
  }

  const IntegerProduct& product_;
  const Convolution& conv_;
  const Site& site_;
  int channels_, filters_;  // of a group
  int joined_ = 1;          // how many columns of taps join_columns has made into one
  Routine routine_;
  std::vector<Part> parts_;
  Packing packing_;
};

}  // namespace

void add_fast_product(Program& program, const ProductOp& op, const Site& site) {
  FastProduct(op, site).add_to(program);
}

Room room_for_fast_product(const ProductOp& op, const Site& site) {
  return FastProduct(op, site).room();
}

}  // namespace tiny::detail::c
