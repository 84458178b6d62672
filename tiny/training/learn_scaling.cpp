#include "learn_scaling.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/runtime/parallel.h"
#include "../model/forecast.h"
#include "../model/inputs.h"
#include "../model/scaling.h"
#include "in_parallel.h"
#include "learn_bend.h"

namespace tiny::detail {
namespace {

// All scaled values share one grid, so no column may reach further from 0 than this. Without a
// limit, a flag that is set in one row of a thousand would lie 32 standard deviations from its
// mean.
constexpr double most_deviations = 8;

// A bend for each part of the samples' values.
std::vector<Bend> learn_bends(const Tensor& values, int parts) {
  const int64_t size = values.dims().sample().size(), run = size / parts;
  std::vector<Bend> bends(parts);
  in_parallel(parts, [&](int part) {
    std::vector<float> column(values.size() / parts);
    float* next = column.data();
    for (int64_t at = part * run; at < values.size(); at += size) {
      for (int64_t i = at; i < at + run; ++i) *next++ = values[i];
    }
    bends[part] = learn_bend(std::move(column));
  });
  return bends;
}

// Gives each part's bent values a mean of 0 and a standard deviation of 1.
Scaling measure_scaling(const Dataset& data, const ModelInfo& info, Tensor Batch::*values,
                        const std::vector<Bend>& bends) {
  const int parts = static_cast<int>(bends.size());
  struct Sums {
    double count = 0, mean = 0, squares = 0, farthest = 0;
  };
  std::vector<Sums> sums(parts);
  // One thread takes all of a part's values in a batch, so each sum keeps the samples' order.
  const auto for_all = [&](auto visit) {
    for (const Batch& batch : data.batches(std::max(64, (1 << 16) / data.shape().size()), info)) {
      const Tensor& tensor = batch.*values;
      const int64_t size = tensor.dims().sample().size(), run = size / parts;
      Pieces(parts, 1, tensor.size() / parts).run([&](int64_t first, int64_t count, int) {
        for (int64_t part = first; part < first + count; ++part) {
          const Unit bend = unit_of(bends[part]);
          const auto bent = [&](double value) {
            return bend.is_bent() ? bend.to_layers(value) : value;
          };
          Sums own = sums[part];
          for (int64_t at = part * run; at < tensor.size(); at += size) {
            for (int64_t i = at; i < at + run; ++i) visit(own, bent(tensor[i]));
          }
          sums[part] = own;
        }
      });
    }
  };
  for_all([](Sums& part, double value) {
    part.mean += value;
    ++part.count;
  });
  for (Sums& part : sums) part.mean /= part.count;
  for_all([](Sums& part, double value) {
    part.squares += (value - part.mean) * (value - part.mean);
    part.farthest = std::max(part.farthest, std::abs(value - part.mean));
  });

  Scaling scaling;
  for (int i = 0; i < parts; ++i) {
    const auto [count, mean, squares, farthest] = sums[i];
    const double spread = std::max(std::sqrt(squares / count), farthest / most_deviations);
    const bool is_constant = spread <= std::max(1e-30, 1e-9 * std::abs(mean));
    scaling.mean.push_back(static_cast<float>(mean));
    scaling.deviation.push_back(
        static_cast<float>(is_constant ? std::max(1.0, std::abs(mean)) : spread));
    if (!bends[i].empty() && scaling.bends.empty()) scaling.bends = bends;
  }
  return scaling;
}

// An activation function limits the outputs to a range, and scaled targets might lie outside it.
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
  if (info.task == Task::segment) return {};
  if (info.task == Task::classify || !has_unbounded_output(wiring_of(network))) return {};
  if (info.task == Task::regress) {
    const bool is_list = data.targets().dims().sample().pixels() == 1;
    return measure_scaling(data, info, &Batch::targets,
                           learn_bends(data.targets(), is_list ? output.size() : output.channels));
  }
  return output == input ? info.recipe.input : for_each_value(info.recipe.input, input);
}

// The maps of a forecast are learned from the changes (model/forecast.h). A change over many steps
// is larger than a change over one, so each value of a window has its own map.
void learn_scaling_of_changes(Network& network, const Dataset& data, std::vector<int> last_steps) {
  Recipe& recipe = network.info().recipe;
  const Scaling of_input{.changes_from = last_steps_of(network.input_shape())};
  const Scaling of_output{.changes_from = std::move(last_steps)};
  Tensor inputs = data.inputs(), targets = data.targets();
  windows_to_changes(of_input, inputs);
  forecasts_to_changes(of_output, data.inputs(), targets);
  const Dataset changes(std::move(inputs), std::move(targets));
  recipe.input = measure_input_scaling(changes, network.info(), data.shape().size(), true);
  recipe.input.changes_from = of_input.changes_from;
  recipe.output = output_scaling(network, changes);
  recipe.output.changes_from = of_output.changes_from;
}

}  // namespace

// A convolution uses the same weights at every position, so it needs one map for each channel. Each
// value gets its own map if the columns have names, or if a fully connected layer reads one channel
// of measurements. In windows, a reading is at each position in turn, so it needs one map too.
int count_input_parts(const ModelInfo& info, const Wiring& wiring) {
  if (info.recipe.sound) return 1;  // all features have the same unit
  const Shape input = wiring[0].shape;
  if (info.recipe.windows.stride > 0) return input.channels;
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

Scaling measure_input_scaling(const Dataset& data, const ModelInfo& info, int parts,
                              bool may_bend) {
  std::vector<int> categories;  // the inputs of categories, which stay 0 and 1
  int at = 0;
  for (const Column& column : columns_in_role(info.recipe, ColumnRole::input)) {
    for (size_t i = 0; i < column.categories.size(); ++i) categories.push_back(at++);
    at += column.categories.empty();
  }
  if (at != parts) categories.clear();

  std::vector<Bend> bends = may_bend ? learn_bends(data.inputs(), parts) : std::vector<Bend>(parts);
  for (const int part : categories) bends[part] = {};
  Scaling scaling = measure_scaling(data, info, &Batch::images, bends);
  for (const int part : categories) {
    scaling.mean[part] = 0;
    scaling.deviation[part] = 1;
  }
  return scaling;
}

void learn_scaling(Network& network, const Dataset& data, bool scales_pixels) {
  ModelInfo& info = network.info();
  const Recipe& recipe = info.recipe;
  std::vector<int> last_steps =
      last_steps_of_targets(recipe, network.input_shape(), network.output_shape().size());
  if (!last_steps.empty() && info.task == Task::regress && recipe.input.empty() &&
      recipe.output.empty() && !data.inputs().empty() && has_unbounded_output(wiring_of(network))) {
    return learn_scaling_of_changes(network, data, std::move(last_steps));
  }
  if (recipe.input.empty() &&
      (scales_pixels || recipe.kind == InputKind::measurements || are_dim(data))) {
    const int parts = count_input_parts(info, wiring_of(network));
    // Pixels get no bends. They are all alike, and a bend for each would be larger than the model.
    const Shape shape = network.input_shape();
    const bool are_pixels = recipe.kind != InputKind::measurements || !data.pixels().empty() ||
                            (is_picture(shape) && parts > shape.channels &&
                             parts >= least_picture && info.columns.empty());
    info.recipe.input = measure_input_scaling(data, info, parts, !are_pixels && !recipe.sound);
  }
  if (recipe.output.empty()) info.recipe.output = output_scaling(network, data);
}

}  // namespace tiny::detail
