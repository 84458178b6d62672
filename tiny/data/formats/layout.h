// Finds which files make up the data set at a path. This uses only names; the readers check the
// contents.
#pragma once

#include <filesystem>
#include <vector>

#include "formats.h"

namespace tiny::detail::data {

enum class Format { idx, cifar, npz, csv, npy, masks, pictures, recordings, sounds };

// Whether the data is a folder with a file for each picture, recording or sound.
inline bool is_folder_of_files(Format format) { return format >= Format::pictures; }

// Only CIFAR-10 and tables can have several files in a split. For IDX, a split is its file of
// images. For pictures, recordings and sounds, it is the folder of classes. For masks, it is the
// folder of pictures and the folder of masks. Data without splits is all in `train`.
struct Layout {
  Format format;
  std::vector<fs::path> train = {}, test = {}, validation = {};
};

Layout find_layout(const fs::path& path);

// Sorts files or folders into splits by their names.
Layout by_split(Format format, const std::vector<fs::path>& paths);

// The format of a file. Returns nothing for a file that is not a data set, such as a picture.
std::optional<Format> format_of(const fs::path& file);

// The IDX file of labels beside one of images, or the other way round.
std::optional<fs::path> find_idx_partner(const fs::path& file, bool want_labels);

// What a folder holds, in order, without what systems leave there: .DS_Store, Thumbs.db...
std::vector<fs::path> list_folder(const fs::path& folder);

// The same for the files in all its subfolders too. With `joins_sensors`, a folder that has the
// files of sensors is listed in place of its files.
std::vector<fs::path> files_below(const fs::path& folder, bool joins_sensors = false);

// Whether the file's name is that of a picture, a sound, a table or an array of samples.
bool names_samples(const fs::path& file);
// Whether the file is one of a class's pictures, recordings or sounds. Its name tells, but a .txt
// or .log file is a recording only if it holds numbers.
bool is_sample_file(const fs::path& file, Format format);

// The tables in a folder that are named after a sensor, such as Accelerometer.csv. If there are
// any, the whole folder is one recording.
std::vector<fs::path> sensor_files_in(const fs::path& folder);

// The class that a file's name begins with: "idle" in idle.7.csv, idle_07.csv and idle7.csv.
std::string class_in_name(const fs::path& file);

}  // namespace tiny::detail::data
