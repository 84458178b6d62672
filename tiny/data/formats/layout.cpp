#include "layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "../../../kernels/runtime/platform.h"
#include "../../files/disk.h"
#include "mask_layout.h"

namespace tiny::detail::data {
namespace {

using Paths = std::vector<fs::path>;

// torchvision puts its files two folders down, in MNIST/raw/.
constexpr int max_depth = 2;

void replace(std::string& text, std::string_view from, std::string_view to) {
  if (const size_t i = text.rfind(from); i != text.npos) text.replace(i, from.size(), to);
}

// One spelling for train-images-idx3-ubyte, train-images.idx3-ubyte and either with .gz.
std::string plain_name(const fs::path& file) {
  std::string name = lowercase(file.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == '.' || c == '_'; }, '-');
  return name;
}

bool has_picture_name(const fs::path& file) {
  return is_one_of(extension_of(file),
                   {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".pgm", ".ppm"});
}

bool has_sound_name(const fs::path& file) {
  return is_one_of(extension_of(file), {".wav", ".wave"});
}

std::optional<Format> format_named(const fs::path& file) {
  const std::string name = plain_name(file);
  if (has_picture_name(file) || has_sound_name(file)) return std::nullopt;
  if (name.ends_with("-csv") || name.ends_with("-tsv")) return Format::csv;
  if (name.ends_with("-npz")) return Format::npz;
  if (name.ends_with("-npy")) return Format::npy;
  if (name.ends_with("-bin") && has_word(name, {"batch"})) return Format::cifar;
  if (has_word(name, {"idx", "ubyte"}) || name.ends_with("-images") || name.ends_with("-labels")) {
    return Format::idx;
  }
  return std::nullopt;
}

// The files in a folder. Kaggle wraps some in a folder of the same name.
Paths files_in(const fs::path& folder) {
  Paths files;
  for (const fs::path& entry : list_folder(folder)) {
    if (!is_directory(entry)) {
      files.push_back(entry);
    } else if (format_named(entry)) {
      for (const fs::path& inner : list_folder(entry)) {
        if (plain_name(inner) == plain_name(entry)) files.push_back(inner);
      }
    }
  }
  return files;
}

fs::path idx_images(const fs::path& file) {
  if (!has_word(plain_name(file), {"label", "labels"})) return file;
  if (const auto images = find_idx_partner(file, /*want_labels=*/false)) return *images;
  fail("{}: expected a file of images beside these labels, found none; put it there",
       file.string());
}

// Loggers often write .txt files, but so do people. A log has more digits than letters.
bool is_log_of_numbers(const fs::path& file) {
  if (!is_one_of(extension_of(file), {".txt", ".log"}) || !is_regular_file(file)) return false;
  Source source(file);
  const std::string start = lowercase(source.peek(4096));
  return std::count_if(start.begin(), start.end(), is_digit) >
         std::count_if(start.begin(), start.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

// A folder with the files of some sensors, or with one table, may be one recording.
int64_t count_recording_folders(const fs::path& folder) {
  const auto is_table = [](const fs::path& file) {
    return is_sample_file(file, Format::recordings);
  };
  const Paths entries = list_folder(folder);
  return std::count_if(entries.begin(), entries.end(), [&](const fs::path& entry) {
    if (!is_directory(entry) || split_named(entry.filename().string()) != Split::unnamed)
      return false;
    const Paths files = list_folder(entry);
    return !sensor_files_in(entry).empty() ||
           std::count_if(files.begin(), files.end(), is_table) == 1;
  });
}

// A folder with one table, or with train.csv and test.csv, is a data set and no class.
bool holds_samples(const fs::path& folder, Format format) {
  const Paths entries = list_folder(folder);
  const auto count = std::count_if(entries.begin(), entries.end(), [&](const fs::path& file) {
    const bool may_be_split = format == Format::recordings && entries.size() <= 4 &&
                              split_named(file.filename().string()) != Split::unnamed;
    return is_sample_file(file, format) && !may_be_split;
  });
  if (format != Format::recordings) return count > 0;
  return count > 1 || count_recording_folders(folder) > 1;
}

int64_t count_class_folders(const fs::path& folder, Format format) {
  const Paths entries = list_folder(folder);
  return std::count_if(entries.begin(), entries.end(), [&](const fs::path& entry) {
    return is_directory(entry) && holds_samples(entry, format);
  });
}

Paths sample_files_in(const fs::path& folder, Format format) {
  Paths files = list_folder(folder);
  std::erase_if(files, [&](const fs::path& file) { return !is_sample_file(file, format); });
  return files;
}

// Handles folders such as training/ and testing/ that hold files and have no subfolders for the
// classes. Either the files' names give the classes, or the files are tables to read one after
// another.
std::optional<Layout> loose_files_in(const fs::path& folder, Format format) {
  Paths folders = list_folder(folder);
  std::erase_if(folders, [&](const fs::path& entry) {
    return !is_directory(entry) || sample_files_in(entry, format).empty();
  });
  const auto is_unnamed = [](const fs::path& entry) {
    return split_named(entry.filename().string()) == Split::unnamed;
  };
  if (folders.size() < 2 || std::any_of(folders.begin(), folders.end(), is_unnamed)) return {};
  Layout layout = by_split(format, folders);
  if (layout.train.empty()) return std::nullopt;
  if (format == Format::sounds) return layout;  // their reader judges the names
  const Paths files = sample_files_in(layout.train[0], format);
  std::set<std::string> classes;
  for (const fs::path& file : files) classes.insert(class_in_name(file));
  if (classes.size() > 1 && classes.size() < files.size() && !classes.contains("")) return layout;
  if (format == Format::pictures) {
    fail(
        "{}: the pictures in this split have no classes; put them in a subfolder for each "
        "class, or begin their names with the class, as in cat.1.png",
        layout.train[0].string());
  }
  layout.format = Format::csv;
  for (Paths* split : {&layout.train, &layout.test, &layout.validation}) {
    if (!split->empty()) *split = sample_files_in(split->front(), format);
  }
  return layout;
}

// The folders of classes lie in `folder` itself, or in its train/, test/ and val/.
std::optional<Layout> class_folders_in(const fs::path& folder, Format format) {
  Paths splits = list_folder(folder);
  std::erase_if(splits, [](const fs::path& entry) {
    return split_named(entry.filename().string()) == Split::unnamed || !is_directory(entry);
  });
  const auto has_classes = [&](const fs::path& split) {
    return count_class_folders(split, format) > 0 ||
           (format == Format::recordings && count_recording_folders(split) > 1);
  };
  if (std::any_of(splits.begin(), splits.end(), has_classes)) {
    // A small split may have a single recording a class.
    std::erase_if(splits, [&](const fs::path& split) {
      const Paths entries = list_folder(split);
      return !has_classes(split) &&
             (format != Format::recordings ||
              std::none_of(entries.begin(), entries.end(),
                           [](const fs::path& entry) { return is_directory(entry); }));
    });
    return by_split(format, splits);
  }
  if (auto layout = loose_files_in(folder, format)) return layout;
  if (count_class_folders(folder, format) > 1) return Layout{format, {folder}};
  return std::nullopt;
}

std::optional<Layout> layout_within(const fs::path& folder) {
  if (auto layout = mask_folders_in(folder)) return layout;
  std::map<Format, Paths> files;
  for (const fs::path& file : files_in(folder)) {
    const auto format = format_named(file);
    if (format) files[*format].push_back(format == Format::idx ? idx_images(file) : file);
  }
  files.erase(Format::npy);

  // A table beside folders of pictures only describes them, so the pictures are the data. A folder
  // "train" without subfolders is a class.
  if (!files.contains(Format::idx) && !files.contains(Format::cifar)) {
    if (auto layout = class_folders_in(folder, Format::pictures)) return layout;
    if (auto layout = class_folders_in(folder, Format::sounds)) return layout;
  }
  if (files.empty() && holds_samples(folder, Format::sounds))
    return Layout{Format::sounds, {folder}};
  if (files.empty()) {
    if (auto layout = class_folders_in(folder, Format::recordings)) return layout;
    if (holds_samples(folder, Format::recordings)) return Layout{Format::recordings, {folder}};
    return std::nullopt;
  }
  // Several tables that are no splits may be recordings. Their reader checks that.
  std::set<std::string> unnamed;
  for (const fs::path& file : files.begin()->second) {
    if (split_named(file.filename().string()) != Split::unnamed) {
      return by_split(files.begin()->first, files.begin()->second);
    }
    unnamed.insert(plain_name(file));
  }
  if (files.begin()->first == Format::csv && unnamed.size() > 1)
    return Layout{Format::recordings, {folder}};
  return by_split(files.begin()->first, files.begin()->second);
}

std::optional<Layout> search(const fs::path& folder, int depth) {
  if (auto layout = layout_within(folder)) return layout;
  std::vector<std::pair<fs::path, Layout>> found;
  for (const fs::path& entry : list_folder(folder)) {
    if (depth == max_depth || !is_directory(entry)) continue;
    if (auto layout = search(entry, depth + 1)) found.emplace_back(entry, *layout);
  }
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0].second;
  fail("{}: it holds several data sets, such as {} and {}; name one of them", folder.string(),
       found[0].first.string(), found[1].first.string());
}

}  // namespace

Layout by_split(Format format, const Paths& paths) {
  std::map<Split, Paths> splits;
  for (const fs::path& path : paths) {
    Paths& split = splits[split_named(path.filename().string())];
    // A gzip file and its unpacked copy count as one file.
    const auto is_copy = [&](const fs::path& other) {
      return plain_name(other) == plain_name(path);
    };
    if (std::none_of(split.begin(), split.end(), is_copy)) split.push_back(path);
  }
  Layout layout{format, splits[Split::train], splits[Split::test], splits[Split::validation]};
  if (!layout.test.empty() && layout.validation.size() > 1) layout.validation.clear();
  if (layout.train.empty()) layout.train = splits[Split::unnamed];
  for (const Paths& split : {layout.train, layout.test, layout.validation}) {
    if (split.size() < 2 || format == Format::cifar) continue;
    fail("both {} and {} could be the data; name one of them, or move the other away",
         split[0].string(), split[1].string());
  }
  return layout;
}

Layout find_layout(const fs::path& path) {
  if (!exists(path)) fail("{}: there is no such file or folder; check the path", path.string());
  if (is_directory(path)) {
    if (const auto layout = search(path, 0)) return *layout;
    if (count_class_folders(path, Format::pictures) == 1) return {Format::pictures, {path}};
    fail(
        "{}: expected IDX, CSV, .npz or CIFAR-10 files, or a subfolder of samples for each class, "
        "found {}; see docs/data.md",
        path.string(),
        holds_samples(path, Format::pictures) ? "pictures outside any subfolder" : "none");
  }
  const auto format = format_of(path);
  if (!format) {
    fail(
        "{}: expected IDX, CSV, .npz or CIFAR-10 data, found {}; name such a file or a folder, "
        "and unpack archives first",
        path.string(), recognize(Source(path).peek(512), "something else"));
  }
  return {*format, {format == Format::idx ? idx_images(path) : path}};
}

std::optional<Format> format_of(const fs::path& file) {
  if (const auto format = format_named(file)) return format;
  if (has_sound_name(file)) return Format::sounds;
  // A pipe can be read only once, so its contents are not looked at here.
  if (has_picture_name(file) || !is_regular_file(file)) return std::nullopt;
  Source source(file);
  const std::string_view start = source.peek(512), zeros("\0\0", 2);
  if (start.starts_with("PK\3\4")) return Format::npz;
  if (plain_name(file).ends_with("-bin")) return Format::cifar;
  if (!recognize(start).empty()) return std::nullopt;
  if (start.starts_with(zeros)) return Format::idx;
  if (plain_name(file).ends_with("-txt") || plain_name(file).ends_with("-data")) return Format::csv;
  return is_log_of_numbers(file) ? std::optional(Format::csv) : std::nullopt;
}

std::optional<fs::path> find_idx_partner(const fs::path& file, bool want_labels) {
  std::string name = plain_name(file);
  replace(name, want_labels ? "image" : "label", want_labels ? "label" : "image");
  if (name == plain_name(file)) return std::nullopt;
  // The digit after "idx" is the array's rank, which differs between the two.
  const auto without_rank = [](std::string text) {
    for (const char* rank : {"idx1", "idx2", "idx3", "idx4"}) replace(text, rank, "idx");
    return text;
  };
  fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  if (plain_name(folder) == plain_name(file)) folder = folder / "..";
  for (const fs::path& other : files_in(folder)) {
    if (without_rank(plain_name(other)) == without_rank(name)) return other;
  }
  return std::nullopt;
}

// The entries have the same spelling and the same order on every system.
Paths list_folder(const fs::path& folder) {
  std::vector<std::string> entries;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = lowercase(entry.path().filename().string());
    if (name.starts_with('.') || is_one_of(name, {"thumbs.db", "desktop.ini", "__macosx"}))
      continue;
    entries.push_back(with_slashes(entry.path()));
  }
  std::sort(entries.begin(), entries.end());
  return {entries.begin(), entries.end()};
}

