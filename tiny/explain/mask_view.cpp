#include "mask_view.h"

#include <algorithm>

#include "../model/pixels.h"
#include "../training/segmenting.h"

namespace tiny::detail {
namespace {

// The input, from black to white. Values that are not pixels are stretched over their own range.
std::vector<uint8_t> shades_under_mask(const Run& run) {
  const Shape shape = run.stages[0].shape;
  const auto [low, high] = std::minmax_element(run.input.begin(), run.input.end());
  std::vector<Range> ranges(3, {*low, std::max(*high, *low + 1e-6F)});
  if (run.info.recipe.kind == InputKind::pixels) ranges = black_and_white(run.info, shape.channels);
  std::vector<uint8_t> shades(static_cast<size_t>(shape.channels == 3 ? 3 : 1) * shape.pixels());
  for (int64_t i = 0; i < std::ssize(shades); ++i) {
    const auto [black, white] = ranges[i / shape.pixels()];
    const float share = white > black ? (run.input[i] - black) / (white - black) : 0;
    shades[i] = static_cast<uint8_t>(255 * std::clamp(share, 0.0F, 1.0F));
  }
  return shades;
}

// Convolutions work on a picture of any size. A side is cut by a multiple of 32, so that up to five
// poolings round as they do on the whole picture.
void record_middle(const Run& run, MaskView& view) try {
  const Shape whole = run.stages[0].shape;
  const auto cut = [](int side) { return side < 64 ? side : 32 + side % 32; };
  const Shape part{whole.channels, cut(whole.height), cut(whole.width)};
  const int top = (whole.height - part.height) / 64 * 32,
            left = (whole.width - part.width) / 64 * 32;
  Tensor sample(batch_of(1, part));
  for (int c = 0; c < part.channels; ++c) {
    for (int y = 0; y < part.height; ++y) {
      for (int x = 0; x < part.width; ++x) sample(0, c, y, x) = run.input(0, c, top + y, left + x);
    }
  }
  ModelDescription model = run.frozen ? run.frozen->describe() : run.network->describe();
  model.input = part;
  model.recipe.resized_from.reset();
  view.middle = run.frozen
                    ? Recording(FrozenModel(model), sample)
                    : Recording(Network(model), sample, {.learning_rate = run.learning_rate});
  view.top = top;
  view.left = left;
} catch (const Error&) {  // some layer needs the whole picture, so the page follows all of it
  view.middle.reset();
}

}  // namespace

MaskView mask_view_of(const Run& run) {
  constexpr int64_t most_followed = 1'000'000;
  const Stage& last = run.stages.back();
  check_segmenter(run.stages[0].shape, last.shape);
  MaskView view{{1, last.shape.height, last.shape.width},
                shades_under_mask(run),
                masks_of(run.output, last.kind->gives),
                {}};
  for (int i = 0; i < std::max(last.shape.channels, 2); ++i) {
    view.names.push_back(class_name(run.info, i));
  }
  int64_t values = 0;
  for (const Stage& stage : run.stages) values += stage.shape.size();
  if (values > most_followed) record_middle(run, view);
  return view;
}

}  // namespace tiny::detail
