// What the commands' arguments name: networks, models, data, and the file to write.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "../data/load.h"
#include "../frozen.h"
#include "../network.h"
#include "../training/evaluate.h"

namespace tiny::command {

// True for a preset's name, and false for a file. Throws for a bare word that is neither.
bool is_preset(const std::string& name);

// A model of either kind, for the commands that do not mind which they get.
class Model {
 public:
  // `name` is for messages. Layers that come without weights get fresh ones.
  Model(const ModelDescription& description, std::string name);
  // From a model file. Throws for a network that has not been trained.
  static Model load(const std::string& path);

  // For all layers, also those that have an arithmetic of their own.
  void set_arithmetic(Arithmetic arithmetic);
  std::string arithmetic() const;  // as a word

  Tensor run(const Tensor& input);
  Evaluation evaluate(const Dataset& data, int batch_size);

  Shape input_shape() const;
  Shape output_shape() const;
  const ModelInfo& info() const;
  std::vector<LayerSummary> layers() const;
  ModelDescription describe() const;
  std::string class_name(int index) const;

  // Null for the other kind.
  Network* network() { return std::get_if<Network>(&model_); }
  const FrozenModel* frozen() const { return std::get_if<FrozenModel>(&model_); }

 private:
  std::string name_;
  std::variant<Network, FrozenModel> model_;
};

// The value of --data, or the bundled sample where that is empty.
Data open_data(const std::string& path, const LoadOptions& options);
// Says where the data came from. Call it once nothing can go wrong any more, so that an error stays
// the only line.
void note_data(const std::string& path, const Data& data);

// Throws unless a model can be saved there.
void check_model_path(const std::string& path);
// The same for a page. Its name must end in .html, so that a slip cannot replace a model.
void check_page_path(const std::string& path);

}  // namespace tiny::command
