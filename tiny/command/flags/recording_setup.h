#pragma once

#include "../../explain/recording.h"
#include "sample_flags.h"

namespace tiny::command {

// What `step` and `explore` share: a model, one sample, and what the backward pass aims at.
class RecordingSetup {
 public:
  std::string model_path, sample_path;

  void declare_files(CLI::App& app);
  void declare_options(CLI::App& app);
  // A frozen model gets a backward pass only if it learns.
  Recording record(bool frozen_learns = false);

 private:
  SampleFlags sample_;
  std::string label_;
  std::vector<float> target_;
  std::optional<double> learning_rate_;
};

}  // namespace tiny::command
