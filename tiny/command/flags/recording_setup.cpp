#include "recording_setup.h"

#include <algorithm>

#include "../../data/text_file.h"
#include "../../explain/answers.h"
#include "../../explain/text_sample.h"
#include "../../files/disk.h"
#include "../../learning/plan.h"
#include "../../training/check.h"
#include "../terminal/terminal.h"
#include "any_model.h"
#include "values.h"

namespace tiny::command {
namespace {

// Finds a class by its name or, if no class has that name, by its number.
int find_class(const Model& model, const std::string& label) {
  const Shape shape = detail::answer_shape(model);
  std::vector<std::string> names(model.info().task == Task::generate ? shape.channels
                                                                     : shape.size());
  for (int i = 0; i < std::ssize(names); ++i) names[i] = detail::class_name(model.info(), i);
  const bool is_name = std::find(names.begin(), names.end(), label) != names.end();
  for (int i = 0; i < std::ssize(names); ++i) {
    if (label == (is_name ? names[i] : std::to_string(i))) return i;
  }
  if (model.info().task == Task::generate) {
    detail::fail("--label must be the text or the number of one token, got {:?}", label);
  }
  detail::fail_unknown("label", label, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace

void RecordingSetup::declare_files(CLI::App& app) {
  app.add_option("MODEL", model_path, "A trained or frozen model; it is run in int8")->required();
  app.add_option("SAMPLE", sample_path, "A picture, a file of samples, or a text file");
}

void RecordingSetup::declare_options(CLI::App& app) {
  sample_.declare(app);
  add_value(app, "--prompt", "TEXT", "For a text model: the text to read, in place of a file",
            [this](const std::string& text) { prompt_ = text; });
  add_integer(app, "--length", length_, 1, INT32_MAX,
              "How many tokens of a text file make one sample (32)");
  app.option_defaults()->group("The backward pass");
  app.add_option("--label", label_, "The right class's name or number (the model's answer)")
      ->type_name("CLASS");
  add_reals(app, "--target", target_, -1e30, 1e30, "The right outputs, in place of a label");
  add_real(app, "--lr", learning_rate_, 1e-38, 1e38,
           "Learning rate of the one step (0.02; 0.005 if frozen)");
}

detail::SampleOrigin RecordingSetup::origin_of_text() const {
  if (prompt_) return {"the prompt", ""};
  return {std::filesystem::path(sample_path).filename().string(),
          sample_.index() > 0 ? fmt::format("window {}", sample_.index()) : ""};
}

Tensor RecordingSetup::read_text(const Model& model) const {
  if (prompt_) {
    return detail::about("--prompt", [&] { return detail::prompt_sample(model.info(), *prompt_); });
  }
  const int context = model.input_shape().width, length = length_.value_or(std::min(context, 32));
  if (length > context) {
    detail::fail("--length must be at most the model's context of {}, got {}", context, length);
  }
  return detail::token_sample(
      detail::data::read_text_window(sample_path, model.info(), length, sample_.index()));
}

Recording RecordingSetup::record(bool frozen_learns) {
  if (prompt_.has_value() == !sample_path.empty()) {
    throw UsageError("give either a SAMPLE file or, for a text model, --prompt");
  }
  if (prompt_ && (length_ || sample_.index() > 0)) {
    throw UsageError("--length and --index choose a part of a file; leave them out with --prompt");
  }
  Model model = Model::load(model_path, sample_.pixels());
  const bool is_text = model.info().task == Task::generate;
  if (!is_text && (prompt_ || length_)) {
    detail::fail("{}: it is not a text model, so it takes no --prompt and no --length", model_path);
  }
  const Tensor sample = is_text ? read_text(model) : sample_.read(model, sample_path);

  Recording recording = detail::about(model_path, [&] {
    RecordingOptions options;
    options.learning_rate = learning_rate_.value_or(options.learning_rate);
    if (!label_.empty()) options.label = find_class(model, label_);
    if (!target_.empty()) {
      if (is_text) detail::fail("a text model takes no --target; give the next token as --label");
      if (std::ssize(target_) != model.output_shape().size()) {
        detail::fail("--target needs one number for each of the {} outputs, got {}",
                     model.output_shape().size(), target_.size());
      }
      options.target = Tensor(batch_of(1, model.output_shape()), target_);
    }
    if (!model.frozen()) return Recording(*model.network(), sample, options);
    if (!frozen_learns) return Recording(*model.frozen(), sample);
    options.learning_rate =
        learning_rate_.value_or(detail::usual_rate_for(detail::graph_of(*model.frozen())) / 1e6);
    return Recording(*model.frozen(), sample, options);
  });
  origin_ = is_text ? origin_of_text() : sample_.origin(sample_path);
  detail::set_origin(recording, origin_);
  const bool aims = !label_.empty() || !target_.empty() || learning_rate_;
  if (is_text && !frozen_learns && aims) {
    warn(
        "the page of a text model has no backward pass, so --label and --lr do nothing; use tiny "
        "step");
  } else if (model.frozen() && !frozen_learns && aims) {
    warn(
        "the page of a frozen model has no backward pass, so --label, --target and --lr do "
        "nothing; use tiny step, or the "
        "model that it was made from");
  }
  if (!is_text) sample_.note(model, sample_path);
  return recording;
}

}  // namespace tiny::command
