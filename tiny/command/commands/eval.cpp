#include <cmath>

#include "../../../layers/describe/names.h"
#include "../../explain/answers.h"
#include "../flags/precision_flags.h"
#include "../flags/test_data.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/score_tables.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

using detail::Scores;

constexpr size_t max_classes_in_table = 1000;

Json json_of(const detail::Errors& errors) {
  return {{"rmse", errors.rmse}, {"mae", errors.mae}, {"r2", errors.r2}};
}

Json json_of(const Scores& scores, const ModelInfo& info) {
  Json json = {{"samples", scores.evaluation.samples}};
  if (info.task == Task::generate) {
    const Evaluation& text = scores.evaluation;
    json.update({{"tokens", text.tokens},
                 {"loss", text.loss},
                 {"perplexity", text.perplexity()},
                 {"accuracy", text.accuracy}});
    return json;
  }
  if (info.task == Task::segment) {
    const Evaluation& masks = scores.evaluation;
    json.update(
        {{"pixels", masks.pixels}, {"accuracy", masks.accuracy}, {"mean_iou", masks.mean_iou}});
    for (const std::optional<double> iou : masks.iou)
      json["iou"].push_back(iou ? Json(*iou) : Json());
    return json;
  }
  if (info.task != Task::classify) {
    json["mse"] = scores.evaluation.mse;
    json.update(json_of(scores.errors));
    if (const auto& auc = scores.evaluation.auc) json["auc"] = *auc;
    if (const auto& mse = scores.evaluation.baseline_mse) json["baseline_rmse"] = std::sqrt(*mse);
    for (int i = 0; scores.each_target.size() > 1 && i < std::ssize(scores.each_target); ++i) {
      json["targets"].emplace_back(json_of(scores.each_target[i]))["name"] =
          detail::target_name(info, i);
    }
    return json;
  }
  json["accuracy"] = scores.evaluation.accuracy;
  const auto or_null = [](std::optional<double> share) { return share ? Json(*share) : Json(); };
  for (const detail::ClassScore& one : scores.classes) {
    json["recall"].push_back(or_null(one.recall()));
    json["precision"].push_back(or_null(one.precision()));
  }
  return json;
}

Json mistakes_in(const Scores& scores, const Data& data, const ModelInfo& info) {
  Json list = Json::array();
  for (const auto& [n, size, target, output] : scores.mistakes) {
    Json& entry = list.emplace_back(Json{{"index", n}});
    if (!data.test_sources.empty()) entry["source"] = data.test_sources[n];
    if (info.task == Task::classify) {
      entry.update({{"label", detail::class_name(info, data.test.labels()[n])},
                    {"prediction", detail::class_name(info, scores.evaluation.predictions[n])},
                    {"probability", size}});
    } else {
      entry.update({{"target", target}, {"output", output}, {"error", size}});
    }
  }
  return list;
}

std::string headline(const Scores& scores, Task task) {
  const Evaluation& result = scores.evaluation;
  if (task == Task::generate) {
    return styled(
        fmt::format("Loss {:.4f} and perplexity {:.4g}", result.loss, result.perplexity()),
        Style::bold);
  }
  if (task == Task::segment) {
    return styled(fmt::format("Mean IoU {:.4f} and pixel accuracy {:.2f}%", result.mean_iou,
                              100 * result.accuracy),
                  Style::bold);
  }
  if (result.auc) {
    return styled(fmt::format("AUC {:.4f}", *result.auc), Style::bold) +
           fmt::format(", mean squared error {:.4g}", result.mse);
  }
  const auto [rmse, mae, r2] = scores.errors;
  return styled(task == Task::classify ? fmt::format("Accuracy {:.2f}%", 100 * result.accuracy)
                : task == Task::regress
                    ? fmt::format("RMSE {:.4g}, MAE {:.4g}, R² {:.3f}", rmse, mae, r2)
                    : fmt::format("Mean squared error {:.4g}", result.mse),
                Style::bold);
}

// What a forecast has to beat.
void print_baseline(const Evaluation& score) {
  if (!score.baseline_mse) return;
  fmt::print("  Repeating the last value gives RMSE {:.4g}\n", std::sqrt(*score.baseline_mse));
}

