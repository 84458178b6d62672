#include "load.h"

#include <algorithm>
#include <numeric>

#include "../files/disk.h"
#include "interpret.h"
#include "layout.h"
#include "limits.h"
#include "picture.h"

namespace tiny {
namespace {

using namespace detail::data;
using detail::fail;

// Nothing, if the data has no such split.
std::optional<Samples> read_split(const Layout& layout, Split split, const LoadOptions& options) {
  const bool is_test = split == Split::test;
  if (layout.format == Format::npz && (layout.train.empty() || layout.test.empty())) {
    // One archive may hold both splits.
    const fs::path& file = layout.train.empty() ? layout.test[0] : layout.train[0];
    auto samples = read_npz(file, split);
    return samples ? std::move(samples)
                   : read_npz(file, is_test ? Split::validation : Split::unnamed);
  }
  const std::vector<fs::path>& files = is_test ? layout.test : layout.train;
  if (files.empty()) return std::nullopt;
  switch (layout.format) {
    case Format::idx: {
      Samples samples{read_idx(Source(files[0]))};
      if (const auto labels = find_idx_labels(files[0]))
        samples.answers = read_idx(Source(*labels));
      return samples;
    }
    case Format::npz: {
      auto samples = read_npz(files[0], split);
      return samples ? std::move(samples) : read_npz(files[0], Split::unnamed);
    }
    case Format::npy:
      return Samples{read_npy(Source(files[0]))};
    case Format::cifar:
      return read_cifar(files);
    case Format::csv:
      return read_csv(Source(files[0], max_table_bytes), options);
    // Mixed, so that the first so many training samples are not all of one class.
    case Format::pictures:
      return read_picture_folder(files[0], options, !is_test && !options.test_only);
  }
  return std::nullopt;
}

bool lacks_answers(const Samples& samples, const LoadOptions& options) {
  return options.model.task != Task::reconstruct && !samples.has_answers();
}

// The samples as a data set. `file` becomes the name to blame for its labels.
Dataset take(Samples samples, Format format, const LoadOptions& options, Data& data,
             std::string& file) {
  if (lacks_answers(samples, options)) {
    fail("{}: expected labels, found none, so it can only be predicted; add {}",
         samples.inputs.name,
         format == Format::idx   ? "the file of labels beside it"
         : format == Format::csv ? "a column named \"label\""
                                 : "them as the array y of an .npz file");
  }
  file = samples.has_answers() ? samples.answers.name : samples.inputs.name;
  return interpret(std::move(samples), options, data);
}

// Moves a share of the training samples to the test split, about the same share of each class.
void hold_out(Data& data, const LoadOptions& options) {
  const int64_t size = data.train.size();
  if (size < 2) fail("{}: one sample is too few to train and test on; add more", data.train_file);
  const int64_t count = std::clamp<int64_t>(std::llround(size * options.hold_out), 1, size - 1);

  Random random(options.seed);
  std::vector<int> order(size), train, test;
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  if (const auto labels = data.train.labels(); !labels.empty()) {
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return labels[a] < labels[b]; });
  }
  for (int64_t i = 0; i < size; ++i) {
    ((i + 1) * count / size > i * count / size ? test : train).push_back(order[i]);
  }
  random.shuffle(train);
  data.test = data.train.subset(test);
  data.train = data.train.subset(train);
  data.test_file = data.train_file;
  data.notes.push_back(fmt::format(
      "there is no test split, so {} of the {} samples ({:.0f}%) are held out as one (seed {})",
      count, size, 100.0 * count / size, options.seed));
}

Data load_test(const fs::path& path, const Layout& layout, const LoadOptions& options) {
  Data data{.train = {}, .test = {}, .classes = options.model.classes};
  auto samples = read_split(layout, Split::test, options);
  if (!samples) {
    samples = read_split(layout, Split::train, options);
    if (is_directory(path)) {
      data.notes.push_back(
          fmt::format("{} has no test split, so all of it is used", path.string()));
    }
  }
  if (!samples) fail("{}: it holds no samples", path.string());
  data.test = take(std::move(*samples), layout.format, options, data, data.test_file);
  return data;
}

Data load_both(const fs::path& path, const Layout& layout, LoadOptions options) {
  Data data{.train = {}, .test = {}, .classes = options.model.classes};
  auto train = read_split(layout, Split::train, options);
  if (!train)
    fail("{}: expected training data, found only a test split; add the training files",
         path.string());
  if (options.model.columns.empty()) options.model.columns = train->columns;
  data.columns = options.model.columns;
  data.train = take(std::move(*train), layout.format, options, data, data.train_file);

  options.input = data.train.shape();
  auto test = read_split(layout, Split::test, options);
  if (test && layout.format != Format::idx && lacks_answers(*test, options)) {  // as Kaggle's is
    data.notes.push_back(fmt::format("{} has no labels, so it is left out", test->inputs.name));
    test.reset();
  }
  if (!test) {
    hold_out(data, options);
    return data;
  }
  const std::string name = test->inputs.name;
  data.test = take(std::move(*test), layout.format, options, data, data.test_file);
  if (data.test.shape() != data.train.shape()) {
    fail("{}: expected samples of {}, as in the training data, found {}; get both from one source",
         name, to_string(data.train.shape()), to_string(data.test.shape()));
  }
  return data;
}

// Runs `load`, and turns the standard library's failures into ours.
template <class Load>
auto with_plain_errors(const fs::path& path, Load load) {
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

Data load_data(const std::string& path, const LoadOptions& options) {
  if (!(options.hold_out > 0 && options.hold_out < 1)) {
    fail("the share to hold out must be between 0 and 1, got {}", options.hold_out);
  }
  return with_plain_errors(path, [&] {
    const Layout layout = find_layout(path);
    return options.test_only ? load_test(path, layout, options) : load_both(path, layout, options);
  });
}

Dataset load_samples(const std::string& path, Shape input, const ModelInfo& model) {
  return with_plain_errors(path, [&] {
    const std::optional<Format> format = format_of(path);
    if (!format) {
      const Picture picture = read_picture(path);
      return detail::about(
          path, [&] { return Dataset(input, prepare(picture, input, model.prepare).pixels); });
    }
    const LoadOptions options{.test_only = true,
                              .input = input,
                              .model = {.task = Task::reconstruct, .columns = model.columns}};
    Dataset samples = load_test(path, {*format, {path}}, options).test;
    if (samples.shape() != input) {
      fail("{}: expected samples of {}, as the model takes, found {}; use a model for this data",
           path, to_string(input), to_string(samples.shape()));
    }
    return samples;
  });
}

}  // namespace tiny
