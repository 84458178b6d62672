// .tiny files. The checksum is put right first, or no change would ever get past it.
#include <zlib.h>

#include "models.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  if (size < 4) return 0;
  std::string file(bytes, bytes + size - 4);
  const uLong checksum = crc32_z(0, bytes, file.size());
  for (int i = 0; i < 4; ++i) file += static_cast<char>(checksum >> (8 * i));
  return fuzz::use_model(tiny::detail::from_binary, file);
}
