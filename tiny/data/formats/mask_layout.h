// Finds pictures with masks, and the mask of each picture. This uses only names.
#pragma once

#include "layout.h"

namespace tiny::detail::data {

// Finds folders such as images/ and masks/, in `folder` or in its splits. Each split of the result
// is a folder of pictures, followed by their folder of masks.
std::optional<Layout> mask_folders_in(const fs::path& folder);

std::vector<fs::path> pictures_in(const fs::path& folder);

// The mask in `folder` for each picture. A mask with exactly the picture's name is preferred.
std::vector<fs::path> masks_for(const std::vector<fs::path>& pictures, const fs::path& folder);

}  // namespace tiny::detail::data
