#include <filesystem>

#include "../../kernels/base/fail.h"
#include "../../kernels/runtime/platform.h"
#include "reading.h"

namespace tiny::detail {
namespace {
std::string told_sample_folder;
}

void set_sample_folder(const std::string& folder) { told_sample_folder = folder; }

// An installed package may have been moved, so its PREFIX is found from a file inside it. That file
// is the command, PREFIX/bin/tiny, or the header PREFIX/include/tiny/tiny/data/load.h, whose path
// the program's compiler saw. The zip for Windows has data/ beside the command.
std::string find_sample(const char* this_header) {
  if (!told_sample_folder.empty()) return told_sample_folder;
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path command = program_path();
  const fs::path header = fs::weakly_canonical(this_header, error);
  if (const fs::path beside = command.parent_path() / "data/sample";
      !command.empty() && is_directory(beside, error)) {
    return with_slashes(beside);
  }
  for (const fs::path& folder :
       {command / "../../share/tiny/sample", header / "../../../../../share/tiny/sample",
        fs::path(TINY_DATA_DIR "/sample")}) {
    if (is_directory(folder.lexically_normal(), error))
      return with_slashes(folder.lexically_normal());
  }
  fail("the bundled MNIST sample, share/tiny/sample, is missing; give the path of a data set");
}

}  // namespace tiny::detail
