#pragma once

#include "../../explain/report.h"
#include "../../training/start.h"
#include "../flags/train_setup.h"
#include "../terminal/terminal.h"
#include "../terminal/time_left.h"
#include "../terminal/train_log.h"
#include "command.h"

namespace tiny::command {

// `tiny train`. The lab calls the three parts of `run` itself, so that it can pause between steps.
class Train : public Command {
 public:
  // If several processes train together, only the first one writes files.
  explicit Train(detail::Team& team = detail::Team::alone()) : team_(team) {}

  void declare(CLI::App& app) override;
  Status run(bool json) override;

  void begin(bool json);
  bool step();      // one batch; returns whether there is more to do
  Status finish();  // if there is more to do, it first stops the run as Ctrl-C does

  // These exist once the run has begun; the report only with --report.
  const detail::Trainee& trainee() const { return run_->trainee(); }
  const Data& data() const { return run_->data(); }
  const detail::TrainingReport& training_report() const { return *report_; }

 private:
  void check_schedule() const;
  void settle_schedule(const Schedule& usual);
  void settle_options();
  void start_run();
  void watch_run();
  std::string arithmetic() const;
  std::vector<Message> advice();
  std::string time_left(double at_least) const;  // in seconds
  void introduce(const BatchResult& first) const;
  void begin_report();
  void write_report(double unless_younger_than = 0);  // in seconds
  void end_report(detail::RunStatus status, const std::string& message = {});
  void report_failure(detail::RunStatus status, const std::string& message);
  std::string stopped_words() const;
  [[noreturn]] void fail_diverged(const Divergence& error);
  std::FILE* text() const { return json_ ? stderr : stdout; }  // where the lines for people go

  detail::Team& team_;

  // From the command line.
  TrainSetup setup_;
  std::string out_, report_path_;
  TrainOptions options_;
  std::optional<int> batch_size_;
  std::optional<OptimizerKind> optimizer_kind_;
  OptimizerOptions optimizer_;
  std::optional<ScheduleKind> schedule_kind_;
  std::optional<int> step_epochs_;
  std::optional<double> warmup_, step_factor_, clip_, crop_;
  bool json_ = false;

  // The run.
  std::optional<TrainSetup::Result> loaded_;
  std::optional<detail::TrainingRun> run_;
  detail::Trainer* trainer_ = nullptr;
  std::optional<detail::TrainingReport> report_;
  std::optional<TrainLog> log_;
  std::optional<TimeLeft> time_left_;
  ProgressBar bar_;
  std::chrono::steady_clock::time_point report_written_;
  bool introduced_ = false, wants_stop_ = false, stopped_ = false, ended_ = false;
  int saved_epochs_ = 0;
  int64_t earlier_warnings_ = 0;  // those of other commands, which the lab runs in this process
};

}  // namespace tiny::command
