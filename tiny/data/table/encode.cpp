#include <bit>
#include <set>

#include "../../files/checksum.h"
#include "../../training/in_parallel.h"
#include "../formats/limits.h"
#include "steps.h"

namespace tiny::detail::data {
namespace {

// A column's categories, in an order that does not depend on the rows' order or on case.
Cells categories_in(const Table& table, size_t place, std::span<const int> rows) {
  const TableColumn& column = table.columns[place];
  std::map<std::string, std::string> spellings;
  OncePerCell<bool> seen(column);
  for (const int64_t row : rows) {
    if (column.is_missing(row)) continue;
    seen.at(row, [&](const std::string& text) {
      std::string& spelling = spellings[category_key(text)];
      spelling = std::max(spelling, text);
      return true;
    });
  }
  if (spellings.size() > max_categories) {
    table.fail({fmt::format("{} has {} categories, which is over the limit of {}",
                            table.name(place), spellings.size(), max_categories),
                "; leave it out with ", Option{"ignored_columns"}});
  }
  Cells categories;
  for (const auto& [key, spelling] : spellings) categories.push_back(spelling);
  check_spellings(categories, categories, table.file);
  return categories.empty() ? Cells{column.text(0)} : categories;
}

// Turns one column's cells into one value each, or into one for each category.
class Encoder {
 public:
  Encoder(const TableColumn& column, const Column& known)
      : column_(column), offset_(known.offset), count_(known.categories.size()), found_(column) {
    for (size_t i = 0; i < count_; ++i) places_[known.categories[i]] = i;
    for (size_t i = 0; i < count_; ++i) places_.try_emplace(category_key(known.categories[i]), i);
    for (size_t i = 0; i < count_; ++i) places_.try_emplace(lowercase(known.categories[i]), i);
  }

  size_t width() const { return std::max<size_t>(count_, 1); }

  // Returns false, and writes nothing, for a missing value or an unknown category.
  bool write(int64_t row, float* values) {
    if (count_ == 0 && column_.is_number(row)) {
      *values = static_cast<float>(column_.number(row) - offset_);
      return true;
    }
    const size_t place = found_.at(row, [&](const std::string& text) {
      auto found = places_.find(text);
      if (found == places_.end() && column_.is_missing(row)) return count_;
      if (found == places_.end()) found = places_.find(category_key(text));
      if (found == places_.end()) found = places_.find(lowercase(text));
      return found == places_.end() ? count_ : found->second;
    });
    if (place == count_) return false;
    std::fill_n(values, count_, 0.0F);
    values[place] = 1;
    return true;
  }

  // Returns the mean of the rows that have a value. For categories it is the share of each.
  std::vector<float> measure(std::span<const int> rows, Column& column) {
    std::vector<float> values(width());
    std::vector<double> sums(width());
    double count = 0;
    for (const int64_t row : rows) {
      if (!write(row, values.data())) continue;
      for (size_t i = 0; i < width(); ++i) sums[i] += values[i];
      if (count++ == 0 && count_ == 0) column.low = column.high = values[0];
      if (count_ == 0) column.low = std::min(column.low, values[0]);
      if (count_ == 0) column.high = std::max(column.high, values[0]);
    }
    for (size_t i = 0; i < width(); ++i)
      values[i] = static_cast<float>(sums[i] / std::max(count, 1.0));
    return values;
  }

