#include "sound_samples.h"

#include <algorithm>
#include <functional>
#include <set>

#include "../files/checksum.h"
#include "../files/disk.h"
#include "../model/sound_settings.h"
#include "../training/in_parallel.h"
#include "../training/splits.h"
#include "formats/file_list.h"
#include "formats/limits.h"

namespace tiny::detail::data {
namespace {

constexpr double longest_clip_seconds = 5;
// With fewer files in a class, a whole file would be too large a share to hold out.
constexpr int least_files_to_hold_one_out = 5;

// For a new model. The rate is the lowest of the files, so that no file lacks high frequencies that
// the others have. The window holds 19 of 20 sounds, unless the sounds are long recordings.
SoundFeatures choose_features(std::span<const SoundHeader> headers, const LoadOptions& options) {
  SoundFeatures features = options.features.value_or(SoundFeatures{});
  if (options.window > 0) features.samples = options.window;
  if (options.stride > 0) features.stride = options.stride;
  int lowest_rate = usual_sample_rate;
  std::vector<double> seconds;
  for (const auto& [rate, samples] : headers) {
    lowest_rate = std::min(lowest_rate, rate);
    seconds.push_back(static_cast<double>(samples) / rate);
  }
  if (features.sample_rate == 0) features.sample_rate = lowest_rate;
  check_sample_rate(features.sample_rate);
  std::sort(seconds.begin(), seconds.end());
  const double usual = seconds[(seconds.size() - 1) * 19 / 20];
  const int halves = std::max(2, static_cast<int>(std::ceil(2 * usual - 0.2)));
  const bool are_clips = halves <= 2 * longest_clip_seconds;
  if (features.samples == 0) features.samples = (are_clips ? halves : 2) * features.sample_rate / 2;
  features = completed(features);
  if (!are_clips && features.stride == 0) {
    features.stride = features.samples / 2;
    features.stride = stride_of(features);
  }
  return features;
}

// A trained model keeps its features. Only the stride may change.
SoundFeatures models_features(SoundFeatures own, const LoadOptions& options) {
  if (options.window > 0 && options.window != own.samples) {
    fail({fmt::format("the model hears windows of {} samples; leave out ", own.samples),
          Option{"window"}});
  }
  if (options.features) {
    SoundFeatures given = *options.features;
    if (given.samples == 0) given.samples = own.samples;
    if (given.stride == 0) given.stride = own.stride;
    if (usual_features(own.sample_rate, given) != own) {
      fail({"the model has learned from other sound features; leave out ", Option{"features"}});
    }
  }
  if (options.stride > 0) own.stride = options.stride;
  return own;
}

SoundFeatures settle_features(const std::string& name, std::span<const SoundHeader> headers,
                              const LoadOptions& options, std::vector<Message>& notes) {
  if (options.horizon > 0) {
    fail({name, ": a sound has no column to forecast; leave out ", Option{"horizon"}});
  }
  const std::optional<SoundFeatures>& own = options.model.recipe.sound;
  if (!own && options.input && !options.features) {
    fail({name, ": the model does not say how sound becomes its input; give the settings with ",
          Option{"features"}, " when you train or convert it"});
  }
  SoundFeatures features = own ? models_features(*own, options) : choose_features(headers, options);
  // The model stores the stride of its training, and a device can only move by whole frames.
  if (!options.test_only && features.stride > 0 && features.stride != stride_of(features)) {
    features.stride = stride_of(features);
    notes.emplace_back(fmt::format("the stride is {} samples, since a frame begins every {}",
                                   features.stride, features.frame_step));
  }
  return features;
}

struct HeardSound {
  int64_t length = 0;  // at the model's rate
  uint32_t hash = 0;
  std::vector<int64_t> starts;
  Tensor features;
};

// The windows of one sound overlap, so they must not be divided at random. Whole sounds are held
// out if there are enough of them, and otherwise the end of each class's sounds.
SplitKeys keys_of_sounds(const Samples& listed, std::span<const HeardSound> sounds, int window) {
  const auto is_cut = [](const HeardSound& sound) { return sound.starts.size() > 1; };
  const bool has_groups = !listed.keys.values.empty();
  if (!has_groups && std::none_of(sounds.begin(), sounds.end(), is_cut)) return {};
  std::map<float, int> files;  // of each class
  for (int i = 0; i < std::ssize(sounds); ++i) {
    ++files[listed.has_answers() ? listed.answers.numbers[i] : 0];
  }
  const auto has_enough = [](auto entry) { return entry.second >= least_files_to_hold_one_out; };
  SplitKeys keys{SplitBy::group};
  if (has_groups || std::all_of(files.begin(), files.end(), has_enough)) {
    for (int i = 0; i < std::ssize(sounds); ++i) {
      keys.values.insert(keys.values.end(), sounds[i].starts.size(),
                         has_groups ? listed.keys.values[i] : sounds[i].hash);
    }
    return keys;
  }
  // The sounds follow one another in the order of their names.
  std::vector<int> order = in_order(static_cast<int>(sounds.size()));
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return listed.sources[a] < listed.sources[b]; });
  std::vector<int64_t> begins(sounds.size());
  int64_t time = 0;
  for (const int i : order) {
    begins[i] = time;
    time += std::max<int64_t>(sounds[i].length, window);
  }
  keys.by = SplitBy::time;
  keys.span = window;
  for (size_t i = 0; i < sounds.size(); ++i) {
    for (const int64_t start : sounds[i].starts) {
      keys.starts.push_back(begins[i] + start);
      keys.values.push_back(static_cast<double>(begins[i] + start));
    }
  }
  return keys;
}

