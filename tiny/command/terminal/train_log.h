// What `tiny train` says about its epochs.
#pragma once

#include "../../training/train.h"
#include "json.h"

namespace tiny::command {

class TrainLog {
 public:
  // A run whose length was `chosen` for the user may have hundreds of epochs, and shows only some.
  // So does a run of many short epochs whose length is given in steps.
  TrainLog(std::FILE* stream, Task task, const TrainOptions& options, bool chosen)
      : stream_(stream),
        task_(task),
        epochs_(options.epochs),
        is_brief_(chosen || (options.steps > 0 && options.epochs > 20)),
        is_open_ended_(chosen && options.patience > 0) {}

  bool is_open_ended() const { return is_open_ended_; }
  std::string epoch_name(int epoch) const;
  void print_epoch(const EpochResult& epoch, std::string_view time_left) const;
  // With patience: which epoch the model is, and its score.
  void print_kept(const EpochResult& last, const Evaluation& test) const;

  Json as_json(const std::vector<EpochResult>& epochs) const;

 private:
  std::string score_of(const char* split, const Evaluation& score) const;

  std::FILE* stream_;
  Task task_;
  int epochs_;
  bool is_brief_, is_open_ended_;
};

}  // namespace tiny::command
