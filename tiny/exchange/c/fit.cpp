// Each layer is tried alone at each bit width, to measure the noise that this adds to the output.
// We assume that the layers' noises add up. Choosing the widths is then a knapsack problem. The
// least noise does not always give the best score, so some other good choices are scored too.
#include "fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../../../kernels/quantize/packing.h"
#include "../../../layers/linear.h"
#include "../../graph/widths.h"
#include "../../model/text.h"
#include "../../training/judge.h"
#include "../../training/progress.h"
#include "exported.h"
#include "grouped_rows.h"

namespace tiny::detail::c {
namespace {

double noise_of(const Tensor& outputs, const Tensor& wanted) {
  double sum = 0, squares = 0, errors = 0;
  for (int64_t i = 0; i < wanted.size(); ++i) {
    sum += wanted[i];
    squares += double{wanted[i]} * wanted[i];
    errors += double{outputs[i] - wanted[i]} * (outputs[i] - wanted[i]);
  }
  return errors / std::max(squares - sum * sum / static_cast<double>(wanted.size()), 1e-30);
}

// A grid normally covers a filter's largest weight. With few codes, most other weights then round
// to 0. So this clips the filter, at the bound where the angle between the filter and its rounded
// copy is smallest. Clipping and rounding also shorten the filter, and a gain corrects that.
void clip_for(int bits, std::span<float> weights) {
  float largest = 0, best = 0, gain = 1;
  double squares = 0, closest = 0;
  for (const float weight : weights) {
    largest = std::max(largest, std::abs(weight));
    squares += double{weight} * weight;
  }
  for (int twentieths = 20; twentieths > 0 && largest > 0; --twentieths) {
    const float bound = largest * static_cast<float>(twentieths) / 20;
    const Quantization grid = Quantization::symmetric(bound, bits);
    double along = 0, rounded_squares = 0;
    for (const float weight : weights) {
      const double rounded = grid.real(grid.code(weight));
      along += rounded * weight;
      rounded_squares += rounded * rounded;
    }
    if (!(along * along / rounded_squares > closest)) continue;
    closest = along * along / rounded_squares;
    best = bound;
    gain = static_cast<float>(squares / along);
  }
  for (float& weight : weights) weight = gain * std::clamp(weight, -best, best);
}

FrozenModel narrowed(const Network& network, const std::vector<WeightWidth>& widths) {
  std::map<std::string, int> bits;
  for (const WeightWidth& width : widths) bits[width.layer] = width.bits;
  Network copy = with_widths(network, bits);
  const Wiring& wiring = wiring_of(copy);
  for (const WeightWidth& width : widths) {
    Tensor& weights =
        dynamic_cast<LinearLayer&>(*wiring[wiring.find(width.layer)].layer).weights.value;
    const size_t size = weights.dims().sample().size();
    for (int o = 0; width.is_clipped && o < weights.dims().n; ++o) {
      clip_for(width.bits, {weights.data() + o * size, size});
    }
  }
  return freeze(copy);
}

// Adding one number to all scores of a sample does not change its class, so the mean is subtracted.
Tensor answers_of(const FrozenModel& model, const Tensor& inputs) {
  Tensor outputs = model.run(inputs);
  const int size = model.output_shape().size();
  if (model.info().task != Task::classify || size == 1) return outputs;
  for (float* scores = outputs.data(); scores != outputs.data() + outputs.size(); scores += size) {
    const float mean = std::accumulate(scores, scores + size, 0.0F) / static_cast<float>(size);
    for (int i = 0; i < size; ++i) scores[i] -= mean;
  }
  return outputs;
}

// For each layer, its own width and then the narrower ones, with and without clipping.
std::vector<std::vector<WeightWidth>> try_widths(const Network& network, const Tensor& inputs) {
  const Tensor wanted = answers_of(freeze(network), inputs);
  const Wiring& wiring = wiring_of(network);
  std::vector<std::vector<WeightWidth>> layers;
  Progress progress("Trying bit widths", wiring.size());
  for (int i = 1; i < wiring.size(); ++i) {
    const auto* layer = dynamic_cast<const LinearLayer*>(wiring[i].layer.get());
    if (!layer) continue;
    const Convolution& conv = layer->convolution();
    if (conv.groups > 1 && conv.weight_dims().c == 1) continue;  // depthwise weights stay bytes
    const Dims dims = conv.weight_dims();
    const WeightRule rule = layer->weight_rule(network.precision());
    const bool has_groups = rule.cuts(dims.sample().size());
    const auto bytes_at = [&](int bits) -> int64_t {
      const Packing packing = Packing::of(1, 1 << bits);
      if (!has_groups || packing.bits == 8) return packing.bytes(dims.size());
      return dims.n * grouped_row_bytes(dims.sample().size(), rule.group_size, packing.bits);
    };
    const std::string& name = wiring[i].name;
    layers.push_back({{name, rule.bits, bytes_at(rule.bits)}});
    for (const int bits : {4, 2}) {
      if (bits >= rule.bits) continue;
      for (const bool is_clipped : {false, true}) {
        if (is_clipped && has_groups) continue;  // each group chooses how much it clips
        WeightWidth width{name, bits, bytes_at(bits), is_clipped};
        width.noise = noise_of(answers_of(narrowed(network, {width}), inputs), wanted);
        layers.back().push_back(width);
        progress.reach(i);
      }
    }
  }
  return layers;
}

struct Choice {
  int64_t bytes = 0;
  double noise = 0;
  std::vector<const WeightWidth*> widths = {};
};

bool is_less_noisy(const Choice& a, const Choice& b) { return a.noise < b.noise; }

// The choices for which no other has both less noise and fewer bytes. The least noisy comes first.
// If a width is `required`, all choices give it to its layer.
std::vector<Choice> best_choices(const std::vector<std::vector<WeightWidth>>& layers,
                                 const WeightWidth* required = nullptr) {
  std::vector<Choice> best(1);
  for (const std::vector<WeightWidth>& widths : layers) {
    std::vector<Choice> all;
    for (const Choice& so_far : best) {
      for (const WeightWidth& width : widths) {
        if (required && width.layer == required->layer && &width != required) continue;
        all.push_back({so_far.bytes + width.bytes, so_far.noise + width.noise, so_far.widths});
        all.back().widths.push_back(&width);
      }
    }
    std::stable_sort(all.begin(), all.end(), is_less_noisy);
    best.clear();
    for (Choice& choice : all) {
      if (best.empty() || choice.bytes < best.back().bytes) best.push_back(std::move(choice));
    }
  }
  return best;
}

Fit fit_of(const Network& network, const Choice& choice) {
  std::vector<WeightWidth> widths;
  widths.reserve(choice.widths.size());
  for (const WeightWidth* width : choice.widths) widths.push_back(*width);
  const FrozenModel model = narrowed(network, widths);
  return {model, widths, exported(model).needs.flash()};
}

// The rivals of the least noisy choice. Each gives one layer another width, and is otherwise the
// least noisy choice whose weights take at most `bytes`.
std::vector<Choice> rivals_of(const Choice& first,
                              const std::vector<std::vector<WeightWidth>>& layers, int64_t bytes) {
  constexpr size_t most = 12;  // each one costs a pass over the samples
  std::vector<Choice> rivals;
  for (const std::vector<WeightWidth>& widths : layers) {
    for (const WeightWidth& width : widths) {
      if (contains(first.widths, &width)) continue;
      const std::vector<Choice> choices = best_choices(layers, &width);
      const auto found = std::find_if(choices.begin(), choices.end(),
                                      [&](const Choice& one) { return one.bytes <= bytes; });
      const auto is_same = [&](const Choice& rival) { return rival.widths == found->widths; };
      if (found != choices.end() && std::none_of(rivals.begin(), rivals.end(), is_same)) {
        rivals.push_back(*found);
      }
    }
  }
  std::stable_sort(rivals.begin(), rivals.end(), is_less_noisy);
  rivals.resize(std::min(rivals.size(), most));
  return rivals;
}

// Of equal scores, the earlier one wins, because it has less noise.
Fit best_scoring(Fit best, const std::vector<Choice>& rivals, const Network& network, int64_t flash,
                 const Dataset& labelled) {
  Progress progress("Scoring bit widths", static_cast<double>(rivals.size()));
  double least = error_of_score(best.model, labelled);
  for (const Choice& rival : rivals) {
    Fit fit = fit_of(network, rival);
    progress.advance(1);
    if (fit.flash > flash) continue;
    const double error = error_of_score(fit.model, labelled);
    if (error >= least) continue;
    least = error;
    best = std::move(fit);
  }
  return best;
}

}  // namespace

Fit fit_to_flash(const Network& network, int64_t flash, const Tensor& inputs,
                 const Dataset& labelled) {
  const auto layers = try_widths(network, inputs);
  const std::vector<Choice> choices = best_choices(layers);
  // `rest` is the flash that is not weights. It varies a little, as each width has its own routine.
  const int64_t least = fit_of(network, choices.back()).flash;
  const int64_t rest = std::min(least - choices.back().bytes,
                                exported(freeze(network)).needs.flash() - choices[0].bytes);
  int64_t smallest = least;
  for (const Choice& choice : choices) {
    if (choice.bytes + rest > flash) continue;
    Fit fit = fit_of(network, choice);
    smallest = std::min(smallest, fit.flash);
    if (fit.flash > flash) continue;
    if (labelled.empty() || choice.noise == 0) return fit;
    const std::vector<Choice> rivals = rivals_of(choice, layers, choice.bytes + flash - fit.flash);
    return best_scoring(std::move(fit), rivals, network, flash, labelled);
  }
  fail(
      "even with 2-bit weights it needs {} bytes of flash, which is over {}; train a smaller "
      "network",
      with_commas(smallest), with_commas(flash));
}

}  // namespace tiny::detail::c
