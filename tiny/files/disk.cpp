#include "disk.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

#include "../../kernels/runtime/platform.h"
#include "../model/text.h"

namespace tiny::detail {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

// A temporary file that will replace another file. It is in the same folder, because a rename is
// atomic only within one file system. It is removed unless `commit` is called.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(path), target_(path) {
    if (is_device(path)) {  // such as /dev/null, which must be written to and never replaced
      file_.reset(open_to_write(path, false));
      if (!file_) refuse(last_error());
      return;
    }
    std::error_code error;
    const fs::file_status old = fs::status(path, error);
    if (!fs::status_known(old)) refuse(error.message());
    if (fs::is_directory(old) || !path.has_filename()) refuse("it names a folder");
    if (fs::exists(old) && !may_write(path)) refuse(last_error());
    if (fs::exists(old)) target_ = real_path(path);  // a link stays a link
    // Processes in different containers can have the same id, so a name may be taken. Only one of
    // them can create the file, and the others go on to the next name.
    static std::atomic<int> count;
    do {
      temporary_ =
          target_.parent_path() / fmt::format(".tiny-{}-{}.partial", process_id(), count++);
      file_.reset(open_to_write(temporary_, true));
    } while (!file_ && errno == EEXIST);
    if (!file_) refuse(errno == ENOENT ? "its folder does not exist" : last_error());
    if (fs::is_regular_file(old)) fs::permissions(temporary_, old.permissions(), error);
  }

  ~Replacement() {
    file_.reset();  // Windows cannot remove or rename an open file
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
  }

  void commit(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0) {
      refuse(last_error());
    }
    if (temporary_.empty()) return;
    // Without this, the rename could reach the disk before the bytes do.
    if (!flush_to_disk(file_.get())) refuse(last_error());
    file_.reset();
    if (const std::error_code error = rename_on_disk(temporary_, target_)) refuse(error.message());
    temporary_.clear();
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(
        "{}: cannot be written ({}); choose another path, or check its permissions and the free "
        "disk space",
        path_.string(), cause);
  }

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  fs::path path_, target_, temporary_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

std::string extension_of(const fs::path& path) {
  return data::lowercase(path.extension().string());
}

std::string read_file(const fs::path& path, uint64_t max_bytes) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail("{}: cannot be read ({}); check the path", path.string(), error.message());
  if (size > max_bytes) {
    fail("{}: its {} bytes are over the limit of {} for this kind of file; check the path",
         path.string(), size, max_bytes);
  }
  std::ifstream file(path, std::ios::binary);
  std::string bytes(size, '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    fail("{}: cannot be read ({}); check its permissions", path.string(), last_error());
  }
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) { Replacement(path).commit(bytes); }

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    fail("{}: no folder can be made there ({}); choose another name", path.string(),
         error.message());
}

void check_writable(const fs::path& path) { const Replacement trial(path); }

}  // namespace tiny::detail
