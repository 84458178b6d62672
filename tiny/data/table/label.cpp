#include <algorithm>
#include <cmath>

#include "../formats/limits.h"
#include "steps.h"

namespace tiny::detail::data {
namespace {

// How much a column looks like a label. Years, ages and codes such as 100, 200 and 300 are
// `possible`: they are the label only if no other column is `likely`.
enum class Likeness { none, possible, likely };

Likeness likeness_to_classes(const TableColumn& column) {
  const int64_t cells = column.count_numbers() + column.count_words();
  const auto uses = column.tally_numbers(max_classes);
  const int64_t different = std::ssize(uses) + std::ssize(column.words);
  const bool recurs = 2 * different <= cells;
  if (different < 2 || (!recurs && cells >= 20)) return Likeness::none;
  if (column.is_declared_category || 2 * column.count_words() > cells) {
    return recurs ? Likeness::likely : Likeness::possible;
  }
  const auto is_whole = [](const auto& entry) { return entry.first == std::floor(entry.first); };
  if (uses.empty() || !std::all_of(uses.begin(), uses.end(), is_whole)) return Likeness::none;
  // Class numbers start between -1 and 9, and at least half of the numbers in their span are used.
  const double lowest = uses.begin()->first, span = uses.rbegin()->first - lowest + 1;
  const bool is_numbering = lowest >= -1 && lowest <= 9 && span <= 2.0 * std::ssize(uses);
  if (is_numbering && recurs) return Likeness::likely;
  return different <= 10 ? Likeness::possible : Likeness::none;
}

// A trained model may be given only a few rows. So the column is judged by whether each cell is an
// answer that the model can give.
Likeness likeness_to_answers(const TableColumn& column, const LoadOptions& options) {
  if (column.count_words() > 0 || column.is_empty()) return Likeness::likely;
  const auto uses = column.tally_numbers(max_classes);
  const bool are_classes = std::all_of(uses.begin(), uses.end(), [&](const auto& entry) {
    const double number = entry.first;
    return contains(options.model.classes, fmt::format("{}", number)) ||
           (number == std::floor(number) && number >= 0 &&
            (options.outputs == 0 || number <= options.outputs));
  });
  if (!are_classes) return Likeness::none;
  const bool is_background = uses.size() == 1 && uses.contains(0) && options.input &&
                             options.input->size() >= least_picture;
  return is_background ? Likeness::possible : Likeness::likely;
}

Likeness likeness_of(const TableColumn& column, const LoadOptions& options) {
  if (options.model.task == Task::regress) {
    return content_of(column) == Content::numbers ? Likeness::likely : Likeness::none;
  }
  if (!teaches_recipe(options)) return likeness_to_answers(column, options);
  const Likeness likeness = likeness_to_classes(column);
  // A model that reconstructs needs no label, so a column is left out only if it is a likely label.
  return options.model.task == Task::reconstruct && likeness < Likeness::likely ? Likeness::none
                                                                                : likeness;
}

}  // namespace

std::optional<size_t> find_label(const Table& table, const Places& columns,
                                 const LoadOptions& options) {
  const int64_t count = std::ssize(columns);
  const bool are_all_inputs = options.input ? options.input->size() == count
                                            : square_side(count) && are_one_series(table, columns);
  const auto has_words = [&](size_t i) {
    return table.columns[i].count_words() > 0 && content_of(table.columns[i]) != Content::numbers;
  };
  if (count < 2 || (are_all_inputs && std::none_of(columns.begin(), columns.end(), has_words))) {
    return std::nullopt;
  }
  Places best;
  Likeness most = Likeness::possible;
  for (const size_t i : columns) {
    if (i != columns.front() && i != columns.back() && !names_classes(table.columns[i].name))
      continue;
    const Likeness likeness = likeness_of(table.columns[i], options);
    if (likeness > most) best.clear();
    if (likeness >= most) best.push_back(i);
    most = std::max(most, likeness);
  }
  if (best.size() == 1) return best[0];
  if (best.size() > 1) {
    table.fail({"both ", table.name(best.front()), " and ", table.name(best.back()),
                " could be the label; say which with ", Option{"label_columns"}});
  }
  if (options.model.task == Task::reconstruct) return std::nullopt;
  for (const size_t i : columns) {
    if (likeness_of(table.columns[i], options) == Likeness::likely) best.push_back(i);
  }
  const bool classifies = options.model.task == Task::classify;
  const Message or_regress = {", and add ", Option{"task", {"regress"}}, " to predict a number"};
  table.fail({"neither its first column nor its last holds ",
              classifies ? "classes" : "numbers to predict", "; name the right one with ",
              Option{"label_columns"},
              best.empty() ? "" : fmt::format(" ({} could)", table.names(best)),
              classifies && teaches_recipe(options) ? or_regress : ""});
}

}  // namespace tiny::detail::data
