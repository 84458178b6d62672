// CIFAR-10's binary files: records of one label byte and three planes of 32x32, red first.
#include <fstream>

#include "formats.h"
#include "limits.h"

namespace tiny::detail::data {
namespace {

constexpr size_t picture_bytes = 3 * 32 * 32, record_bytes = 1 + picture_bytes;
constexpr size_t usual_file_bytes = 10'000 * record_bytes;
constexpr int class_count = 10;

void append_records(Source source, Samples& samples) {
  if (const auto other = recognize(source.peek(512));
      !other.empty() &&
      (source.peek(1).empty() || static_cast<uint8_t>(source.peek(1)[0]) >= class_count)) {
    source.fail("expected CIFAR-10 records, found {}; download or unpack it again", other);
  }
  std::vector<uint8_t>& pixels = samples.inputs.numbers.bytes;
  for (int count = 0;; ++count) {
    const std::string record = source.read(record_bytes);
    if (record.empty()) return;
    if (record.size() < record_bytes) {
      source.fail(
          "it is cut short: expected CIFAR-10 records of {} bytes, found {} and {} bytes "
          "more; download or copy it again",
          record_bytes, count, record.size());
    }
    const uint8_t label = record[0];
    if (label >= class_count) {
      source.fail(
          "expected CIFAR-10 labels from 0 to 9, found {} in record {}; use the binary "
          "version of CIFAR-10",
          label, count + 1);
    }
    samples.answers.numbers.push_back(label);
    pixels.insert(pixels.end(), record.begin() + 1, record.end());
  }
}

std::vector<std::string> read_names(const fs::path& file) {
  std::vector<std::string> names;
  std::ifstream text(file, std::ios::binary);
  for (std::string name; names.size() <= class_count && text >> name;) names.push_back(name);
  if (names.size() != class_count) names.clear();
  return names;
}

}  // namespace

Samples read_cifar(const std::vector<fs::path>& files) {
  const fs::path folder = files[0].parent_path();
  const std::string name = (files.size() == 1 ? files[0] : folder).string();
  Samples samples{{name, {}, {}, true}, {name, {}}, read_names(folder / "batches.meta.txt")};
  const int64_t share = max_tensor_size / std::ssize(files);
  samples.inputs.numbers.bytes.reserve(std::min<size_t>(files.size(), 5) * usual_file_bytes);
  for (const fs::path& file : files) append_records(Source(file, share), samples);
  samples.inputs.dims = {samples.answers.numbers.size(), 3, 32, 32};
  samples.answers.dims = {samples.answers.numbers.size()};
  return samples;
}

}  // namespace tiny::detail::data