void add_sound_notes(const std::string& name, std::span<const SoundHeader> headers,
                     std::span<const HeardSound> sounds, const SoundFeatures& features,
                     std::vector<Message>& notes) {
  int64_t resampled = 0, narrow = 0, trimmed = 0, cut = 0, windows = 0;
  for (size_t i = 0; i < sounds.size(); ++i) {
    const int64_t count = std::ssize(sounds[i].starts);
    resampled += headers[i].sample_rate != features.sample_rate;
    narrow += headers[i].sample_rate < 2 * features.highest_hz;
    trimmed += count == 1 && features.stride == 0 && sounds[i].length > features.samples;
    cut += count > 1;
    windows += count > 1 ? count : 0;
  }
  const auto some = [&](int64_t count) {
    return sounds.size() == 1 ? name : fmt::format("{}: {}", name, counted(count, "sound"));
  };
  const double seconds = 1.0 * features.samples / features.sample_rate;
  if (narrow > 0) {
    notes.push_back(warning(fmt::format(
        "{}: the sample rate is too low for the model, which listens up to {:g} Hz, so its answers "
        "may be wrong; record at {} Hz or more",
        some(narrow), features.highest_hz, features.sample_rate)));
  } else if (resampled > 0 && sounds.size() > 1) {
    notes.emplace_back(fmt::format("{} resampled to {} Hz", some(resampled), features.sample_rate));
  }
  if (trimmed > 0) {
    notes.push_back({fmt::format("{}: only the loudest {:g} s is used; ", some(trimmed), seconds),
                     Option{"stride"}, " uses every window"});
  }
  if (cut > 0) {
    notes.emplace_back(
        fmt::format("{}: cut into {} of {:g} s", some(cut), counted(windows, "window"), seconds));
  }
}

// `listed` has a source for each sound, and may have labels and groups. The result has them for
// each window.
Samples hear_sounds(const std::string& name, const Samples& listed,
                    std::span<const SoundHeader> headers, const std::function<Sound(int)>& read,
                    const LoadOptions& options) {
  Samples samples{.inputs = {name, {}},
                  .classes = listed.classes,
                  .notes = listed.notes,
                  .has_class_folders = listed.has_class_folders};
  const SoundFeatures features = settle_features(name, headers, options, samples.notes);
  const Shape shape =
      options.input.value_or(Shape{1, features.frames(), features.values_in_frame()});
  about(name, [&] { feature_steps(features, shape); });
  double most_windows = 0;
  for (const auto& [rate, length] : headers) {
    const double spare =
        static_cast<double>(length) * features.sample_rate / rate - features.samples;
    most_windows +=
        1 + std::max(0.0, spare) / (features.stride > 0 ? features.stride : stride_of(features));
  }
  if (most_windows * shape.size() > max_sound_features) {
    fail({fmt::format("{}: {:.0f} windows of {} are over the limit of {} values", name,
                      most_windows, to_string(shape), max_sound_features),
          "; use less sound, or a longer ", Option{"stride"}});
  }

  std::vector<HeardSound> sounds(headers.size());
  Progress progress("Reading the sounds", static_cast<double>(sounds.size()));
  const auto hear = [&](int i) {
    const Sound own = read(i);
    about(listed.sources[i], [&] {
      const std::vector<int16_t> values = resample(own, features.sample_rate).samples;
      const std::vector<int64_t> starts = window_starts(values, features);
      sounds[i] = {std::ssize(values), crc32_of(values), starts,
                   features_of_windows(values, starts, features, shape)};
    });
  };
  in_parallel(static_cast<int>(sounds.size()), hear, &progress);
  add_sound_notes(name, headers, sounds, features, samples.notes);
  samples.keys = keys_of_sounds(listed, sounds, features.samples);
  samples.features = features;

  const auto is_cut = [](const HeardSound& sound) { return sound.starts.size() > 1; };
  const bool gives_times = options.test_only && std::any_of(sounds.begin(), sounds.end(), is_cut);
  const auto seconds = [&](int64_t step) {
    return fmt::format("{}", static_cast<double>(step) / features.sample_rate);
  };
  std::vector<float>& reals = samples.inputs.numbers.reals;
  reals.reserve(static_cast<size_t>(most_windows * shape.size()));
  for (int i = 0; i < std::ssize(sounds); ++i) {
    const Tensor heard = std::move(sounds[i].features);
    reals.insert(reals.end(), heard.begin(), heard.end());
    for (const int64_t start : sounds[i].starts) {
      samples.sources.push_back(listed.sources[i]);
      if (listed.has_answers()) samples.answers.numbers.push_back(listed.answers.numbers[i]);
      if (gives_times) {
        samples.windows.push_back({start, seconds(start), seconds(start + features.samples)});
      }
    }
  }
  const int64_t count = std::ssize(samples.sources);
  samples.inputs.dims = {count, shape.channels, shape.height, shape.width};
  samples.answers.name = name;
  if (listed.has_answers()) samples.answers.dims = {count};
  return samples;
}

