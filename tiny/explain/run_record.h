// What is known of a training run, as the plots need it. page/curves.js reads it as JSON.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "../model/model.h"

namespace tiny::detail {

enum class RunStatus { running, finished, stopped, diverged };

// A step is a batch, counted from 1 over all epochs. A record stays small for a run of any length:
// it keeps the first step, the latest step, and evenly spaced steps between them.
struct RunRecord {
  static constexpr float unknown = std::numeric_limits<float>::quiet_NaN();  // null in JSON

  struct LayerState {
    float low = unknown, high = unknown;  // the tracked range
    float lost = unknown;                 // the share of nonzero gradients that were rounded to 0
  };
  struct Point {
    int64_t step = 0;
    int64_t batches = 1;  // `loss` is the mean of this many batches, up to `step`
    double loss = 0;
    std::vector<LayerState> layers = {};
  };
  struct Epoch {
    int number = 0;
    double loss = 0, validation_loss = unknown;
    double score = unknown;  // on the test split: accuracy, RMSE or mean squared error, by the task
  };
  struct Resumption {
    int64_t step = 0;      // the last step before the run was resumed
    int64_t recorded = 0;  // the last step in the earlier record; smaller if some are missing
  };

  // The plan.
  std::string title, arithmetic, loss_name;
  uint32_t fingerprint = 0;  // identifies the run
  Task task = Task::classify;
  int planned_epochs = 0, epoch_batches = 0, patience = 0, test_samples = 0;
  int64_t most_steps = INT64_MAX;   // if the run has a number of steps, its last epoch may be short
  std::vector<std::string> layers;  // the layers that have a range of their own

  // The state of the run.
  RunStatus status = RunStatus::running;
  std::string message;
  std::vector<std::string> warnings;  // as the front end has worded them, without a full stop
  int epochs_done = 0, batches_done = 0;
  double mean_loss = unknown;  // of the epoch under way
  int kept_epoch = 0;          // with patience: the best so far

  // The history.
  std::vector<Point> points;
  std::vector<Epoch> epochs;
  std::vector<Resumption> resumptions;

  int64_t step() const {
    return std::min(int64_t{epochs_done} * epoch_batches + batches_done, most_steps);
  }

  void add(Point point);
  void add(const Epoch& epoch);
  bool keeps(const Point& point) const;  // whether it stays when a later point is added

  // Notes that the run continues from step(). The history up to that step is copied from the JSON
  // of an earlier record, if that record belongs to the same run.
  void resume(std::string_view earlier);

  std::string json() const;
};

}  // namespace tiny::detail
