// A model's label files are a zip archive after its FlatBuffer.
#include <zip.h>

#include <memory>

#include "metadata.h"

namespace tiny::detail::tflite {
namespace {

constexpr size_t max_attachment_bytes = 16 << 20;

[[noreturn]] void refuse_archive() {
  fail("the zip archive with its labels is damaged; convert or copy the file again");
}

// An archive's offsets count from the start of the model or of the archive, depending on the tool.
// libzip needs the bytes to begin there. The last record of an archive tells where that is, because
// it directly follows the archive's directory, and has that directory's size and offset.
std::string_view archive_in(std::string_view model) {
  constexpr size_t record_size = 22, longest_comment = 0xffff;
  const size_t record = model.rfind("PK\5\6");
  if (record == model.npos || model.size() - record > record_size + longest_comment) return {};
  if (model.size() - record < record_size) refuse_archive();
  const auto directory = exchange::numbers_in<uint32_t>(model.substr(record + 12, 8), 2);
  const auto before = static_cast<uint64_t>(directory[0] + directory[1]);
  if (before > record) refuse_archive();
  return model.substr(record - before);
}

}  // namespace

std::optional<std::string> read_attachment(std::string_view model, const std::string& name) {
  const std::string_view bytes = archive_in(model);
  if (bytes.empty()) return {};
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    refuse_archive();
  }
  zip_stat_t entry;
  if (zip_stat(archive.get(), name.c_str(), 0, &entry) != 0) return {};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive.get(), entry.index, 0), zip_fclose);
  if (!file || entry.size > max_attachment_bytes) refuse_archive();
  std::string text(entry.size, '\0');
  char beyond = 0;  // libzip compares the checksum when a read reaches the end
  if (zip_fread(file.get(), text.data(), text.size()) != std::ssize(text) ||
      zip_fread(file.get(), &beyond, 1) != 0) {
    refuse_archive();
  }
  return text;
}

}  // namespace tiny::detail::tflite
