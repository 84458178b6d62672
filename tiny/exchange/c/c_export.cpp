#include "c_export.h"

#include <algorithm>

#include "../../files/disk.h"
#include "../../files/output_files.h"
#include "cmake_lists.h"
#include "exported.h"
#include "text.h"

namespace tiny {
namespace detail::c {
namespace {

// An #include has no escapes, so some names cannot be written in one.
void check_includable(const std::string& name) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == 127; };
  if (name.find_first_of("\"'\\?") != std::string::npos ||
      std::any_of(name.begin(), name.end(), is_special)) {
    fail(
        "C cannot include a header with a quote, \\, ? or control character in its name; choose "
        "another name");
  }
}

}  // namespace

Exported write_files(const FrozenModel& model, const std::string& path, const std::string& prefix,
                     const COptions& options) {
  const auto header = std::filesystem::path(path).replace_extension(".h");
  Exported result = about(path, [&] {
    if (extension_of(path) != ".c") fail("the name of a C file must end in .c");
    check_includable(header.filename().string());
    return exported(model, prefix.empty() ? identifier(header.stem().string()) : prefix,
                    header.filename().string(), options);
  });
  std::vector<OutputFile> files = {{path, result.source, true},
                                   {header, result.header, is_exported(present_text(header))}};
  if (options.cmake) files.push_back(cmake_lists_for(path));
  write_together(files);
  return result;
}

}  // namespace detail::c

Footprint export_c(const FrozenModel& model, const std::string& path, const std::string& prefix,
                   const COptions& options) {
  return detail::c::write_files(model, path, prefix, options).needs;
}

}  // namespace tiny
