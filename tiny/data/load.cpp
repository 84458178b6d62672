#include "load.h"

#include "../files/disk.h"
#include "../graph/frozen_graph.h"
#include "../training/fitting.h"
#include "../training/splits.h"
#include "formats/file_list.h"
#include "formats/limits.h"
#include "interpret.h"
#include "mask_samples.h"
#include "pictures/codec.h"
#include "reading.h"
#include "sound_samples.h"
#include "table/steps.h"
#include "text_file.h"

namespace tiny {
namespace {

using namespace detail::data;
using detail::fail;

// Several tables, read as one file. The reader skips the header when it comes again.
Source joined_files(const std::vector<fs::path>& files) {
  if (files.size() == 1) return Source(files[0], max_table_bytes);
  return {
      files[0].parent_path().string(),
      [files, next = size_t{0}, part = std::optional<Source>()](char* buffer, size_t size) mutable {
        size_t count = 0;
        while (count < size && (part || next < files.size())) {
          if (!part) part.emplace(files[next++], max_table_bytes / std::ssize(files));
          count += part->read(size - count).copy(buffer + count, size - count);
          if (count == size) break;
          buffer[count++] = '\n';
          part.reset();
        }
        return count;
      }};
}

std::optional<Samples> read_files(Format format, const std::vector<fs::path>& files, Split split,
                                  const LoadOptions& options) {
  const fs::path& file = files[0];
  switch (format) {
    case Format::idx: {
      Samples samples{read_idx(Source(file))};
      const auto labels = find_idx_partner(file, /*want_labels=*/true);
      if (labels) samples.answers = read_idx(Source(*labels));
      return samples;
    }
    case Format::npz: {
      auto samples = read_npz(file, split, options);
      return samples ? std::move(samples) : read_npz(file, Split::unnamed, options);
    }
    case Format::npy:
      return Samples{read_npy(Source(file))};
    case Format::cifar:
      return read_cifar(files);
    case Format::csv:
      if (files.size() > 1 && cuts_windows(options))  // a window must not cross two files
        return read_files(Format::recordings, {file.parent_path()}, split, options);
      return read_csv(joined_files(files), options);
    case Format::masks:
      return read_mask_folders(file, files[1], options);
    case Format::pictures:
      return read_picture_folder(file, list_files(file, format, split, options), options);
    case Format::recordings:
      return read_recording_folder(file, list_files(file, format, split, options), options);
    case Format::sounds:
      return read_sounds(file, split, options);
  }
  return std::nullopt;
}

// Returns nothing if the data has no such split.
std::optional<Samples> read_split(const Layout& layout, Split split, const LoadOptions& options) {
  const std::vector<fs::path>& files = split == Split::train  ? layout.train
                                       : split == Split::test ? layout.test
                                                              : layout.validation;
  std::vector<fs::path> all = layout.train;
  all.insert(all.end(), layout.test.begin(), layout.test.end());
  all.insert(all.end(), layout.validation.begin(), layout.validation.end());
  if (layout.format == Format::npz && all.size() == 1) {  // one archive may hold all splits
    return split == Split::train ? read_files(layout.format, all, split, options)
                                 : read_npz(all[0], split, options);
  }
  if (files.empty()) return std::nullopt;
  auto samples = read_files(layout.format, files, split, options);
  if (samples && (layout.format == Format::idx || layout.format == Format::csv)) {
    mind_emnist(files[0], options, *samples);
  }
  return samples;
}

bool lacks_answers(const Samples& samples, const LoadOptions& options) {
  return wants_answers(options) && !samples.has_answers();
}

// Converts the samples to a Dataset. `file` is set to the name that errors about the labels show.
Dataset take(Samples samples, Format format, const LoadOptions& options, Data& data,
             std::string& file, bool holds_out = false) {
  if (lacks_answers(samples, options)) {
    const Message remedy =
        format == Format::idx      ? "add the file of labels beside it"
        : format == Format::sounds ? "give a folder that has a subfolder for each class"
        : format == Format::csv || format == Format::recordings
            ? Message{"name their column with ", Option{"label_columns"}, ", or call it \"label\""}
            : "add them as the array y of an .npz file";
    fail({samples.inputs.name, ": expected labels, found none, so it can only be predicted; ",
          remedy});
  }
  file = samples.has_answers() ? samples.answers.name : samples.inputs.name;
  return interpret(std::move(samples), options, data, holds_out);
}

Data data_for(const ModelInfo& model) {
  return {.classes = model.classes, .columns = model.columns, .recipe = model.recipe};
}

// Loads the first of `splits` that the data has, as the test split. If only the last one is there,
// the user gets `last_resort` as a note.
Data load_one(const fs::path& path, const Layout& layout, const LoadOptions& options,
              const std::array<Split, 3>& splits, const std::string& last_resort) {
  Data data = data_for(options.model);
  for (const Split split : splits) {
    auto samples = read_split(layout, split, options);
    if (!samples) continue;
    data.test_sources = std::move(samples->sources);
    data.test_windows = std::move(samples->windows);
    data.test = take(std::move(*samples), layout.format, options, data, data.test_file);
    if (split == splits.back() && !last_resort.empty()) data.notes.push_back(last_resort);
    return data;
  }
  fail("{}: it holds no samples", path.string());
}

Data load_test(const fs::path& path, const Layout& layout, const LoadOptions& options) {
  return load_one(
      path, layout, options, {Split::test, Split::validation, Split::train},
      is_directory(path) ? path.string() + " has no test split, so all of it is used" : "");
}

// Reads the test and validation splits as the model that learns from `data.train` will read them.
void add_other_splits(const Layout& layout, LoadOptions options, Data& data) {
  options.test_only = true;
  options.input = data.train.shape();
  options.model.columns = data.columns;
  options.model.recipe = data.recipe;
  options.model.recipe.trained_on.emplace();
  options.resizes_arrays = false;
  options.outputs = 0;
  for (const Split split : {Split::test, Split::validation}) {
    auto samples = read_split(layout, split, options);
    if (!samples) continue;
    const std::string name = samples->inputs.name;
    if (layout.format != Format::idx && lacks_answers(*samples, options)) {  // as Kaggle's test.csv
      data.notes.push_back(fmt::format("{} has no labels, so it is left out", name));
      continue;
    }
    std::string file;
    if (!data.train.targets().empty() && options.model.task != Task::segment) {
      options.model.task = Task::regress;
    }
    Dataset part = take(std::move(*samples), layout.format, options, data, file);
    if (part.shape() != data.train.shape()) {
      fail(
          "{}: expected samples of {}, as in the training data, found {}; get both from one source",
          name, to_string(data.train.shape()), to_string(part.shape()));
    }
    // Without a test split, the validation split is used as the test split.
    if (data.test.empty()) data.test_file = file;
    (data.test.empty() ? data.test : data.validation) = std::move(part);
  }
}

// The last steps for data to train on.
void complete_splits(const LoadOptions& options, Data& data) {
  if (data.test.empty()) detail::hold_out_test(data, options.hold_out, options.seed);
  if (!data.recipe.split) data.recipe.split = {.seed = options.seed};
  if (options.model.task == Task::reconstruct) detail::set_aside_anomalies(data);
  if (options.validation != 0) detail::hold_out_validation(data, options.validation, options.seed);
  if (const auto signal = detail::shape_as_signal(data); signal && !options.input) {
    detail::reshape_data(data, *signal);
  }
}

Data load_all(const fs::path& path, const Layout& layout, const LoadOptions& options) {
  auto samples = read_split(layout, Split::train, options);
  if (!samples) {
    fail("{}: expected training data, found only a test split; add the training files",
         path.string());
  }
  Data data = data_for(options.model);
  // A table's recipe must not learn from the rows that are to be held out.
  const bool has_other_files = !layout.test.empty() || !layout.validation.empty();
  const bool is_one_table = samples->table && !has_other_files;
  data.train =
      take(std::move(*samples), layout.format, options, data, data.train_file, is_one_table);
  add_other_splits(layout, options, data);
  if (data.test.empty() && layout.format == Format::csv && has_other_files) {
    const Message note = data.notes.back();  // that its test file has no labels
    data = {};
    data = load_all(path, {layout.format, layout.train}, options);
    data.notes.insert(data.notes.begin(), note);
    return data;
  }
  complete_splits(options, data);
  return data;
}

void check_options(const LoadOptions& options) {
  if (!(options.hold_out > 0 && options.hold_out < 1)) {
    fail("the share to hold out must be between 0 and 1, got {}", options.hold_out);
  }
  if (std::min({options.window, options.stride, options.horizon}) < 0 ||
      std::max(options.window, options.horizon) > detail::max_sample_size) {
    fail("the window, the stride and the horizon must be from 1 to {} steps",
         detail::max_sample_size);
  }
  if (!is_one_of(options.thousands, {"", "none", ".", ",", "'", " "})) {
    fail("the thousands separator must be a point, a comma, an apostrophe, a space or none, got {}",
         excerpt(options.thousands));
  }
}

// A forecast is a regression, so a horizon sets the task of a model that has not learned classes.
LoadOptions with_forecast_task(LoadOptions options) {
  ModelInfo& model = options.model;
  if (options.horizon == 0 || model.task == Task::regress) return options;
  if (model.task != Task::classify || options.input) {
    fail({Option{"horizon"}, " forecasts a number, so the model needs ",
          Option{"task", {"regress"}}});
  }
  model.task = Task::regress;
  return options;
}

// A folder with masks sets the task, unless a trained model is to be scored on it.
LoadOptions with_mask_task(const std::string& path, Format format, LoadOptions options) {
  Task& task = options.model.task;
  if (task == Task::segment && format != Format::masks && format != Format::npz &&
      format != Format::idx) {
    fail("{}: expected the folders images and masks, or an .npz file; see docs/masks.md", path);
  }
  if (format != Format::masks) return options;
  if (task != Task::segment && options.test_only && options.outputs > 0) {
    fail({path, ": it has masks, but the model has another task; convert the model with ",
          Option{"task", {"segment"}}});
  }
  if (!options.ignored_columns.empty()) {
    fail({path, ": it has no columns; name the masks' value to ignore with ", Option{"missing"}});
  }
  task = Task::segment;
  return options;
}

// Refuses the options that only tables and recordings have.
void check_suits_format(const std::string& path, std::optional<Format> format,
                        const LoadOptions& options) {
  if (format == Format::csv || format == Format::recordings) return;
  if (!options.label_columns.empty() || !options.category_columns.empty() ||
      !options.number_columns.empty() || !options.ignored_columns.empty()) {
    fail("{}: it is not a table, so it has no columns to name", path);
  }
  if (options.horizon > 0 ||
      (format != Format::sounds && (options.window > 0 || options.stride > 0))) {
    fail({path, ": it is not a table of readings, so leave out ",
          Option{options.horizon > 0  ? "horizon"
                 : options.window > 0 ? "window"
                                      : "stride"}});
  }
}

// Data that is in memory already, as one split.
Data from_samples(Samples samples, Format format, const LoadOptions& options) {
  check_options(options);
  Data data = data_for(options.model);
  if (options.test_only) {
    data.test_windows = std::move(samples.windows);
    data.test = take(std::move(samples), format, options, data, data.test_file);
    return data;
  }
  const bool is_table = samples.table != nullptr;
  data.train = take(std::move(samples), format, options, data, data.train_file, is_table);
  complete_splits(options, data);
  return data;
}

// Options for reading samples that a trained model is to predict, which need no labels.
LoadOptions without_labels(LoadOptions options) {
  options.test_only = true;
  options.needs_answers = false;
  return options;
}

// A file such as iris.txt may be a table, so only the model can say that a file is a text. A folder
// with train.txt and test.txt is a text too, unless those files only describe other data in it.
std::optional<Layout> layout_unless_text(const std::string& path, const LoadOptions& options) {
  if (options.model.task == Task::generate) return {};
  try {
    return find_layout(path, options);
  } catch (const Error&) {
    if (!is_text_folder(path)) throw;
    if (options.input)
      fail("{}: it holds a text, so it needs a text model; use the preset gpt", path);
    return {};
  }
}

// Runs `load`, and turns the standard library's exceptions into a tiny::Error.
Data with_plain_errors(const fs::path& path, const std::function<Data()>& load) {
  try {
    return load();
  } catch (const fs::filesystem_error& error) {
    fail("{}: cannot read it: {}; check the path and its permissions", error.path1().string(),
         error.code().message());
  } catch (const std::bad_alloc&) {
    fail("{}: it does not fit in memory; use a part of it", path.string());
  }
}

}  // namespace

Data load_data(const std::string& path, const LoadOptions& given) {
  check_options(given);
  return with_plain_errors(path, [&] {
    LoadOptions options = with_forecast_task(with_patterns_settled(path, given));
    const std::optional<Layout> layout = layout_unless_text(path, options);
    if (layout) options = with_mask_task(path, layout->format, std::move(options));
    const auto has_format = [&](Format format) { return layout && layout->format == format; };
    check_suits_format(path, layout ? std::optional(layout->format) : std::nullopt, options);
    if (!layout) return read_text(path, options);
    try {
      return options.test_only ? load_test(path, *layout, options)
                               : load_all(path, *layout, options);
    } catch (const Error& error) {
      if (!has_format(Format::csv) || detail::extension_of(path) != ".txt" || cuts_windows(options))
        throw;
      fail({error.message(),
            ". If the file is a text and not a table, use a text model such as gpt"});
    }
  });
}

Data load_text(const std::string& path, LoadOptions options) {
  options.model.task = Task::generate;
  return load_data(path, options);
}

Data load_data(const Dataset& samples, const LoadOptions& options) {
  if (samples.empty()) fail("the data has no samples");
  if (options.window > 0 || options.horizon > 0)
    check_suits_format("the samples", Format::npz, options);
  const auto array_of = [&](const char* name, Shape shape, const auto& values) {
    detail::data::Array array{name, {samples.size(), shape.channels, shape.height, shape.width}};
    // Removes the axes of length 1, as an array in a file would not have them.
    if (shape.pixels() == 1) array.dims.resize(2);
    if (shape.pixels() > 1 && shape.channels == 1) array.dims.erase(array.dims.begin() + 1);
    for (const auto value : values) array.numbers.push_back(static_cast<float>(value));
    return array;
  };
  Samples given{samples.pixels().empty()
                    ? array_of("the samples", samples.shape(), samples.inputs())
                    : array_of("the samples", samples.shape(), samples.pixels())};
  given.inputs.stored_as_bytes = !samples.pixels().empty();
  given.keys = samples.keys();
  if (!samples.labels().empty()) given.answers = array_of("the labels", {1}, samples.labels());
  LoadOptions own = options;
  if (const Tensor& targets = samples.targets(); !targets.empty()) {
    given.answers = array_of("the targets", targets.dims().sample(), targets);
    if (own.model.task != Task::segment) own.model.task = Task::regress;
  }
  return from_samples(std::move(given), Format::npz, own);
}

Data load_sounds(std::span<const Sound> sounds, std::span<const std::string> labels,
                 const LoadOptions& options) {
  check_options(options);
  return from_samples(samples_of_sounds(sounds, labels, options), Format::sounds, options);
}

Range detail::stored_input_range(const Network& network) {
  return network.range("input").value_or(Range{});
}

Range detail::stored_input_range(const FrozenModel& model) {
  return graph_of(model).grid(0).range();
}

Data detail::load_table(data::Table table, const LoadOptions& given) {
  check_options(given);
  const LoadOptions options = with_forecast_task(given);
  if (table.rows() == 0 || table.columns.empty()) table.fail("it has no rows or no columns");
  return from_samples(samples_in(std::move(table), options), Format::csv, options);
}

Dataset load_samples(const std::string& path, Shape input, const ModelInfo& model) {
  return detail::load_to_predict(path, {.input = input, .model = model}).test;
}

Data load_windows(const std::string& path, Shape input, const ModelInfo& model, int stride) {
  return detail::load_to_predict(path, {.input = input, .model = model, .stride = stride});
}

Data detail::load_to_predict(const std::string& path, LoadOptions options) {
  if (options.model.task == Task::generate)
    return load_data(path, without_labels(std::move(options)));
  const Shape input = options.input.value_or(Shape{});
  return with_plain_errors(path, [&] {
    Data data;
    if (fs::is_directory(path) && !sensor_files_in(path).empty()) {
      options.model.recipe.patterns = {};
      data = load_test(path, {Format::recordings, {path}}, without_labels(std::move(options)));
    } else if (const std::optional<Format> format = format_of(path)) {
      data = load_test(path, {*format, {path}}, without_labels(std::move(options)));
    } else if (options.model.recipe.sound) {
      data = load_test(path, {Format::sounds, {path}}, without_labels(std::move(options)));
    } else {
      const Picture picture = data::read_picture(path, data.notes);
      data.test = about(path, [&] {
        return Dataset(input, prepare(picture, input, options.model.prepare).pixels);
      });
    }
    if (data.test.shape() != input) {
      fail("{}: expected samples of {}, as the model takes, found {}; use a model for this data",
           path, to_string(input), to_string(data.test.shape()));
    }
    return data;
  });
}

Data detail::load_to_calibrate(const std::string& path, LoadOptions options) {
  if (options.model.task == Task::generate) {
    options.test_only = options.needs_answers = false;
    return load_data(path, options);
  }
  return with_plain_errors(path, [&] {
    options = without_labels(with_patterns_settled(path, options));
    // Ranges that reach as far as the anomalies would leave few codes for the normal samples.
    options.needs_answers =
        options.model.task == Task::reconstruct && options.model.recipe.learns_only_normal;
    Data data = load_one(path, find_layout(path, options), options,
                         {Split::train, Split::validation, Split::test},
                         path + " has no training split, so its test split is used to calibrate");
    std::swap(data.train, data.test);
    if (options.needs_answers) set_aside_anomalies(data);
    return data;
  });
}

std::optional<Data> detail::divide_as_in_training(const std::string& path, LoadOptions options) {
  const std::optional<SplitRule> rule = options.model.recipe.split;
  if (!rule || rule->share == 0) return std::nullopt;
  options.test_only = false;
  Data data = load_data(path, options);
  // If the split followed another rule than the model's, its test samples may have been trained on.
  const bool is_same_rule = data.recipe.split && data.recipe.split->by == rule->by;
  if (!is_same_rule || data.places.empty() || data.test.empty()) return std::nullopt;
  return data;
}

}  // namespace tiny
