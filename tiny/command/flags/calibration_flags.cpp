#include "../../data/reading.h"
#include "../../training/check.h"
#include "../../training/names.h"
#include "test_data.h"
#include "values.h"

namespace tiny::command {
namespace {

// The training split with its labels or targets. It is empty if the data has no such split.
Dataset labelled_training_split(const Model& model, const std::string& path, LoadOptions options) {
  const Task task = model.info().task;
  if (task == Task::reconstruct || task == Task::generate) return {};  // these need no labels
  options.test_only = false;
  try {
    Data data = load_data(path, options);
    detail::check_data(data, model.input_shape(), detail::answer_shape(model), task);
    return std::move(data.train);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

// Calibration uses the training split, so that the test split can still judge the result.
Data open_calibration_data(const Model& model, const std::string& path, const TableFlags& flags,
                           const TestData* test, bool wants_labels) {
  const std::string file = path.empty() ? bundled_sample() : path;
  const LoadOptions options = flags.applied_to(model.load_options());
  Data data;
  if (test && test->as_in_training) {
    data.train = test->as_in_training->train;
  } else if (test && wants_labels) {
    data.train = labelled_training_split(model, file, options);
  }
  if (data.train.empty()) data = detail::load_to_calibrate(file, options);
  detail::check_inputs(data.train, model.input_shape(), file);
  data.train_file = file;
  return data;
}

void CalibrationFlags::declare(CLI::App& app) {
  add_choice<CalibrationMethod>(
      app, "--method", method_, detail::calibration_names,
      "Clip nothing, clip a fixed share, or minimize the error\n(minmax; percentile for a text)");
  add_real(app, "--percentile", percentile_, 50.1, 100,
           "Keep this percentage of the values in the range (99.99)");
  add_integer(app, "--samples", samples_, 1, INT32_MAX, "How many samples to calibrate on (2048)");
}

FreezeOptions CalibrationFlags::options() const {
  if (percentile_ && method_ && method_ != CalibrationMethod::percentile) {
    throw UsageError("--percentile is for --method percentile; leave one of them out");
  }
  return {method_, percentile_, samples_.value_or(FreezeOptions().samples)};
}

}  // namespace tiny::command
