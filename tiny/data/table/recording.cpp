#include <set>

#include "../../files/checksum.h"
#include "../../training/progress.h"
#include "../formats/layout.h"
#include "../formats/limits.h"
#include "steps.h"

namespace tiny::detail::data {
namespace {

using Channels = std::vector<std::vector<float>>;

// All columns of numbers, except for times, labels and identifiers. The recipe then lists them.
Places judge_channels(Table& table, const LoadOptions& options, Schema& schema,
                      const std::optional<Shape>& input) {
  Places channels = schema.free_columns(table);
  if (std::ssize(channels) == (input ? input->channels : 1)) return channels;
  // In a recording, a column "y" is an axis of the sensor, and not a label.
  const std::optional<size_t> label = named_label(table.header());
  if (label && lowercase(table.columns[*label].name) != "y") schema.ignored.push_back(*label);
  set_aside_identifiers(table, options, schema);
  channels = schema.free_columns(table);
  std::erase_if(channels,
                [&](size_t i) { return content_of(table.columns[i]) != Content::numbers; });
  if (channels.empty()) table.fail("expected a column of numbers for each channel, found none");
  if (channels.size() == 1 || !options.time_column.empty()) return channels;
  // If no column's name says that it is the time, the time is the first column that rises. Later
  // columns may rise by chance.
  const auto is_named = [&](size_t i) { return names_time(table.columns[i].name); };
  const auto rises = [&](size_t i) { return trend_of(table.columns[i]) != Trend::none; };
  if (!std::all_of(channels.begin(), channels.end(), is_named) &&
      std::erase_if(channels, is_named) > 0)
    return channels;
  if (const auto time = std::find_if(channels.begin(), channels.end(), rises);
      time != channels.end()) {
    channels.erase(time);
  }
  return channels;
}

// The first recording's channels are stored in the recipe. Later recordings must match them.
Places find_channels(Table& table, const LoadOptions& options, Schema& schema, Recipe& recipe) {
  const std::vector<Column> known = columns_in_role(recipe, ColumnRole::input);
  Places channels;
  if (table.has_header && !known.empty() && !known[0].name.empty()) {
    channels = schema.inputs = find_by_name(table, names_of(known), schema.free_columns(table));
    set_aside_identifiers(table, options, schema);
    return channels;
  }
  if (!known.empty() && table.columns.size() == recipe.table.size()) {
    for (const Column& column : known) channels.push_back(column.place % table.columns.size());
    return channels;
  }
  const std::optional<Shape> wanted =
      known.empty() ? options.input : Shape{static_cast<int>(known.size())};
  channels = judge_channels(table, options, schema, wanted);
  if (wanted && std::ssize(channels) != wanted->channels) {
    table.fail({fmt::format("expected {} channel(s), found {}", wanted->channels, channels.size()),
                "; correct it, or leave columns out with ", Option{"ignored_columns"}});
  }
  for (size_t i = 0; known.empty() && i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    recipe.table.push_back({is_utf8(name) ? name : "", static_cast<int>(i),
                            contains(channels, i) ? ColumnRole::input
                            : i == schema.group   ? ColumnRole::group
                                                  : ColumnRole::ignored});
  }
  return channels;
}

// Gathers recordings, and then brings them to one length.
class Recordings {
 public:
  explicit Recordings(const LoadOptions& options)
      : options_(options), recipe_{.table = options.model.recipe.table} {}

  void add(Table table) {
    Schema schema = named_roles(table, options_);
    schema.inputs.clear();
    const Places columns = find_channels(table, options_, schema, recipe_);
    const std::vector<Column> known = columns_in_role(recipe_, ColumnRole::input);
    Channels& channels = recordings_.emplace_back();
    for (size_t k = 0; k < columns.size(); ++k) {
      read_as_numbers(table, columns[k], options_, known[k]);
      channels.push_back(readings_of(table, columns[k]));
    }
    for (Column& column : recipe_.table) {  // the first recording gives the units
      if (recordings_.size() > 1 || !teaches_recipe(options_) ||
          column.place >= std::ssize(table.columns))
        break;
      if (column.unit.empty()) column.unit = table.columns[column.place].unit;
    }
    if (schema.group)
      groups_.push_back(crc32_of(category_key(table.columns[*schema.group].text(0))));
    if (recordings_.size() == 1) notes_ = std::move(table.notes);
  }

