// The offset tables that turn a convolution, in either direction, into calls of a micro-kernel.
//
// Each target pixel gathers from the source. Forward, every pixel uses the same taps. Backward with
// stride 2, a pixel in an even row uses other taps than one in an odd row, so the pixels fall into
// stride x stride "phases", each a small dense convolution. No product is spent on inserted zeros.
#pragma once

#include <vector>

#include "crop.h"
#include "kernel.h"
#include "weight_order.h"

namespace tiny::detail::tiled {

struct DirectPlan {
  // Rows of one image that can skip the same taps, because those taps read only padding.
  struct Run {
    int first_row, row_count, first_step, end_step;
  };

  struct Phase {
    int first_y = 0;                // its first target row in a band
    int width = 0, image_rows = 0;  // its pixels in a target row, and in a whole band
    std::vector<int32_t> rows;      // for each of its pixels in a block: where the window starts
    std::vector<int32_t> sum_rows;  // ... and where the sums go
    std::vector<int32_t> steps;     // the words of a window
    std::vector<Run> runs;          // empty unless skipping the padding saves time
    int64_t first_weight = 0;       // its part of the packed weights, in words
  };

  // `per_word` values make a word.
  DirectPlan(const Convolution& conv, Direction direction, int lanes, int per_word);

  // The part of the source that `rows` target rows from row `y` on need.
  Rectangle source_of_band(int y, int rows) const {
    return {source_part.top + y / phase_step * source_step, source_part.left,
            source_part.height - (band_rows - rows) / phase_step * source_step, source_part.width};
  }

  Shape source, target;
  int groups;         // a depthwise layer counts as one, whose columns read different channels
  int group_sources;  // channels that a group reads,
  int group_targets;  // and writes
  int columns;        // group_targets, in whole vectors
  int pitch;          // sums from one pixel to the next; more than its channels if vectors spill
  int phase_step;     // target rows from one row of a phase to its next,
  int source_step;    // and source rows

  // A block is what one worker does at a time: several small images, or a band of a large one.
  int block_images, band_rows;
  Rectangle source_part;
  bool has_source_layout;  // whether packing moves no value, and adds no padding
  int packed_image_size;   // elements,
  int element_bytes;       // and the size of one

  std::vector<Phase> phases;
  int most_steps = 1;  // of any phase
  WeightOrder weight_order;
  int64_t weight_words = 0;
};

}  // namespace tiny::detail::tiled
