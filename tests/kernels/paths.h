// Runs a check on every tuned instruction set that is available, or can be emulated.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "../../kernels/runtime/isa.h"
#include "../../kernels/runtime/machine.h"
#include "../support.h"

namespace tiny::detail {
// clang-format off
namespace emulated_avx_vnni    { extern const Isa isa; }
namespace emulated_avx512_vnni { extern const Isa isa; }
// clang-format on
}  // namespace tiny::detail

namespace test {

template <class Check>
void on_every_path(const Check& check) {
  std::vector<const tiny::detail::Isa*> paths;
  for (const auto name : tiny::available_isas()) {
    tiny::set_isa(name);
    if (name != "reference") paths.push_back(&tiny::detail::current_isa());
  }
#ifdef TINY_EMULATED_VNNI
  if (tiny::detail::current_isa().loops != tiny::detail::Loops::baseline) {
    paths.push_back(&tiny::detail::emulated_avx_vnni::isa);
    // Its own kernels are emulated. The plain loops are AVX2's.
    static const tiny::detail::Isa wide = [] {
      tiny::detail::Isa isa = tiny::detail::emulated_avx512_vnni::isa;
      isa.loops = tiny::detail::Loops::avx2;
      return isa;
    }();
    paths.push_back(&wide);
    // As wide, with the choice of kernels that AVX-512 has without VNNI.
    static const tiny::detail::Isa older = [] {
      tiny::detail::Isa isa = wide;
      isa.name = "emulated avx512";
      isa.saturating_quads = std::exchange(isa.quads, nullptr);
      isa.depthwise_quads = nullptr;
      return isa;
    }();
    paths.push_back(&older);
  }
#endif
  static int turn = 0;
  ++turn;
  for (size_t i = 0; i < paths.size(); ++i) {
    tiny::detail::use_isa(*paths[i]);
    tiny::set_threads(static_cast<int>((turn + i) % 3 + 1));
    INFO("path ", std::string(tiny::isa()), ", threads ", tiny::threads());
    check();
  }
  tiny::set_isa("auto");
  tiny::set_threads(0);
}

template <class Work>
auto on_reference(const Work& work) {
  tiny::set_isa("reference");
  auto result = work();
  tiny::set_isa("auto");
  return result;
}

inline std::vector<uint8_t> random_bytes(int64_t count, tiny::Random& random) {
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) {  // half of them at the two ends, where overflow lurks
    const int kind = random.below(4);
    byte = static_cast<uint8_t>(kind == 0 ? 0 : kind == 1 ? 255 : random.below(256));
  }
  return bytes;
}

}  // namespace test
