// Reads the parts of PNG and JPEG files that stb_image skips: checksums, palettes and EXIF.
#include "../../files/checksum.h"
#include "../../model/text.h"
#include "codec.h"

namespace tiny::detail::data {
namespace {

// The byte of a PNG file's first chunk that says what a pixel is, and its value for a palette.
constexpr size_t colour_type_at = 9;
constexpr char palette_type = 3;

// Calls visit(name, contents, checksum) for each chunk, as far as the file holds whole ones.
// After the file's 8-byte mark, each is:  length (4) | name (4) | contents | checksum (4).
template <class Visit>
void for_png_chunks(std::string_view file, const Visit& visit) {
  for (size_t at = 8; at + 12 <= file.size();) {
    const size_t length = big_endian_number(file.substr(at, 4));
    if (length > file.size() - at - 12) return;
    const std::string_view name = file.substr(at + 4, 4);
    visit(name, file.substr(at + 8, length), big_endian_number(file.substr(at + 8 + length, 4)));
    if (name == "IEND") return;
    at += 12 + length;
  }
}

// After the file's 2-byte mark, each segment is:  FF | kind | length (2, itself included) |
// contents. libexif can search a JPEG too, but gives up at a comment or a table.
std::string_view jpeg_exif(std::string_view file) {
  constexpr char app1 = '\xE1', start_of_scan = '\xDA';
  for (size_t at = 2; at + 4 <= file.size();) {
    const char kind = file[at + 1];
    if (file[at] != '\xFF' || kind == '\xFF') {  // padding
      ++at;
      continue;
    }
    const size_t length = big_endian_number(file.substr(at + 2, 2));
    if (kind == start_of_scan || length < 2) break;
    const std::string_view contents = file.substr(at + 4, length - 2);
    if (kind == app1 && contents.starts_with(exif_mark)) return contents.substr(exif_mark.size());
    at += 2 + length;
  }
  return {};
}

}  // namespace

void check_png_checksums(std::string_view file) {
  for_png_chunks(file, [](std::string_view name, std::string_view contents, uint32_t checksum) {
    // A small first letter marks an ancillary chunk. Of those, we use transparency and EXIF.
    const bool is_ancillary = name[0] >= 'a' && name[0] <= 'z';
    if (is_ancillary && name != "tRNS" && name != "eXIf") return;
    if (crc32_of(name, contents) != checksum) {
      fail_picture(fmt::format("damaged (the checksum of its {} chunk fails)", excerpt(name)));
    }
  });
}

std::string_view png_palette(std::string_view file) {
  std::string_view palette;
  bool is_used = false;  // a colour picture may have a palette too, as a hint for old screens
  if (!file.starts_with(png_mark)) return palette;
  for_png_chunks(file, [&](std::string_view name, std::string_view contents, uint32_t) {
    if (name == "IHDR" && contents.size() > colour_type_at) {
      is_used = contents[colour_type_at] == palette_type;
    }
    if (name == "PLTE" && is_used) palette = contents;
  });
  return palette;
}

std::string with_png_palette(std::string_view file, std::string_view palette) {
  std::string result(file.substr(0, 8));
  const auto add_number = [&](size_t number) {
    for (int shift = 24; shift >= 0; shift -= 8) result += static_cast<char>(number >> shift);
  };
  const auto add_chunk = [&](std::string_view name, std::string_view contents) {
    add_number(contents.size());
    result.append(name).append(contents);
    add_number(crc32_of(name, contents));
  };
  for_png_chunks(file, [&](std::string_view name, std::string_view contents, uint32_t) {
    if (name == "IHDR" && contents.size() > colour_type_at) {
      add_chunk(name, std::string(contents).replace(colour_type_at, 1, 1, palette_type));
      add_chunk("PLTE", palette);
    } else if (name != "PLTE" && name != "tRNS") {
      add_chunk(name, contents);
    }
  });
  return result;
}

std::string_view find_exif(std::string_view file) {
  if (!file.starts_with(png_mark)) return file.starts_with(jpeg_mark) ? jpeg_exif(file) : "";
  std::string_view exif;
  for_png_chunks(file, [&](std::string_view name, std::string_view contents, uint32_t) {
    if (name == "eXIf" && exif.empty()) exif = contents;
  });
  return exif;
}

}  // namespace tiny::detail::data
