#include "cmake_lists.h"

#include <fstream>
#include <set>

#include "../../../kernels/base/fail.h"
#include "../../../kernels/base/format.h"
#include "exported.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

constexpr std::string_view cmake_mark = "# Written by tiny convert";

constexpr const char* cmake_text =
    R"({mark}, which replaces this file when you export with it again.

# In ESP-IDF, this folder is a component.
if(ESP_PLATFORM)
  idf_component_register(SRCS {sources} INCLUDE_DIRS ".")
  return()
endif()

cmake_minimum_required(VERSION 3.13)

# In Zephyr, the models become a part of the application.
if(TARGET zephyr_interface)
  target_sources(app PRIVATE {sources})
  target_include_directories(app PRIVATE "${{CMAKE_CURRENT_SOURCE_DIR}}")
  return()
endif()

# In any other project, each model is a library to link with.
project(tiny_models LANGUAGES C)
{libraries})";

constexpr const char* cmake_library_text = R"(add_library({0} STATIC "{1}")
target_include_directories({0} PUBLIC "${{CMAKE_CURRENT_SOURCE_DIR}}")
)";

// These characters have a meaning for CMake or for the build tools that it writes files for.
bool suits_cmake(const std::string& name) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return name.find_first_of("\"\\;$#[]<>|:") == name.npos &&
         std::none_of(name.begin(), name.end(), is_control);
}

bool is_exported_source(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (path.extension() != ".c" || !is_regular_file(path, unreadable)) return false;
  std::string start(64, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return is_exported(start);
}

}  // namespace

OutputFile cmake_lists_for(const std::filesystem::path& source) {
  const std::string own = source.filename().string();
  if (!suits_cmake(own)) {
    fail("{}: CMake cannot build a file with this name; use letters, digits, _ and -",
         source.string());
  }
  const auto path = std::filesystem::path(source).replace_filename("CMakeLists.txt");
  std::set<std::string> names = {own}, targets;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path() / ".", missing)) {
    const std::string name = entry.path().filename().string();
    if (suits_cmake(name) && is_exported_source(entry.path())) names.insert(name);
  }
  std::string libraries;
  for (const std::string& name : names) {
    std::string target = identifier("tiny_" + name.substr(0, name.size() - 2));
    while (!targets.insert(target).second) target += '_';
    libraries += fmt::format(cmake_library_text, target, name);
  }
  return {path,
          fmt::format(cmake_text, fmt::arg("mark", cmake_mark),
                      fmt::arg("sources", joined(names, " ", "\"{}\"")),
                      fmt::arg("libraries", libraries)),
          present_text(path).starts_with(cmake_mark)};
}

}  // namespace tiny::detail::c
