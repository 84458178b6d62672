#include "freezing.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/base/random.h"
#include "../data/load.h"
#include "../explain/advice.h"
#include "../explain/answers.h"
#include "../explain/scores.h"
#include "../files/disk.h"
#include "../graph/graph.h"
#include "../graph/text_model.h"
#include "../model/scaling.h"
#include "../model/text.h"
#include "../training/check.h"
#include "../training/judge.h"
#include "../training/learn_scaling.h"
#include "../training/names.h"
#include "../training/progress.h"
#include "../training/ranges.h"
#include "../training/scoring.h"
#include "../training/segmenting.h"
#include "c/fit.h"

namespace tiny {
namespace detail {
namespace {

Tensor all_inputs(const Dataset& samples, const ModelInfo& info) {
  return samples.batches(samples.size(), info).at(0).images;
}

// Returns the bundled digits, if the network reads such pictures. Their labels are included only if
// the network's classes are the ten digits.
Data digits_for(const Network& network) {
  const ModelInfo& info = network.info();
  if (info.prepare != Preparation::digits || network.input_shape() != Shape{1, 28, 28}) return {};
  Data digits = load_data(bundled_sample());
  bool has_their_classes = info.task == Task::classify && answer_shape(network).size() == 10;
  for (int i = 0; i < 10; ++i) has_their_classes &= class_name(info, i) == std::to_string(i);
  if (has_their_classes) return digits;
  const auto pixels = digits.train.pixels();
  return {Dataset(digits.train.shape(), {pixels.begin(), pixels.end()})};
}

// Some of the samples, with what the network answers for them as their labels or targets.
// `outputs` gets the network's outputs.
Dataset with_own_answers(Network& network, const Dataset& all, std::vector<float>& outputs) {
  const Dataset samples = draw_samples(all, 2048, true);
  const ModelInfo& info = network.info();
  Progress progress("Running the model before freezing", samples.size());
  for (const Batch& batch : samples.batches(samples_at_once(network.layers()), info)) {
    const Tensor output = network.forward(batch.images);
    outputs.insert(outputs.end(), output.begin(), output.end());
    progress.advance(output.dims().n);
  }
  Tensor answers(batch_of(samples.size(), network.output_shape()), outputs);
  if (info.task == Task::segment) {
    return {all_inputs(samples, info), masks_of(answers, output_of(network))};
  }
  if (info.task == Task::regress) return {all_inputs(samples, info), std::move(answers)};
  std::vector<int> labels = answers_of(answers, output_of(network)).classes;
  if (samples.pixels().empty()) return Dataset(samples.inputs(), std::move(labels));
  return {samples.shape(), {samples.pixels().begin(), samples.pixels().end()}, std::move(labels)};
}

// `kind` is what one of the samples is called.
FreezeScore score_on(const Dataset& given, const char* kind, Network& network,
                     FreezeResult& result) {
  const Task task = network.info().task;
  const bool has_labels =
      task == Task::reconstruct ||
      !(task == Task::classify ? given.labels().empty() : given.targets().empty());
  std::vector<float> outputs;
  const Dataset answered = has_labels ? Dataset() : with_own_answers(network, given, outputs);
  const Dataset& samples = has_labels ? given : answered;
  const int batch = samples_at_once(network.layers());
  const Scores before = score_in_detail(
      has_labels ? RunningModel(network) : replaying(network, outputs), samples, batch);
  const Scores after = score_in_detail(result.model, samples, batch);

  const bool is_text = task == Task::generate;
  const std::string count =
      is_text ? counted(before.evaluation.tokens, "token") : counted(samples.size(), kind);
  const std::string frozen = score_text(after.evaluation, task);
  const std::string text =
      has_labels
          ? fmt::format("{} before and {} frozen, on {}", score_text(before.evaluation, task),
                        frozen.substr(frozen.find(' ') + 1), count)
          : fmt::format("{} against its own answers before, on {}", frozen, count);
  FreezeScore score{before.evaluation, after.evaluation, has_labels, has_fallen(before, after),
                    text};
  if (!score.fell) return score;
  const std::string scaled =
      has_labels && !network.info().recipe.output.empty()
          ? fmt::format(" (the RMSE of the scaled values rose from {:.3g} to {:.3g})",
                        before.scaled.rmse, after.scaled.rmse)
          : "";
  const auto coarse = find_coarse_input(InputLimits(result.model), samples);
  const Message cause = coarse ? Message{*coarse, coarse_input_remedy}
                               : Message{Option{"tiny compare"}, " shows in which layer"};
  result.notes.push_back(warning({"freezing made the model worse: ", text, scaled, "; ", cause}));
  return score;
}

FreezeScore score_freezing(Network& network, const Data& data, FreezeResult& result) {
  FreezeScore score =
      score_on(data.test.empty() ? data.train : data.test, "sample", network, result);
  // The held-out share of a small file may be too small to show a fall.
  if (!score.fell && !data.places.empty() && !data.test.empty()) {
    const Dataset more = data.train.first(2048);
    score.fell = score_on(more, "training sample", network, result).fell;
  }
  return score;
}

// The inputs on which bit widths are judged.
Tensor trial_inputs(const Network& network, const Dataset& data, std::vector<Message>& notes) {
  const Shape shape = network.input_shape();
  const int count = std::clamp(1'000'000 / shape.size(), 16, 512);
  if (!data.empty()) return all_inputs(draw_samples(data, count, false), network.info());
  notes.push_back(warning({"the bit widths are judged on random inputs; add ", Option{"data"},
                           " to judge them on real ones"}));
  const Quantization grid = InputLimits(network).scaled.value_or(Quantization{});
  Random random;
  Tensor noise(batch_of(count, shape));
  for (float& value : noise) value = grid.real(static_cast<int>(random.below(grid.max_code + 1)));
  to_user_units(network.info().recipe.input, noise);
  return noise;
}

// Freezing raises the anomaly scores, so the stored threshold is raised by the same factor. It is
// not simply learned again, because these samples may include anomalies.
FrozenModel with_anomaly_threshold(const FrozenModel& model, Network& before, const Dataset& data) {
  ModelDescription description = model.describe();
  std::optional<float>& threshold = description.recipe.anomaly_threshold;
  const float now = anomaly_threshold(model, data), then = anomaly_threshold(before, data);
  threshold = threshold && *threshold < then ? std::max(*threshold, *threshold / then * now)
                                             : std::max(threshold.value_or(0), now);
  return FrozenModel(description);
}

}  // namespace

int calibrate_for_freezing(Network& network, const Data& data, const FreezeOptions& options,
                           std::vector<Message>& notes) {
  const CalibrationOptions usual{.method = usual_calibration(network.info().task),
                                 .samples = options.samples};
  CalibrationOptions how = usual;
  how.method =
      options.method.value_or(options.percentile ? CalibrationMethod::percentile : how.method);
  how.percentile = options.percentile.value_or(how.percentile);
  if (options.percentile && how.method != CalibrationMethod::percentile) {
    throw UsageError({Option{"percentile"}, " is for ", Option{"method", {"percentile"}},
                      "; leave one of them out"});
  }
  const auto take_ranges = [&] {
    if (data.train_file.empty()) return measure_ranges(network, data.train, how);
    about(data.train_file, [&] { measure_ranges(network, data.train, how); });
  };
  take_ranges();
  // A column that has a scaling of its own gets an eighth of the codes or more.
  if (const auto coarse = find_coarse_input(InputLimits(network), data.train, 1.0 / 8)) {
    if (std::optional<Network> scaled = with_input_scaling(network, data.train)) {
      notes.push_back(fmt::format(
          "on one grid for all inputs, {}; so each input is now scaled separately", *coarse));
      network = std::move(*scaled);
      take_ranges();
    }
  }
  const auto fit_logits = [&](Network& one) {
    if (data.train.pixels().empty())
      fit_logit_range(one, draw_samples(data.train, how.samples, true));
  };
  const bool is_usual = !options.method && !options.percentile;
  if (is_usual || how.method == CalibrationMethod::least_squares) fit_logits(network);
  // A method that clips must prove that it helps. A percentile that is given as a number is obeyed.
  if (how.method != usual.method && how.method != CalibrationMethod::min_max &&
      !options.percentile &&
      take_usual_ranges_if_better(network, data.train, how.samples, fit_logits)) {
    notes.emplace_back(fmt::format(
        "the method {0} scored worse than {1} on the calibration samples, so the ranges of {1} are "
        "used",
        name_of(how.method, calibration_names), name_of(usual.method, calibration_names)));
  }
  return std::min(how.samples, data.train.size());
}

}  // namespace detail

FreezeResult freeze(const Network& network, const Data& data, const FreezeOptions& options) {
  using namespace detail;
  const bool has_data = !data.train.empty() || !data.test.empty(), calibrates = !data.train.empty();
  if (!calibrates && (options.method || options.percentile)) {
    fail({Option{"method"}, " and ", Option{"percentile"}, " are for calibration; add ",
          Option{"data"}, " with training samples"});
  }
  if (options.flash) refuse_text_model(network.info(), "fitting C code into flash");
  Network before = network;
  if (!before.range("input")) {
    if (!calibrates) fail({"it has no ranges yet; add ", Option{"data"}, " to calibrate it"});
    before.set_arithmetic(Arithmetic::float32);
    for (const LayerSummary& layer : before.layers()) before.set_arithmetic(layer.name, {});
  }
  const Data digits = has_data ? Data() : digits_for(network);
  const Data& samples = has_data ? data : digits;

  Network copy = before;
  if (options.adjust) options.adjust(copy);
  std::vector<Message> notes;
  // A network that has trained with narrow activations has adapted to its own ranges.
  const Precision& precision = network.precision();
  const bool keeps_ranges = precision.activation_bits < 8 &&
                            rounds_activations(precision.arithmetic) &&
                            graph_of(network).step > 0 && network.range("input") &&
                            copy.precision().activation_bits == precision.activation_bits &&
                            !options.method && !options.percentile;
  const int calibrated =
      calibrates && !keeps_ranges ? calibrate_for_freezing(copy, data, options, notes) : 0;
  const auto frozen = [&]() -> FreezeResult {
    if (!options.flash) return {freeze(copy)};
    // Only the user's own training samples may choose by their score.
    const Dataset labelled = can_be_scored(copy, data.train)
                                 ? draw_samples(data.train, options.samples, false)
                                 : Dataset();
    const c::Fit fit =
        c::fit_to_flash(copy, *options.flash, trial_inputs(copy, samples.train, notes), labelled);
    return {.model = fit.model, .widths = fit.widths, .flash_bytes = fit.flash};
  };
  FreezeResult result = frozen();
  result.calibration_samples = calibrated;
  result.notes = notes;
  if (calibrates && network.info().task == Task::reconstruct) {
    result.model = with_anomaly_threshold(result.model, before, data.train);
  }
  if (has_data || !digits.train.empty()) {
    result.score = score_freezing(before, samples, result);
    if (!has_data) result.score->text += " of the bundled digits";
  } else {
    result.notes.push_back(
        {"the frozen model's score has not been checked; add ", Option{"data"}, " to check it"});
  }
  return result;
}

}  // namespace tiny
