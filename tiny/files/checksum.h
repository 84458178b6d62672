#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

namespace tiny::detail {

// The CRC-32 of the bytes of these lists, one after another.
uint32_t crc32_of(const auto&... lists) {
  uLong crc = 0;
  for (const auto bytes : {std::as_bytes(std::span(lists.data(), lists.size()))...}) {
    if (bytes.empty()) continue;  // zlib would restart the CRC on a null pointer
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  return static_cast<uint32_t>(crc);
}

}  // namespace tiny::detail
