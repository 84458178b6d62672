// A Graph to and from the bytes of an ONNX file, which is in protobuf's format.
#pragma once

#include <filesystem>

#include "../graph/graph.h"

namespace tiny::detail::exchange {

// `folder` is where external weights may lie.
Graph parse(std::string_view bytes, const std::filesystem::path& folder);
std::string serialize(const Graph& graph);

// external.cpp: weights in a file beside the model, where PyTorch's default exporter puts them.

// `entries` are a tensor's "location", "offset" and "length"; `size` is what its dimensions need.
// A model may come from anyone, so a location that leads out of `folder` is refused.
std::string read_external(const std::filesystem::path& folder,
                          std::map<std::string, std::string> entries, uint64_t size);

}  // namespace tiny::detail::exchange
