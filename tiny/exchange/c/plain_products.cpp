// A layer that multiplies, for routines/plain/.
#include <fmt/format.h>

#include "program.h"
#include "text.h"

namespace tiny::detail::c {

void add_plain_product(Program& program, const ProductOp& op, const Site& site) {
  const IntegerProduct& product = *op.product;
  const Convolution& conv = product.convolution();
  const QuantizedTensor& codes = product.weights.codes;
  // uint8 weights become int8: taking 128 from them and from their zero point changes no value.
  const int offset = codes.type == CodeType::uint8 ? 128 : 0;
  std::vector<int> weights(codes.bytes.size());
  for (int i = 0; i < std::ssize(weights); ++i) weights[i] = codes.code(i) - offset;
  std::vector<std::string> filters(codes.dims.n);
  for (int o = 0; o < codes.dims.n; ++o) {
    filters[o] =
        fmt::format("{{{}, {}, {}, {}}}", product.weights.bias[o], product.rescale(o).multiplier,
                    shift_of(product.rescale(o)), codes.grid(o).zero_point - offset);
  }
  program.store(number_array("int8_t " + site.name + "_weights", weights), weights.size());
  program.store(array("struct filter " + site.name + "_filters", filters), 12 * filters.size());

  const bool in_rows = op.rows > 0 || is_dense(op);
  const Shape input = in_rows ? Shape{conv.input.size()} : conv.layer_input();
  program.store_struct("product", site.name,
                       {{"in", braced(View::planar(input))},
                        {"out", braced(View::planar(conv.layer_output()))},
                        {"window", braced(conv.window)},
                        {"groups", std::to_string(conv.groups)},
                        {"in_zero_point", std::to_string(product.input().zero_point)},
                        {"grid", braced(product.output())},
                        {"weights", site.name + "_weights"},
                        {"filters", site.name + "_filters"}},
                       96);
  const std::string routine = in_rows           ? "fully_connect"
                              : conv.transposed ? "deconvolve"
                                                : "convolve";
  const int rows = std::max(op.rows, 1);
  program.routines.use("plain/" + routine + ".c");
  program.state(fmt::format("{}(&{}, {}{}, {})", routine, site.name,
                            in_rows ? fmt::format("{}, ", rows) : "", site.inputs[0], site.output));

  if (!in_rows) return count_plain_convolution(program.work, conv, 1);
  program.work["plain output"] += site.view.shape.size();
  program.work["plain dense product"] += 1.0 * site.view.shape.size() * input.size();
}

void count_plain_convolution(Work& work, const Convolution& conv, int times) {
  const Dims dims = conv.weight_dims();
  const double outputs = 1.0 * times * conv.layer_output().size();
  work["plain output"] += outputs;
  // Taps in the padding are skipped.
  const auto inside = [](int windows, int taps, int size, const auto& place) {
    double count = 0;
    for (int at = 0; at < windows; ++at) {
      for (int k = 0; k < taps; ++k) count += place(at, k) >= 0 && place(at, k) < size;
    }
    return count;
  };
  const Window& window = conv.window;
  const double taps = 1.0 * times * dims.n *
                      inside(conv.output.height, window.kernel.height, conv.input.height,
                             [&](int y, int k) { return window.row(y, k); }) *
                      inside(conv.output.width, window.kernel.width, conv.input.width,
                             [&](int x, int k) { return window.column(x, k); });
  work[conv.transposed ? "plain deconv row" : "plain row"] += outputs * window.kernel.height;
  work[conv.transposed ? "plain deconv tap" : "plain tap"] += taps;
  work["plain product"] += taps * dims.c;
}

}  // namespace tiny::detail::c
