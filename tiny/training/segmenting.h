// What training and scoring do differently for the task `segment`.
#pragma once

#include "../graph/wiring.h"
#include "augment.h"
#include "evaluate.h"
#include "masks.h"

namespace tiny::detail {

// Whether the data's targets are masks. Loading names their classes, as it names a text's tokens.
bool has_masks(const Data& data);

// Throws unless the model gives scores for each pixel of its input.
void check_segmenter(Shape input, Shape output);
// Throws unless each sample has a mask of its own size, with classes that the model has.
void check_masks(const Dataset& data, int classes, const std::string& name);
// The number of classes in the data's masks, which is at least 2.
int count_mask_classes(const Data& data);
// How many pixels each class has.
std::vector<int64_t> pixels_of_classes(const Tensor& masks, int classes);

// The class of each pixel. `gives` says whether the output holds logits or probabilities. A single
// channel is the score of class 1.
Tensor masks_of(const Tensor& output, Gives gives);

// pixel_cross_entropy for any kind of output. `class_weights` may be empty.
void compare_with_masks(const Tensor& output, Gives gives, const Tensor& masks,
                        std::span<const float> class_weights, Loss& loss);

// Gives each mask the same change as its picture. Pixels that move in from outside are ignored.
void augment_with_masks(Batch& batch, const Augmentation& how, Random& random);

// Counts pixels over many batches. The scores are ratios of these totals.
class Overlaps {
 public:
  explicit Overlaps(int classes) : in_both_(classes), in_either_(classes) {}
  void add(std::span<const float> predicted, std::span<const float> right);
  void write_scores(Evaluation& result) const;

 private:
  std::vector<int64_t> in_both_, in_either_;  // for each class
  int64_t pixels_ = 0;
};

}  // namespace tiny::detail
