#include "guard.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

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
  if (fs::is_other(output)) return;  // such as /dev/null
  const fs::path target = fs::weakly_canonical(output);
  path_ = target.parent_path() / ("." + target.filename().string() + ".lock");
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return;  // the name may be too long; then run without a lock
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      fail("{}: another run is writing this file; wait for it, or choose another name",
           output.string());
    }
    // A run that has just ended may have removed the lock file after we opened it. Then try again.
    struct stat locked {};
    if (fstat(descriptor_, &locked) != 0 || locked.st_nlink > 0) return;
    close(descriptor_);
  }
}

OutputLock::~OutputLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace tiny::detail
