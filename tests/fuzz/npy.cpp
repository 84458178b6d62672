#include "samples.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return fuzz::read_samples(bytes, size, [](const fuzz::Source& source, const tiny::LoadOptions&) {
    const fuzz::Array array = fuzz::read_npy(source);
    // Half the time it serves as its own answers.
    return fuzz::Samples{array, array.count() % 2 ? array : fuzz::Array{}};
  });
}