 private:
  const TableColumn& column_;
  double offset_;
  size_t count_;
  std::map<std::string, size_t> places_;
  OncePerCell<size_t> found_;  // a cell's category, or count_ if it has none
};

// Columns named "1x1" to "28x20" give a picture's height and width.
std::vector<int64_t> sample_dims(const TableInputs& from, int64_t values) {
  const auto sides = numbers_in_name(from.table.columns[from.schema.inputs.back()].name);
  if (sides.size() != 2 || sides[0] * sides[1] != static_cast<double>(values) ||
      !are_one_series(from.table, from.schema.inputs)) {
    return {values};
  }
  return {static_cast<int64_t>(sides[0]), static_cast<int64_t>(sides[1])};
}

// Whether the columns' names only number them in order, as "pixel0", "pixel1"... do. A model need
// not keep such names.
bool only_number_values(const Table& table, std::span<const size_t> inputs) {
  return are_one_series(table, inputs) &&
         std::is_sorted(inputs.begin(), inputs.end(), [&](size_t a, size_t b) {
           return numbers_in_name(table.columns[a].name) < numbers_in_name(table.columns[b].name);
         });
}

bool holds_pictures(const TableInputs& from, const LoadOptions& options) {
  const Places& inputs = from.schema.inputs;
  const int64_t size = std::ssize(inputs);
  const auto holds_bytes = [&](size_t i) { return from.table.columns[i].holds_only_bytes(); };
  return (square_side(size) || (options.input && is_picture(*options.input)) ||
          sample_dims(from, size).size() > 1) &&
         options.model.recipe.kind != InputKind::measurements && from.schema.categorical.empty() &&
         std::all_of(inputs.begin(), inputs.end(), holds_bytes) &&
         only_number_values(from.table, inputs);
}

// Adds the columns that are not inputs to the recipe.
void list_others(const Table& table, const Schema& schema, Recipe& recipe) {
  const auto add = [&](size_t i, ColumnRole role) {
    const TableColumn& column = table.columns[i];
    recipe.table.push_back({.name = is_utf8(column.name) ? column.name : "",
                            .place = static_cast<int>(i),
                            .role = role,
                            .unit = column.unit});
  };
  for (const size_t i : schema.labels) add(i, ColumnRole::label);
  for (const size_t i : Schema{schema.labels, schema.inputs}.free_columns(table)) {
    add(i, i == schema.time    ? ColumnRole::time
           : i == schema.group ? ColumnRole::group
                               : ColumnRole::ignored);
  }
}

}  // namespace

void TableInputs::read_inputs(const LoadOptions& options) {
  inputs = columns_in_role(options.model.recipe, ColumnRole::input);
  const bool is_new = inputs.empty();
  inputs.resize(schema.inputs.size());
  for (size_t k = 0; k < inputs.size(); ++k) {
    const size_t i = schema.inputs[k];
    Column& known = inputs[k];
    if (is_new && contains(schema.categorical, i)) known.categories = {""};  // until `learn`
    if (known.categories.empty()) read_as_numbers(table, i, options, known);
    if (!is_new || !teaches_recipe(options) || !known.categories.empty()) continue;
    known.unit = table.columns[i].unit;
    // Only a fresh model gets an offset. A model with a recipe expects its inputs unchanged.
    if (options.model.recipe == Recipe{}) known.offset = offset_for(table.columns[i]);
  }
}

SplitKeys TableInputs::keys() const {
  std::vector<OncePerCell<uint32_t>> hashes(table.columns.begin(), table.columns.end());
  const auto hash_of = [&](size_t i, int64_t row) {
    return hashes[i].at(row, [](const std::string& text) { return crc32_of(category_key(text)); });
  };
  const auto differ = [](const SplitKeys& keys, size_t least) {
    std::vector<double> different = keys.values;
    std::sort(different.begin(), different.end());
    different.erase(std::unique(different.begin(), different.end()), different.end());
    return different.size() >= least &&
           (keys.by == SplitBy::time || different.size() < keys.values.size());
  };
  SplitKeys keys{SplitBy::group};
  for (size_t n = 0; schema.group && n < rows.size(); ++n)
    keys.values.push_back(hash_of(*schema.group, rows[n]));
  if (differ(keys, 2)) return keys;
  // The cells are hashed before missing ones are filled in, since the fill value depends on the
  // split. A row of numbers gets the same hash as that sample would get in an array.
  keys = {SplitBy::inputs};
  std::vector<float> cells(inputs.size());
  for (const int64_t row : rows) {
    for (size_t k = 0; k < inputs.size(); ++k) {
      const TableColumn& column = table.columns[schema.inputs[k]];
      cells[k] = column.is_missing(row) ? INFINITY
                 : inputs[k].categories.empty()
                     ? static_cast<float>(column.number(row) - inputs[k].offset)
                     : static_cast<float>(hash_of(schema.inputs[k], row) >> 8);
    }
    keys.values.push_back(crc32_of(cells));
  }
  if (!schema.time) return keys;
  const std::vector<double> times = times_in(table, *schema.time);
  // A column that only counts the rows may not be a real time. Equal samples then all get the time
  // of the first one, so that they stay in the same split.
  const bool counts_rows = content_of(table.columns[*schema.time]) == Content::numbers &&
                           times.back() - times.front() == static_cast<double>(times.size() - 1);
  SplitKeys by_time{SplitBy::time};
  std::map<double, double> first_times;
  for (size_t n = 0; n < rows.size(); ++n) {
    const double time = times[rows[n]];
    by_time.values.push_back(counts_rows ? first_times.emplace(keys.values[n], time).first->second
                                         : time);
  }
  return differ(by_time, 10) ? by_time : keys;
}

void TableInputs::learn(std::span<const int> samples, const LoadOptions& options, Recipe& recipe) {
  recipe.table.clear();
  recipe.fill.clear();
  recipe.missing = missing_cells(options);
  if (holds_pictures(*this, options)) {
    // If the label is in its usual place, the recipe need not list it. The model is then the same
    // as one trained on IDX files of the same pictures.
    const bool is_usual = options.label_columns.empty() && options.ignored_columns.empty() &&
                          !schema.time && !schema.group &&
                          (schema.labels.empty() || schema.labels[0] < schema.inputs[0] ||
                           schema.labels[0] == named_label(table.header()));
    if (!is_usual) list_others(table, schema, recipe);
    return;
  }
  const auto is_readable = [&](size_t i) { return is_utf8(table.columns[i].name); };
  const bool has_utf8_names = std::all_of(schema.inputs.begin(), schema.inputs.end(), is_readable);
  if (!has_utf8_names) {
    table.note("the names of its columns are not UTF-8, so a model cannot keep them");
  }
  const bool keeps_names = has_utf8_names && !only_number_values(table, schema.inputs);
  std::vector<int> training_rows;
  for (const int sample : samples) training_rows.push_back(rows[sample]);
  std::vector<std::vector<float>> means(inputs.size());
  in_parallel(static_cast<int>(inputs.size()), [&](int k) {
    const size_t i = schema.inputs[k];
    Column& column = inputs[k];
    column.name = keeps_names ? table.columns[i].name : "";
    column.place = static_cast<int>(i);
    if (!column.categories.empty()) column.categories = categories_in(table, i, training_rows);
    means[k] = Encoder(table.columns[i], column).measure(training_rows, column);
  });
  for (const auto& mean : means) recipe.fill.insert(recipe.fill.end(), mean.begin(), mean.end());
  recipe.table = inputs;
  list_others(table, schema, recipe);
}

void TableInputs::encode(const Recipe& recipe, Samples& samples) {
  std::vector<Encoder> encoders;
  int64_t width = 0;
  for (size_t k = 0; k < inputs.size(); ++k) {
    width += encoders.emplace_back(table.columns[schema.inputs[k]], inputs[k]).width();
  }
  if (width * std::ssize(rows) > max_tensor_size) {
    table.fail("its {} rows of {} values are over the limit of {} in all; use fewer", rows.size(),
               width, max_tensor_size);
  }
  Array& array = samples.inputs = {table.file, sample_dims(*this, width)};
  array.dims.insert(array.dims.begin(), std::ssize(rows));
  array.numbers.bytes.reserve(width * rows.size());

  std::set<size_t> with_gaps;
  std::map<size_t, std::set<std::string>> unknown;  // categories, by their column among the inputs
  int64_t gaps = 0;
  std::vector<float> values(width);
  for (const int64_t row : rows) {
    for (size_t k = 0, at = 0; k < encoders.size(); at += encoders[k++].width()) {
      if (encoders[k].write(row, &values[at])) continue;
      const size_t i = schema.inputs[k];
      if (std::ssize(recipe.fill) != width) {
        table.fail_at(i, row,
                      "expected a number, found none, and the model has no value to put in its "
                      "place; fill it in");
      }
      std::copy_n(&recipe.fill[at], encoders[k].width(), &values[at]);
      const bool is_gap = table.columns[i].is_missing(row);
      is_gap ? void(with_gaps.insert(i)) : void(unknown[k].insert(table.columns[i].text(row)));
      gaps += is_gap;
      samples.mark_filled(is_gap ? ValueOrigin::missing : ValueOrigin::unknown_category,
                          array.numbers.size() + static_cast<int64_t>(at),
                          static_cast<int64_t>(encoders[k].width()), width * std::ssize(rows));
    }
    array.numbers.append(values);
  }
  if (gaps > 0) {
    table.note("{} missing {} filled in with the training rows' average, in {}", gaps,
               gaps == 1 ? "value is" : "values are",
               table.names(Places(with_gaps.begin(), with_gaps.end())));
  }
  for (const auto& [k, texts] : unknown) {
    const Cells &known = inputs[k].categories, others(texts.begin(), texts.end());
    const size_t i = schema.inputs[k];
    check_spellings(others, known, table.file);
    if (table.columns[i].count_words() == 0 &&
        std::none_of(known.begin(), known.end(), to_number)) {
      table.fail("{} holds numbers, but in training it held categories such as {}; write those",
                 table.name(i), excerpt(known[0]));
    }
    table.note("{} has categories that training never saw, such as {}; they count as missing",
               table.name(i), excerpt(others[0]));
  }
}

}  // namespace tiny::detail::data
