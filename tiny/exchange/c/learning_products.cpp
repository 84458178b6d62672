// Writes a layer with weights that the backward pass goes through, for routines/learn/linear.c.
#include "learning.h"

namespace tiny::detail::c {
namespace {

// A fully connected layer that cuts a sample into rows is a 1x1 convolution, if the values of a row
// are treated as channels. With `by_channel`, a row is all pixels of one channel. Otherwise it is
// one row of pixels.
View in_rows(const View& view, int rows, bool by_channel) {
  const auto [shape, steps, first] = view;
  if (by_channel) return {{shape.size() / rows, rows, 1}, {steps.width, steps.channels, 0}};
  return {{shape.width, shape.channels, shape.height}, {steps.width, steps.channels, steps.height}};
}

std::string braced_pace(Pace pace) { return braced(pace.multiplier, pace.shift); }

}  // namespace

void Learning::add_product(Program& program, int link, const Site& site) {
  const auto& op = *graph_.product(link);
  const IntegerProduct& product = *op.product;
  const Convolution& conv = product.convolution();
  const QuantizedTensor& codes = product.weights.codes;
  const std::optional<Paces>& paces = hop_of(link).paces;
  const std::vector<int8_t> weights = signed_weights(codes);
  std::vector<std::string> channels(codes.dims.n);
  for (int o = 0; o < codes.dims.n; ++o) {
    channels[o] = braced(product.weights.bias[o], product.rescale(o).multiplier,
                         shift_of(product.rescale(o)), codes.grid(o).zero_point - flip_of(codes),
                         braced_pace(paces ? paces->weights[o] : Pace{}),
                         braced_pace(paces ? paces->biases[o] : Pace{}));
  }
  const std::string& name = site.name;
  program.store_structs("channel", name + "_channels", channels, 20);
  // The initial values of an array in RAM take flash too, unless they are all 0.
  const auto store_in_ram = [&](const std::string& declaration, const auto& values) {
    const bool are_zero =
        std::all_of(values.begin(), values.end(), [](int one) { return one == 0; });
    if (are_zero)
      return program.store(fmt::format("static {}[{}];\n", declaration, values.size()), 0);
    program.store(number_array(declaration, values, Memory::ram), values.size() * sizeof values[0]);
  };
  if (paces) {
    store_in_ram("int8_t " + name + "_weights", weights);
    store_in_ram("int8_t " + name + "_low_bytes", low_bytes_of(graph_, link));
    store_in_ram("int32_t " + name + "_biases", product.weights.bias);
  } else {
    program.store_numbers("int8_t", name + "_weights", weights);
  }

  const auto view = [&](const View& whole) {
    if (op.rows == 0) return whole;
    const bool by_channel = graph_.wiring[link].options.at("batch_dims") == OptionValue(int64_t{2});
    return in_rows(whole, op.rows, by_channel);
  };
  const auto if_learns = [&](const char* part) { return paces ? name + part : "0"; };
  program.store_struct("linear", name,
                       {{"in", view(site.input_views[0])},
                        {"out", view(site.view)},
                        {"in_gradient", view(View::interleaved(op.input))},
                        {"out_gradient", view(View::interleaved(op.output))},
                        {"window", conv.window},
                        {"groups", conv.groups},
                        {"is_transposed", conv.transposed},
                        {"in_zero_point", product.input().zero_point},
                        {"grid", product.output()},
                        {"channels", name + "_channels"},
                        {"fixed_weights", paces ? "0" : name + "_weights"},
                        {"weights", if_learns("_weights")},
                        {"low_bytes", if_learns("_low_bytes")},
                        {"biases", if_learns("_biases")}},
                       160);
  program.routines.use("learn/linear.c");
  program.state(fmt::format("run_linear(&{}, {}, {})", name, site.inputs[0], site.output));
  count_plain_convolution(program.work, conv, std::max(op.rows, 1));
}

}  // namespace tiny::detail::c
