// Keeping a command or a run from writing over a file that its user still needs.
#pragma once

#include <filesystem>
#include <string>

namespace tiny::detail {

// Throws if writing `output` would replace `input`, under any spelling of the two paths. If `input`
// is a folder, its files count too, except for models. `what` says what the input is, as "the
// data".
void check_not_replaced(const std::filesystem::path& input, const std::filesystem::path& output,
                        std::string_view what);

// Reserves a file for one run, until this object or its process ends. Throws if another run has it.
class OutputLock {
 public:
  explicit OutputLock(const std::filesystem::path& output);
  OutputLock(const OutputLock&) = delete;
  ~OutputLock();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace tiny::detail
