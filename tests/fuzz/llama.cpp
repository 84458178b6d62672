// The two files of llama2.c. An input is the checkpoint's length in two bytes, then the checkpoint,
// and then the tokenizer.
#include "models.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) try {
  if (size < 2) return 0;
  const std::string files(bytes + 2, bytes + size);
  const size_t length = std::min<size_t>(bytes[0] + 256 * bytes[1], files.size());
  tiny::ModelDescription model = tiny::detail::read_llama_checkpoint(files.substr(0, length));
  tiny::detail::read_llama_tokenizer(files.substr(length), model);
  if (fuzz::is_small(model)) fuzz::use_text_model(model);
  return 0;
} catch (const tiny::Error&) {
  return 0;
}
