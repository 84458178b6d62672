#include "learn_scaling.h"

#include <algorithm>
#include <cmath>

#include "../model/inputs.h"
#include "../model/scaling.h"

namespace tiny::detail {
namespace {

// All scaled values share one grid, so one column's outlier would take codes from all the others.
// Such a column's deviation is raised until the outlier lies this many from the mean.
constexpr double most_deviations = 8;

Scaling measure_scaling(const Dataset& data, const ModelInfo& info, Tensor Batch::*values,
                        int parts) {
  const auto for_all = [&](auto visit) {
    for (const Batch& batch : data.batches(64, info)) {
      const Tensor& tensor = batch.*values;
      const int64_t run = tensor.dims().sample().size() / parts;
      for (int64_t at = 0; at < tensor.size(); at += run) {
        const int64_t part = at / run % parts;
        for (int64_t i = at; i < at + run; ++i) visit(part, double{tensor[i]});
      }
    }
  };
  std::vector<double> counts(parts), means(parts), squares(parts), farthest(parts);
  for_all([&](int64_t part, double value) {
    means[part] += value;
    ++counts[part];
  });
  for (int i = 0; i < parts; ++i) means[i] /= counts[i];
  for_all([&](int64_t part, double value) {
    squares[part] += (value - means[part]) * (value - means[part]);
    farthest[part] = std::max(farthest[part], std::abs(value - means[part]));
  });

  Scaling scaling;
  for (int i = 0; i < parts; ++i) {
    const double spread =
        std::max(std::sqrt(squares[i] / counts[i]), farthest[i] / most_deviations);
    const bool is_constant = spread <= std::max(1e-30, 1e-9 * std::abs(means[i]));
    scaling.mean.push_back(static_cast<float>(means[i]));
    scaling.deviation.push_back(
        static_cast<float>(is_constant ? std::max(1.0, std::abs(means[i])) : spread));
  }
  return scaling;
}

// After an activation, outputs have bounds that scaled targets would not keep to.
bool has_unbounded_output(const Wiring& wiring) {
  const auto gives = [&](int index) { return wiring[index].kind->gives; };
  int last = wiring.size() - 1;
  while (gives(last) == Gives::same_values || gives(last) == Gives::averages)
    last = wiring[last].inputs[0];
  return gives(last) == Gives::any_value;
}

Scaling output_scaling(const Network& network, const Dataset& data) {
  const ModelInfo& info = network.info();
  const Shape input = network.input_shape(), output = network.output_shape();
  if (info.task == Task::classify || !has_unbounded_output(wiring_of(network))) return {};
  if (info.task == Task::regress) {
    const bool is_list = data.targets().dims().sample().pixels() == 1;
    return measure_scaling(data, info, &Batch::targets, is_list ? output.size() : output.channels);
  }
  if (output == input || info.recipe.input.empty()) return info.recipe.input;
  Scaling each;
  for (int i = 0; i < input.size(); ++i) {
    const Unit unit = unit_of(info.recipe.input, input, i);
    each.mean.push_back(static_cast<float>(unit.mean));
    each.deviation.push_back(static_cast<float>(unit.deviation));
  }
  return each;
}

}  // namespace

// A convolution treats all places alike, and so must the scaling. Named columns are things apart,
// and so is each value of one channel that a fully connected layer reads.
int count_input_parts(const ModelInfo& info, const Wiring& wiring) {
  const Shape input = wiring[0].shape;
  const auto first = std::find_if(wiring.begin(), wiring.end(),
                                  [](const Link& link) { return link.kind->is_linear; });
  const bool is_flattened = first != wiring.end() && first->kind == &fully_connected_kind &&
                            input.channels == 1 && info.recipe.kind == InputKind::measurements;
  const bool is_small_table = !info.recipe.fill.empty() && input.size() < least_picture;
  return is_flattened || is_small_table || !info.columns.empty() ? input.size() : input.channels;
}

bool are_dim(const Dataset& data) {
  const auto is_dim = [](uint8_t pixel) { return pixel < 64; };
  return !data.pixels().empty() && std::all_of(data.pixels().begin(), data.pixels().end(), is_dim);
}

Scaling measure_input_scaling(const Dataset& data, const ModelInfo& info, int parts) {
  Scaling scaling = measure_scaling(data, info, &Batch::images, parts);
  if (std::ssize(info.recipe.fill) != parts) return scaling;
  int at = 0;
  for (const Column& column : columns_in_role(info.recipe, ColumnRole::input)) {
    // Categories stay 0 and 1, or a rare one would be an outlier.
    std::fill_n(&scaling.mean[at], column.categories.size(), 0.0F);
    std::fill_n(&scaling.deviation[at], column.categories.size(), 1.0F);
    at += std::max<int>(1, column.categories.size());
  }
  return scaling;
}

void learn_scaling(Network& network, const Dataset& data, bool scales_pixels) {
  ModelInfo& info = network.info();
  const Recipe& recipe = info.recipe;
  if (recipe.input.empty() &&
      (scales_pixels || recipe.kind == InputKind::measurements || are_dim(data))) {
    const int parts = count_input_parts(info, wiring_of(network));
    info.recipe.input = measure_input_scaling(data, info, parts);
  }
  if (recipe.output.empty()) info.recipe.output = output_scaling(network, data);
}

}  // namespace tiny::detail
