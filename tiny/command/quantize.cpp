#include "../files/disk.h"
#include "../files/save.h"
#include "any_model.h"
#include "calibration_flags.h"
#include "command.h"
#include "json.h"
#include "paths.h"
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
    arguments.heading("Calibration");
    arguments.text("--data", "PATH", data_, "Take new ranges from this data, not from training");
    calibration_.declare(arguments);
  }

  Status run(bool json) override {
    if (data_.empty() && calibration_.are_given()) {
      throw UsageError("--method, --percentile and --samples are for calibration; add --data");
    }
    Model model = Model::load(model_);
    Network* network = model.network();
    if (!network) detail::fail("{}: it is frozen already; give the model it was made from", model_);
    check_model_path(out_);
    network->set_precision(precision_.applied_to(network->precision()));

    const int calibrated = data_.empty() ? 0 : calibration_.calibrate(*network, data_);
    if (!model.has_ranges()) {
      detail::fail("{}: it has no ranges yet; add --data to calibrate it", model_);
    }
    save(detail::about(model_, [&] { return freeze(*network); }), out_);

    if (json) {
      print_json({{"file", out_}, {"bytes", bytes_in(out_)}, {"calibration_samples", calibrated}});
    } else {
      fmt::print("Saved {}: frozen, {}, with the ranges {}\n", printable(out_),
                 counted(bytes_in(out_), "byte"),
                 calibrated > 0 ? "of " + counted(calibrated, "sample") : "that it had");
    }
    return Status::done;
  }

 private:
  std::string model_, out_, data_;
  PrecisionFlags precision_;
  CalibrationFlags calibration_;
};

}  // namespace

std::unique_ptr<Command> make_quantize() { return std::make_unique<Quantize>(); }

}  // namespace tiny::command
