// Reads the models of llama2.c (github.com/karpathy/llama2.c). docs/text.md lists the limits.
#pragma once

#include <string>
#include <string_view>

#include "../model/model.h"

namespace tiny {

// Returns a text model in float. `checkpoint` and `tokenizer` are the two files that run.c reads.
ModelDescription import_llama(const std::string& checkpoint, const std::string& tokenizer);

namespace detail {

inline constexpr uint64_t llama_most_tokenizer_bytes = 16 << 20;

// The two halves of import_llama, for bytes in memory.
ModelDescription read_llama_checkpoint(std::string_view bytes);
void read_llama_tokenizer(std::string_view bytes, ModelDescription& model);

}  // namespace detail
}  // namespace tiny
