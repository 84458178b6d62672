#include "advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../graph/graph.h"
#include "../learning/learner.h"
#include "../learning/plan.h"
#include "../model/text.h"
#include "../training/check.h"
#include "../training/ranges.h"
#include "answers.h"
#include "scores.h"

namespace tiny::detail {
namespace {

// A class is rare if it has under a tenth as many samples as the commonest.
std::optional<Message> find_rare_class(const auto& network, const Dataset& data) {
  std::vector<int> counts(answer_shape(network).size());
  for (const int label : data.labels()) ++counts[label];
  const int most = *std::max_element(counts.begin(), counts.end());
  std::replace(counts.begin(), counts.end(), 0, most);
  const auto rarest = std::min_element(counts.begin(), counts.end());
  if (*rarest * int64_t{10} >= most) return std::nullopt;
  const std::string name = class_name(network.info(), static_cast<int>(rarest - counts.begin()));
  const Message remedy =
      std::is_same_v<decltype(network), const FrozenModel&>
          ? "give it more samples"
          : Message{Option{"balances_classes"}, " makes it count as much as the others"};
  return warning({fmt::format("the class {} is rare, with {} of the {} training samples, so a "
                              "model with a high accuracy may still miss it; ",
                              data::excerpt(name), *rarest, data.size()),
                  remedy});
}

// If a model guesses, a class's recall equals the share of all answers that name this class. The
// margin allows for luck. Classes with under 10 samples count only if there are too few others.
bool is_guessing(const Scores& scores) {
  if (scores.classes.empty()) return scores.scaled.r2 < 0.05;
  const auto has_enough = [](const ClassScore& one) { return one.samples >= 10; };
  const int least =
      std::count_if(scores.classes.begin(), scores.classes.end(), has_enough) > 1 ? 10 : 1;
  double classes = 0, recalls = 0, answers = 0, inverse_counts = 0;
  for (const ClassScore& one : scores.classes) {
    if (one.samples < least) continue;
    ++classes;
    recalls += one.recall().value_or(0);
    answers += one.answers;
    inverse_counts += 1.0 / one.samples;
  }
  const double chance = answers / scores.evaluation.samples / classes;
  const double luck = std::sqrt(chance * (1 - chance) * inverse_counts) / classes;
  return classes > 1 && recalls / classes < chance + std::clamp(1.5 * luck, 0.02, 0.15);
}

// The facts from which a remedy is chosen.
struct RunFacts {
  double rate, usual_rate;
  int64_t steps;
  int fewest_bits;
  Range unscaled_input;  // empty if the model scales its input
  bool had_enough_epochs;

