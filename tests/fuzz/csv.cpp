#include "samples.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return fuzz::read_samples(bytes, size, fuzz::read_csv);
}