  // Gives `samples` their inputs.
  Samples finish(const std::string& name, Samples samples = {}) {
    const int64_t count = std::ssize(recordings_), channels = std::ssize(recordings_[0]);
    std::vector<int64_t> lengths;
    for (const Channels& recording : recordings_) lengths.push_back(std::ssize(recording[0]));
    std::sort(lengths.begin(), lengths.end());
    const int64_t steps = options_.input ? options_.input->size() / channels : lengths[count / 2];
    if (channels * steps > max_sample_size || count * channels * steps > max_tensor_size) {
      fail({fmt::format("{}: {} recordings of {} values are over the limit", name, count,
                        channels * steps),
            "; use fewer, or shorten them with ", Option{"input"}});
    }
    samples.inputs = {name, {count, channels, 1, steps}};
    samples.channels = recipe_.table;
    const bool has_groups =
        std::ssize(groups_) == count && std::set(groups_.begin(), groups_.end()).size() > 1;
    if (has_groups && samples.keys.values.empty()) samples.keys = {SplitBy::group, groups_};
    for (const Channels& recording : recordings_) {
      for (const std::vector<float>& readings : recording) {
        for (int64_t i = 0; i < steps; ++i) {
          samples.inputs.numbers.push_back(
              readings[std::min<int64_t>(i, std::ssize(readings) - 1)]);
        }
      }
    }
    if (missing_ > 0) {
      notes_.push_back(
          fmt::format("{}: {} missing reading(s) repeat the one before", name, missing_));
    }
    if (const auto others = count - std::count(lengths.begin(), lengths.end(), steps)) {
      const bool loses_much = lengths.back() > 2 * steps || 2 * lengths.front() < steps;
      const Message note = fmt::format(
          "{}: {} recording(s) of {} to {} steps are brought to {}, by cutting off the end or "
          "repeating the last reading",
          name, others, lengths.front(), lengths.back(), steps);
      notes_.push_back(loses_much ? warning(note) : note);
    }
    samples.notes.insert(samples.notes.begin(), notes_.begin(), notes_.end());
    return samples;
  }

 private:
  // A missing reading repeats the one before it, as if the sensor had not been updated.
  std::vector<float> readings_of(const Table& table, size_t place) {
    const TableColumn& column = table.columns[place];
    std::vector<float> readings;
    for (int64_t row = 0; row < table.rows(); ++row) {
      if (column.is_number(row)) {
        const auto reading = static_cast<float>(column.number(row));
        readings.resize(row, readings.empty() ? reading : readings.back());
        readings.push_back(reading);
      } else {
        ++missing_;
      }
    }
    if (readings.empty()) table.fail("{} has no readings; correct it", table.name(place));
    readings.resize(table.rows(), readings.back());
    return readings;
  }

  const LoadOptions& options_;
  Recipe recipe_;
  std::vector<Channels> recordings_;
  std::vector<double> groups_;
  std::vector<Message> notes_;
  int64_t missing_ = 0;
};

}  // namespace

bool is_one_recording(const Table& table, const LoadOptions& options) {
  if (!options.input || !is_signal(*options.input) || teaches_recipe(options)) return false;
  const int64_t listed = std::ssize(value_names(options.model.recipe));
  return listed > 0 ? listed == options.input->channels
                    : 2 * std::ssize(table.columns) < options.input->size();
}

Samples read_recording(Table table, const LoadOptions& options) {
  const std::string name = table.file;
  Recordings one(options);
  one.add(std::move(table));
  return one.finish(name);
}

Samples read_recording_folder(const fs::path& folder, Samples samples, const LoadOptions& options) {
  Recordings all(options);
  Progress progress("Reading the recordings", static_cast<double>(samples.sources.size()));
  for (const std::string& file : samples.sources) {
    all.add(read_table(Source(file, max_table_bytes), options));
    progress.advance(1);
  }
  return all.finish(folder, std::move(samples));
}

}  // namespace tiny::detail::data
