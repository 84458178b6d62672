#include "plan.h"

#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/format.h"
#include "../../kernels/ops/softmax.h"
#include "../../layers/core/weight_groups.h"
#include "../../layers/describe/arrays.h"
#include "../graph/text_model.h"
#include "../model/scaling.h"
#include "../model/text.h"
#include "../training/check.h"

namespace tiny::detail {
namespace {

// The power of two that gives a number 15 bits.
int shift_for(double largest) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return 15 - exponent;
}

int in_15_bits(double real, int shift) {
  return static_cast<int>(std::clamp(std::round(std::ldexp(real, shift)), -32767.0, 32767.0));
}

Pace pace_of(double real) { return {in_15_bits(real, shift_for(real)), shift_for(real)}; }

Slopes slopes_of(const std::vector<double>& reals, int run = 1) {
  double largest = 0;
  for (const double real : reals) largest = std::max(largest, std::abs(real));
  Slopes slopes{{}, shift_for(largest), run};
  for (const double real : reals) slopes.values.push_back(in_15_bits(real, slopes.shift));
  return slopes;
}

// Gradient descent takes rate * (gradient for the real weight) from the real weight. In steps of
// size s, the gradient is 1 / s of the one for the code, and the result is again 1 / s codes.
//
// Two things learn more slowly than that. One is a filter whose scale is far under the others': its
// gradient is under one code, and mostly the noise of rounding. The other is a layer in which one
// step would sweep the weights across their grid, as where the input runs from 0 to 255.
Paces paces_of(const IntegerProduct& product) {
  constexpr double most_sweep = 1536;
  const QuantizedTensor& codes = product.weights.codes;
  std::vector<double> scales(codes.grids.size());
  for (size_t i = 0; i < scales.size(); ++i) scales[i] = codes.grids[i].scale;
  std::sort(scales.begin(), scales.end());
  const double input = product.input().scale, largest = scales.back();
  // The codes that a weight moves are in proportion to this. Its pixels' gradients partly cancel.
  const double sweep = input / (product.output().scale * scales[scales.size() / 2]) *
                       std::sqrt(product.convolution().output.pixels());
  const double rate = 1e-6 * std::min(1.0, most_sweep / sweep);
  Paces paces;
  for (int o = 0; o < codes.dims.n; ++o) {
    const double scale = codes.grid(o).scale;
    const double pace = rate / (scale * std::max(scale, largest / 16));
    paces.weights.push_back(pace_of(256 * pace));
    paces.biases.push_back(pace_of(pace / (input * input)));
  }
  return paces;
}

// Fills in how the gradient passes through the op.
void derive(const IntegerOp& op, std::string_view kind, Hop& hop) {
  const std::optional<Derivative> derivative = op.derivative(hop.input);
  if (!derivative) {
    fail("in integers a gradient cannot pass {} \"{}\" layer; hold the layers before it fixed",
         kind.find_first_of("aeiou") == 0 ? "an" : "a", kind);
  }
  if (hop.passes_on && derivative->products > most_terms) {
    fail(
        "the gradient of one input would have {} terms, over the limit of {}; hold the layers "
        "before it fixed",
        derivative->products, most_terms);
  }
  if (!derivative->slopes.empty()) hop.slopes = slopes_of(derivative->slopes, derivative->run);
  hop.route = derivative->route;
}

// The mean squared error, of scaled values if the recipe scales them.
IntegerLoss squares_loss(const FrozenGraph& graph) {
  const int last = graph.wiring.size() - 1;
  const Shape shape = graph.wiring[last].shape;
  const Scaling folded = graph.outer_output.empty() ? graph.info.recipe.output : Scaling{};
  const int parts = std::max(static_cast<int>(folded.mean.size()), 1);
  std::vector<double> reals(parts);
  for (int i = 0; i < parts; ++i) {
    const int offset = i % shape.channels * shape.pixels() + i / shape.channels;
    const double step =
        graph.grid(last).scale / (folded.empty() ? 1 : unit_of(folded, shape, offset).deviation);
    reals[i] = 2 * step * step / shape.size();
  }
  return {.link = last, .slopes = slopes_of(reals)};
}

IntegerLoss cross_entropy_loss(const FrozenGraph& graph) {
  check_softmax(graph.wiring);
  const Link& last = graph.wiring.last();
  const bool has_sigmoid = last.kind->gives == Gives::probability && last.shape.size() == 1;
  const bool has_softmax = last.kind->gives == Gives::distribution && last.shape.pixels() == 1;
  IntegerLoss loss{.kind = has_sigmoid ? IntegerLoss::Kind::sigmoid : IntegerLoss::Kind::softmax,
                   .link = has_sigmoid || has_softmax ? last.inputs[0] : graph.wiring.size() - 1,
                   .slopes = {}};
  const Quantization& logits = graph.grid(loss.link);
  loss.slopes = slopes_of({logits.scale});
  loss.table = IntegerSoftmax({}, logits, logits).exponentials;
  for (int code = 0; has_sigmoid && code < 256; ++code) {
    loss.table[code] = std::lround(0x1p15 / (1 + exact::exp(-logits.real(code))));
    if (graph.grid(graph.wiring.size() - 1).real(code) <= 0.5F) loss.most_for_first_class = code;
  }
  return loss;
}

}  // namespace

