// Lists the files of a folder of pictures, recordings or sounds, each with its class and its group.
#pragma once

#include "layout.h"

namespace tiny::detail::data {

// Returns the options with the patterns to follow in their model's recipe. A pattern that the user
// has given takes the place of the model's. The model's own pattern is dropped if it does not fit
// the files at `path`.
LoadOptions with_patterns_settled(const fs::path& path, LoadOptions options);

// find_layout, for options whose patterns are settled.
Layout find_layout(const fs::path& path, const LoadOptions& options);

// Gives each of the `sources` its group, if there is a group pattern. They lie below `folder`.
void find_groups(const fs::path& folder, const LoadOptions& options, Samples& samples);

// The class comes from the label pattern, or else from the file's subfolder, or else from the start
// of its name. If there is a test pattern, `split` chooses the files. The inputs are not read yet:
// `sources` lists their files. For training they are shuffled, so that the first few are not all of
// one class.
Samples list_files(const fs::path& folder, Format format, Split split, const LoadOptions& options);

}  // namespace tiny::detail::data
