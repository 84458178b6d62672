#include "inputs.h"

#include <algorithm>

#include "../files/disk.h"
#include "../files/save.h"
#include "../presets.h"
#include "foreign.h"
#include "terminal.h"

namespace tiny::command {

using detail::about;
using detail::fail;

bool is_preset(const std::string& name) {
  const auto names = preset_names();
  if (std::find(names.begin(), names.end(), name) != names.end()) return true;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name)) {
    detail::fail_unknown("preset or file", name, names);
  }
  return false;
}

Model::Model(const ModelDescription& description, std::string name)
    : name_(std::move(name)), model_(about(name_, [&]() -> decltype(model_) {
        if (description.layers.empty()) fail("it has no layers; add some");
        if (description.frozen) return FrozenModel(description);
        return Network(description);
      })) {}

Model Model::load(const std::string& path) {
  const ModelDescription description = open_description(path);
  Model model(description, path);
  if (model.frozen()) return model;
  const std::vector<LayerSummary> layers = model.layers();
  for (size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].parameters > 0 && description.layers[i].arrays.empty()) {
      fail("{}: layer {} has no weights; make a model from it with tiny train", path,
           layers[i].name);
    }
  }
  return model;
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
  return about(name_, [&] { return frozen() ? frozen()->run(input) : network()->forward(input); });
}

Evaluation Model::evaluate(const Dataset& data, int batch_size) {
  return about(name_, [&] {
    return std::visit([&](auto& model) { return tiny::evaluate(model, data, batch_size); }, model_);
  });
}

Shape Model::input_shape() const {
  return std::visit([](const auto& model) { return model.input_shape(); }, model_);
}

Shape Model::output_shape() const {
  return std::visit([](const auto& model) { return model.output_shape(); }, model_);
}

const ModelInfo& Model::info() const {
  return frozen() ? frozen()->info() : std::get<Network>(model_).info();
}

std::vector<LayerSummary> Model::layers() const {
  return std::visit([](const auto& model) { return model.layers(); }, model_);
}

ModelDescription Model::describe() const {
  return std::visit([](const auto& model) { return model.describe(); }, model_);
}

std::string Model::class_name(int index) const {
  return index < std::ssize(info().classes) ? info().classes[index] : std::to_string(index);
}

Data open_data(const std::string& path, const LoadOptions& options) {
  return load_data(path.empty() ? bundled_sample() : path, options);
}

void note_data(const std::string& path, const Data& data) {
  if (path.empty()) note("Using the bundled sample of MNIST; --data names other data.");
  for (const std::string& remark : data.notes) note("Note: " + remark + ".");
}

void check_page_path(const std::string& path) {
  const std::string extension = detail::extension_of(path);
  if (extension != ".html" && extension != ".htm")
    fail("{}: a page's name must end in .html", path);
  detail::check_writable(path);
}

void check_model_path(const std::string& path) {
  const std::string extension = detail::extension_of(path);
  if (extension == ".onnx" || extension == ".c") {
    fail("{}: a model is saved as .tiny or .json; export that with tiny convert", path);
  }
  detail::check_writable(path);
}

}  // namespace tiny::command