bool can_learn(const FrozenGraph& graph, int link) {
  return graph.product(link) && link != graph.scaled_input && link != graph.scaled_output;
}

LearningPlan plan_learning(const FrozenGraph& graph) {
  if (graph.info.task == Task::segment) {
    fail("a frozen model cannot learn masks; train the model that it was made from");
  }
  refuse_text_model(graph.info, "learning in integers");
  const Wiring& wiring = graph.wiring;
  if (wiring.tokens() > 0) {
    fail(
        "layer \"{}\": a frozen model with an \"embedding\" layer cannot learn in integers; train "
        "the model that it was made from",
        wiring[1].name);
  }
  LearningPlan plan{
      graph.info.task == Task::classify ? cross_entropy_loss(graph) : squares_loss(graph), {}};
  const auto learns = [&](int link) {
    return can_learn(graph, link) && graph.step(link).trainable;
  };
  std::vector<bool> wants_gradient(wiring.size()), gets_gradient(wiring.size());
  for (int i = 1; i < wiring.size(); ++i) {
    wants_gradient[i] = learns(i);
    for (const int from : wiring[i].inputs)
      wants_gradient[i] = wants_gradient[i] || wants_gradient[from];
  }
  if (!wants_gradient[plan.loss.link]) {
    fail("nothing is left to train; add or free a layer with weights");
  }

  // An answer at the foot of its grid must still be able to rise, whether or not a ReLU put it
  // there.
  int answer = plan.loss.link;
  while (wiring[answer].kind->moves_values()) answer = wiring[answer].inputs[0];

  gets_gradient[plan.loss.link] = true;
  for (int i = plan.loss.link; i > 0; --i) {
    const Link& link = wiring[i];
    const Quantization& grid = graph.grid(i);
    const bool has_relu = link.kind->fuses_relu && grid.min_code >= grid.zero_point && i != answer;
    for (int input = 0; gets_gradient[i] && input < std::ssize(link.inputs); ++input) {
      Hop hop{.link = i, .input = input, .passes_on = wants_gradient[link.inputs[input]]};
      if (!hop.passes_on && !learns(i)) continue;
      hop.ends = clamp_of(grid, has_relu);
      in_layer(link.name, [&] { derive(graph.op(i), link.kind_name, hop); });
      if (learns(i)) hop.paces = paces_of(*graph.product(i)->product);
      if (hop.passes_on) gets_gradient[link.inputs[input]] = true;
      plan.hops.push_back(std::move(hop));
    }
  }
  return plan;
}

FrozenModel with_fixed(const FrozenModel& model, const std::vector<std::string>& layers) {
  const FrozenGraph& graph = graph_of(model);
  ModelDescription description = model.describe();
  for (LayerDescription& layer : description.layers) layer.options.erase("trainable");
  for (const std::string& name : layers) {
    for (const int link : graph.wiring.find_all(name)) {
      if (can_learn(graph, link)) description.layers[link - 1].options["trainable"] = false;
    }
  }
  return FrozenModel(description);
}

FrozenModel with_learning(const FrozenModel& model, const std::vector<std::string>& layers) {
  const FrozenGraph& graph = graph_of(model);
  std::vector<std::string> names;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (can_learn(graph, i)) names.push_back(graph.wiring[i].name);
  }
  for (const std::string& name : layers) {
    if (contains(names, name)) continue;
    fail("the model has no layer \"{}\" with weights to learn (it has: {})", name,
         joined(names, ", "));
  }
  std::erase_if(names, [&](const std::string& name) { return contains(layers, name); });
  return with_fixed(model, names);
}

std::vector<int8_t> low_bytes_of(const FrozenGraph& graph, int link) {
  const Arrays& arrays = graph.description.layers[link - 1].arrays;
  const Dims dims = graph.weights(link).codes.dims;
  return arrays.contains("weight_low") ? read_array<int8_t>(arrays, "weight_low", dims)
                                       : std::vector<int8_t>(dims.size());
}

void write_learned(const QuantizedWeights& weights, std::vector<int8_t> low_bytes,
                   LayerDescription& layer) {
  // A weight that has learned may have any code, and not only a multiple of its group's factor.
  store_without_groups(weights.codes, layer);
  layer.arrays["weight_low"] = {layer.arrays.at("weight").dims, std::move(low_bytes)};
  layer.arrays.at("bias").values = weights.bias;
}

// A mean over many samples or outputs has a small gradient for each, so the rate grows with their
// number.
uint32_t usual_rate_for(const FrozenGraph& graph, int batch) {
  if (graph.info.task == Task::classify) return in_millionths(0.005 * std::sqrt(batch));
  return in_millionths(0.004 * std::sqrt(1.0 * batch * graph.wiring.last().shape.size()));
}

uint32_t in_millionths(double rate) {
  return static_cast<uint32_t>(std::llround(std::min(rate, 1e3) * 1e6));
}

uint32_t checked_millionths(double rate) {
  if (rate != 0 && !(rate >= 1e-6 && rate <= 1e3)) {
    fail("in integers a learning rate is whole millionths, from 1e-06 to 1000; got {}", rate);
  }
  return in_millionths(rate);
}

}  // namespace tiny::detail
