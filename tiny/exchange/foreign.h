// Another tool's model, from its file.
#pragma once

#include <optional>
#include <string>

#include "../../layers/describe/names.h"
#include "../graph/frozen.h"
#include "graph/import_options.h"

namespace tiny::detail {

enum class Foreign { onnx, tflite };
std::optional<Foreign> foreign_format(const std::string& path);  // by its extension

inline constexpr auto input_order_names = words("channels-first", "channels-last");

struct ForeignModel {
  ModelDescription model;
  std::vector<std::string> data_files;  // other files that its weights were read from
};

// Does the work of import_onnx and import_tflite.
ForeignModel open_foreign(Foreign format, const std::string& path, const ImportOptions& options);

}  // namespace tiny::detail
