// What the page of `tiny explore` shows of a model that segments.
#pragma once

#include <optional>

#include "run.h"

namespace tiny::detail {

// The model's mask over the whole picture.
struct MaskView {
  Shape shape;                   // of the mask
  std::vector<uint8_t> picture;  // 1 or 3 channels, from black to white
  Tensor classes;                // of each pixel
  std::vector<std::string> names;
  // The layers of a large picture have too many values for a page. The page then follows a run on
  // the middle of the picture, which begins at this row and this column.
  std::optional<Recording> middle = {};
  int top = 0, left = 0;
};

MaskView mask_view_of(const Run& run);

}  // namespace tiny::detail
