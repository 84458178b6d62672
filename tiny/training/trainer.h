#pragma once

#include <chrono>

#include "checkpoint.h"

namespace tiny::detail {

// The run of `tiny::train`, one batch at a time, for a caller that has other things to do between.
class Trainer {
 public:
  // All four must outlive it. No option may be left open (start.h).
  Trainer(Trainee& trainee, const Data& data, const TrainOptions& options, Checkpoint& checkpoint);

  // It calls these, and not the two of the options, which are for a Network alone.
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
  bool advance();
  BatchResult train_batch();
  void finish_epoch();
  void validate(EpochResult& result);
  void check_updates();

  Trainee& trainee_;
  const Data& data_;
  const TrainOptions& options_;
  Checkpoint& checkpoint_;
  RunState run_;
  std::vector<EpochResult> epochs_;

  std::optional<Batches> batches_;           // of the epoch under way
  std::chrono::duration<double> seconds_{};  // that it has taken so far
  Batch batch_;                              // it keeps its memory from one batch to the next
};

}  // namespace tiny::detail
