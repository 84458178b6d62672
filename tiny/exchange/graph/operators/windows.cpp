// Pooling, upsampling and padding, and the attributes of anything that slides a window.
#include <algorithm>
#include <cmath>
#include <utility>

#include "../../../../kernels/base/limits.h"
#include "../../../../layers/describe/catalog.h"
#include "operators.h"

namespace tiny::detail::exchange {
namespace {

void check_rank(size_t rank) {
  if (rank != 3 && rank != 4) {
    fail(
        "its input has {} dimensions, but tiny supports this operator only for N, C, H, W and N, "
        "C, L",
        rank);
  }
}

// One number for each axis after N and C. Where there is only one axis, the width gets `filler`.
Size to_sizes(const Ints& numbers, const char* name, size_t rank, int filler) {
  if (numbers.size() + 2 != rank) {
    fail("\"{}\" must have {} numbers, got {}", name, rank - 2, shown(numbers));
  }
  return {to_size(numbers[0], name, filler),
          rank == 4 ? to_size(numbers[1], name, filler) : filler};
}

// ONNX lists the padding at the beginning of each axis, and then the padding at the end of each.
Padding to_padding(const Ints& pads, size_t rank) {
  if (pads.size() != 2 * (rank - 2)) {
    fail("\"pads\" must have {} numbers, got {}", 2 * (rank - 2), shown(pads));
  }
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  const Size before = to_sizes({pads.begin(), middle}, "pads", rank, 0);
  const Size after = to_sizes({middle, pads.end()}, "pads", rank, 0);
  return {before.height, before.width, after.height, after.width};
}

// With ceil_mode, a last window that reaches over the edge is used too, unless it starts beyond the
// input. Returns the extra padding that this window needs.
int overhang(int size, int kernel, int stride, int before, int after) {
  const int padded = size + before + after;
  const int last_start = std::max(padded - kernel + stride - 1, 0) / stride * stride;
  return last_start < size + before ? std::max(last_start + kernel - padded, 0) : 0;
}

// The factor for each axis.
std::vector<double> resize_factors(Call& call, const Ints& dims) {
  const bool is_old = call.op() == "Upsample" || call.opset() < 11;
  std::vector<size_t> axes;
  for (const int64_t axis : call.attribute("axes", Ints())) {
    axes.push_back(axis_of(axis, dims.size()));
  }
  for (size_t axis = 0; !call.has("axes") && axis < dims.size(); ++axis) axes.push_back(axis);

  const bool by_sizes = call.has_input(3);
  const auto scales = call.attribute("scales", std::vector<float>());
  std::vector<double> given(scales.begin(), scales.end());
  const size_t scales_input = is_old ? 1 : 2;
  if (given.empty()) given = call.constant(by_sizes ? 3 : scales_input).values;
  if (given.size() != axes.size()) fail("it needs {} factors, got {}", axes.size(), given.size());
  std::vector<double> factors(dims.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    factors[axes[i]] = by_sizes ? given[i] / static_cast<double>(dims[axes[i]]) : given[i];
  }
  return factors;
}

// The option "align" of a bilinear layer, for a Resize in the mode "linear".
std::string read_alignment(Call& call) {
  if (call.op() == "Upsample" || call.opset() < 11) return "origin";
  call.disregard({"nearest_mode"});
  const std::string places = call.text("coordinate_transformation_mode", "half_pixel");
  if (places.starts_with("half_pixel") || places == "pytorch_half_pixel") return "edges";
  if (places == "align_corners") return "corners";
  if (places == "asymmetric") return "origin";
  fail("tiny has no \"coordinate_transformation_mode\" {}; use \"half_pixel\"", in_quotes(places));
}

// With whole factors, these are the ways of rounding that repeat each pixel equally often.
void check_repeats_pixels(Call& call) {
  if (call.op() == "Upsample" || call.opset() < 11) return;
  const std::string places = call.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = call.text("nearest_mode", "round_prefer_floor");
  const bool from_corners = places == "asymmetric" || places == "tf_half_pixel_for_nn";
  const bool from_centres = places.starts_with("half_pixel") || places == "pytorch_half_pixel";
  if (!(from_corners && rounding == "floor") && !(from_centres && rounding.starts_with("round_"))) {
    fail(
        "\"coordinate_transformation_mode\" {} with \"nearest_mode\" {} does not simply repeat "
        "pixels; use \"asymmetric\" with \"floor\"",
        in_quotes(places), in_quotes(rounding));
  }
}

// With `align`, the upsampling is bilinear.
Activation enlarged(Draft& draft, Activation x, std::vector<double> factors,
                    const std::string& align = "") {
  const size_t rank = x.dims.size();
  check_rank(rank);
  const bool is_last = factors.back() == 1 && (factors[1] != 1 || draft.has_channels_last(x));
  const size_t channels = is_last ? rank - 1 : 1;
  std::rotate(factors.begin() + 1, factors.begin() + static_cast<int>(channels), factors.end());
  factors.resize(4, 1);
  for (size_t axis = 0; axis < 4; ++axis) {
    const double factor = factors[axis];
    if (factor != std::floor(factor) || factor < 1 || factor > (axis < 2 ? 1 : max_side)) {
      fail("it scales axis {} by {}, and tiny enlarges only height and width, by whole factors",
           axis, factor);
    }
  }
  const Size factor(static_cast<int>(factors[2]), static_cast<int>(factors[3]));
  x = draft.shaped(draft.with_axis_moved(x, channels, 1));
  LayerDescription layer = Upsample(factor);
  if (!align.empty()) layer = Bilinear(factor, align);
  return draft.with_axis_moved(draft.add(layer, {x}, rank), 1, channels);
}

}  // namespace

Size read_size(Call& call, const char* name, size_t rank, int otherwise) {
  return to_sizes(call.attribute(name, Ints(rank - 2, otherwise)), name, rank, otherwise);
}

Window read_window(Call& call, size_t rank, const Ints& kernel, Size* added) {
  check_rank(rank);
  Ints pads = call.attribute("pads", Ints(2 * (rank - 2)));
  for (size_t at = rank - 2; added && at < pads.size(); ++at) {
    if (pads[at] >= 0 || pads[at] < -max_side) continue;
    (at == rank - 2 ? added->height : added->width) -= static_cast<int>(std::exchange(pads[at], 0));
  }
  const Ints stated = call.attribute("kernel_shape", kernel);
  if (!kernel.empty() && stated != kernel) {
    fail("\"kernel_shape\" is {}, but the weights' is {}", shown(stated), shown(kernel));
  }
  Window window{to_sizes(stated, "kernel_shape", rank, 1), read_size(call, "strides", rank, 1),
                read_size(call, "dilations", rank, 1), to_padding(pads, rank)};
  const std::string rule = call.text("auto_pad", "NOTSET");
  if (rule == "NOTSET") return window;
  if (rule != "VALID" && rule != "SAME_UPPER" && rule != "SAME_LOWER") {
    fail("\"auto_pad\" cannot be {}", in_quotes(rule));
  }
  if (window.padding != Padding(0)) fail("\"auto_pad\" and \"pads\" cannot both be given");
  window.padding.is_same = rule != "VALID";
  return window;
}

// Only SAME_UPPER puts an odd row or column at the end.
Padding pad_evenly(Call& call, int64_t rows, int64_t columns) {
  const int height = to_size(rows, "pads", 0), width = to_size(columns, "pads", 0);
  const int odd_first = call.text("auto_pad", "") == "SAME_UPPER" ? 0 : 1;
  const int top = (height + odd_first) / 2, left = (width + odd_first) / 2;
  return {top, left, height - top, width - left};
}

Padding sliding_padding(Call& call, Window window, Shape input) {
  if (!window.padding.is_same) return window.padding;
  slide(window, input);
  const Padding same = window.padding;
  return pad_evenly(call, same.top + same.bottom, same.left + same.right);
}

Activation import_pool(Call& call) {
  const bool is_max = call.op() == "MaxPool";
  const Activation x = call.draft.shaped(is_max ? call.activation(0) : call.reals(0));
  const Shape input = call.draft[x].shape;
  // The attribute marks a pool that must stay global although the input has another size now.
  const Window window = call.integer("tiny.global", 0) != 0
                            ? Window{.kernel = {input.height, input.width}}
                            : read_window(call, x.dims.size(), {});
  if (window.dilation != Size(1)) fail("tiny's pooling has no \"dilations\" other than 1");
  const Size kernel = window.kernel, stride = window.stride;
  const Padding stated = sliding_padding(call, window, input);
  Padding padding = stated;
  if (call.integer("ceil_mode", 0) != 0) {
    padding.bottom +=
        overhang(input.height, kernel.height, stride.height, stated.top, stated.bottom);
    padding.right += overhang(input.width, kernel.width, stride.width, stated.left, stated.right);
  }
  if (is_max) {
    call.disregard({"storage_order"});  // of the second output
    return call.draft.add(MaxPool2d({kernel, stride, padding}), {x}, x.dims.size());
  }
  const bool count_padding = call.integer("count_include_pad", 0) != 0 && stated != Padding(0);
  if (count_padding && padding != stated) {
    fail(
        "tiny cannot average over the \"pads\" while it leaves out the padding that \"ceil_mode\" "
        "adds");
  }
  return call.draft.add(AvgPool2d({kernel, stride, padding, count_padding}), {x}, x.dims.size());
}

Activation import_global_pool(Call& call) {
  Draft& draft = call.draft;
  const bool is_max = call.op().find("Max") != std::string::npos;
  Activation x = is_max ? call.activation(0) : call.reals(0);
  const size_t rank = x.dims.size();
  check_rank(rank);
  std::set<size_t> axes = {2, rank - 1};
  size_t channels = 1;
  bool keep = true;
  if (call.op().starts_with("Reduce")) {
    const Ints given = call.list("axes", 1);
    axes.clear();
    for (const int64_t axis : given) axes.insert(call.axis(axis, rank));
    if (call.integer("noop_with_empty_axes", 0) != 0 && axes.empty()) return x;
    if (!axes.contains(rank - 1) && (axes.contains(1) || draft.has_channels_last(x))) {
      channels = rank - 1;
    }
    if (axes.empty() || axes.contains(0) || axes.contains(channels)) {
      fail("\"axes\" is {}, and tiny reduces only over height and width", shown(given));
    }
    keep = call.integer("keepdims", 1) != 0;
  }
  x = draft.shaped(draft.with_axis_moved(x, channels, 1));
  const Shape input = draft[x].shape;
  const size_t rows = channels == 1 ? 2 : 1;
  const Size size(axes.contains(rows) ? input.height : 1,
                  axes.contains(rows + 1) ? input.width : 1);
  LayerDescription pool = AvgPool2d({.size = size});
  if (size.area() == input.pixels()) pool = GlobalAvgPool();
  if (is_max) pool = MaxPool2d({.size = size});
  Activation y = draft.with_axis_moved(draft.add(pool, {x}, rank), 1, channels);
  for (auto axis = axes.rbegin(); !keep && axis != axes.rend(); ++axis) {
    y.dims.erase(y.dims.begin() + static_cast<int>(*axis));
  }
  return y;
}

Activation import_resize(Call& call) {
  const std::string mode = call.text("mode", "nearest");
  const bool is_linear = mode == "linear" || mode == "bilinear";
  if (!is_linear && mode != "nearest") {
    fail("\"mode\" is {}, and tiny upsamples only by \"nearest\" and \"linear\"", in_quotes(mode));
  }
  if (call.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    fail("tiny supports only \"stretch\" as the \"keep_aspect_ratio_policy\"");
  }
  call.disregard({"cubic_coeff_a", "exclude_outside", "extrapolation_value", "antialias"});
  const Activation x = is_linear ? call.reals(0) : call.activation(0);
  if (!is_linear) check_repeats_pixels(call);
  return enlarged(call.draft, x, resize_factors(call, x.dims),
                  is_linear ? read_alignment(call) : "");
}

// Keras upsamples by putting an axis of size 1 after the height or the width, and tiling that.
Activation import_tile(Call& call) {
  Activation x = call.activation(0);
  const Ints repeats = call.list("repeats", 1);
  Ints dims = std::exchange(x.dims, {});
  if (repeats.size() != dims.size()) fail("it needs {} repeats", dims.size());
  std::vector<double> factors;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (repeats[axis] == 1) {
      x.dims.push_back(dims[axis]);
      factors.push_back(1);
    } else if (dims[axis] == 1 && axis > 1) {
      dims[axis] = to_size(repeats[axis], "repeats");
      factors.back() *= static_cast<double>(dims[axis]);
    } else {
      fail("it repeats {} by {}, and tiny only upsamples", shown(dims), shown(repeats));
    }
  }
  Activation y = enlarged(call.draft, x, factors);
  y.dims = dims;
  return y;
}