Paths files_below(const fs::path& folder, bool joins_sensors) {
  if (joins_sensors && !sensor_files_in(folder).empty()) return {folder};
  Paths files;
  for (const fs::path& entry : list_folder(folder)) {
    if (!is_directory(entry)) {
      files.push_back(entry);
    } else if (real_path(entry) == real_path(folder) / entry.filename()) {
      // That leaves out links, which might lead in a circle. MinGW's is_symlink sees none.
      const Paths more = files_below(entry, joins_sensors);
      files.insert(files.end(), more.begin(), more.end());
    }
  }
  return files;
}

bool names_samples(const fs::path& file) {
  const std::optional<Format> format = format_named(file);
  if (format == Format::idx) return !has_word(plain_name(file), {"label", "labels"});
  return format || has_picture_name(file) || has_sound_name(file);
}

std::string class_in_name(const fs::path& file) {
  const std::string name = file.filename().string();
  std::string start = name.substr(0, name.find('.'));
  if (start != file.stem().string()) return start;
  const size_t digit = start.find('_');  // as in 7_anna_32.png
  if (digit != start.npos && class_number(start.substr(0, digit))) return start.substr(0, digit);
  return start.substr(0, start.find_last_not_of("0123456789_- ") + 1);
}

bool is_sample_file(const fs::path& file, Format format) {
  if (format == Format::sounds) return has_sound_name(file);
  if (format == Format::pictures) return has_picture_name(file);
  return format_named(file) == Format::csv || is_log_of_numbers(file);
}

Paths sensor_files_in(const fs::path& folder) {
  Paths files = list_folder(folder.empty() ? "." : folder);
  std::erase_if(files, [](const fs::path& file) {
    return !is_one_of(
               lowercase(file.stem().string()),
               {"acc", "accel", "accelerometer", "linear acceleration", "gravity", "gyr", "gyro",
                "gyroscope", "mag", "magnetometer", "orientation", "barometer", "raw data"}) ||
           !is_sample_file(file, Format::recordings) || file_size(file) == 0;
  });
  return files;
}

}  // namespace tiny::detail::data
