#include "any_model.h"

#include <algorithm>

#include "../../data/reading.h"
#include "../../files/disk.h"
#include "../../model/pixels.h"
#include "../../model/presets.h"
#include "../../training/ranges.h"
#include "../terminal/terminal.h"
#include "values.h"

namespace tiny::command {
namespace {

using detail::about;
using detail::fail;

ModelDescription open_file(const std::string& path, const std::string& pixels,
                           std::optional<Shape> input = {}) {
  if (detail::foreign_format(path))
    return open_foreign(path, {.input = input, .pixels = pixels}).model;
  ModelDescription model = open_model_file(path).model;
  about(path, [&] { detail::set_pixels(model, pixels); });
  return model;
}

bool names_a_preset(const std::string& name) {
  const auto names = detail::all_preset_names();
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

detail::ModelFile open_model_file(const std::string& path) try {
  return detail::read_model_file(path);
} catch (const Error& error) {
  if (detail::extension_of(path) != ".bin" || !std::filesystem::exists(path)) throw;
  fail({error.message(), ". A checkpoint of llama2.c is read by tiny convert with --tokenizer"});
}

detail::ForeignModel open_foreign(const std::string& path, ImportOptions options) {
  std::vector<Message> notes;
  options.notes = &notes;
  const detail::Foreign format = detail::foreign_format(path).value_or(detail::Foreign::onnx);
  detail::ForeignModel opened = detail::open_foreign(format, path, options);
  for (const Message& remark : notes) note(remark);
  return opened;
}

void declare_pixels(CLI::App& app, std::string& pixels) {
  add_value(app, "--pixels", "0..1|-1..1|0..255|imagenet",
            "The pixel values that another tool's model was trained on",
            [&pixels](const std::string& text) {
              detail::pixel_ranges(text, 3);  // throws if the text is no range
              pixels = text;
            });
}

bool is_preset(const std::string& name) {
  if (names_a_preset(name)) return true;
  if (name.find_first_of("./\\") == std::string::npos && !std::filesystem::exists(name)) {
    detail::fail_unknown("preset or file", name, detail::all_preset_names());
  }
  return false;
}

ModelDescription open_description(const std::string& name, const std::string& pixels,
                                  std::optional<Shape> input) {
  if (!is_preset(name)) return open_file(name, pixels, input);
  ModelDescription model = preset(name);
  about(name, [&] { detail::set_pixels(model, pixels); });
  return model;
}

Model::Model(const ModelDescription& description, std::string name)
    : name_(std::move(name)), model_(about(name_, [&]() -> decltype(model_) {
        if (description.layers.empty()) fail("it has no layers; add some");
        if (description.frozen) return FrozenModel(description);
        return Network(description);
      })) {
  if (info().task == Task::reconstruct && output_shape().size() != input_shape().size()) {
    fail("{}: it cannot reconstruct samples of {}, as it gives {}; choose another task", name_,
         to_string(input_shape()), to_string(output_shape()));
  }
  const std::vector<LayerSummary> all = layers();
  for (size_t i = 0; i < all.size() && untrained_.empty(); ++i) {
    if (all[i].parameters > 0 && description.layers[i].arrays.empty()) untrained_ = all[i].name;
  }
  try {
    about(name_, [&] { detail::check_softmax(wiring_of(*this)); });
  } catch (const Error& error) {
    if (!has_ranges()) throw;
    warn(error.message());  // a model that tiny has trained and saved always opens
  }
}

// A preset has no weights and would be refused, so a file with a preset's name is used if it
// exists.
Model Model::load(const std::string& path, const std::string& pixels) {
  const bool means_preset = names_a_preset(path) && !std::filesystem::exists(path);
  Model model(means_preset ? preset(path) : open_file(path, pixels), path);
  model.require_weights();
  if (model.info().task == Task::classify && detail::answer_shape(model).size() == 1) {
    warn(path +
         ": it has one output and no sigmoid, so it knows only one class; convert it with --task "
         "classify to add a sigmoid, or with --task regress");
  }
  return model;
}

const detail::Wiring& wiring_of(const Model& model) {
  return *std::visit([](const auto& either) { return &detail::wiring_of(either); }, model.model_);
}

void Model::require_weights() const {
  if (untrained_.empty()) return;
  fail("{}: layer {} has no weights; make a model from it with tiny train", name_, untrained_);
}

bool Model::has_ranges() const { return frozen() || std::get<Network>(model_).range("input"); }

void Model::require_ranges() const {
  if (has_ranges() || !rounds_activations(std::get<Network>(model_).precision().arithmetic)) {
    return;
  }
  fail("{}: it has no ranges, so it runs only in float; calibrate it with tiny quantize --data",
       name_);
}

void Model::set_arithmetic(Arithmetic arithmetic) {
  if (Network* trainable = network()) {
    trainable->set_arithmetic(arithmetic);
    for (const LayerSummary& layer : layers()) trainable->set_arithmetic(layer.name, std::nullopt);
  } else if (arithmetic != Arithmetic::int8) {
    fail("{}: a frozen model runs only in int8; for {}, use the model that it was made from", name_,
         to_string(arithmetic));
  }
}

std::string Model::arithmetic() const {
  return to_string(frozen() ? Arithmetic::int8 : std::get<Network>(model_).precision().arithmetic);
}

Tensor Model::run(const Tensor& input) {
  require_ranges();
  return about(name_, [&] { return frozen() ? frozen()->run(input) : network()->forward(input); });
}

detail::Scores Model::score(const Dataset& data, std::optional<int> batch_size) {
  require_ranges();
  const int batch = batch_size.value_or(usual_batch());
  return about(name_, [&] {
    return std::visit([&](auto& model) { return detail::score_in_detail(model, data, batch); },
                      model_);
  });
}

int Model::usual_batch() const { return detail::samples_at_once(layers()); }

LoadOptions Model::load_options() const {
  return std::visit([](const auto& model) { return detail::load_options_for(model, true); },
                    model_);
}

detail::InputLimits Model::input_limits() const {
  return std::visit([](const auto& model) { return detail::InputLimits(model); }, model_);
}

const ModelInfo& Model::info() const {
  return frozen() ? frozen()->info() : std::get<Network>(model_).info();
}

ModelDescription Model::describe() const {
  return std::visit([](const auto& model) { return model.describe(); }, model_);
}

void warn_of_strays(const Model& model, const Dataset& samples, const std::string& file) {
  for (const Message& warning : detail::find_stray_samples(model.input_limits(), samples)) {
    warn({file, ": ", warning});
  }
}

}  // namespace tiny::command
