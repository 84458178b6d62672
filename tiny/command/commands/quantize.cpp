#include <numeric>

#include "../../../kernels/base/random.h"
#include "../../exchange/c/fit.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../files/save.h"
#include "../../model/scaling.h"
#include "../../model/text.h"
#include "../../training/learn_scaling.h"
#include "../../training/ranges.h"
#include "../flags/data_flags.h"
#include "../flags/precision_flags.h"
#include "../flags/test_data.h"
#include "../terminal/terminal.h"
#include "command.h"
#include "freezing_check.h"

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
    arguments.integer("--flash", flash_, 1, INT32_MAX,
                      "Narrow the weights until its C fits this many bytes");
    arguments.heading("Calibration");
    arguments.text("--data", "PATH", data_, "Take new ranges from it, and score before and after");
    table_.declare(arguments);
    declare_pixels(arguments, pixels_);
    calibration_.declare(arguments);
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
    if (data_.empty() && !model.has_ranges()) {
      detail::fail("{}: it has no ranges yet; add --data to calibrate it", model_);
    }
    const FrozenModel frozen = data_.empty() ? frozen_from(*network) : calibrate_and_check(model);
    save(frozen, out_);

    if (json) {
      Json result = {
          {"file", out_}, {"bytes", bytes_in(out_)}, {"calibration_samples", calibrated_}};
      if (check_) result["score"] = check_->as_json();
      if (fit_) result["flash_bytes"] = fit_->flash;
      for (size_t i = 0; fit_ && i < fit_->widths.size(); ++i) {
        result["weight_bits"][fit_->widths[i].layer] = fit_->widths[i].bits;
      }
      print_json(result);
    } else {
      if (fit_) print_fit();
      fmt::print("Saved {}: frozen, {}, with the ranges {}\n", printable(out_),
                 counted(bytes_in(out_), "byte"),
                 calibrated_ > 0 ? "of " + counted(calibrated_, "sample") : "that it had");
      if (check_) fmt::print("Score: {}\n", check_->in_words());
    }
    say_notes(remarks_);
    return Status::done;
  }

 private:
  FrozenModel frozen_from(Network network, const Data* data = nullptr) {
    precision_.apply_to(network);
    if (data) calibrated_ = calibration_.calibrate(network, *data);
    return detail::about(model_, [&] {
      if (!flash_) return freeze(network);
      return fit_.emplace(detail::c::fit_to_flash(network, *flash_, trial_inputs(network, data)))
          .model;
    });
  }

  // On which the widths are judged.
  Tensor trial_inputs(const Network& network, const Data* data) {
    const Shape shape = network.input_shape();
    const int count = std::clamp(1'000'000 / shape.size(), 16, 512);
    const bool reads_digits =
        network.info().prepare == Preparation::digits && shape == Shape{1, 28, 28};
    if (data || reads_digits) {
      const Dataset samples = detail::draw_samples(
          data ? data->train : load_data(bundled_sample()).train, count, false);
      std::vector<int> all(samples.size());
      std::iota(all.begin(), all.end(), 0);
      Batch batch;
      samples.gather(all, batch, network.info().pixel_divisor, network.info().pixels);
      return batch.images;
    }
    add_warning("the widths are judged on random inputs; add --data to judge them on real ones");
    const Quantization grid = detail::InputLimits(network).scaled.value_or(Quantization{});
    Random random;
    Tensor noise(batch_of(count, shape));
    for (int64_t i = 0; i < noise.size(); ++i) {
      const detail::Unit unit =
          detail::unit_of(network.info().recipe.input, shape, i % shape.size());
      noise[i] =
          static_cast<float>(unit.origin(grid) + unit.step(grid) * random.below(grid.max_code + 1));
    }
    return noise;
  }

  void print_fit() const {
    Table rows = {{"layer", "bits", "bytes", "noise"}};
    for (const detail::c::Width& width : fit_->widths) {
      rows.push_back({width.layer, std::to_string(width.bits), with_commas(width.bytes),
                      fmt::format("{:.2f}%", 100 * width.noise)});
    }
    print_table(rows, 1);
    fmt::print(
        "Noise: what that width alone adds to the output, as a share of its variance.\n"
        "As C it takes up to {} of {} bytes of flash.\n\n",
        with_commas(fit_->flash), with_commas(*flash_));
  }

  // Labels are only for scoring, so data whose labels cannot be read still calibrates.
  std::optional<TestData> open_labelled(const Model& model) {
    try {
      return open_test_data(model, data_, table_);
    } catch (const Error& error) {
      remarks_.push_back(fmt::format("it is scored without labels ({})", error.what()));
      return std::nullopt;
    }
  }

  FrozenModel calibrate_and_check(Model& model) {
    const std::optional<TestData> test = open_labelled(model);
    const Data data = open_calibration_data(model, data_, table_, test ? &*test : nullptr);
    remarks_.insert(remarks_.end(), data.notes.begin(), data.notes.end());
    if (test && test->was_trained_on) {
      remarks_.emplace_back("the score includes the training samples");
    }
    if (!model.has_ranges()) model.set_arithmetic(Arithmetic::float32);
    FreezingCheck& check = check_.emplace(model, test, data.train);

    const Network& network = *model.network();
    FrozenModel frozen = frozen_from(network, &data);
    if (!check.score(frozen)) return frozen;
    const auto coarse = detail::find_coarse_input(detail::InputLimits(frozen), data.train);
    // A model that tiny has trained with a recipe has the scaling that its user chose.
    const auto rescaled = coarse && !network.info().recipe.trained_on
                              ? detail::with_input_scaling(network, data.train)
                              : std::nullopt;
    if (rescaled) {
      add_warning(
          fmt::format("on one grid for all inputs it loses too much ({}), as {}; so its inputs are "
                      "now scaled, each by itself",
                      check.in_words(), *coarse));
      frozen = frozen_from(*rescaled, &data);
      if (!check.score(frozen)) return frozen;
    }
    add_warning(fmt::format(
        "freezing made the model worse: {}; {}", check.in_words(),
        coarse && !rescaled ? *coarse + detail::coarse_input_remedy : "tiny compare shows where"));
    return frozen;
  }

  void add_warning(const std::string& text) {
    remarks_.push_back(std::string(detail::data::warning_mark) + text);
  }

  std::string model_, pixels_, out_, data_;
  TableFlags table_;
  PrecisionFlags precision_;
  CalibrationFlags calibration_;

  std::optional<int64_t> flash_;

  std::optional<detail::c::Fit> fit_;
  int calibrated_ = 0;
  std::optional<FreezingCheck> check_;
  std::vector<std::string> remarks_;  // said at the end, so that an error stays the only line
};

}  // namespace

std::unique_ptr<Command> make_quantize() { return std::make_unique<Quantize>(); }

}  // namespace tiny::command
