#include "recording_setup.h"

#include <algorithm>

#include "../../explain/answers.h"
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
  std::vector<std::string> names(detail::answer_shape(model).size());
  for (int i = 0; i < std::ssize(names); ++i) names[i] = detail::class_name(model.info(), i);
  const bool is_name = std::find(names.begin(), names.end(), label) != names.end();
  for (int i = 0; i < std::ssize(names); ++i) {
    if (label == (is_name ? names[i] : std::to_string(i))) return i;
  }
  detail::fail_unknown("label", label, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace

void RecordingSetup::declare_files(CLI::App& app) {
  app.add_option("MODEL", model_path, "A trained or frozen model; it is run in int8")->required();
  app.add_option("PICTURE", sample_path, "A picture, or a file of samples")->required();
}

void RecordingSetup::declare_options(CLI::App& app) {
  sample_.declare(app);
  app.option_defaults()->group("The backward pass");
  app.add_option("--label", label_, "The right class's name or number (the model's answer)")
      ->type_name("CLASS");
  add_reals(app, "--target", target_, -1e30, 1e30, "The right outputs, in place of a label");
  add_real(app, "--lr", learning_rate_, 1e-38, 1e38,
           "Learning rate of the one step (0.02; 0.005 if frozen)");
}

Recording RecordingSetup::record(bool frozen_learns) {
  Model model = Model::load(model_path, sample_.pixels());
  const Tensor sample = sample_.read(model, sample_path);

  Recording recording = detail::about(model_path, [&] {
    RecordingOptions options;
    options.learning_rate = learning_rate_.value_or(options.learning_rate);
    if (!label_.empty()) options.label = find_class(model, label_);
    if (!target_.empty()) {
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
  if (model.frozen() && !frozen_learns && (!label_.empty() || !target_.empty() || learning_rate_)) {
    warn(
        "the page of a frozen model has no backward pass, so --label, --target and --lr do "
        "nothing; use tiny step, or the "
        "model that it was made from");
  }
  sample_.note(model, sample_path);
  return recording;
}

}  // namespace tiny::command
