#include "segmenting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "check.h"
#include "scoring.h"
#include "token_loss.h"

namespace tiny {
namespace detail {
namespace {

constexpr int most_mask_classes = 65536;

bool holds_probabilities(Gives gives) {
  return gives == Gives::probability || gives == Gives::distribution;
}

// Returns a logit for each class. With a single channel, class 0 gets the logit 0.
Tensor logits_of_pixels(const Tensor& output, Gives gives) {
  const auto [samples, channels, height, width] = output.dims();
  const auto log_of = [](float p) { return exact::log(std::max(p, 1e-7F)); };  // p can be exactly 0
  Tensor logits({samples, std::max(channels, 2), height, width});
  for (int n = 0; n < samples; ++n) {
    float* logit = &logits(n, channels == 1 ? 1 : 0);
    for (const float value : output.sample(n)) {
      *logit++ = holds_probabilities(gives)
                     ? static_cast<float>(log_of(value) - (channels == 1 ? log_of(1 - value) : 0))
                     : value;
    }
  }
  return logits;
}

Tensor run_for_masks(const RunningModel& model, const Tensor& pictures) {
  if (model.view.info.task != Task::segment) {
    fail("the model gives no masks, because its task is not \"segment\"");
  }
  Tensor output;
  model.run(pictures, output);
  return masks_of(output, output_of(model.view));
}

}  // namespace

bool has_masks(const Data& data) {
  return !data.classes.empty() && !data.train.targets().empty() &&
         data.recipe.kind != InputKind::text;
}

void check_segmenter(Shape input, Shape output) {
  if (output.height == input.height && output.width == input.width) return;
  fail(
      "a model that segments pictures of {0}x{1} must give classes x {0}x{1} scores, but it gives "
      "{2}; use the preset unet, or end the network with an upsampling",
      input.height, input.width, to_string(output));
}

void check_masks(const Dataset& data, int classes, const std::string& name) {
  const Tensor& masks = data.targets();
  const Shape wanted{1, data.shape().height, data.shape().width};
  if (masks.empty() || masks.dims().sample() != wanted) {
    fail("{}: expected a mask of {} for each sample, found {}; see docs/masks.md", name,
         to_string(wanted), masks.empty() ? "none" : to_string(masks.dims().sample()));
  }
  bool counts_any = false;
  for (int64_t i = 0; i < masks.size(); ++i) {
    const float value = masks[i];
    counts_any |= value != ignored_pixel;
    if (is_class_or_none(value, classes)) continue;
    fail(
        "{}: expected classes from 0 to {} in the masks, or -1 for a pixel to ignore, found {} in "
        "sample {}; correct it, or let load_data number the classes",
        name, classes - 1, value, i / wanted.size() + 1);
  }
  if (!counts_any) fail("{}: all pixels of the masks are ignored; give some a class", name);
}

int count_mask_classes(const Data& data) {
  if (!data.classes.empty()) return std::max(2, static_cast<int>(data.classes.size()));
  check_masks(data.train, most_mask_classes, "the training data");
  float top = 1;
  for (const Dataset* part : {&data.train, &data.test, &data.validation}) {
    for (const float value : part->targets()) top = std::max(top, value);
  }
  const int classes = static_cast<int>(std::min<float>(top, most_mask_classes)) + 1;
  const std::vector<int64_t> pixels = pixels_of_classes(data.train.targets(), classes);
  if (2 * std::count(pixels.begin(), pixels.end(), 0) > classes + 10) {
    fail(
        "the masks have the class {}, but most classes under it have no pixels; number the classes "
        "from 0 with -1 for a pixel to ignore, or let load_data number them",
        top);
  }
  return classes;
}

std::vector<int64_t> pixels_of_classes(const Tensor& masks, int classes) {
  std::vector<int64_t> pixels(classes);
  for (const float value : masks) {
    if (value != ignored_pixel) ++pixels.at(static_cast<size_t>(value));
  }
  return pixels;
}

Tensor masks_of(const Tensor& output, Gives gives) {
  const auto [samples, channels, height, width] = output.dims();
  const int64_t pixels = int64_t{height} * width;
  const float undecided = gives == Gives::probability ? 0.5F : 0;  // for a single channel
  Tensor masks({samples, 1, height, width});
  for (int n = 0; n < samples; ++n) {
    const float* scores = output.sample(n).data();
    for (int64_t i = 0; i < pixels; ++i) {
      int best = channels == 1 && scores[i] > undecided ? 1 : 0;
      for (int c = 1; c < channels; ++c) {
        if (scores[c * pixels + i] > scores[best * pixels + i]) best = c;
      }
      masks[n * pixels + i] = static_cast<float>(best);
    }
  }
  return masks;
}

// A pixel is to a picture what a step is to a text, so the loss of text models does the work.
void compare_with_masks(const Tensor& output, Gives gives, const Tensor& masks,
                        std::span<const float> class_weights, Loss& loss) {
  const int channels = output.dims().c;
  const bool are_logits = channels > 1 && !holds_probabilities(gives);
  TokenSums sums;
  Tensor for_logits;
  if (are_logits) {
    add_token_losses(output, masks, sums, &loss.gradient, class_weights);
  } else {
    add_token_losses(logits_of_pixels(output, gives), masks, sums, &for_logits, class_weights);
  }
  loss.value = sums.loss / static_cast<double>(std::max<int64_t>(sums.tokens, 1));
  if (are_logits) return;

  // The chain rule through logits_of_pixels. A probability in 8 bits can be exactly 0 or 1, so the
  // divisor is at least half the step between two codes.
  loss.gradient.resize(output.dims());
  float* gradient = loss.gradient.data();
  for (int n = 0; n < output.dims().n; ++n) {
    const float* for_logit = &for_logits(n, channels == 1 ? 1 : 0);
    for (const float p : output.sample(n)) {
      const float divisor = std::max(channels == 1 ? p * (1 - p) : p, 1.0F / 512);
      *gradient++ = *for_logit++ / (holds_probabilities(gives) ? divisor : 1);
    }
  }
}

// Class numbers must not be blended. So the same change is made to a picture of coordinates, which
// then says where each pixel came from. Its channels are the row, the column, and 1 for "inside".
void augment_with_masks(Batch& batch, const Augmentation& how, Random& random) {
  if (!how.moves_pictures()) return augment(batch.images, how, random);  // it checks the options
  const auto [samples, channels, height, width] = batch.targets.dims();
  Tensor places({samples, 3, height, width});
  const auto for_pixels = [&](const auto& use) {
    for (int n = 0; n < places.dims().n; ++n) {
      for (int y = 0; y < places.dims().h; ++y) {
        for (int x = 0; x < places.dims().w; ++x) use(n, y, x);
      }
    }
  };
  for_pixels([&](int n, int y, int x) {
    places(n, 0, y, x) = static_cast<float>(y);
    places(n, 1, y, x) = static_cast<float>(x);
    places(n, 2, y, x) = 1;
  });
  Random same = random;
  augment(batch.images, how, random);
  augment(places, how, same);

  const Tensor before = batch.targets;
  for_pixels([&](int n, int y, int x) {
    const float inside = places(n, 2, y, x);
    const auto from = [&](int axis, int side) {
      return std::clamp(static_cast<int>(std::lrint(places(n, axis, y, x) / inside)), 0, side - 1);
    };
    batch.targets(n, 0, y, x) =
        inside < 0.5F ? ignored_pixel
                      : before(n, 0, from(0, before.dims().h), from(1, before.dims().w));
  });
}

void Overlaps::add(std::span<const float> predicted, std::span<const float> right) {
  for (size_t i = 0; i < right.size(); ++i) {
    if (right[i] == ignored_pixel) continue;
    const auto label = static_cast<size_t>(right[i]), answer = static_cast<size_t>(predicted[i]);
    ++pixels_;
    ++in_either_[label];
    ++(answer == label ? in_both_ : in_either_)[answer];
  }
}

// IoU, the intersection over the union: the pixels that have a class in both masks, divided by the
// pixels that have it in either mask.
void Overlaps::write_scores(Evaluation& result) const {
  const auto ratio = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
  };
  result.pixels = pixels_;
  result.accuracy = ratio(std::accumulate(in_both_.begin(), in_both_.end(), int64_t{0}), pixels_);
  result.iou.assign(in_both_.size(), std::nullopt);
  double sum = 0;
  int classes = 0;
  for (size_t c = 0; c < in_both_.size(); ++c) {
    if (in_either_[c] == 0) continue;
    sum += result.iou[c].emplace(ratio(in_both_[c], in_either_[c]));
    ++classes;
  }
  result.mean_iou = sum / std::max(classes, 1);
}

}  // namespace detail

Loss pixel_cross_entropy(const Tensor& logits, const Tensor& masks) {
  Loss loss;
  detail::compare_with_masks(logits, detail::Gives::any_value, masks, {}, loss);
  return loss;
}

Tensor predict_masks(Network& network, const Tensor& pictures) {
  return detail::run_for_masks(network, pictures);
}

Tensor predict_masks(const FrozenModel& model, const Tensor& pictures) {
  return detail::run_for_masks(model, pictures);
}

}  // namespace tiny
