#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "../../../kernels/base/fail.h"

namespace tiny::detail::data {

// Bytes that are read once, from front to back, and a name for messages about them.
class Source {
 public:
  // Fills as much of the buffer as it can, and returns the number of bytes.
  using Reader = std::function<size_t(char* buffer, size_t size)>;

  // Reads a file, and unpacks it if it is gzip, whatever its name. A file with more than
  // `max_bytes` after unpacking is refused as soon as that can be foreseen.
  explicit Source(const std::filesystem::path& file, int64_t max_bytes = INT64_MAX);
  Source(std::string name, Reader reader) : name_(std::move(name)), reader_(std::move(reader)) {}

  const std::string& name() const { return name_; }

  // These give fewer bytes than asked for only at the end.
  std::string read(size_t size);
  std::string_view peek(size_t size);
  // How much of the file has been read, from 0 to 1. It is 0 if the size is not known.
  double share_read() const { return share_ ? share_() : 0; }

  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) const {
    detail::fail("{}: {}", name_, fmt::format(message, std::forward<Values>(values)...));
  }

 private:
  std::string name_;
  Reader reader_;
  std::function<double()> share_;
  std::string peeked_;
};

// Names the kind of file that begins with these bytes, for an error: "a web page", "a WebP
// picture"... Returns `otherwise` if it is not a kind that people often mistake for data.
std::string_view recognize(std::string_view start, std::string_view otherwise = {});

}  // namespace tiny::detail::data
