// An exported model as text, with what it will cost. For the front ends.
#pragma once

#include <string_view>

#include "c_export.h"

namespace tiny::detail::c {

// For one run, as GCC 12 compiles it at -O2.
struct Instructions {
  double m0 = 0, m4 = 0;
};

struct Exported {
  std::string name, source, header;
  Footprint needs;
  Instructions instructions;
  bool is_plain;  // as was asked, or since the fast routines have only 32-bit sums
  // If it learns: the part of needs.arena that is weights, and the size of their saved state.
  int64_t learned_bytes = 0, state_bytes = 0;
  // For a text model: its context, and the part of needs.arena that is keys and values.
  // `instructions` is then the mean for a token of a long text.
  int context = 0;
  int64_t cache_bytes = 0;
};

// Public names start with `name`. The source includes `header_file`.
Exported exported(const FrozenModel& model, const std::string& name = "model",
                  const std::string& header_file = "model.h", const COptions& options = {});

// Whether this is the text of a source or a header that tiny wrote.
inline bool is_exported(std::string_view text) {
  return text.starts_with("/* Written by tiny convert");
}

// export_c and export_arduino, for a front end that also prints the estimates.
Exported write_files(const FrozenModel& model, const std::string& path, const std::string& prefix,
                     const COptions& options);
Exported write_arduino_library(const FrozenModel& model, const std::string& folder,
                               const std::string& prefix, const COptions& options);

}  // namespace tiny::detail::c