Activation import_pad(Call& call) {
  Draft& draft = call.draft;
  Activation x = call.activation(0);
  // ONNX Runtime's QOperator form pads the codes, with their zero point.
  const std::optional<Quantization> grid =
      is_code(x.type) ? draft.grid_owner(x).grid : std::nullopt;
  if (!grid) x = call.reals(0);
  const size_t rank = x.dims.size();
  check_rank(rank);
  double filler = call.has_input(2) ? call.scalar(2) : call.real("value", 0);
  if (grid) filler -= grid->zero_point - offset_to_uint8(x.type);
  if (call.text("mode", "constant") != "constant" || filler != 0 || call.has_input(3)) {
    fail("tiny pads only in the \"mode\" \"constant\", with the value 0 and without \"axes\"");
  }
  const Ints pads = call.list("pads", 1);
  const auto is_padded = [&](size_t axis) { return pads[axis] != 0 || pads[rank + axis] != 0; };
  if (pads.size() != 2 * rank || is_padded(0) || (is_padded(1) && is_padded(rank - 1))) {
    fail("\"pads\" is {}, and tiny pads only height and width", shown(pads));
  }
  const bool is_last = is_padded(1) || (!is_padded(rank - 1) && draft.has_channels_last(x));
  const size_t channels = is_last ? rank - 1 : 1;
  Ints spatial;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (i % rank != 0 && i % rank != channels) spatial.push_back(pads[i]);
  }
  const Padding padding = to_padding(spatial, rank);
  if (padding == Padding(0)) return x;
  Activation y = draft.add_line(draft.shaped(draft.with_axis_moved(x, channels, 1)), padding);
  y.dims.resize(rank);
  if (grid) {
    draft[y].grid = grid;
    y.type = x.type;
    y.is_on_grid = true;
  }
  return draft.with_axis_moved(y, 1, channels);
}

}  // namespace tiny::detail::exchange
