// Turns sounds into samples: it chooses the features, cuts windows, and computes each window's
// features.
#pragma once

#include "formats/formats.h"
#include "sound/wav.h"

namespace tiny::detail::data {

// `path` is a WAV file, which has no label, or a folder of them.
Samples read_sounds(const fs::path& path, Split split, const LoadOptions& options);

// The same for sounds that a program holds. `labels` has a class for each sound, or is empty.
Samples samples_of_sounds(std::span<const Sound> sounds, std::span<const std::string> labels,
                          const LoadOptions& options);

}  // namespace tiny::detail::data
