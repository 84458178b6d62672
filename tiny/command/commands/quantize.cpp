#include "../../exchange/freezing.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../files/save.h"
#include "../flags/data_flags.h"
#include "../flags/precision_flags.h"
#include "../flags/test_data.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

// Returns 0 if the path is not a regular file, such as /dev/null.
int64_t bytes_in(const std::string& path) {
  return std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
}

Json score_as_json(const FreezeScore& score, Task task) {
  const auto figure = [&](const Evaluation& one) { return detail::score_value(one, task); };
  return {{"samples", score.before.samples},
          {"labelled", score.has_labels},
          {detail::score_name(task),
           {{"before", figure(score.before)}, {"frozen", figure(score.frozen)}}},
          {"fell", score.fell}};
}

class Quantize : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_, "A trained model, in any arithmetic")->required();
    app.add_option("--out", out_, "The file to write, .tiny or .json")
        ->type_name("FROZEN")
        ->required();
    precision_.declare_for_freezing(app);
    add_integer(app, "--flash", flash_, 1, INT32_MAX,
                "Give weights fewer bits until the C code fits N bytes");
    app.option_defaults()->group("Calibration");
    app.add_option("--data", data_, "Take new ranges from it, and score before and after")
        ->type_name("PATH");
    table_.declare(app);
    declare_pixels(app, pixels_);
    calibration_.declare(app);
  }

  Status run(bool json) override {
    if (data_.empty() && calibration_.are_given()) {
      throw UsageError("--method, --percentile and --samples are for calibration; add --data");
    }
    Model model = Model::load(model_, pixels_);
    Network* network = model.network();
    if (!network) detail::fail("{}: it is frozen already; give the model it was made from", model_);
    check_model_path(out_, data_);
    detail::check_not_replaced(model_, out_, "the model's float weights with frozen ones");
    FreezeOptions options = calibration_.options();
    options.flash = flash_;
    options.adjust = [&](Network& copy) { precision_.apply_to(copy, flash_.has_value()); };
    const Data data = data_.empty() ? Data() : open_splits(model);
    const FreezeResult result =
        detail::about(model_, [&] { return freeze(*network, data, options); });
    save(result.model, out_);

    json ? print_json(as_json(result)) : print_words(result);
    say_notes(remarks_);
    say_notes(result.notes);
    return Status::done;
  }

 private:
  Json as_json(const FreezeResult& result) const {
    Json json = {{"file", out_},
                 {"bytes", bytes_in(out_)},
                 {"calibration_samples", result.calibration_samples}};
    if (result.score) json["score"] = score_as_json(*result.score, result.model.info().task);
    if (flash_) json["flash_bytes"] = result.flash_bytes;
    for (const WeightWidth& width : result.widths) json["weight_bits"][width.layer] = width.bits;
    return json;
  }

  void print_words(const FreezeResult& result) const {
    if (flash_) {
      Table rows = {{"layer", "bits", "bytes", "noise"}};
      for (const WeightWidth& width : result.widths) {
        rows.push_back({width.layer, std::to_string(width.bits), with_commas(width.bytes),
                        fmt::format("{:.2f}%", 100 * width.noise)});
      }
      print_table(rows, 1);
      fmt::print(
          "Noise: what that width alone adds to the output, as a share of its variance.\n"
          "As C it takes up to {} of {} bytes of flash.\n\n",
          with_commas(result.flash_bytes), with_commas(*flash_));
    }
    const int calibrated = result.calibration_samples;
    fmt::print("Saved {}: frozen, {}, with the ranges {}\n", printable(out_),
               counted(bytes_in(out_), "byte"),
               calibrated > 0 ? "of " + counted(calibrated, "sample") : "that it had");
    if (result.score) fmt::print("Score: {}\n", result.score->text);
  }

  // Labels are only for scoring, so data whose labels cannot be read still calibrates.
  std::optional<TestData> open_labelled(const Model& model) {
    try {
      return open_test_data(model, data_, table_);
    } catch (const Error& error) {
      remarks_.push_back({"it is scored without labels (", error.message(), ")"});
      return std::nullopt;
    }
  }

  // The samples to calibrate on, and those to score on.
  Data open_splits(const Model& model) {
    if (model.info().task == Task::generate) return open_calibration_data(model, data_, table_);
    std::optional<TestData> test = open_labelled(model);
    if (test && test->as_in_training) return std::move(*test->as_in_training);
    Data data = open_calibration_data(model, data_, table_, test ? &*test : nullptr,
                                      flash_ || calibration_.names_method());
    remarks_.insert(remarks_.end(), data.notes.begin(), data.notes.end());
    if (test && test->was_trained_on) {
      remarks_.emplace_back("the score includes the training samples");
    }
    data.test = test ? std::move(test->test) : Dataset();
    return data;
  }

  std::string model_, pixels_, out_, data_;
  TableFlags table_;
  PrecisionFlags precision_;
  CalibrationFlags calibration_;
  std::optional<int64_t> flash_;

  std::vector<Message> remarks_;  // printed at the end, so that an error is the only line
};

}  // namespace

std::unique_ptr<Command> make_quantize() { return std::make_unique<Quantize>(); }

}  // namespace tiny::command
