#pragma once

#include <chrono>

#include "checkpoint.h"

namespace tiny::detail {

// The loop of `tiny::train`, one batch at a time, so that the caller can do other work in between.
class Trainer {
 public:
  // All four arguments must outlive the trainer. No option may still be `automatic` (see start.h).
  Trainer(Trainee& trainee, const Data& data, const TrainOptions& options, Checkpoint& checkpoint);

  // The trainer calls these. It does not call the callbacks in the options, which need a Network.
  std::function<void(const BatchResult&)> after_batch;
  std::function<void(const EpochResult&)> after_epoch;

  // Trains on the next batch, and ends the epoch if that was its last. Returns whether there is
  // more to do.
  bool step();
  const std::vector<EpochResult>& finish();  // all the steps that are left

  const std::vector<EpochResult>& epochs() const { return epochs_; }  // those that it finished
  const RunState& state() const { return run_; }

 private:
  bool is_over() const;
  int batches_in_epoch() const;
  double samples_seen() const;  // in the current epoch
  void begin_epoch();
  bool advance();
  BatchResult train_batch();
  void finish_epoch();
  void validate(EpochResult& result);

  Trainee& trainee_;
  const Data& data_;
  const TrainOptions& options_;
  Checkpoint& checkpoint_;
  RunState run_;
  std::vector<EpochResult> epochs_;

  Dataset text_;                    // a training text, as the current epoch has cut it into windows
  std::optional<Batches> batches_;  // of the current epoch
  std::chrono::duration<double> seconds_{};  // the time of the current epoch so far
  Batch batch_;                              // it keeps its memory from one batch to the next
};

}  // namespace tiny::detail
