#pragma once

#include <filesystem>

#include "../training/checkpoint.h"
#include "run_record.h"

namespace tiny::detail {

// Watches a training run through its Trainer's callbacks, for `--report` and for the lab.
class TrainingReport {
 public:
  // The trainee must live longer than the report.
  TrainingReport(std::string title, const Trainee& trainee, const Data& data,
                 const TrainOptions& options);

  // For a run that continues from a checkpoint. If the file is its earlier page, the history is
  // kept.
  void resume(const RunState& run, const std::filesystem::path& earlier_page);
  void after_batch(const BatchResult& batch);
  void after_epoch(const EpochResult& epoch);
  void set_warnings(std::vector<std::string> warnings);  // all that the run has given so far
  void end(RunStatus status, std::string message = {});

  // The record so far, and the page that plots it.
  std::string json() const;
  std::string page() const;

 private:
  const Network* network_;  // null for a frozen model, whose ranges never change
  RunRecord record_;
  std::vector<int> nodes_;  // of the record's layers
};

}  // namespace tiny::detail
