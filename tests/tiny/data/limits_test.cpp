// Files too large to read are refused without being read.
#include "files.h"

using namespace tiny;
using namespace test;

namespace {

// The rest is a hole, which takes no room on the disk.
fs::path sparse(const fs::path& path, std::string_view start, uint64_t size) {
  fs::resize_file(write(path, start), size);
  return path;
}

std::string repeated(std::string_view piece, size_t times) {
  std::string bytes;
  for (size_t i = 0; i < times; ++i) bytes += piece;
  return bytes;
}

}  // namespace

TEST_CASE("a file without a header is refused by its size") {
  const Folder folder;
  check_refused([&] { load_data(sparse(folder / "a.csv", "0,1\n", (1ULL << 31) + 1)); },
                {"a.csv", "over the limit of 2147483648 bytes"});
  check_refused([&] { load_data(sparse(folder / "data_batch_1.bin", "", 1ULL << 31)); },
                {"data_batch_1.bin", "over the limit"});
  check_refused([&] { read_picture(sparse(folder / "a.bmp", "BM", (1 << 28) + 1)); },
                {"a.bmp", "over the limit of 268435456 bytes"});
}

TEST_CASE("a picture is refused by the size in its header, before the rest is read") {
  using namespace std::string_literals;
  const Folder folder;
  const std::string side = "\x2E\xE0", little_side = "\xE0\x2E";  // 12000
  const auto png = [](uint32_t size) {
    return "\x89PNG\r\n\x1A\n\0\0\0\15IHDR"s + big_endian(size) + big_endian(size) + "\10\2\0\0\0"s;
  };
  const std::string jpeg_frame = "\xFF\xC0\0\13\10"s + side + side + "\1\1\x11\0"s;
  const std::string long_comment = "\xFF\xFE\xFF\xFF" + std::string(65533, ' ');
  const std::string headers[] = {
      "P5 12000 12000 255\n",
      "P6 12000 12000 255\n",
      "P2\n#" + std::string(100000, ' ') + "\n12000 12000 255\n",
      png(12000),
      png(60000),
      "GIF89a" + little_side + little_side,
      "BM" + std::string(12, '\0') + "\14\0\0\0"s + little_side + little_side + "\1\0\30\0"s,
      "\xFF\xD8" + jpeg_frame,
      "\xFF\xD8" + repeated(long_comment, 3) + jpeg_frame};
  for (const std::string& start : headers) {
    INFO(start.substr(1, 1));
    // Whoever reads this to its end is told instead that the gzip file is cut short.
    std::string packed = gzip(start + std::string(1 << 20, '\0'));
    packed.pop_back();
    check_refused([&] { read_picture(write(folder / "huge", packed)); },
                  {"huge", "over the limit"});
  }
}

TEST_CASE("a long header is not taken for a damaged one") {
  const Folder folder;
  for (size_t spaces = (1 << 16) - 12; spaces < 1 << 16; ++spaces) {
    const std::string pgm = "P5" + std::string(spaces, ' ') + "16 16 255\n" + pixels(4);
    CHECK((as_text(read_picture(write(folder / "a.pgm", pgm)).pixels) == pixels(4)));
  }
}

TEST_CASE("a packed file is refused once its growth shows that it is too large") {
  const Folder folder;
  // gzip files that follow one another are one file. Each of these unpacks to 1 MiB.
  const std::string packed = gzip(repeated("0," + std::string(1020, ' ') + "1\n", 1024));
  check_refused([&] { load_data(write(folder / "a.csv.gz", repeated(packed, 2200))); },
                {"a.csv.gz", "rate at which it unpacks", "over the limit"});
  CHECK(
      load_whole(write(folder / "a.csv.gz", gzip("label,x\n") + repeated(packed, 6))).test.size() ==
      6 * 1024);
}

TEST_CASE("a column of names that all differ is not taken for so many classes") {
  const Folder folder;
  std::string text = "label,a\n";
  for (int i = 0; i <= 1 << 16; ++i) text += fmt::format("n{},1\n", i);
  check_refused([&] { load_whole(write(folder / "a.csv", text)); }, {"65537 classes", "65536"});
}
