// A model's own settings, to and from the named options of its description.
#pragma once

#include "../../layers/describe/names.h"
#include "../../layers/describe/option_reader.h"
#include "../../layers/describe/precision.h"
#include "model.h"

namespace tiny::detail {

inline constexpr auto task_names =
    words("classify", "reconstruct", "regress", "generate", "segment");
inline constexpr auto preparation_names = words("resize", "digits", "auto");

ModelInfo read_info(OptionReader& options, const ModelDescription& model);
void write_info(const ModelInfo& info, ModelDescription& model);

Precision read_precision(OptionReader& options);
void write_precision(const Precision& precision, Options& options);

}  // namespace tiny::detail
