// Finds which files make up the data set at a path. This uses only names; the readers check the
// contents.
#pragma once

#include <filesystem>
#include <vector>

#include "formats.h"

namespace tiny::detail::data {

enum class Format { idx, cifar, npz, csv, npy, pictures, recordings };

// Only CIFAR-10 and tables can have several files in a split. For IDX, a split is its file of
// images. For pictures and recordings, it is the folder of classes. Data without splits is all in
// `train`.
struct Layout {
  Format format;
  std::vector<fs::path> train = {}, test = {}, validation = {};
};

Layout find_layout(const fs::path& path);

// The format of a file. Returns nothing for a file that is not a data set, such as a picture.
std::optional<Format> format_of(const fs::path& file);

// The IDX file of labels beside one of images, or the other way round.
std::optional<fs::path> find_idx_partner(const fs::path& file, bool want_labels);

// What a folder holds, in order, without what systems leave there: .DS_Store, Thumbs.db...
std::vector<fs::path> list_folder(const fs::path& folder);

// The same for the files in all its subfolders too.
std::vector<fs::path> files_below(const fs::path& folder);

// Whether the file's name is that of a picture, a table or an array of samples.
bool names_samples(const fs::path& file);
// By its name, whether the file is one of a class's pictures or recordings.
bool is_sample_file(const fs::path& file, Format format);

// The class that a file's name begins with: "idle" in idle.7.csv, idle_07.csv and idle7.csv.
std::string class_in_name(const fs::path& file);

// Lists the samples in a folder that has a subfolder for each class, or whose files' names begin
// with their class. The inputs are not read yet: `sources` lists their files. For training they are
// shuffled, so that the first few are not all of one class.
Samples list_class_folders(const fs::path& folder, Format format, const LoadOptions& options);

}  // namespace tiny::detail::data
