// Which files make up the data set at a path. This goes by names; the readers check the contents.
#pragma once

#include <filesystem>
#include <vector>

#include "formats.h"

namespace tiny::detail::data {

enum class Format { idx, cifar, npz, csv, npy, pictures };

// Only CIFAR-10 has several files to a split. For IDX this is the file of images, and for pictures
// the folder of classes. Data without splits is all in `train`.
struct Layout {
  Format format;
  std::vector<fs::path> train = {}, test = {};
};

Layout find_layout(const fs::path& path);

// Nothing for a file that is no data set, such as a picture.
std::optional<Format> format_of(const fs::path& file);

// The file of labels that goes with an IDX file of images.
std::optional<fs::path> find_idx_labels(const fs::path& images);

// What a folder holds, in order, without what systems leave there: .DS_Store, Thumbs.db...
std::vector<fs::path> list_folder(const fs::path& folder);

bool has_picture_name(const fs::path& file);

}  // namespace tiny::detail::data
