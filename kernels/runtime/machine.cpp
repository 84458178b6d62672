#include "machine.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <atomic>

#include "../base/fail.h"
#include "../reference/requantize.h"
#include "isa.h"
#include "platform.h"

namespace tiny {
namespace detail {

// clang-format off
namespace portable    { extern const Isa isa; }
namespace avx2        { extern const Isa isa; }
namespace avx_vnni    { extern const Isa isa; }
namespace avx512      { extern const Isa isa; }
namespace avx512_vnni { extern const Isa isa; }
namespace neon        { extern const Isa isa; }
namespace neon_dot    { extern const Isa isa; }
namespace wasm        { extern const Isa isa; }
// clang-format on

namespace {

const Isa reference_isa{.name = "reference"};

struct Candidate {
  std::string_view name;
  const Isa* isa = nullptr;  // null if it cannot run here
};

// Slowest first.
const std::vector<Candidate>& candidates() {
  static const std::vector<Candidate> all = [] {
    const Isa *avx2 = nullptr, *avx_vnni = nullptr, *avx512 = nullptr, *avx512_vnni = nullptr;
    const Isa *neon = nullptr, *neon_dot = nullptr, *wasm = nullptr;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      avx2 = &avx2::isa;
      // Asked of the processor directly, since Clang 14 does not know this one by name.
      unsigned features = 0, unused = 0;
      __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
      if (features & bit_AVXVNNI) avx_vnni = &avx_vnni::isa;
      if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
          __builtin_cpu_supports("avx512vl")) {
        avx512 = &avx512::isa;
        if (__builtin_cpu_supports("avx512vnni")) avx512_vnni = &avx512_vnni::isa;
      }
    }
#elif defined(__aarch64__)
    neon = &neon::isa;
    if (has_arm_dot_product()) neon_dot = &neon_dot::isa;
#elif defined(__wasm_simd128__)
    wasm = &wasm::isa;
#endif
    return std::vector<Candidate>{{"reference", &reference_isa},
                                  {"portable", &portable::isa},
                                  {"avx2", avx2},
                                  {"avx-vnni", avx_vnni},
                                  {"avx512", avx512},
                                  {"avx512-vnni", avx512_vnni},
                                  {"neon", neon},
                                  {"neon-dot", neon_dot},
                                  {"wasm", wasm}};
  }();
  return all;
}

const Isa* fastest() {
  const auto& all = candidates();
  return std::find_if(all.rbegin(), all.rend(), [](auto one) { return one.isa; })->isa;
}

std::atomic<const Isa*>& chosen() {
  static std::atomic<const Isa*> isa = fastest();
  return isa;
}

}  // namespace

const Isa& current_isa() { return *chosen().load(std::memory_order_relaxed); }

RequantizeKernel requantize_kernel(const Isa& isa, bool rounds_twice, int least_shift) {
  const RequantizeKernel tuned = rounds_twice ? isa.requantize_twice : isa.requantize;
  if (tuned && least_shift >= least_tuned_shift) return tuned;
  return rounds_twice ? reference::requantize<int32_t, true> : reference::requantize<int32_t>;
}

void use_isa(const Isa& isa) { chosen() = &isa; }

}  // namespace detail

std::vector<std::string_view> available_isas() {
  std::vector<std::string_view> names;
  for (const auto& candidate : detail::candidates()) {
    if (candidate.isa) names.push_back(candidate.name);
  }
  return names;
}

void set_isa(std::string_view name) {
  std::vector<std::string_view> names{"auto"};
  for (const auto& candidate : detail::candidates()) names.push_back(candidate.name);
  const int index = detail::index_of("instruction set", name, names);
  const detail::Isa* isa = index == 0 ? detail::fastest() : detail::candidates()[index - 1].isa;
  if (!isa) {
    detail::fail("this processor lacks the instruction set \"{}\"; its fastest is \"{}\"", name,
                 detail::fastest()->name);
  }
  detail::use_isa(*isa);
}

std::string_view isa() { return detail::current_isa().name; }

}  // namespace tiny
