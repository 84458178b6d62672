#include "score_tables.h"

#include <fmt/format.h>

#include "../../explain/answers.h"
#include "terminal.h"

namespace tiny::command {
namespace {

constexpr int max_classes_shown = 20;    // a wider matrix would not fit a terminal
constexpr size_t max_errors_shown = 20;  // nearly every real-valued answer is a little wrong

std::string as_percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

}  // namespace

Confusion confusion_of(const detail::Scores& scores, const Dataset& data) {
  Confusion counts(scores.classes.size(), std::vector<int>(scores.classes.size()));
  for (int i = 0; i < data.size(); ++i)
    ++counts[data.labels()[i]][scores.evaluation.predictions[i]];
  return counts;
}

void print_classes(const detail::Scores& scores, const Confusion& counts, const ModelInfo& info) {
  std::vector<int> classes;  // labels from 3 to 8 leave three outputs unused
  for (int i = 0; i < std::ssize(scores.classes); ++i) {
    if (scores.classes[i].samples + scores.classes[i].answers > 0) classes.push_back(i);
  }
  const auto guesses =
      std::span(classes).first(classes.size() <= max_classes_shown ? classes.size() : 0);
  Table table = {{"class"}};
  for (const int guess : guesses) table[0].push_back(std::to_string(guess));
  table[0].insert(table[0].end(), {"recall", "precision"});
  for (const int label : classes) {
    const std::string number = std::to_string(label), name = detail::class_name(info, label);
    std::vector<std::string> row = {name == number ? name : fmt::format("{} {}", number, name)};
    for (const int guess : guesses) {
      row.push_back(counts[label][guess] > 0 ? std::to_string(counts[label][guess]) : ".");
    }
    row.push_back(as_percent(scores.classes[label].recall()));
    row.push_back(as_percent(scores.classes[label].precision()));
    table.push_back(row);
  }
  fmt::print("\n");
  if (!guesses.empty()) fmt::print("Rows are the true classes, columns the model's answers.\n");
  fmt::print("Recall: how much of a class is found. Precision: how often that answer is right.\n");
  print_table(table, 1);
}

void print_overlaps(const Evaluation& score, const ModelInfo& info) {
  Table table = {{"class", "IoU"}};
  for (int i = 0; i < std::ssize(score.iou); ++i) {
    const std::optional<double> iou = score.iou[i];
    table.push_back({detail::class_name(info, i), iou ? fmt::format("{:.4f}", *iou) : "-"});
  }
  fmt::print(
      "\nIoU: the pixels that have a class in both masks, over those that have it in either.\n");
  print_table(table, 1);
}

void print_targets(const detail::Scores& scores, const ModelInfo& info) {
  Table table = {{"target", "RMSE", "MAE", "R²"}};
  for (int i = 0; i < std::ssize(scores.each_target); ++i) {
    const auto [rmse, mae, r2] = scores.each_target[i];
    table.push_back({detail::target_name(info, i), fmt::format("{:.4g}", rmse),
                     fmt::format("{:.4g}", mae), fmt::format("{:.3f}", r2)});
  }
  fmt::print("\n");
  print_table(table, 1);
}

void print_mistakes(const detail::Scores& scores, const Data& data, const ModelInfo& info) {
  const bool classifies = info.task == Task::classify;
  const size_t count =
      classifies ? scores.mistakes.size() : std::min(scores.mistakes.size(), max_errors_shown);
  if (count == 0) return fmt::print("\nNo sample is wrong.\n");
  fmt::print("\n{}\n", classifies
                           ? counted(std::ssize(scores.mistakes), "mistake") + ", the surest first:"
                           : "The largest errors:");
  Table table = {
      {"sample", classifies ? "label" : "target", "answer", classifies ? "probability" : "error"}};
  for (const auto& [n, size, target, output] : std::span(scores.mistakes).first(count)) {
    const std::string place = data.test_sources.empty() ? std::to_string(n) : data.test_sources[n];
    if (classifies) {
      table.push_back({place, detail::class_name(info, data.test.labels()[n]),
                       detail::class_name(info, scores.evaluation.predictions[n]),
                       as_percent(size)});
    } else {
      table.push_back({place, fmt::format("{:.6g}", target), fmt::format("{:.6g}", output),
                       fmt::format("{:.4g}", size)});
    }
  }
  print_table(table, classifies ? 3 : 1);
}

}  // namespace tiny::command