class Eval : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_, "A trained or frozen model")->required();
    app.add_option("--data", data_, "Score this data's test split (the MNIST sample)")
        ->type_name("PATH");
    table_.declare(app);
    declare_pixels(app, pixels_);
    app.add_flag("--mistakes", lists_mistakes_, "List the wrong answers, the most confident first");
    add_integer(app, "--batch", batch_, 1, INT32_MAX,
                "How many samples to run at a time (up to 64)");
    app.option_defaults()->group("Arithmetic");
    add_choice<Arithmetic>(app, "--arithmetic", arithmetic_, detail::arithmetic_names,
                           "Which arithmetic to compute in (the model's own)");
    precision_.declare_for_freezing(app);
  }

  Status run(bool json) override {
    Model model = Model::load(model_, pixels_);
    const bool is_text = model.info().task == Task::generate;
    if (is_text && lists_mistakes_) throw UsageError("--mistakes does not work with a text model");
    if (model.info().task == Task::segment && lists_mistakes_) {
      throw UsageError("--mistakes does not work with masks; look at them with tiny predict");
    }
    set_precision(model);
    const TestData data = open_test_data(model, data_, table_);
    // A model from another tool may have no ranges yet, and 8 bits or fewer need them.
    std::vector<Message> notes;
    if (!model.has_ranges() && rounds_activations(model.network()->precision().arithmetic)) {
      notes.emplace_back("the model has no ranges, so they are measured on this data");
      detail::calibrate_for_freezing(*model.network(),
                                     open_calibration_data(model, data_, table_, &data), {}, notes);
    }
    const Scores scores = model.score(data.test, batch_);
    const ModelInfo& info = model.info();
    std::optional<Scores> held_out;
    if (data.as_in_training) held_out = model.score(data.as_in_training->test, batch_);
    note_test_data(model, data_, data);
    say_notes(notes);

    Confusion confusion;
    if (!scores.classes.empty() && scores.classes.size() <= max_classes_in_table) {
      confusion = confusion_of(scores, data.test);
    }
    if (json) {
      Json output = {{"arithmetic", model.arithmetic()}};
      output.update(json_of(scores, info));
      if (info.task == Task::classify) output["predictions"] = scores.evaluation.predictions;
      if (!confusion.empty()) output["confusion"] = confusion;
      output["trained_on"] = data.was_trained_on;
      if (held_out) output["held_out"] = json_of(*held_out, info);
      if (lists_mistakes_) output["mistakes"] = mistakes_in(scores, data, info);
      print_json(output);
      return Status::done;
    }
    fmt::print(
        "{} on {}, in {}{}\n", headline(scores, info.task),
        is_text ? counted(scores.evaluation.tokens, "token") : counted(data.test.size(), "sample"),
        model.arithmetic(), model.frozen() ? ", frozen" : "");
    print_baseline(scores.evaluation);
    if (held_out) {
      fmt::print("{} on the {} held out of training\n", headline(*held_out, info.task),
                 with_commas(held_out->evaluation.samples));
      print_baseline(held_out->evaluation);
    }
    if (!confusion.empty()) print_classes(scores, confusion, info);
    if (info.task == Task::segment) print_overlaps(scores.evaluation, info);
    if (scores.each_target.size() > 1) print_targets(scores, info);
    if (lists_mistakes_) print_mistakes(scores, data, info);
    return Status::done;
  }

 private:
  // Bit widths have no effect in float, so giving one switches to int8.
  void set_precision(Model& model) const {
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    if (!precision_.are_given()) return;
    if (arithmetic_ == Arithmetic::float32) {
      throw UsageError("bit widths have no effect in float; leave out --arithmetic float");
    }
    Network* network = model.network();
    if (!network) {
      detail::fail(
          "{}: a frozen model's bit widths cannot change; use the model that it was made from",
          model_);
    }
    if (network->precision().arithmetic == Arithmetic::float32) {
      model.set_arithmetic(Arithmetic::int8);
    }
    precision_.apply_to(*network);
  }

  std::string model_, pixels_, data_;
  TableFlags table_;
  PrecisionFlags precision_;
  std::optional<Arithmetic> arithmetic_;
  std::optional<int> batch_;
  bool lists_mistakes_ = false;
};

}  // namespace

std::unique_ptr<Command> make_eval() { return std::make_unique<Eval>(); }

}  // namespace tiny::command
