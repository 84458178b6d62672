// Chooses the order of each layer's codes. The fast routines work best with H, W, C order. The
// caller's buffers and a reshape need C, H, W order. Most steps can read and write either order.
// For the other steps, the input and the output must have the same order.
#include <numeric>

#include "../../../layers/integer/add.h"
#include "../../../layers/integer/softmax.h"
#include "../../../layers/integer/table.h"
#include "memory.h"

namespace tiny::detail::c {
namespace {

bool has_one_order(Shape shape) { return shape.channels == 1 || shape.pixels() == 1; }

}  // namespace

bool keeps_order(const IntegerOp& op) {
  return op.as<AddOp>() || op.as<TableOp>() || op.as<SoftmaxOp>();
}

bool is_dense(const ProductOp& op) { return op.rows == 0 && op.product->convolution().is_dense(); }

Layouts plan_layouts(const FrozenGraph& graph, const COptions& options,
                     const std::vector<bool>& reached) {
  const Wiring& wiring = graph.wiring;
  const int count = wiring.size();
  // Plain C is easier to read in C, H, W order, but a few rows at a time need H, W, C order.
  std::vector<bool> only_dense_read(count, true), is_planar(count, options.plain && !options.ram);
  only_dense_read.back() = false;
  for (int i = 1; i < count; ++i) {
    const auto* product = graph.product(i);
    if (product && is_dense(*product) && !reached[i] && !options.plain) continue;
    for (const int from : wiring[i].inputs) only_dense_read[from] = false;
  }

  std::vector<int> family(count);  // links of one family must have the same order
  std::iota(family.begin(), family.end(), 0);
  for (int i = 1; i < count; ++i) {
    const IntegerOp& op = graph.op(i);
    const ProductOp* product = graph.product(i);
    if ((product && product->rows > 0) || (is_reshape(op) && !only_dense_read[i])) {
      is_planar[i] = is_planar[wiring[i].inputs[0]] = true;
    }
    if (options.plain && product && is_dense(*product)) is_planar[wiring[i].inputs[0]] = true;
    if (!keeps_order(op)) continue;
    for (const int from : wiring[i].inputs) {
      std::replace(family.begin(), family.end(), int{family[from]}, int{family[i]});
    }
  }
  is_planar.back() = true;
  if (!options.interleaved) is_planar[0] = true;
  std::vector<bool> planar_families(count);
  for (int i = 0; i < count; ++i) {
    if (is_planar[i]) planar_families[family[i]] = true;
  }

  Layouts layouts;
  for (int i = 0; i < count; ++i) {
    const Shape shape = wiring[i].shape;
    const bool in_planes = planar_families[family[i]] && !has_one_order(shape);
    const bool keeps_view = i > 0 && is_reshape(graph.op(i)) && only_dense_read[i];
    layouts.views.push_back(keeps_view  ? layouts.views[wiring[i].inputs[0]]
                            : in_planes ? View::planar(shape)
                                        : View::interleaved(shape));
    if (i == 0) layouts.copies_input = options.interleaved && in_planes;
  }
  return layouts;
}

}  // namespace tiny::detail::c
