// Writes a layer with weights, for routines/plain/.
#include "../../../kernels/linear/learning_weights.h"
#include "program.h"

namespace tiny::detail::c {

// Subtracting 128 from uint8 weights and from their zero point changes no real value.
std::vector<int8_t> signed_weights(const QuantizedTensor& codes) {
  std::vector<int8_t> weights(codes.bytes.size());
  for (int i = 0; i < std::ssize(weights); ++i)
    weights[i] = static_cast<int8_t>(codes.code(i) - flip_of(codes));
  return weights;
}

void add_plain_product(Program& program, const ProductOp& op, const Site& site) {
  const IntegerProduct& product = *op.product;
  const Convolution& conv = product.convolution();
  const QuantizedTensor& codes = product.weights.codes;
  std::vector<std::string> filters(codes.dims.n);
  for (int o = 0; o < codes.dims.n; ++o) {
    filters[o] = braced(product.weights.bias[o], product.rescale(o).multiplier,
                        shift_of(product.rescale(o)), codes.grid(o).zero_point - flip_of(codes));
  }

  const bool in_rows = op.rows > 0 || is_dense(op);
  const Shape input{conv.input.size()};  // of one row
  program.store_struct(
      "product", site.name,
      {{"in", in_rows ? View::planar(input) : site.input_views[0]},
       {"out", in_rows ? View::planar(conv.layer_output()) : site.view},
       {"window", site.window.value_or(conv.window)},
       {"groups", conv.groups},
       {"in_zero_point", product.input().zero_point},
       {"grid", product.output()},
       {"weights", program.store_numbers("int8_t", site.name + "_weights", signed_weights(codes))},
       {"filters", program.store_structs("filter", site.name + "_filters", filters, 12)}},
      96);
  const std::string layer = "&" + site.name;
  if (!in_rows) {
    const char* routine = conv.transposed ? "plain/deconvolve" : "plain/convolve";
    program.state(program.call(routine, layer, site.inputs[0], site.output));
    return count_plain_convolution(program.work, conv, 1);
  }
  program.state(program.call("plain/fully_connect", layer, std::max(op.rows, 1), site.inputs[0],
                             site.output));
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