// Without subfolders or a pattern, the classes are guessed from the start of the files' names. The
// guess is refused unless the classes have two windows each, on average.
void check_classes_in_names(const fs::path& folder, const LoadOptions& options, Samples& samples) {
  const bool are_guessed = options.model.recipe.patterns.label.empty() &&
                           exists(folder / fs::path(samples.sources[0]).filename());
  if (!are_guessed || !wants_answers(options) || options.test_only) return;
  const std::vector<std::string>& classes = samples.classes;
  if (classes.size() < 2 || 2 * classes.size() > samples.sources.size() || contains(classes, "")) {
    fail(
        {folder.string(),
         ": the names of the sounds do not begin with their classes; put the sounds in a subfolder "
         "for each class, or find the class in the names with ",
         Option{"label_pattern"}});
  }
  samples.notes.push_back({folder.string(), ": the classes come from the start of the names: ",
                           some_of(classes), "; ", Option{"label_pattern"}, " finds others"});
}

}  // namespace

Samples read_sounds(const fs::path& path, Split split, const LoadOptions& options) {
  Samples listed{.inputs = {}, .sources = {path.string()}};
  if (is_directory(path)) {
    listed = list_files(path, Format::sounds, split, options);
  }
  std::vector<SoundHeader> headers(listed.sources.size());
  in_parallel(static_cast<int>(headers.size()),
              [&](int i) { headers[i] = read_sound_header(listed.sources[i]); });
  Samples samples = hear_sounds(
      path.string(), listed, headers, [&](int i) { return read_sound(listed.sources[i]); },
      options);
  if (is_directory(path)) check_classes_in_names(path, options, samples);
  return samples;
}

Samples samples_of_sounds(std::span<const Sound> sounds, std::span<const std::string> labels,
                          const LoadOptions& options) {
  if (sounds.empty()) fail("the data has no sounds");
  if (labels.size() != sounds.size() && (wants_answers(options) || !labels.empty())) {
    fail("expected {} labels, one for each sound, got {}", sounds.size(), labels.size());
  }
  Samples listed{.inputs = {}, .has_class_folders = true};
  const std::set<std::string, decltype(&class_order)> classes(labels.begin(), labels.end(),
                                                              class_order);
  listed.classes.assign(classes.begin(), classes.end());
  for (const std::string& label : labels) {
    listed.answers.numbers.push_back(
        static_cast<float>(std::distance(classes.begin(), classes.find(label))));
  }
  if (!labels.empty()) listed.answers.dims = {std::ssize(labels)};
  std::vector<SoundHeader> headers;
  for (const Sound& sound : sounds) {
    listed.sources.push_back(fmt::format("sound {}", headers.size() + 1));
    about(listed.sources.back(), [&] { check_sample_rate(sound.sample_rate); });
    if (sound.samples.empty()) fail("{} has no samples", listed.sources.back());
    headers.push_back({sound.sample_rate, std::ssize(sound.samples)});
  }
  return hear_sounds(
      sounds.size() == 1 ? "the sound" : "the sounds", listed, headers,
      [&](int i) { return sounds[i]; }, options);
}

}  // namespace tiny::detail::data
