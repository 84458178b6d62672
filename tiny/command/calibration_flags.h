#pragma once

#include <optional>

#include "../training/calibrate.h"
#include "arguments.h"

namespace tiny::command {

// The flags that say how a network gets new ranges from data.
class CalibrationFlags {
 public:
  void declare(Arguments& arguments);
  bool are_given() const { return method_ || percentile_ || samples_; }

  // `data_path` is the value of --data. Returns how many samples it looked at.
  int calibrate(Network& network, const std::string& data_path) const;

 private:
  std::optional<CalibrationMethod> method_;
  std::optional<double> percentile_;
  std::optional<int> samples_;
};

}  // namespace tiny::command
