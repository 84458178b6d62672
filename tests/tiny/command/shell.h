// Runs the real command in a folder of its own.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "../../process.h"

namespace test {

using Json = nlohmann::json;

// tests/windows/run.sh sets this variable, to run the same tests on tiny.exe.
inline std::string command() {
  const char* other = std::getenv("TINY_TEST_COMMAND");
  return other ? other : TINY_COMMAND;
}

class Shell {
 public:
  // The arguments are split at spaces. In the folder, data/ and examples/ are the project's.
  Shell() {
    for (const char* name : {"data", "examples"}) {
      create_directory_symlink(std::filesystem::path(TINY_SOURCE_DIR) / name, folder_ / name);
    }
  }

  Process start(const std::string& arguments, rlim_t max_file_bytes = RLIM_INFINITY) const {
    std::istringstream stream(arguments);
    std::vector<std::string> words = {command()};
    for (std::string word; stream >> word;) words.push_back(word);
    return {words, folder_.path(), max_file_bytes};
  }

  Outcome run(const std::string& arguments, int status = 0) const {
    Outcome outcome = start(arguments).wait();
    INFO("tiny ", arguments, "\n", outcome.err);
    REQUIRE(outcome.status == status);
    CHECK((outcome.out + outcome.err).find('\x1b') == std::string::npos);  // it is no terminal
    return outcome;
  }

  Json json(const std::string& arguments) const {
    return Json::parse(run(arguments + " --json").out);
  }

  // Checks that it says one line, which holds each of `parts`, and nothing else.
  void refuses(const std::string& arguments, int status,
               std::initializer_list<std::string_view> parts) const {
    const Outcome outcome = run(arguments, status);
    INFO("tiny ", arguments, "\n", outcome.err);
    CHECK(outcome.out.empty());
    CHECK(std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1);
    for (const auto part : parts) CHECK(outcome.err.find(part) != std::string::npos);
  }

  std::filesystem::path operator/(const char* name) const { return folder_ / name; }
  std::string read(const char* name) const { return contents_of(folder_ / name); }
  void write(const char* name, std::string_view bytes) const { put_file(folder_ / name, bytes); }
  bool same(const char* one, const char* other) const {
    return !read(one).empty() && read(one) == read(other);
  }

 private:
  Folder folder_;
};

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace test
