// Network files and JSON models.
#include "models.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return fuzz::use_model(tiny::detail::from_json, {reinterpret_cast<const char*>(bytes), size});
}
