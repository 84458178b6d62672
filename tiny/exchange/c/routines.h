// The C routines that compute one sample. routines/plain/ has the layers with weights, as the loops
// of kernels/reference/. routines/fast/ computes the same codes faster. Both use the other files.
// A file of routines/helium/ replaces the routine of its name, if the compiler targets a
// Cortex-M55. Every file is valid C99 and valid C++. Indices are int32_t, because an int may have
// only 16 bits.
//
// The lines above a file's first empty line are not exported. They include the files that it needs,
// and state its size in flash. That size is a little more than GCC 12 needs for a Cortex-M0 at -Os.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace tiny::detail::c {

// The routines that one model uses.
struct Routines {
  std::set<std::string> files = {"types.h"};  // it is never exported
  std::string text = {};
  int bytes = 0;
  std::vector<std::string> after_rescale = {};  // files that change to_code for all its users
  bool with_helium = false;  // a routine is followed by the file of its name in routines/helium/

  // Appends a file of routines/, after those that it needs, unless it is there already. With
  // `bits`, it is a copy that has that number in place of BITS.
  void use(const std::string& file, int bits = 0);
};

}  // namespace tiny::detail::c
