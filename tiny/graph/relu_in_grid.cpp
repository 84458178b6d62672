#include "relu_in_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "../../layers/core/layer.h"

namespace tiny::detail {
namespace {

bool has_fused_layer(const FrozenGraph& graph, int index) {
  return graph.step(index).stands_for != graph.wiring[index].name;
}

}  // namespace

// Either the scale was chosen to reach 6, or the codes above the one nearest to 6 are left unused.
bool ends_at_six(const Quantization& grid) {
  const bool leaves_codes = !std::has_single_bit(static_cast<unsigned>(grid.max_code + 1));
  return std::abs(grid.range().max - 6) <= (leaves_codes ? grid.scale / 2 : 1e-3F);
}

std::optional<Range> relu_in_grid(const FrozenGraph& graph, int index) {
  const Link& link = graph.wiring[index];
  const Quantization& grid = graph.grid(index);
  // The layers that scale the input and the output have the range of the user's data.
  if (index == graph.scaled_input || index == graph.scaled_output) return {};
  if (grid.range().min != 0) return {};
  const Range bounds{0, ends_at_six(grid) ? 6 : infinity};
  if (has_fused_layer(graph, index)) return bounds;
  // Freezing notes each layer that it fuses. So a model with such notes has no other ReLUs.
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (has_fused_layer(graph, i)) return {};
  }
  const LayerKind& kind = *link.kind;
  if (kind.is_linear || (kind.fuses_relu && ends_at_six(grid))) return bounds;
  // A sum, a product or a mean of values that are never negative starts at 0 without any ReLU.
  const auto is_signed = [&](int input) { return graph.grid(input).range().min < 0; };
  const bool is_arithmetic =
      kind.fuses_relu || kind.most_inputs > 1 || kind.gives == Gives::averages;
  if (is_arithmetic && std::any_of(link.inputs.begin(), link.inputs.end(), is_signed))
    return bounds;
  return {};
}

}  // namespace tiny::detail
