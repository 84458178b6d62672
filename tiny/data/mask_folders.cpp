// Reads a folder of pictures together with their masks.
#include <algorithm>
#include <map>
#include <utility>

#include "../training/in_parallel.h"
#include "../training/progress.h"
#include "formats/file_list.h"
#include "mask_samples.h"
#include "pictures/mask_file.h"

namespace tiny::detail::data {
namespace {

constexpr int longest_masked_side = 256;  // larger pictures are reduced to this, for a new model

// The places in a palette are the classes if each place has the same colour in all files. But some
// programs give each file a palette of its own, and then only the colours can be compared.
bool are_places_classes(const std::vector<MaskFile>& masks, const LoadOptions& options) {
  std::map<int, int> colours;
  for (const MaskFile& mask : masks) {
    if (mask.palette.empty()) return false;
    std::vector<uint8_t> is_used(mask.palette.size());
    for (const int place : mask.values) is_used[place] = 1;
    for (int place = 0; place < std::ssize(is_used); ++place) {
      const int colour = mask.palette[place];
      if (is_used[place] && colours.emplace(place, colour).first->second != colour) return false;
    }
  }
  std::vector<int> places, shades;
  for (const auto& [place, colour] : colours) {
    places.push_back(place);
    shades.push_back(colour);
  }
  const bool has_values = !mask_values_of(options.model.classes).empty();
  return !has_values || !knows_mask_values(options, shades) || knows_mask_values(options, places);
}

}  // namespace

Samples read_mask_folders(const fs::path& pictures, const fs::path& masks,
                          const LoadOptions& options) {
  const std::vector<fs::path> files = pictures_in(pictures);
  Samples listed;
  for (const fs::path& file : files) listed.sources.push_back(file.string());
  if (options.needs_answers) find_groups(pictures, options, listed);
  const std::vector<fs::path> mask_files =
      options.needs_answers ? masks_for(files, masks) : std::vector<fs::path>();
  LoadOptions own = options;
  own.model.prepare = Preparation::resize;  // any other preparation would not move the mask
  std::vector<Shape> stored;
  Samples samples = read_picture_folder(pictures, std::move(listed), own,
                                        {longest_masked_side, longest_masked_side, &stored});
  if (mask_files.empty()) return samples;

  const int count = samples.inputs.count();
  const Shape shape{1, static_cast<int>(samples.inputs.dims[2]),
                    static_cast<int>(samples.inputs.dims[3])};
  std::vector<MaskFile> read(count);
  Progress progress("Reading the masks", count);
  in_parallel(
      count,
      [&](int i) {
        MaskFile& mask = read[i] = read_mask_file(mask_files[i].string());
        if (mask.shape.height != stored[i].height || mask.shape.width != stored[i].width) {
          fail(
              "{}: the mask is {} pixels wide and {} high, but its picture is {} wide and {} high; "
              "give both one size",
              mask_files[i].string(), mask.shape.width, mask.shape.height, stored[i].width,
              stored[i].height);
        }
        mask.values = resized_mask<int>(mask.values, mask.shape, shape);
      },
      &progress);

  const bool by_place = are_places_classes(read, options);
  samples.answers = {masks.string(), {count, shape.height, shape.width}};
  samples.mask_values.reserve(int64_t{count} * shape.pixels());
  for (MaskFile& mask : read) {
    for (const int value : std::exchange(mask.values, {})) {
      samples.mask_values.push_back(by_place || mask.palette.empty() ? value : mask.palette[value]);
    }
  }
  return samples;
}

}  // namespace tiny::detail::data
