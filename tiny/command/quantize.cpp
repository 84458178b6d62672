#include "../files/disk.h"
#include "../files/save.h"
#include "../training/calibrate.h"
#include "../training/names.h"
#include "command.h"
#include "inputs.h"
#include "json.h"
#include "precision_flags.h"
#include "terminal.h"

namespace tiny::command {
namespace {

// 0 for what is no plain file, such as /dev/null.
int64_t bytes_in(const std::string& path) {
  return std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
}

class Quantize : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_, "A trained model, in any arithmetic");
    arguments.text("--out", "FROZEN", out_, "The file to write, .tiny or .json").required = true;
    precision_.declare_for_freezing(arguments);
    arguments.heading("Calibration (defaults in parentheses)");
    arguments.text("--data", "PATH", data_, "Take new ranges from this data, not from training");
    arguments.choice<CalibrationMethod>("--method", method_, detail::calibration_names,
                                        "Clip nothing, a share, or for least error (minmax)");
    arguments.real("--percentile", percentile_, 50.1, 100, "What percentile keeps (99.99)");
    arguments.integer("--samples", samples_, 1, INT32_MAX, "How many samples to look at (2048)");
  }

  Status run(bool json) override {
    if (data_.empty() && (method_ || percentile_ || samples_)) {
      throw UsageError("--method, --percentile and --samples are for calibration; add --data");
    }
    Model model = Model::load(model_);
    Network* network = model.network();
    if (!network) detail::fail("{}: it is frozen already; give the model it was made from", model_);
    check_model_path(out_);
    network->set_precision(precision_.applied_to(network->precision()));

    const int calibrated = data_.empty() ? 0 : calibrate_on_data(*network);
    if (!network->range("input")) {
      detail::fail("{}: it has no ranges yet; add --data to calibrate it", model_);
    }
    save(detail::about(model_, [&] { return freeze(*network); }), out_);

    if (json) {
      print_json({{"model", out_}, {"bytes", bytes_in(out_)}, {"calibration_samples", calibrated}});
    } else {
      fmt::print("Saved {}: frozen, {}, with the ranges {}\n", printable(out_),
                 counted(bytes_in(out_), "byte"),
                 calibrated > 0 ? "of " + counted(calibrated, "sample") : "that it had");
    }
    return Status::done;
  }

 private:
  // Returns how many samples it used.
  int calibrate_on_data(Network& network) const {
    CalibrationOptions options;
    options.method = method_.value_or(percentile_ ? CalibrationMethod::percentile : options.method);
    options.percentile = percentile_.value_or(options.percentile);
    options.samples = samples_.value_or(options.samples);

    const Dataset samples = load_samples_for(network);
    detail::about(data_, [&] { calibrate(network, samples, options); });
    return std::min(options.samples, samples.size());
  }

  // The training split if there is one, so that the test split can still judge the result.
  Dataset load_samples_for(const Network& network) const {
    LoadOptions options = {.input = network.input_shape(), .model = network.info()};
    if (options.model.task == Task::classify)
      options.model.task = Task::reconstruct;  // no labels needed
    try {
      return load_data(data_, options).train;
    } catch (const Error& error) {
      options.test_only = true;
      Dataset test = load_data(data_, options).test;
      note(fmt::format("Calibrating on test data ({}).", error.what()));
      return test;
    }
  }

  std::string model_, out_, data_;
  PrecisionFlags precision_;
  std::optional<CalibrationMethod> method_;
  std::optional<double> percentile_;
  std::optional<int> samples_;
};

}  // namespace

std::unique_ptr<Command> make_quantize() { return std::make_unique<Quantize>(); }

}  // namespace tiny::command
