#include <algorithm>
#include <cmath>

#include "../../graph/frozen_graph.h"
#include "../../model/inputs.h"
#include "../../model/pixels.h"
#include "../../model/text.h"
#include "meaning.h"

namespace tiny::detail::exchange {
namespace {

// A value for ModelInfo::pixels, and the end of a sentence that says how it was found.
struct PixelFinding {
  std::string pixels, reason;
};

// A flat input takes a grey picture if its size is a square, such as 784.
bool can_take_pictures(Shape input) {
  if (is_picture(input)) return input.channels == 1 || input.channels == 3;
  return input.pixels() == 1 && square_side(input.size());
}

// Some quantizers centre every grid on 0, even after a ReLU, where no value is negative. If this
// model comes from one, a negative input range does not show that any pixel was negative.
bool has_centred_grids(const FrozenGraph& graph) {
  bool wastes_half = false;
  for (int i = 0; i < graph.wiring.size(); ++i) {
    if (graph.grid(i).zero_point != 128) return false;
    wastes_half |= graph.grid(i).min_code == 128;
  }
  return wastes_half;
}

// The input's grid covers the pixels of the training pictures. Those pictures may contain no pure
// white. So if the grid's range is near a usual pixel range, the usual range is chosen.
PixelFinding pixels_by_grid(const FrozenGraph& graph) {
  if (has_centred_grids(graph)) return {std::string(unknown_pixels), ""};
  const Range range = graph.grid(0).range();
  const std::string reason =
      fmt::format("its input's codes run from {:.4g} to {:.4g}", range.min, range.max);
  const auto is_near = [&](float white) {
    return range.min > -0.02 * white && range.max > 0.6 * white && range.max < 1.02 * white;
  };
  if (is_near(1)) return {"0..1", ""};
  if (is_near(255)) return {"0..255", reason};
  const std::vector<Range> imagenet = pixel_ranges("imagenet", 3);
  if (graph.wiring[0].shape.channels == 3 && std::abs(range.min - imagenet[0].min) < 0.05 &&
      std::abs(range.max - imagenet[2].max) < 0.05) {
    return {"imagenet", reason};
  }
  return {pixels_as_text({&range, 1}), reason};
}

std::span<const float> reals_of(const LayerDescription& layer, const char* name) {
  const auto found = layer.arrays.find(name);
  if (found == layer.arrays.end()) return {};
  return std::get<std::vector<float>>(found->second.values);
}

// The first layers of a float model, up to the first one that learns. They may scale the input.
struct Opening {
  explicit Opening(const ModelDescription& model) {
    for (const LayerDescription& layer : model.layers) {
      if (!layer.inputs.empty()) return;  // it does not simply follow the layer before it
      if (contains(words("reshape", "transpose", "dropout"), layer.kind)) continue;
      if (layer.kind != "conv" || !layer.options.contains("trainable")) {
        first_learning = &layer;
        return;
      }
      const auto weights = reals_of(layer, "weight"), bias = reals_of(layer, "bias");
      factor *= mean_of(weights);
      offset = offset * mean_of(weights) + mean_of(bias);
    }
  }

  static double mean_of(std::span<const float> values) {
    double sum = 0;
    for (const float value : values) sum += value;
    return values.empty() ? 0 : sum / static_cast<double>(values.size());
  }

  double factor = 1, offset = 0;  // x * factor + offset, as the mean over the channels
  const LayerDescription* first_learning = nullptr;
};

// A model usually scales its input to values of about 1, and shifts it so that a middle grey
// becomes 0. Both the factor and that grey show the range of the pixels. For example, a factor of
// 1/58 or 1/255 means pixels up to 255.
std::optional<PixelFinding> pixels_by_opening(const Opening& opening) {
  const double factor = opening.factor, grey = -opening.offset / factor;
  const bool divides = factor > 1.0 / 300 && factor < 1.0 / 32;
  const std::string reason = "its first layer is made to scale values of that range";
  if (divides || (factor > 0 && factor <= 1 && grey > 16 && grey < 255))
    return {{"0..255", reason}};
  if (factor >= 1 && grey > 0.1 && grey < 0.9) return {{"0..1", reason}};
  return {};
}

// TensorFlow Lite's converter often folds a division by 255 into the first weights. For inputs up
// to 1, the Euclidean norm of a filter is usually from 0.2 to 5. After such a division it is 255
// times smaller.
bool has_divided_weights(const LayerDescription* layer) {
  if (!layer || (layer->kind != "conv" && layer->kind != "fc")) return false;
  double squares = 0;
  for (const double weight : reals_of(*layer, "weight")) squares += weight * weight;
  const double length =
      std::sqrt(squares / static_cast<double>(layer->arrays.at("weight").dims[0]));
  return length > 0 && length < 0.02;
}

PixelFinding find_pixels(const Graph& graph, const ModelDescription& model) {
  if (!graph.pixels.empty()) return {pixels_as_text(graph.pixels), "its metadata says so"};
  if (model.frozen) return pixels_by_grid(graph_of(FrozenModel(model)));
  const Opening opening(model);
  if (const auto found = pixels_by_opening(opening)) return *found;
  // Nearly all grey models are trained on 0..1. For colour models four ranges are common, so no
  // guess is safe.
  if (is_picture(model.input) && model.input.channels == 3)
    return {std::string(unknown_pixels), ""};
  if (has_divided_weights(opening.first_learning)) {
    return {"0..255", "its first weights are small enough to include a division by 255"};
  }
  return {"0..1", is_picture(model.input) ? "that is usual for grey pictures" : ""};
}

// Whether the input's range is clearly wider than 0 to 255 / pixel_divisor.
bool is_beyond_pixels(const ModelDescription& model) {
  if (!model.frozen) return false;
  const FrozenModel frozen(model);
  const Range range = graph_of(frozen).grid(0).range();
  const double white = 255 / frozen.info().pixel_divisor;
  return range.max > 1.1 * white || range.min < -0.1 * white;
}

}  // namespace

void decide_inputs(const Graph& graph, const ImportOptions& options, Imported& imported) {
  auto& [model, notes] = imported;
  set_pixels(model, options.pixels);
  // A file that tiny wrote already describes its input, and a scikit-learn model takes
  // measurements.
  if (graph.metadata.contains("tiny.pixel_divisor") || model.recipe != Recipe{}) return;

  const Shape input = model.input;
  if (options.pixels.empty() && can_take_pictures(input)) {
    const auto [pixels, reason] = find_pixels(graph, model);
    if (pixels == unknown_pixels) {
      model.options["pixels"] = pixels;
    } else {
      set_pixels(model, pixels);
    }
    const bool is_large = input.pixels() == 1 || std::min(input.height, input.width) >= least_side;
    if (!reason.empty() && is_large) {
      notes.push_back({fmt::format("A picture's pixels enter as {}, because {}. ", pixels, reason),
                       Option{"pixels"}, " sets another range."});
    }
  }
  const bool has_pixels =
      can_take_pictures(input) &&
      (!options.pixels.empty() || (is_picture(input) && input.size() >= least_picture));
  if (!has_pixels && (input.size() < least_picture || is_beyond_pixels(model))) {
    model.recipe.kind = InputKind::measurements;
  }
}

}  // namespace tiny::detail::exchange
