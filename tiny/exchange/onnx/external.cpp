#include <algorithm>
#include <charconv>
#include <fstream>

#include "../../../kernels/runtime/platform.h"
#include "protobuf.h"

namespace tiny::detail::exchange {
namespace {

namespace fs = std::filesystem;

uint64_t to_number(const std::string& text, uint64_t if_empty) {
  uint64_t number = if_empty;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (!text.empty() && (stop != end || error != std::errc())) {
    fail("its offset or length, {}, is not a number; the file is damaged", in_quotes(text));
  }
  return number;
}

// Symbolic links are resolved before the comparison, because a link could lead out of the folder.
bool is_inside(const fs::path& folder, const std::string& location) try {
  if (fs::path(location).is_absolute() || location.find('\0') != std::string::npos) return false;
  const fs::path base = real_path(folder / "."), file = real_path(base / location);
  return std::mismatch(base.begin(), base.end(), file.begin(), file.end()).first == base.end();
} catch (const fs::filesystem_error&) {
  return false;
}

}  // namespace

std::string read_external(const fs::path& folder, std::map<std::string, std::string> entries,
                          uint64_t size) {
  const std::string& location = entries["location"];
  if (!is_inside(folder, location)) {
    fail("its data is at {}, outside the model's folder; only files inside it are read",
         in_quotes(location));
  }
  std::error_code error;
  const uint64_t available = fs::file_size(folder / location, error);
  if (error) {
    fail("its data is in {}, which cannot be read ({}); keep that file beside the model",
         in_quotes(location), error.message());
  }
  const uint64_t offset = to_number(entries["offset"], 0);
  if (const uint64_t length = to_number(entries["length"], size); length != size) {
    fail("it has {} bytes of data, but its size needs {}; the file is damaged", length, size);
  }
  if (offset > available || size > available - offset) {
    fail("it needs {} bytes from byte {} of {}, which has only {}; copy that file again", size,
         offset, in_quotes(location), available);
  }
  std::string bytes(size, '\0');
  std::ifstream file(folder / location, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset))
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    fail("its data is in {}, which cannot be read; check its permissions", in_quotes(location));
  }
  return bytes;
}

}  // namespace tiny::detail::exchange
