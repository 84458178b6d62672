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

TEST_CASE("a packed file is refused once its growth shows that it is too large") {
  const Folder folder;
  // gzip files that follow one another are one file. Each of these unpacks to 1 MiB.
  const std::string packed = gzip(repeated("0," + std::string(1020, ' ') + "1\n", 1024));
  check_refused([&] { load_data(write(folder / "a.csv.gz", repeated(packed, 2200))); },
                {"a.csv.gz", "rate at which it unpacks", "over the limit"});
  CHECK(load_whole(write(folder / "a.csv.gz", repeated(packed, 6))).test.size() == 6 * 1024);
}

TEST_CASE("a column of names that all differ is not taken for so many classes") {
  const Folder folder;
  std::string text = "label,a\n";
  for (int i = 0; i <= 1 << 16; ++i) text += fmt::format("n{},1\n", i);
  check_refused([&] { load_whole(write(folder / "a.csv", text)); }, {"65537 classes", "65536"});
}
