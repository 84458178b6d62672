// What many suites need.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include "../kernels/base/error.h"
#include "../kernels/base/random.h"
#include "../kernels/base/tensor.h"

namespace test {

inline tiny::Tensor random_tensor(tiny::Dims dims, tiny::Random& random, float low = -1,
                                  float high = 1) {
  tiny::Tensor tensor(dims);
  for (float& value : tensor) value = random.uniform(low, high);
  return tensor;
}

// Checks that `action` throws tiny::Error, with one line that holds each of `parts`.
template <class Action>
void check_refused(Action action, std::initializer_list<std::string_view> parts) {
  try {
    action();
    FAIL_CHECK("nothing was thrown; expected: " << std::string(*parts.begin()));
  } catch (const tiny::Error& error) {
    const std::string message = error.what();
    INFO(message);
    CHECK(message.find('\n') == std::string::npos);
    for (const auto part : parts) {
      CHECK_MESSAGE(message.find(part) != std::string::npos, "lacks: " << std::string(part));
    }
  }
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void put_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// An empty folder that is removed at the end of the test.
class Folder {
 public:
  Folder() {
    do {
      const std::string name = "tiny-test-" + std::to_string(std::random_device()());
      path_ = std::filesystem::temp_directory_path() / name;
    } while (!create_directory(path_));
  }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  // The same as a string. On Windows, a path does not become one by itself.
  std::string file(const std::string& name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

// Data that is too large to commit. A test that needs it is marked
// `* doctest::skip(test::outside_data().empty())`.
inline std::filesystem::path outside_data() {
  const char* folder = std::getenv("TINY_TEST_DATA");
  return folder ? folder : "";
}

}  // namespace test
