#include "calibration_flags.h"

#include "../files/disk.h"
#include "../training/names.h"
#include "paths.h"
#include "terminal.h"

namespace tiny::command {
namespace {

// The training split if there is one, so that the test split can still judge the result.
Dataset calibration_samples(const Network& network, const std::string& path) {
  LoadOptions options = {.input = network.input_shape(), .model = network.info()};
  Task& task = options.model.task;
  if (task == Task::classify) task = Task::reconstruct;  // so that labels may be missing
  try {
    return open_data(path, options).train;
  } catch (const Error& error) {
    options.test_only = true;
    Dataset test = open_data(path, options).test;
    note(fmt::format("Calibrating on test data ({}).", error.what()));
    return test;
  }
}

}  // namespace

void CalibrationFlags::declare(Arguments& arguments) {
  arguments.choice<CalibrationMethod>("--method", method_, detail::calibration_names,
                                      "Clip nothing, a share, or for least error (minmax)");
  arguments.real("--percentile", percentile_, 50.1, 100, "That method, and what it keeps (99.99)");
  arguments.integer("--samples", samples_, 1, INT32_MAX, "How many samples to look at (2048)");
}

int CalibrationFlags::calibrate(Network& network, const std::string& data_path) const {
  CalibrationOptions options;
  options.method = method_.value_or(percentile_ ? CalibrationMethod::percentile : options.method);
  options.percentile = percentile_.value_or(options.percentile);
  options.samples = samples_.value_or(options.samples);
  if (percentile_ && options.method != CalibrationMethod::percentile) {
    throw UsageError("--percentile is for --method percentile; leave one of them out");
  }
  const Dataset samples = calibration_samples(network, data_path);
  detail::about(data_path.empty() ? bundled_sample() : data_path,
                [&] { tiny::calibrate(network, samples, options); });
  return std::min(options.samples, samples.size());
}

}  // namespace tiny::command
