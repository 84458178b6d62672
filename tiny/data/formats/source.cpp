#include "source.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "../../model/text.h"

namespace tiny::detail::data {
namespace {

// The size of a gzip file's contents is known only after unpacking, as the size at its end wraps at
// 4 GiB. So the size is estimated from the part that has been unpacked so far.
double foreseen_size(gzFile stream, double stored) {
  const auto given = static_cast<double>(gztell(stream));
  const auto taken = static_cast<double>(gzoffset(stream));  // -1 in a pipe
  const bool shows_growth = !gzdirect(stream) && given > (4 << 20) && taken > 0;
  return std::max({stored, given, shows_growth ? stored * given / taken : 0});
}

}  // namespace

Source::Source(const std::filesystem::path& file, int64_t max_bytes) : name_(file.string()) {
  std::error_code ignored;
  if (is_directory(file, ignored)) fail("this is a folder; name a file in it");
  const std::shared_ptr<gzFile_s> stream(gzopen(name_.c_str(), "rb"), gzclose);
  if (!stream) fail("cannot open it: {}; check the path", std::generic_category().message(errno));
  const double stored = is_regular_file(file, ignored) ? static_cast<double>(file_size(file)) : 0;

  if (stored > 0) {
    share_ = [stream, stored] {
      return std::min(1.0, static_cast<double>(gzoffset(stream.get())) / stored);
    };
  }
  reader_ = [stream, stored, max_bytes, name = name_](char* buffer, size_t size) {
    const size_t count = gzfread(buffer, 1, size, stream.get());
    int status = Z_OK;
    gzerror(stream.get(), &status);
    if (status == Z_ERRNO) {
      detail::fail("{}: cannot read it: {}; check the file and its disk", name,
                   std::generic_category().message(errno));
    }
    if (status != Z_OK) {
      detail::fail(
          "{}: expected a whole gzip file, found one that is {}; download or copy it again", name,
          status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    if (foreseen_size(stream.get(), stored) > static_cast<double>(max_bytes)) {
      detail::fail(
          "{}: {} over the limit of {} bytes for this kind of file; use a smaller one", name,
          gzdirect(stream.get()) ? "it is" : "at the rate at which it unpacks, it is", max_bytes);
    }
    return count;
  };
}

std::string Source::read(size_t size) {
  std::string bytes(size, '\0');
  const size_t known = peeked_.copy(bytes.data(), size);
  peeked_.erase(0, known);
  bytes.resize(known + reader_(bytes.data() + known, size - known));
  return bytes;
}

std::string_view Source::peek(size_t size) {
  if (peeked_.size() < size) peeked_ = read(size);
  return std::string_view(peeked_).substr(0, size);
}

std::string_view recognize(std::string_view start, std::string_view otherwise) {
  const auto has = [&](size_t offset, std::string_view mark) {
    return start.size() >= offset && start.substr(offset).starts_with(mark);
  };
  const std::string lower = lowercase(start);
  if (start.empty()) return "an empty file";
  if (lower.find("<svg") != lower.npos) return "an SVG drawing";
  if (lower.find("<html") != lower.npos || lower.find("<!doctype html") != lower.npos ||
      has(0, "<?xml")) {
    return "a web page, as a failed download leaves";
  }
  if (has(0, "version https://git-lfs")) return "a Git LFS pointer";
  if (has(0, "PK\3\4")) return "a zip archive or a spreadsheet";
  if (has(257, "ustar")) return "a tar archive";
  if (has(0, "%PDF")) return "a PDF document";
  if (has(8, "WEBP")) return "a WebP picture";
  if (has(4, "ftyp")) return "a HEIC or AVIF picture, or a video";
  if (has(0, "II*") || has(0, {"MM\0*", 4})) return "a TIFF picture";
  if (has(0, "\x89PNG")) return "a PNG picture";
  if (has(0, "\xFF\xD8\xFF")) return "a JPEG picture";
  if (has(0, "\xFF\xFE") || has(0, "\xFE\xFF")) return "UTF-16 text";
  return otherwise;
}

}  // namespace tiny::detail::data
