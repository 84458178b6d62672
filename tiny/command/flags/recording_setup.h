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

  // For the heading of a page, after `record`.
  std::string sample_name() const { return origin_.name(); }

 private:
  Tensor read_text(const Model& model) const;
  detail::SampleOrigin origin_of_text() const;

  SampleFlags sample_;
  detail::SampleOrigin origin_;
  std::optional<std::string> prompt_;
  std::optional<int> length_;
  std::string label_;
  std::vector<float> target_;
  std::optional<double> learning_rate_;
};

}  // namespace tiny::command
