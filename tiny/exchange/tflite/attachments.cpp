// A model's label files are a zip archive after its FlatBuffer. It is read here with zlib alone,
// because the lab's build has no libzip.
#include <zlib.h>

#include "../../files/checksum.h"
#include "metadata.h"

namespace tiny::detail::tflite {
namespace {

constexpr size_t max_attachment_bytes = 16 << 20;

// Some bytes of the archive, in which numbers are little-endian.
struct ZipPart {
  std::string_view bytes;

  ZipPart from(size_t start) const {
    return {text(start, bytes.size() - std::min(start, bytes.size()))};
  }
  std::string_view text(size_t start, size_t size) const {
    if (start > bytes.size() || size > bytes.size() - start) refuse();
    return bytes.substr(start, size);
  }
  size_t number(size_t start, size_t size) const {
    const std::string_view digits = text(start, size);
    size_t value = 0;
    for (size_t i = size; i-- > 0;) value = value << 8 | static_cast<uint8_t>(digits[i]);
    return value;
  }
  [[noreturn]] static void refuse() {
    fail("the zip archive with its labels is damaged; convert or copy the file again");
  }
};

std::string inflated_attachment(std::string packed, size_t size) {
  std::string text(size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(text.data());
  stream.avail_out = static_cast<uInt>(size);
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) ZipPart::refuse();  // the minus means no header
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status != Z_STREAM_END) ZipPart::refuse();
  return text;
}

// `entry` is the file's entry in the archive's directory, and `local` starts at its own header.
std::string unpacked_attachment(ZipPart entry, ZipPart local) {
  const size_t method = entry.number(10, 2), size = entry.number(24, 4);
  if (size > max_attachment_bytes || (method != 0 && method != Z_DEFLATED)) ZipPart::refuse();
  std::string text(local.text(30 + local.number(26, 2) + local.number(28, 2), entry.number(20, 4)));
  if (method == Z_DEFLATED) text = inflated_attachment(std::move(text), size);
  if (crc32_of(text) != entry.number(16, 4)) ZipPart::refuse();
  return text;
}

}  // namespace

std::optional<std::string> read_attachment(std::string_view model, std::string_view name) {
  const size_t end = model.rfind("PK\5\6");  // the record that ends an archive
  if (end == model.npos || model.size() - end > 22 + 0xffff) return {};
  const ZipPart whole{model}, last = whole.from(end);
  const size_t size = last.number(12, 4), stated_start = last.number(16, 4);
  if (size > end || stated_start > end - size) ZipPart::refuse();
  // Offsets count from the start of the model or of the archive, depending on the tool.
  const ZipPart archive = whole.from(end - size - stated_start);
  for (ZipPart entry{archive.text(stated_start, size)}; !entry.bytes.empty();) {
    const size_t name_size = entry.number(28, 2);
    if (entry.text(46, name_size) == name) {
      return unpacked_attachment(entry, archive.from(entry.number(42, 4)));
    }
    entry = entry.from(46 + name_size + entry.number(30, 2) + entry.number(32, 2));
  }
  return {};
}

}  // namespace tiny::detail::tflite
