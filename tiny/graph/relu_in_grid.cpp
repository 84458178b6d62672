#include "relu_in_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "../../layers/core/layer.h"

namespace tiny::detail {

// Either the scale was chosen to reach 6, or the codes above the one nearest to 6 are left unused.
bool ends_at_six(const Quantization& grid) {
  const bool leaves_codes = !std::has_single_bit(static_cast<unsigned>(grid.max_code + 1));
  return std::abs(grid.range().max - 6) <= (leaves_codes ? grid.scale / 2 : 1e-3F);
}

std::optional<Range> relu_in_grid(const FrozenGraph& graph, int index) {
  const Link& link = graph.wiring[index];
  const Quantization& grid = graph.grid(index);
  // The layers that scale the input and the output have the range of the user's data.
  if (index == graph.scaled_input || index == graph.scaled_output || grid.range().min != 0) {
    return {};
  }
  const bool is_arithmetic =
      link.kind->fuses_relu || link.kind->most_inputs > 1 || link.kind->gives == Gives::averages;
  if (!is_arithmetic) return {};
  if (ends_at_six(grid) && link.kind->fuses_relu) return Range{0, 6};
  // If no result can be negative, the range starts at 0 without any ReLU.
  const auto is_signed = [&](int input) { return graph.grid(input).range().min < 0; };
  const bool has_relu = graph.step(index).stands_for != link.name || link.kind->is_linear ||
                        std::any_of(link.inputs.begin(), link.inputs.end(), is_signed);
  if (!has_relu) return {};
  return Range{0, ends_at_six(grid) ? 6 : infinity};
}

}  // namespace tiny::detail
