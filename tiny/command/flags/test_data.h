// The samples that a trained model is scored and calibrated on.
#pragma once

#include <optional>

#include "../../exchange/freezing.h"
#include "any_model.h"
#include "data_flags.h"

namespace tiny::command {

// The samples that a model is scored on.
struct TestData : Data {
  bool was_trained_on = false;
  std::optional<Data> as_in_training = {};  // its splits, if a share of it was held out then
};

// `path` is the value of --data.
TestData open_test_data(const Model& model, const std::string& path, const TableFlags& flags);

// Calls note_data. It also warns if the model was trained on these samples, or if they lie far
// outside the range of its input.
void note_test_data(const Model& model, const std::string& path, const TestData& data);

// The flags that say how a network gets new ranges from data.
class CalibrationFlags {
 public:
  void declare(CLI::App& app);
  bool are_given() const { return method_ || percentile_ || samples_; }
  bool names_method() const { return method_.has_value(); }
  FreezeOptions options() const;

 private:
  std::optional<CalibrationMethod> method_;
  std::optional<double> percentile_;
  std::optional<int> samples_;
};

// Loads the samples to calibrate on, as the `train` split. `path` is the value of --data. `test` is
// the same data's test split, or null if that could not be read. Labels are needed only to
// choose by a score. With `wants_labels`, they are read if the training samples have them.
Data open_calibration_data(const Model& model, const std::string& path, const TableFlags& flags,
                           const TestData* test = nullptr, bool wants_labels = false);

}  // namespace tiny::command
