#include "work_bar.h"

#include <fmt/format.h>

#include "time_left.h"

namespace tiny::command {

void WorkBar::update(std::string_view work, double done, double seconds) {
  if (seconds < 0.25 || !bar_.is_due()) return;
  std::string words = fmt::format("{:3}%", static_cast<int>(100 * done));
  const double left = seconds >= 1 && done > 0 ? seconds * (1 - done) / done : 0;
  if (left >= 1) words += fmt::format("  {} left", duration_in_words(left));
  bar_.show(work, done, words);
  has_shown_ = true;
}

// Training has a bar of its own, which must stay while a quick piece of scoring ends.
void WorkBar::end() {
  if (has_shown_) ProgressBar::clear();
  has_shown_ = false;
}

}  // namespace tiny::command
