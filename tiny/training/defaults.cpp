// The defaults of each kind of run. docs/training.md lists them.
#include "defaults.h"

#include <algorithm>

#include "segmenting.h"
#include "splits.h"
#include "transfer.h"

namespace tiny {
namespace {

// The epochs that make about this many steps.
int epochs_for(int steps, const Data& data, int batch_size, int least, int most) {
  return std::clamp(steps / data.train.batches(batch_size).size(), least, most);
}

// Small batches give a few hundred pictures enough steps. There are no flips, because a mirror can
// change a picture's class. Only colour pictures are cropped, because a grey one is often a symbol
// or a plot, in which the place of a mark matters.
TrainOptions options_for_transfer(Shape input) {
  return {.batch_size = 16,
          .optimizer = Adam({.learning_rate = 0.01}),
          .schedule = {.warmup_share = 0.1},
          .augmentation = {.crop = input.channels == 3 ? 0.7 : 1},
          .relative_rates = true};
}

}  // namespace

TrainOptions usual_options(Task task) {
  if (task == Task::segment) return {.batch_size = 4, .optimizer = Adam({.learning_rate = 0.01})};
  if (task != Task::generate) return {};
  return {.batch_size = 12,
          .optimizer = AdamW({.learning_rate = 1e-3, .weight_decay = 0.1, .beta2 = 0.99}),
          .schedule = {.kind = ScheduleKind::cosine, .warmup_share = 0.05, .final_share = 0.1},
          .clip = 1};
}

TrainOptions usual_options(const Network& network, const Data& data) {
  if (network.info().task == Task::segment || detail::has_masks(data)) {
    // Without crops, a U-Net learns a few pictures by heart. A crop would blur a small picture.
    TrainOptions options = usual_options(Task::segment);
    const Shape input = network.input_shape();
    if (std::min(input.height, input.width) >= 64) options.augmentation.crop = 0.7;
    return options;
  }
  return detail::is_transfer(network, data) ? options_for_transfer(network.input_shape())
                                            : usual_options(network.info().task);
}

int detail::usual_epochs(Task task, bool is_transfer, const Data& data, int batch_size) {
  if (is_transfer) return std::clamp(7500 / data.train.size(), 5, 60);
  if (task == Task::segment) return epochs_for(360, data, batch_size, 10, 400);
  if (data.recipe.sound) return epochs_for(3000, data, batch_size, 20, 300);
  return 5;
}

int detail::usual_most_epochs(const Data& data, int batch_size) {
  return epochs_for(50'000, data, batch_size, 30, 2000);
}

int detail::usual_patience(const Data& data, int batch_size) {
  return epochs_for(500, data, batch_size, 10, 100);
}

double detail::usual_validation(const Data& data) {
  constexpr int least_to_divide = 30;  // the fewest samples from which a validation split is taken
  return data.train.size() >= least_to_divide && !has_too_few_different(data.train) ? 0.2 : 0;
}

}  // namespace tiny
