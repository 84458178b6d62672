#pragma once

#include <variant>

#include "../../../layers/describe/catalog.h"
#include "../../training/train.h"
#include "arguments.h"
#include "data_flags.h"
#include "precision_flags.h"

namespace tiny::command {

// The half of `tiny train` that comes before training. The network and the data depend on each
// other: a preset takes its shape from the data, and the data is fitted to a network file's.
class TrainSetup {
 public:
  std::string net, data_path;
  std::optional<int64_t> seed;

  void declare_data(Arguments& arguments);
  void declare_network(Arguments& arguments);

  struct Result {
    std::variant<Network, FrozenModel> model;  // the second learns in integers
    Data data;
    bool found_digits;  // `--prepare auto` chose MNIST's clean-up
    ScalingRule scaling;
  };
  // `resumed` is a checkpoint of format version 1 that is to go on, with the data as it had it.
  Result load(const std::optional<ModelDescription>& resumed) const;

 private:
  ModelDescription with_flags(ModelDescription description) const;
  Result load_frozen_model(ModelDescription description) const;
  LoadOptions load_options(std::optional<Shape> input, const ModelInfo& info, int outputs) const;
  // Returns whether it chose MNIST's clean-up.
  bool choose_preparation(const ModelDescription& description, const Data& data,
                          ModelInfo& info) const;
  void apply_limit(Data& data) const;
  std::vector<std::string> fixed_layers() const;
  Network make_network(const ModelDescription& description) const;

  std::optional<int> limit_;
  double hold_out_ = LoadOptions().hold_out;
  std::optional<Prepare> prepare_;
  std::optional<Shape> input_;
  std::optional<Task> task_;
  std::optional<Initializer> init_;
  std::string fixed_, pixels_;
  std::optional<double> room_;
  PrecisionFlags precision_;
  TableFlags table_;
  std::optional<ScalingRule> scaling_rule_;
  ScalingFlags scaling_;
};

}  // namespace tiny::command
