#include "recording_setup.h"

#include <algorithm>

#include "../data/load.h"
#include "../explain/answers.h"
#include "../files/disk.h"
#include "any_model.h"

namespace tiny::command {
namespace {

// By its name or, if no class has that name, by its number.
int find_class(const Model& model, const std::string& label) {
  std::vector<std::string> names(model.output_shape().size());
  for (int i = 0; i < std::ssize(names); ++i) names[i] = detail::class_name(model.info(), i);
  const bool is_name = std::find(names.begin(), names.end(), label) != names.end();
  for (int i = 0; i < std::ssize(names); ++i) {
    if (label == (is_name ? names[i] : std::to_string(i))) return i;
  }
  detail::fail_unknown("label", label, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace

void RecordingSetup::declare_files(Arguments& arguments) {
  arguments.positional("MODEL", model_path, "A trained or frozen model; it is run in int8");
  arguments.positional("PICTURE", sample_path, "A picture, or a file of samples");
}

void RecordingSetup::declare_options(Arguments& arguments) {
  arguments.integer("--index", index_, 0, INT32_MAX, "Which sample of the file (0)");
  arguments.choice<Prepare>("--prepare", prepare_, prepare_names,
                            "How a picture is fitted (as in training)");
  arguments.heading("Backward");
  arguments.text("--label", "CLASS", label_,
                 "The right class's name or number (the model's answer)");
  arguments.add({"--target", "X,...", "Or the right outputs, as regression needs",
                 [this](const std::string& text) {
                   target_.clear();
                   for (const std::string& part : split_at(text, ",")) {
                     target_.push_back(static_cast<float>(parse_real(part, -1e30, 1e30)));
                   }
                 }});
  arguments.real("--lr", learning_rate_, 1e-38, 1e38, "For one step of gradient descent (0.02)");
}

Recording RecordingSetup::record() const {
  Model model = Model::load(model_path);
  const ModelInfo info = overridden(model.info(), prepare_);
  const Dataset samples = load_samples(sample_path, model.input_shape(), info);
  if (index_ >= samples.size()) {
    detail::fail("{}: there is no sample {}; --index is 0 to {}", sample_path, index_,
                 samples.size() - 1);
  }
  Batch batch;
  samples.gather({&index_, 1}, batch, info.pixel_divisor);

  return detail::about(model_path, [&] {
    RecordingOptions options{.learning_rate = learning_rate_};
    if (!label_.empty()) options.label = find_class(model, label_);
    if (!target_.empty()) {
      if (std::ssize(target_) != model.output_shape().size()) {
        detail::fail("--target needs one number for each of the {} outputs, got {}",
                     model.output_shape().size(), target_.size());
      }
      options.target = Tensor(batch_of(1, model.output_shape()), target_);
    }
    return model.frozen() ? Recording(*model.frozen(), batch.images)
                          : Recording(*model.network(), batch.images, options);
  });
}

}  // namespace tiny::command