  bool is_rate_high() const { return rate > 10 * usual_rate; }
};

Message remedy_for_guessing(const RunFacts& run, bool fits_training_data) {
  const auto [rate, usual_rate, steps, fewest_bits, input, had_enough_epochs] = run;
  if (fits_training_data) {
    return "it has only memorized its training samples; get more samples, or check that the "
           "labels follow from the inputs";
  }
  const Message rate_to_try = {Option{"learning_rate"}, fmt::format(", such as {}", usual_rate)};
  if (run.is_rate_high()) return {"try a lower ", rate_to_try};
  if (input.max - input.min > 100) {
    return {fmt::format("its inputs run from {:.4g} to {:.4g}; try ", input.min, input.max),
            Option{"scaling", {"standard"}}};
  }
  if (rate < usual_rate / 10) return {"try a higher ", rate_to_try};
  if (fewest_bits < 4) return "try more bits";
  if (!had_enough_epochs && steps < 300) {
    return {"it had only ",   counted(steps, "step"), "; try more ",
            Option{"epochs"}, ", or a smaller ",      Option{"batch_size"}};
  }
  return {"its inputs may say nothing about its labels; check the labels (",
          Option{"label_columns"}, "), or try a larger network"};
}

template <class Model>
std::vector<Message> advise_on(Model& network, const Data& data, const TrainOptions& options,
                               const RunFacts& run) {
  constexpr int enough = 1000;  // samples to judge by
  const bool classifies = network.info().task == Task::classify;
  const Dataset seen = draw_samples(data.train, enough, true);
  std::vector<Message> warnings;
  const auto labels = data.train.labels();
  if (classifies && std::count(labels.begin(), labels.end(), labels[0]) == std::ssize(labels)) {
    return {warning(
        "all training samples are of one class, so there is nothing to learn; check the labels")};
  }
  if (classifies && options.class_weights.empty()) {
    if (const auto rare = find_rare_class(network, data.train)) warnings.push_back(*rare);
  }
  auto coarse = find_coarse_input(InputLimits(network), seen);
  if (coarse) *coarse += coarse_input_remedy;
  if (!coarse) coarse = find_input_outliers(InputLimits(network), seen);
  if (coarse) warnings.push_back(warning(*coarse));

  const auto score = [&](const Dataset& samples) {
    return score_in_detail(network, samples, samples_at_once(network.layers()));
  };
  // A test split with anomalies is meant to be reconstructed badly.
  const bool judges_test = data.test.size() >= 10 && !data.recipe.learns_only_normal;
  const Scores scores = score(judges_test ? draw_samples(data.test, enough, false) : seen);
  if (!is_guessing(scores)) return warnings;
  const Scores on_training = score(seen);
  const bool fits = !is_guessing(on_training) &&
                    (classifies ? on_training.evaluation.accuracy : on_training.scaled.r2) > 0.9;
  const auto has_all = [&](const ClassScore& one) {
    return one.answers == scores.evaluation.samples;
  };
  const std::string sign = std::any_of(scores.classes.begin(), scores.classes.end(), has_all)
                               ? "the model gives every sample the same class"
                               : "the model does no better than guessing";
  // Where one class has nearly all samples, naming it every time is a good way to a low loss.
  const bool is_swamped = !warnings.empty() && on_training.evaluation.accuracy > 0.85;
  const bool is_explained = is_swamped || (coarse && !run.is_rate_high());
  const Message cause = is_explained ? ", most likely for that reason"
                                     : Message{": ", remedy_for_guessing(run, fits)};
  warnings.push_back(warning({sign, cause}));
  return warnings;
}

std::vector<Message> advise_on_text(Network& network, const Data& data) {
  if (data.test.empty()) return {};
  const auto loss_on = [&](const Dataset& windows) {
    const int batch = samples_at_once(network.layers());
    return evaluate(network, draw_samples(windows, 64, false), batch).loss;
  };
  const double seen = loss_on(data.train), unseen = loss_on(data.test);
  if (unseen < seen + 1) return {};
  return {
      warning({fmt::format("the loss is {:.2f} on the training text but {:.2f} on the test text, "
                           "so the model has mostly memorized; use a longer text, or fewer ",
                           seen, unseen),
               Option{"steps"}})};
}

std::vector<Message> advise_on_masks(Network& network, const Data& data) {
  const Evaluation score = evaluate(network, draw_samples(data.train, 32, true));
  const auto missed = std::find(score.iou.begin(), score.iou.end(), 0.0);
  if (missed == score.iou.end()) return {};
  const std::string name = class_name(network.info(), static_cast<int>(missed - score.iou.begin()));
  return {
      warning({"the model finds no pixel of the class ", data::excerpt(name), "; try more ",
               Option{"epochs"}, ", or ", Option{"balances_classes"}, " if the class is rare"})};
}

std::optional<Message> find_widened_weights(const FrozenGraph& before, const FrozenGraph& now) {
  for (int i = 1; i < now.wiring.size(); ++i) {
    if (!can_learn(now, i)) continue;
    const auto bits = [&](const FrozenGraph& graph) {
      const int link = graph.wiring.find(now.wiring[i].name);
      return packed_bits(graph.weights(link));
    };
    if (bits(now) <= bits(before)) continue;
    return warning({fmt::format("the weights of {} took {} bits each, and have grown to need {}; ",
                                data::excerpt(now.wiring[i].name), bits(before), bits(now)),
                    Option{"fixed"}, " keeps a layer as it is"});
  }
  return std::nullopt;
}

}  // namespace

std::vector<Message> advise_on_run(Network& network, const Data& data, const TrainOptions& options,
                                   bool had_enough_epochs) {
  if (network.info().task == Task::generate) return advise_on_text(network, data);
  if (network.info().task == Task::segment) return advise_on_masks(network, data);
  const Precision& precision = network.precision();
  const int bits =
      std::min({precision.weight_bits, precision.activation_bits, precision.gradient_bits});
  const bool is_scaled = !network.info().recipe.input.empty();
  return advise_on(
      network, data, options,
      {.rate = options.optimizer.learning_rate(),
       .usual_rate = Optimizer(options.optimizer.kind()).learning_rate(),
       .steps = graph_of(network).step,
       .fewest_bits = precision.arithmetic == Arithmetic::float32 ? 32 : bits,
       .unscaled_input = is_scaled ? Range{} : network.range("input").value_or(Range{}),
       .had_enough_epochs = had_enough_epochs});
}

std::vector<Message> advise_on_run(const FrozenModel& model, const FrozenModel& before,
                                   const Data& data, const TrainOptions& options,
                                   bool had_enough_epochs) {
  const FrozenGraph& graph = graph_of(model);
  std::vector<Message> warnings =
      advise_on(model, data, options,
                {.rate = options.optimizer.learning_rate(),
                 .usual_rate = usual_rate_for(graph, options.batch_size) / 1e6,
                 .steps = graph.steps_learned,
                 .fewest_bits = 8,
                 .unscaled_input = {},  // it is too late to scale it
                 .had_enough_epochs = had_enough_epochs});
  const auto add = [&](const std::vector<Message>& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  };
  add(find_stray_samples(InputLimits(model), data.train));
  add(find_outgrown_grids(model, data.train));
  if (const auto widened = find_widened_weights(graph_of(before), graph)) add({*widened});
  return warnings;
}

}  // namespace tiny::detail
