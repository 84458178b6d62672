#include "guard.h"

#include "disk.h"
#include "model_file.h"

namespace tiny::detail {
namespace {

namespace fs = std::filesystem;

bool holds_a_model(const fs::path& file) try {
  read_model_file(file);
  return true;
} catch (const Error&) {
  return false;
}

bool is_same_or_inside(const fs::path& file, const fs::path& place) {
  std::error_code error;
  if (!fs::is_directory(place, error)) return fs::equivalent(file, place, error);
  if (holds_a_model(file)) return false;
  // Each entry is compared, because the folder may hold links to files that lie elsewhere.
  constexpr auto links = fs::directory_options::follow_directory_symlink |
                         fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(place, links, error), end; entry != end;
       entry.increment(error)) {
    if (entry.depth() >= 8) entry.disable_recursion_pending();  // links may lead in a circle
    if (fs::equivalent(file, entry->path(), error)) return true;
  }
  return false;
}

}  // namespace

void check_not_replaced(const fs::path& input, const fs::path& output, std::string_view what) {
  std::error_code error;
  if (!fs::is_regular_file(output, error) || !is_same_or_inside(output, input)) return;
  fail("{}: writing there would replace {}; choose another name for the output", output.string(),
       what);
}

// The lock is on a separate file, because the output file itself is replaced many times.
OutputLock::OutputLock(const fs::path& output) {
  check_writable(output);
  if (is_device(output)) return;  // such as /dev/null
  const fs::path target = real_path(output);
  file_.emplace(target.parent_path() / ("." + target.filename().string() + ".lock"));
  if (!file_->is_held_by_another()) return;
  fail("{}: another run is writing this file; wait for it, or choose another name",
       output.string());
}

}  // namespace tiny::detail
