#include "../../explain/compare.h"

#include <cmath>

#include "../../../kernels/base/format.h"
#include "../../files/disk.h"
#include "../flags/precision_flags.h"
#include "../flags/test_data.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

using detail::LayerComparison;

// JSON has no infinity: a ratio without any noise becomes null.
Json json_of(const LayerComparison& layer) {
  Json difference;
  if (const auto& first = layer.first_difference) {
    difference = {{"sample", first->at.n},
                  {"at", {first->at.c, first->at.y, first->at.x}},
                  {"simulated", first->simulated},
                  {"int8", first->int8}};
  }
  const bool is_bad = layer.cause != detail::Cause::none;
  Json json = {{"name", layer.name},
               {"snr_db", layer.int8_snr},
               {"own_snr_db", layer.own_snr},
               {"inherited_snr_db", layer.inherited_snr},
               {"simulated_snr_db", layer.simulated_snr},
               {"clipped", layer.clipped},
               {"codes_used", layer.codes_used},
               {"codes", layer.codes},
               {"dead_channels", layer.dead_channels},
               {"differing", layer.differing},
               {"first_difference", difference},
               {"cause", is_bad ? Json(detail::name_of(layer.cause, detail::cause_names)) : Json()},
               {"diagnosis", with_flag_names(layer.diagnosis)}};
  if (!layer.added_loss) return json;
  json.update({{"added_loss", *layer.added_loss},
               {"worst_channel", layer.worst_channel},
               {"worst_channel_share", layer.worst_channel_share},
               {"widest_channel", layer.widest_channel},
               {"widest_channel_ratio", layer.widest_channel_ratio}});
  return json;
}

std::vector<std::string> row_of(const LayerComparison& layer) {
  const auto decibels = [](double ratio) {
    return ratio == INFINITY ? "exact" : fmt::format("{:.1f}", ratio);
  };
  std::vector<std::string> row = {
      layer.fused.empty() ? layer.name : layer.name + " + " + layer.fused,
      decibels(layer.simulated_snr),
      decibels(layer.int8_snr),
      decibels(layer.own_snr),
      decibels(layer.inherited_snr),
      layer.codes > 0 ? fmt::format("{:.3f}%", 100 * layer.clipped) : "",
      layer.codes > 0 ? fmt::format("{}/{}", layer.codes_used, layer.codes) : "real"};
  if (!layer.added_loss) return row;
  row.push_back(fmt::format("{:.4f}", *layer.added_loss));
  row.push_back(*layer.added_loss > 0 ? std::to_string(layer.worst_channel) : "");
  return row;
}

void print_layers(const std::vector<LayerComparison>& layers) {
  fmt::print(
      "\nSignal-to-noise ratios against float, in dB; a bit is worth 6. A layer makes\n"
      "some of int8's noise (own), and gets the rest with its input (inherited).\n");
  Table table = {{"layer", "simulated", "int8", "own", "inherited", "clipped", "codes"}};
  if (layers[0].added_loss) {
    fmt::print(
        "The column loss estimates what its own noise adds to the loss, and the last\n"
        "column is the channel that adds the most.\n");
    table[0].insert(table[0].end(), {"loss", "channel"});
  }
  fmt::print("\n");
  for (const LayerComparison& layer : layers) table.push_back(row_of(layer));
  print_table(table, 1);
}

void print_differences(const std::vector<LayerComparison>& layers) {
  Table table = {{"layer", "sample", "at", "simulated", "int8"}};
  for (const LayerComparison& layer : layers) {
    if (!layer.first_difference) continue;
    const auto& [at, simulated, int8] = *layer.first_difference;
    table.push_back({layer.name, std::to_string(at.n), fmt::format("{},{},{}", at.c, at.y, at.x),
                     std::to_string(simulated), std::to_string(int8)});
  }
  if (table.size() == 1) {
    fmt::print("\nSimulated and int8 have the same codes everywhere.\n");
    return;
  }
  // A difference spreads to all later layers, so a long list says no more than its beginning.
  constexpr size_t most_rows = 10;
  const size_t left_out = std::max(table.size() - 1, most_rows) - most_rows;
  table.resize(table.size() - left_out);
  fmt::print("\nThe first codes in which simulated and int8 differ:\n");
  print_table(table, 1);
  if (left_out > 0)
    fmt::print("They also differ in {}.\n", counted(static_cast<int64_t>(left_out), "later layer"));
}

