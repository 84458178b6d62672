#include "../../layers/names.h"
#include "../data/check.h"
#include "../explain/answers.h"
#include "any_model.h"
#include "command.h"
#include "json.h"
#include "paths.h"
#include "terminal.h"

namespace tiny::command {
namespace {

constexpr int max_classes_shown = 20;  // a wider matrix would not fit a terminal
constexpr int max_classes_in_json = 1000;

// counts[label][prediction]
using Confusion = std::vector<std::vector<int>>;

Confusion confusion_of(const Evaluation& result, const Dataset& data, int classes) {
  Confusion counts(classes, std::vector<int>(classes));
  for (int i = 0; i < data.size(); ++i) ++counts[data.labels()[i]][result.predictions[i]];
  return counts;
}

void print_confusion(const Confusion& counts, const ModelInfo& info) {
  const int classes = static_cast<int>(counts.size());
  const int columns = classes <= max_classes_shown ? classes : 0;
  Table table = {{"class"}};
  for (int guess = 0; guess < columns; ++guess) table[0].push_back(std::to_string(guess));
  table[0].emplace_back("right");
  for (int label = 0; label < classes; ++label) {
    const std::string number = std::to_string(label), name = detail::class_name(info, label);
    std::vector<std::string> row = {name == number ? name : fmt::format("{} {}", number, name)};
    int total = 0;
    for (int guess = 0; guess < classes; ++guess) {
      const int count = counts[label][guess];
      total += count;
      if (guess < columns) row.push_back(count > 0 ? std::to_string(count) : ".");
    }
    row.push_back(total > 0 ? fmt::format("{:.1f}%", 100.0 * counts[label][label] / total) : "");
    table.push_back(row);
  }
  if (columns > 0) fmt::print("\nRows are the true classes, columns the model's answers.\n");
  print_table(table, 1);
}

class Eval : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_, "A trained or frozen model");
    arguments.text("--data", "PATH", data_, "Its test split is scored (the MNIST sample)");
    arguments.choice<Arithmetic>("--arithmetic", arithmetic_, detail::arithmetic_names,
                                 "How it computes (the model's own)");
    arguments.integer("--batch", batch_, 1, INT32_MAX, "Samples run at a time (64)");
  }

  Status run(bool json) override {
    Model model = Model::load(model_);
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    const Data data =
        open_data(data_, {.test_only = true, .input = model.input_shape(), .model = model.info()});
    detail::check_data(data, model.input_shape(), model.output_shape(), model.info().task);
    const Evaluation result = model.evaluate(data.test, batch_);
    note_data(data_, data);

    const bool classifies = model.info().task == Task::classify;
    const int classes = model.output_shape().size();
    Confusion confusion;
    if (classifies && classes <= max_classes_in_json) {
      confusion = confusion_of(result, data.test, classes);
    }
    if (json) {
      Json output = {{"arithmetic", model.arithmetic()}, {"samples", result.samples}};
      output[classifies ? "accuracy" : "mse"] = classifies ? result.accuracy : result.mse;
      if (classifies) output["predictions"] = result.predictions;
      if (!confusion.empty()) output["confusion"] = confusion;
      print_json(output);
      return Status::done;
    }
    const std::string score = classifies ? fmt::format("Accuracy {:.2f}%", 100 * result.accuracy)
                                         : fmt::format("Mean squared error {:.4g}", result.mse);
    fmt::print("{} on {}, in {}{}\n", styled(score, Style::bold), counted(result.samples, "sample"),
               model.arithmetic(), model.frozen() ? ", frozen" : "");
    if (!confusion.empty()) print_confusion(confusion, model.info());
    return Status::done;
  }

 private:
  std::string model_, data_;
  std::optional<Arithmetic> arithmetic_;
  int batch_ = 64;
};

}  // namespace

std::unique_ptr<Command> make_eval() { return std::make_unique<Eval>(); }

}  // namespace tiny::command
