#pragma once

#include <variant>

#include "../../../layers/describe/catalog.h"
#include "../../training/train.h"
#include "app.h"
#include "data_flags.h"
#include "precision_flags.h"

namespace tiny::command {

// The half of `tiny train` that comes before training. The network and the data depend on each
// other: a preset takes its shape from the data, and the data is fitted to a network file's.
class TrainSetup {
 public:
  std::string net, data_path;
  std::optional<int64_t> seed;

  void declare_data(CLI::App& app);
  void declare_network(CLI::App& app);

  struct Result {
    std::variant<Network, FrozenModel> model;  // the second learns in integers
    Data data;
    ScalingRule scaling;
  };
  // If a checkpoint is to be resumed, the data is read as it was for that.
  Result load(const std::optional<ModelDescription>& resumed) const;

  // Throws if writing the trained model to `out` would lose an input.
  void check_output(const std::string& out) const;

 private:
  ModelDescription with_flags(ModelDescription description) const;
  FrozenModel make_frozen_model(const ModelDescription& description) const;
  Data read_data(LoadOptions options, const std::optional<ModelDescription>& resumed) const;
  std::vector<std::string> fixed_layers() const;
  Network make_network(const ModelDescription& description) const;

  std::optional<int> limit_;
  double hold_out_ = LoadOptions().hold_out;
  std::optional<Prepare> prepare_;
  std::optional<Shape> input_;
  std::optional<Task> task_;
  std::optional<Initializer> init_;
  std::string fixed_, pixels_, features_;
  std::optional<double> room_;
  PrecisionFlags precision_;
  TableFlags table_;
  ScalingRule scaling_rule_ = ScalingRule::automatic;
  ScalingFlags scaling_;
};

}  // namespace tiny::command
