#include "routines.h"

#include <filesystem>
#include <map>
#include <sstream>

namespace tiny::detail::c {

void Routines::use(const std::string& file, int bits) {
  static const std::map<std::string, const char*> sources = {
#include <c_routines.inc>  // written by CMakeLists.txt
  };
  const std::string width = bits > 0 ? std::to_string(bits) : "";
  if (!files.insert(file + width).second) return;
  std::istringstream lines(sources.at(file));
  std::string line;
  while (std::getline(lines, line) && !line.empty()) {
    if (line.starts_with("#include \"")) {
      const auto needed =
          std::filesystem::path(file).replace_filename(line.substr(10, line.size() - 11));
      use(needed.lexically_normal().generic_string());
    }
    if (line.starts_with("/* Flash: ")) bytes += std::stoi(line.substr(10));
  }
  std::getline(lines, line, '\0');
  for (size_t at; bits > 0 && (at = line.find("BITS")) != line.npos;) line.replace(at, 4, width);
  text += "\n" + line;
  const std::string helium = "helium/" + file.substr(file.starts_with("fast/") ? 5 : 0);
  if (with_helium && file.ends_with(".c") && sources.contains(helium)) use(helium, bits);
  if (file != "rescale.h") return;
  for (const std::string& other : after_rescale) use(other);
}

}  // namespace tiny::detail::c
