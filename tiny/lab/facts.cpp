#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/pixels.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

std::string_view what_it_takes(const Model& model) {
  const ModelInfo& info = model.info();
  if (info.task == Task::generate) return "text";
  if (info.recipe.sound) return "sound";
  if (info.prepare == Preparation::digits) return "digits";
  const Shape input = model.input_shape();
  const bool is_picture = detail::is_picture(input) && (input.channels == 1 || input.channels == 3);
  return is_picture && detail::columns_in_role(info.recipe, ColumnRole::input).empty() ? "pictures"
                                                                                       : "rows";
}

bool has_weights(const Model& model) try {
  model.require_weights();
  return true;
} catch (const Error&) {
  return false;
}

class Facts : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", path_, "A model or a network file")->required();
  }

  Status run(bool) override {
    const Model model(open_description(path_), path_);
    const ModelInfo& info = model.info();
    const Shape input = model.input_shape();
    const SoundFeatures sound = info.recipe.sound.value_or(SoundFeatures{});
    print_json({{"task", detail::name_of(info.task, detail::task_names)},
                {"takes", what_it_takes(model)},
                {"input", {input.channels, input.height, input.width}},
                {"frozen", model.frozen() != nullptr},
                {"has_weights", has_weights(model)},
                {"has_ranges", model.has_ranges()},
                {"needs_pixels", info.pixels == detail::unknown_pixels},
                {"sample_rate", sound.sample_rate},
                {"window", sound.samples}});
    return Status::done;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> make_facts() { return std::make_unique<Facts>(); }

}  // namespace tiny::lab
