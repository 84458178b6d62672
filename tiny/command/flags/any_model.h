// What NET and MODEL name: a preset, a network file, or a model of any kind and format.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "../../data/load.h"
#include "../../exchange/foreign.h"
#include "../../explain/advice.h"
#include "../../explain/scores.h"
#include "../../files/model_file.h"
#include "../../model/model.h"
#include "../../training/check.h"
#include "app.h"

namespace tiny::command {

// True for a preset's name, and false for a file. Throws for a bare word that is neither.
bool is_preset(const std::string& name);

// Opens a preset, with MNIST's shape, or a .tiny, .json, .onnx or .tflite file. Here and below,
// `pixels` is the value of --pixels. `input` applies only to an .onnx or .tflite file.
ModelDescription open_description(const std::string& name, const std::string& pixels = {},
                                  std::optional<Shape> input = {});

// Reads a .tiny or .json file. If that fails for a .bin file, the error mentions --tokenizer.
detail::ModelFile open_model_file(const std::string& path);

// --pixels, for every command that reads another tool's picture model.
void declare_pixels(CLI::App& app, std::string& pixels);

// A Network or a FrozenModel, for the commands that accept both.
class Model {
 public:
  // `name` is for messages. Layers that come without weights get fresh ones.
  Model(const ModelDescription& description, std::string name);
  // From a model file. Throws for a network that has not been trained.
  static Model load(const std::string& path, const std::string& pixels = {});

  void require_weights() const;  // throws if some are fresh
  void require_ranges() const;   // unless it runs in float
  bool has_ranges() const;       // an imported float model has none, and nor has a fresh one

  // For all layers, also those that have an arithmetic of their own.
  void set_arithmetic(Arithmetic arithmetic);
  std::string arithmetic() const;  // as a word

  Tensor run(const Tensor& input);
  detail::Scores score(const Dataset& data, std::optional<int> batch_size = {});
  int usual_batch() const;

  LoadOptions load_options() const;  // for test data
  detail::InputLimits input_limits() const;

  Shape input_shape() const { return wiring_of(*this)[0].shape; }
  Shape output_shape() const { return wiring_of(*this).last().shape; }
  const ModelInfo& info() const;
  std::vector<LayerSummary> layers() const { return wiring_of(*this).summarize(); }
  ModelDescription describe() const;
  friend const detail::Wiring& wiring_of(const Model& model);

  // These return null if the model is of the other kind.
  Network* network() { return std::get_if<Network>(&model_); }
  const FrozenModel* frozen() const { return std::get_if<FrozenModel>(&model_); }

 private:
  std::string name_;
  std::string untrained_;  // the first layer that came without its weights
  std::variant<Network, FrozenModel> model_;
};

// Warns if samples from `file` lie far outside the range of the model's input.
void warn_of_strays(const Model& model, const Dataset& samples, const std::string& file);

// Calls detail::open_foreign, and prints its notes.
detail::ForeignModel open_foreign(const std::string& path, ImportOptions options);

}  // namespace tiny::command
