#include "mask_layout.h"

#include <algorithm>
#include <map>

namespace tiny::detail::data {
namespace {

bool names_pictures(std::string_view word) {
  return is_one_of(word, {"images", "image", "imgs", "img"});
}

bool names_masks(std::string_view word) {
  return is_one_of(
      word, {"masks", "mask", "labels", "label", "annotations", "segmentation", "seg", "gt"});
}

// The subfolders for pictures and for masks, or nothing. If several names fit, "masks" wins.
std::vector<fs::path> folder_pair_in(const fs::path& folder) {
  fs::path pictures, masks;
  for (const fs::path& entry : list_folder(folder)) {
    const std::string name = lowercase(entry.filename().string());
    if (!is_directory(entry)) continue;
    if (names_pictures(name) && (pictures.empty() || name == "images")) pictures = entry;
    if (names_masks(name) && (masks.empty() || name == "masks")) masks = entry;
  }
  if (pictures.empty() || masks.empty()) return {};
  return {pictures, masks};
}

bool holds_masked_pictures(const std::vector<fs::path>& pair) {
  return !pair.empty() && !pictures_in(pair[0]).empty() && !pictures_in(pair[1]).empty();
}

// What a picture's name and its mask's name share: "7" for image_7.jpg and 7_mask.png.
std::string shared_name(const fs::path& file) {
  const std::string name = lowercase(file.stem().string());
  std::string shared;
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_of("_-. ", at), name.size());
    const std::string word = name.substr(at, end - at);
    if (!names_pictures(word) && !names_masks(word)) shared += word + '_';
    at = end + 1;
  }
  return shared;
}

}  // namespace

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> files = list_folder(folder);
  std::erase_if(files,
                [](const fs::path& file) { return !is_sample_file(file, Format::pictures); });
  return files;
}

std::vector<fs::path> masks_for(const std::vector<fs::path>& pictures, const fs::path& folder) {
  std::multimap<std::string, fs::path> by_name;
  for (const fs::path& mask : pictures_in(folder)) by_name.emplace(shared_name(mask), mask);
  std::vector<fs::path> masks;
  for (const fs::path& picture : pictures) {
    std::vector<fs::path> found, exact;
    const auto [first, last] = by_name.equal_range(shared_name(picture));
    for (auto it = first; it != last; ++it) {
      (it->second.stem() == picture.stem() ? exact : found).push_back(it->second);
    }
    if (!exact.empty()) found = exact;
    if (found.empty()) {
      fail("{}: it has no mask; add {}, or move the picture away", picture.string(),
           (folder / picture.stem()).string() + ".png");
    }
    if (found.size() > 1) {
      fail("{}: both {} and {} could be its mask; move one away", picture.string(),
           found[0].string(), found[1].string());
    }
    masks.push_back(found[0]);
  }
  return masks;
}

std::optional<Layout> mask_folders_in(const fs::path& folder) {
  const std::vector<fs::path> own = folder_pair_in(folder);
  if (holds_masked_pictures(own)) return Layout{Format::masks, own};
  // The splits lie above the two folders, as in train/images/, or in them, as in images/train/.
  const auto pair_of = [&](const fs::path& split) {
    return own.empty() ? folder_pair_in(split) : std::vector{split, own[1] / split.filename()};
  };
  std::vector<fs::path> splits = list_folder(own.empty() ? folder : own[0]);
  std::erase_if(splits, [&](const fs::path& split) {
    if (!is_directory(split) || split_named(split.filename().string()) == Split::unnamed)
      return true;
    const std::vector<fs::path> pair = pair_of(split);
    return pair.empty() || !is_directory(pair[1]) || !holds_masked_pictures(pair);
  });
  if (splits.empty()) return std::nullopt;
  Layout layout = by_split(Format::masks, splits);
  for (std::vector<fs::path>* split : {&layout.train, &layout.test, &layout.validation}) {
    if (!split->empty()) *split = pair_of(split->front());
  }
  return layout;
}

}  // namespace tiny::detail::data
