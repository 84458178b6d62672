// Turns a table into samples. Each row is a sample, or the whole table is one recording.
#include "../../training/splits.h"
#include "../formats/limits.h"
#include "steps.h"

namespace tiny::detail::data {
namespace {

// "NA" may mean a missing value, as in R, or be a class, such as North America.
void settle_missing_labels(Table& table, size_t place, const LoadOptions& options) {
  TableColumn& column = table.columns[place];
  const Cells& classes = options.model.classes;
  for (TableColumn::Word& word : column.words) {
    if (contains(classes, word.text)) word.is_missing = false;
    if (word.is_missing && classes.empty() && !missing_cells(options) && column.count_words() > 0 &&
        is_one_of(lowercase(word.text), {"na", "n/a", "nat", "null"})) {
      table.fail({excerpt(word.text), " in ", table.name(place),
                  " may be a class or a missing label. To leave its rows out, add ",
                  Option{"missing", {word.text}}, "; to make it a class, add ",
                  Option{"missing", {"none"}}});
    }
  }
  // A number that means "missing" among the inputs, such as 0, may well be a class here.
  for (const std::string& cell : missing_cells(options).value_or(Cells{})) {
    if (const auto number = to_number(cell); number && number->value < 0)
      column.mark_missing(number->value);
  }
}

// Rows without a label can be neither learned from nor scored.
std::vector<int> labelled_rows(Table& table, const Places& labels) {
  std::vector<int> rows, others;
  for (int row = 0; row < table.rows(); ++row) {
    const auto is_missing = [&](size_t i) { return table.columns[i].is_missing(row); };
    (std::any_of(labels.begin(), labels.end(), is_missing) ? others : rows).push_back(row);
  }
  if (others.empty() || rows.empty()) return rows;
  table.note("{} {} no label, and {} left out; the first is row {}", others.size(),
             others.size() == 1 ? "row has" : "rows have", others.size() == 1 ? "is" : "are",
             table.row_numbers[others[0]]);
  return rows;
}

void read_class_names(const TableInputs& from, bool are_names, Samples& samples) {
  const Table& table = from.table;
  const TableColumn& labels = table.columns[from.schema.labels[0]];
  // One word among many numbers is a mistake. It must not turn all the numbers into class names.
  if (const int64_t words = labels.count_words();
      !are_names && ((words == 1 && from.rows.size() > 2) || 20 * words < std::ssize(from.rows))) {
    const int row =
        *std::find_if(from.rows.begin(), from.rows.end(), [&](int i) { return labels.word(i); });
    table.fail({fmt::format("row {}: the label {} is unlike the others", table.row_numbers[row],
                            excerpt(labels.text(row))),
                "; correct it or remove its row, or name the column in ",
                Option{"category_columns"}});
  }
  std::map<std::string, int, decltype(&class_order)> places(class_order);
  OncePerCell<const int*> place_of_cell(labels);
  const auto find_place = [&](const std::string& name) { return &places[name]; };
  for (const int64_t row : from.rows) place_of_cell.at(row, find_place);
  if (places.size() > max_classes) {
    table.fail({fmt::format("its {} classes are over the limit of {}", places.size(), max_classes),
                "; name the labels with ", Option{"label_columns"}});
  }
  for (auto& [name, place] : places) {
    place = static_cast<int>(samples.classes.size());
    samples.classes.push_back(name);
  }
  for (const int64_t row : from.rows)
    samples.answers.numbers.push_back(*place_of_cell.at(row, find_place));
}

// The labels are numbers, or else the names of classes.
void read_answers(const TableInputs& from, const LoadOptions& options, Samples& samples) {
  const Places& labels = from.schema.labels;
  samples.answers = {from.table.file, {std::ssize(from.rows)}};
  if (labels.size() > 1) samples.answers.dims.push_back(std::ssize(labels));
  const TableColumn& first = from.table.columns[labels[0]];
  const auto is_class = [&](const TableColumn::Word& word) {
    return word.is_missing || contains(options.model.classes, word.text);
  };
  const bool are_names =
      options.model.task == Task::classify && contains(from.schema.categorical, labels[0]);
  if (are_names || first.count_words() > 0) {
    return read_class_names(
        from, are_names || std::all_of(first.words.begin(), first.words.end(), is_class), samples);
  }
  for (const int64_t row : from.rows) {
    for (const size_t i : labels) {
      const TableColumn& column = from.table.columns[i];
      const auto number = static_cast<float>(column.number(row));
      samples.answers.numbers.push_back(number);
      if (samples.spellings.size() < 64 && !samples.spellings.contains(number)) {
        samples.spellings.emplace(number, column.text(row));
      }
    }
  }
}

// Each row must reach the columns that are used.
void check_widths(const Table& table, const Places& used) {
  for (const size_t i : used) {
    const std::optional<int64_t> row = table.columns[i].short_row;
    if (!row) continue;
    const auto ends_before = [&](const TableColumn& other) { return other.short_row == row; };
    table.fail("row {}: expected {} cells, found {}; correct the row or remove it",
               table.row_numbers[*row], table.columns.size(),
               std::find_if(table.columns.begin(), table.columns.end(), ends_before) -
                   table.columns.begin());
  }
}

}  // namespace

Samples samples_in(Table whole, const LoadOptions& options) {
  if (is_one_recording(whole, options)) return read_recording(std::move(whole), options);
  if (options.stride > 0) {
    whole.fail({"each of its rows is a sample, so ", Option{"stride"}, " has no effect; add ",
                Option{"window"}});
  }
  // A model that splits by row number counted the row of totals too, so that row must stay.
  if (options.model.recipe.split.value_or(SplitRule{}).by != SplitBy::place) remove_totals(whole);
  const auto from = std::make_shared<TableInputs>(TableInputs{std::move(whole), {}});
  Table& table = from->table;
  const Schema& schema = from->schema = choose_schema(table, options);
  // If several label columns are named for a model that reconstructs, it learns them as targets.
  const bool has_answers =
      !schema.labels.empty() &&
      (wants_answers(options) || (!options.test_only && schema.labels.size() > 1));
  check_widths(table, schema.inputs);
  from->read_inputs(options);
  if (has_answers) {
    check_widths(table, schema.labels);
    std::vector<Column> known = columns_in_role(options.model.recipe, ColumnRole::label);
    known.resize(schema.labels.size());
    for (size_t k = 0; k < known.size() && options.model.task != Task::classify; ++k) {
      read_as_numbers(table, schema.labels[k], options, known[k]);
      if (!options.test_only && !options.model.recipe.split)
        check_targets(table, schema.labels[k], options);
    }
    if (options.model.task == Task::classify)
      settle_missing_labels(table, schema.labels[0], options);
    from->rows = labelled_rows(table, schema.labels);
  }
  Samples samples{.inputs = {}, .table = from};
  if (from->rows.empty()) {
    from->rows = in_order(static_cast<int>(table.rows()));
  } else {
    read_answers(*from, options, samples);
  }
  samples.inputs = {table.file, {std::ssize(from->rows), std::ssize(schema.inputs)}};
  if (options.model.task == Task::reconstruct && options.needs_answers && schema.labels.size() == 1)
    read_anomaly_labels(table, schema.labels[0], options, samples);
  if (!options.test_only) samples.keys = from->keys();
  for (size_t n = 0; options.test_only && n < from->rows.size(); ++n) {
    samples.sources.push_back(fmt::format("row {}", table.row_numbers[from->rows[n]]));
  }
  return samples;
}

Samples read_csv(Source source, const LoadOptions& options) {
  return samples_in(read_table(std::move(source), options), options);
}

}  // namespace tiny::detail::data
