// Each example must print what its opening comment promises: the lines that are indented by two
// spaces under "// It prints". In them # stands for a digit, and ... for any text.
#include <fnmatch.h>

#include <sstream>

#include "../process.h"

namespace {

namespace fs = std::filesystem;

std::string promise_of(const fs::path& source) {
  std::istringstream lines(test::contents_of(source));
  std::string line, promise;
  while (std::getline(lines, line) && !line.starts_with("// It prints")) continue;
  while (std::getline(lines, line) && line.starts_with("//   ")) promise += line.substr(5) + "\n";
  return promise;
}

bool keeps(std::string_view promise, const std::string& printed) {
  std::string pattern;
  while (!promise.empty()) {
    const bool is_gap = promise.starts_with("...");
    pattern += is_gap ? "*" : promise[0] == '#' ? "[0-9]" : std::string{'\\', promise[0]};
    promise.remove_prefix(is_gap ? 3 : 1);
  }
  return fnmatch(pattern.c_str(), printed.c_str(), 0) == 0;
}

}  // namespace

TEST_CASE("a promise is matched in full") {
  CHECK(keeps("[a] 9#.#% ...\n", "[a] 97.5% more\n"));
  CHECK_FALSE(keeps("[a] 9#.#%\n", "[a] 87.5%\n"));
  CHECK_FALSE(keeps("a\n", "a\nb\n"));
}

TEST_CASE("each example prints what it says") {
  int examples = 0;
  for (const auto& entry : fs::recursive_directory_iterator(TINY_SOURCE_DIR "/examples")) {
    const fs::path& source = entry.path();
    if (source.extension() != ".cpp") continue;
    ++examples;
    const test::Folder folder;
    const test::Outcome outcome =
        test::Process({TINY_EXAMPLES / source.stem()}, folder.path()).wait();
    const std::string promise = promise_of(source);
    INFO(source.string(), " promises\n", promise, "and printed\n", outcome.out, outcome.err);
    CHECK(outcome.status == 0);
    CHECK_FALSE(promise.empty());
    CHECK(keeps(promise, outcome.out));
  }
  CHECK(examples >= 2);
}
