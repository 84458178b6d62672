// The CMakeLists.txt that builds the exported models of one folder.
#pragma once

#include "../../files/output_files.h"

namespace tiny::detail::c {

// The file lists `source`, and the exported models that are in the same folder already.
OutputFile cmake_lists_for(const std::filesystem::path& source);

}  // namespace tiny::detail::c