void print_diagnoses(const std::vector<LayerComparison>& layers,
                     const std::vector<std::string>& fallen) {
  fmt::print("\n");
  if (!fallen.empty()) {
    fmt::print("{} in {}.\n", styled("The model is worse than in float", Style::red),
               detail::joined(fallen, ", "));
  }
  bool is_sound = true;
  for (const LayerComparison& layer : layers) {
    if (layer.diagnosis.empty()) continue;
    fmt::print("{}: {}.\n", styled(printable(layer.name), Style::red),
               printable(with_flag_names(layer.diagnosis)));
    is_sound = false;
  }
  if (detail::loses_most(layers)) {
    return fmt::print("{}\n", printable(detail::largest_loss_in_words(layers)));
  }
  if (!is_sound) return;
  if (fallen.empty()) {
    return fmt::print("No layer is bad: each keeps {} dB or more.\n", detail::bad_snr);
  }
  const auto noisiest =
      std::min_element(layers.begin(), layers.end(),
                       [](const auto& a, const auto& b) { return a.own_snr < b.own_snr; });
  if (std::count(fallen.begin(), fallen.end(), "int8") == 0 && fallen.back() == "frozen") {
    fmt::print(
        "Freezing causes the loss, because it also rounds the outputs. If a few outputs lie far "
        "from the rest, try --method percentile.\n");
  } else {
    fmt::print(
        "{} adds the most noise ({:.1f} dB), and such small differences change this model's "
        "answers; fine-tune the model in int8.\n",
        printable(noisiest->name), noisiest->own_snr);
  }
}

class Compare : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained model that is not frozen")->required();
    app.add_option("--data", data_path_, "Compare on this data's test split (the MNIST sample)")
        ->type_name("PATH");
    add_integer(app, "--limit", limit_, 1, INT32_MAX, "Use the first N test samples (1000)");
    table_.declare(app);
    declare_pixels(app, pixels_);
    precision_.declare_for_freezing(app);
    app.option_defaults()->group("To try new ranges, taken from the data's training split");
    calibration_.declare(app);
  }

  Status run(bool json) override {
    Model model = Model::load(model_path_, pixels_);
    if (model.frozen()) {
      detail::fail(
          "{}: a frozen model has no float weights to compare with; use the model that it "
          "was made from",
          model_path_);
    }
    Network& network = *model.network();
    precision_.apply_to(network);
    const TestData data = open_test_data(model, data_path_, table_);
    const bool calibrates = calibration_.are_given() || !model.has_ranges();
    std::vector<Message> notes;
    const int calibrated = calibrates ? detail::calibrate_for_freezing(
                                            network,
                                            open_calibration_data(model, data_path_, table_, &data,
                                                                  calibration_.names_method()),
                                            calibration_.options(), notes)
                                      : 0;
    const Dataset samples = data.test.first(limit_);
    detail::ScoreList scores;
    const auto layers = detail::about(
        model_path_, [&] { return detail::compare_layers(network, samples, &scores); });
    note_test_data(model, data_path_, data);
    say_notes(notes);
    if (calibrates) {
      note(fmt::format("The ranges are calibrated on {}, as tiny quantize --data would do it.",
                       counted(calibrated, "sample")));
    }

    const Task task = model.info().task;
    const bool classifies = task == Task::classify;
    const auto figure_of = [&](const detail::Scores& score) {
      return detail::score_value(score.evaluation, task);
    };
    if (json) {
      Json result = {{"samples", samples.size()}, {"calibration_samples", calibrated}};
      const std::string measure = detail::score_name(task);
      for (const auto& [name, score] : scores) result[measure][name] = figure_of(score);
      result["fell"] = detail::fallen_in(scores);
      if (const LayerComparison* worst = detail::loses_most(layers)) {
        result["loses_most"] = {{"layer", worst->name}, {"channel", worst->worst_channel}};
      }
      for (const LayerComparison& layer : layers) result["layers"].push_back(json_of(layer));
      print_json(result);
      return Status::done;
    }
    fmt::print("{} on {}\n",
               classifies               ? "Accuracy"
               : task == Task::segment  ? "Mean IoU"
               : task == Task::generate ? "Loss"
                                        : "Mean squared error",
               task == Task::generate ? counted(scores[0].second.evaluation.tokens, "token")
                                      : counted(samples.size(), "sample"));
    for (const auto& [name, score] : scores) {
      const auto text = classifies ? fmt::format("{:.2f}%", 100 * figure_of(score))
                                   : fmt::format("{:.4g}", figure_of(score));
      fmt::print("  {} {}", name, styled(text, Style::bold));
    }
    fmt::print("\n");
    print_layers(layers);
    print_differences(layers);
    print_diagnoses(layers, detail::fallen_in(scores));
    return Status::done;
  }

 private:
  std::string model_path_, pixels_, data_path_;
  int limit_ = 1000;
  TableFlags table_;
  PrecisionFlags precision_;
  CalibrationFlags calibration_;
};

}  // namespace

std::unique_ptr<Command> make_compare() { return std::make_unique<Compare>(); }

}  // namespace tiny::command
