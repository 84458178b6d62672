#pragma once

#include "../../training/progress.h"
#include "terminal.h"

namespace tiny::command {

// Shows the library's long work as a progress bar. Work that ends quickly gets no bar.
class WorkBar : public detail::ProgressWatcher {
 public:
  void update(std::string_view work, double done, double seconds) override;
  void end() override;

 private:
  ProgressBar bar_;
  bool has_shown_ = false;
};

}  // namespace tiny::command
