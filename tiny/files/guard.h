// Prevents a command or a run from overwriting a file that the user still needs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "../../kernels/runtime/platform.h"

namespace tiny::detail {

// Throws if writing `output` would replace `input`, even if the two paths are spelled differently.
// If `input` is a folder, all files in it are protected, except models. `what` names the input in
// the message, for example "the data".
void check_not_replaced(const std::filesystem::path& input, const std::filesystem::path& output,
                        std::string_view what);

// Reserves a file for one run, until this object or its process ends. Throws if another run has it.
class OutputLock {
 public:
  explicit OutputLock(const std::filesystem::path& output);

 private:
  std::optional<LockFile> file_;
};

}  // namespace tiny::detail
