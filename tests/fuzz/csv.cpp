#include "samples.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return fuzz::read_samples(bytes, size,
                            [&](const fuzz::Source& source, tiny::LoadOptions options) {
                              // Half the time it is read for a model that knows its columns.
                              if (size % 2) options.model.columns = {"x", "speed"};
                              return fuzz::read_csv(source, options);
                            });
}
