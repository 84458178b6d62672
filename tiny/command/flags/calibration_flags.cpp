#include "../../data/reading.h"
#include "../../training/check.h"
#include "../../training/names.h"
#include "test_data.h"
#include "values.h"

namespace tiny::command {

// Calibration uses the training split, so that the test split can still judge the result.
Data open_calibration_data(const Model& model, const std::string& path, const TableFlags& flags,
                           const TestData* test) {
  const std::string file = path.empty() ? bundled_sample() : path;
  Data data = test && test->as_in_training
                  ? Data{.train = test->as_in_training->train}
                  : detail::load_to_calibrate(file, flags.applied_to(model.load_options()));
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
