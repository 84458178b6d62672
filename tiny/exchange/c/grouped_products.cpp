// Writes a layer whose weights are in groups, for routines/groups/. Plain and fast C both use them.
#include "grouped_rows.h"
#include "program.h"

namespace tiny::detail::c {
namespace {

// Every linear layer as a window that slides over a view. The views have the channels of one part.
struct GroupedLayer {
  GroupedLayer(const ProductOp& op, const Site& site)
      : conv(op.product->convolution()),
        in(site.input_views[0]),
        out(site.view),
        window(site.window.value_or(conv.window)) {
    const int filters = conv.weight_dims().n;
    if (op.rows > 0) {  // a pixel for each row
      in = View::interleaved({filter_size(), 1, op.rows});
      out = View::interleaved({filters, 1, op.rows});
      window = {};
    } else if (is_dense(op)) {  // its input may still have the shape that it had before a reshape
      out = View::planar({filters});
      window = {Size(in.shape.height, in.shape.width)};
    }
    in.shape.channels /= conv.groups;
    out.shape.channels /= conv.groups;
  }

  int filter_size() const { return conv.weight_dims().sample().size(); }

  // Whether the codes under each window are next to each other in memory, in C, H, W order.
  bool reads_in_place() const {
    const auto& [kernel, stride, dilation, padding] = window;
    return !conv.transposed && conv.groups == 1 && padding == Padding(0) &&
           (kernel.width == 1 || in.steps.width * dilation.width == 1) &&
           (kernel.height == 1 || in.steps.height * dilation.height == kernel.width) &&
           (in.shape.channels == 1 || in.steps.channels == kernel.area());
  }

  const Convolution& conv;
  View in, out;
  Window window;
};

// The prices are instructions on a Cortex-M0 and on a Cortex-M4.
void count_grouped_work(Program& program, const GroupedLayer& layer, int group_size, int bits) {
  const int size = layer.filter_size(), in_word = 32 / bits;
  const int words = size / group_size * (group_size / in_word) + size % group_size / in_word;
  const double windows = 1.0 * layer.out.shape.pixels() * layer.conv.groups;
  const double outputs = windows * layer.out.shape.channels;
  program.spend({230, 110}, outputs);
  program.spend({28, 19}, outputs * WeightGroups{group_size}.in_filter(size));
  program.spend({12.5, 3.3}, outputs * words * in_word);
  program.spend({22, 14}, outputs * (size - words * in_word));
  if (layer.reads_in_place()) return;
  program.spend({60, 45}, windows * layer.window.kernel.area());
  program.spend({11, 8}, windows * size);
}

}  // namespace

Room room_for_product(const ProductOp& op, const Site& site, bool is_plain) {
  if (!has_grouped_weights(op)) return is_plain ? Room{} : room_for_fast_product(op, site);
  const GroupedLayer layer(op, site);
  return {.scratch = layer.reads_in_place() ? 0 : layer.filter_size(),
          .in_pixel_order = !layer.conv.transposed && layer.conv.groups == 1};
}

void add_grouped_product(Program& program, const ProductOp& op, const Site& site) {
  const IntegerProduct& product = *op.product;
  const QuantizedWeights& weights = product.weights;
  const GroupedLayer layer(op, site);
  const GroupedRows rows = grouped_rows(weights);
  std::vector<std::string> filters(weights.codes.dims.n);
  for (int o = 0; o < std::ssize(filters); ++o) {
    filters[o] =
        braced(weights.bias[o], product.rescale(o).multiplier, shift_of(product.rescale(o)));
  }
  program.store_struct(
      "grouped", site.name,
      {{"in", layer.in},
       {"out", layer.out},
       {"window", layer.window},
       {"parts", layer.conv.groups},
       {"filter_size", layer.filter_size()},
       {"group_size", weights.groups.size},
       {"row_bytes", rows.row_bytes},
       {"is_transposed", layer.conv.transposed},
       {"in_zero_point", product.input().zero_point},
       {"grid", product.output()},
       {"weights", program.store_numbers("uint8_t", site.name + "_weights", rows.bytes)},
       {"filters", program.store_structs("grouped_filter", site.name + "_filters", filters, 12)}},
      112);
  program.routines.use("groups/pixel.c", rows.bits);
  const std::string name = "&" + site.name, pixel = fmt::format("grouped_pixel_{}", rows.bits);
  program.state(layer.reads_in_place() ? program.call("groups/grouped_in_place", name, pixel,
                                                      site.inputs[0], site.output)
                                       : program.call("groups/grouped_gathered", name, pixel,
                                                      site.scratch, site.inputs[0], site.output));
  count_grouped_work(program, layer, weights.groups.size, rows.bits);
}

}  // namespace tiny::detail::c
