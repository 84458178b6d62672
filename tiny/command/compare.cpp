#include "../explain/compare.h"

#include <cmath>

#include "../data/check.h"
#include "../explain/variants.h"
#include "../files/disk.h"
#include "command.h"
#include "inputs.h"
#include "json.h"
#include "precision_flags.h"
#include "terminal.h"

namespace tiny::command {
namespace {

using detail::LayerComparison;
using Scores = std::vector<std::pair<std::string, double>>;

constexpr std::array cause_names{"",        "outlier", "clipping", "dead channel", "too few bits",
                                 "rounding"};

Scores score_each(const Network& network, const Dataset& data) {
  Scores scores;
  const auto add = [&](std::string_view name, const Evaluation& result) {
    scores.emplace_back(name, network.info().task == Task::classify ? result.accuracy : result.mse);
  };
  for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
    Network variant = detail::variant_of(network.describe(), arithmetic);
    add(to_string(arithmetic), evaluate(variant, data));
  }
  add("frozen", evaluate(freeze(network), data));
  return scores;
}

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
  return {{"name", layer.name},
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
          {"cause", is_bad ? Json(cause_names[static_cast<int>(layer.cause)]) : Json()},
          {"diagnosis", layer.diagnosis}};
}

std::vector<std::string> row_of(const LayerComparison& layer) {
  const auto decibels = [](double ratio) {
    return ratio == INFINITY ? "exact" : fmt::format("{:.1f}", ratio);
  };
  std::string difference = layer.codes > 0 ? "nowhere" : "";
  if (const auto& first = layer.first_difference) {
    difference = fmt::format("#{} at {},{},{}: {} / {}", first->at.n, first->at.c, first->at.y,
                             first->at.x, first->simulated, first->int8);
  }
  return {layer.fused.empty() ? layer.name : layer.name + " + " + layer.fused,
          decibels(layer.simulated_snr),
          decibels(layer.int8_snr),
          decibels(layer.own_snr),
          decibels(layer.inherited_snr),
          layer.codes > 0 ? fmt::format("{:.3f}%", 100 * layer.clipped) : "",
          layer.codes > 0 ? fmt::format("{}/{}", layer.codes_used, layer.codes) : "real",
          difference};
}

void print_layers(const std::vector<LayerComparison>& layers) {
  fmt::print(
      "\nSignal-to-noise ratios against float, in dB; a bit is worth 6. Of int8's noise, a layer\n"
      "makes some itself (own), and gets the rest with its input (inherited).\n\n");
  Table table = {{"layer", "simulated", "int8", "own", "inherited", "clipped", "codes",
                  "first simulated / int8"}};
  for (const LayerComparison& layer : layers) table.push_back(row_of(layer));
  print_table(table, 1);
  fmt::print("\n");
  bool is_sound = true;
  for (const LayerComparison& layer : layers) {
    if (layer.diagnosis.empty()) continue;
    fmt::print("{}: {}.\n", styled(printable(layer.name), Style::red), layer.diagnosis);
    is_sound = false;
  }
  if (is_sound) fmt::print("No layer is bad: each keeps {} dB or more.\n", detail::bad_snr);
}

class Compare : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_path_, "A trained model that is not frozen");
    arguments.text("--data", "PATH", data_path_, "Its test split is used (the MNIST sample)");
    arguments.integer("--limit", limit_, 1, INT32_MAX, "Use the first N samples (1000)");
    precision_.declare_for_freezing(arguments);
  }

  Status run(bool json) override {
    Model model = Model::load(model_path_);
    if (model.frozen()) {
      detail::fail(
          "{}: a frozen model has no float weights to compare with; use the model that it "
          "was made from",
          model_path_);
    }
    Network& network = *model.network();
    network.set_precision(precision_.applied_to(network.precision()));
    const Data data = open_data(
        data_path_, {.test_only = true, .input = model.input_shape(), .model = model.info()});
    detail::check_data(data, model.input_shape(), model.output_shape(), model.info().task);
    const Dataset samples = data.test.first(limit_);
    const auto layers =
        detail::about(model_path_, [&] { return detail::compare_layers(network, samples); });
    const Scores scores = detail::about(model_path_, [&] { return score_each(network, samples); });
    note_data(data_path_, data);

    const bool classifies = model.info().task == Task::classify;
    if (json) {
      Json result = {{"samples", samples.size()}};
      for (const auto& [name, score] : scores)
        result[classifies ? "accuracy" : "mse"][name] = score;
      for (const LayerComparison& layer : layers) result["layers"].push_back(json_of(layer));
      print_json(result);
      return Status::done;
    }
    fmt::print("{} on {}:", classifies ? "Accuracy" : "Mean squared error",
               counted(samples.size(), "sample"));
    for (const auto& [name, score] : scores) {
      const auto text =
          classifies ? fmt::format("{:.2f}%", 100 * score) : fmt::format("{:.4g}", score);
      fmt::print("  {} {}", name, styled(text, Style::bold));
    }
    fmt::print("\n");
    print_layers(layers);
    return Status::done;
  }

 private:
  std::string model_path_, data_path_;
  int limit_ = 1000;
  PrecisionFlags precision_;
};

}  // namespace

std::unique_ptr<Command> make_compare() { return std::make_unique<Compare>(); }

}  // namespace tiny::command
