// The library's own VNNI source files, compiled against SIMDe under other namespaces.
#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/adds.h>
#include <simde/x86/avx512/broadcast.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/mov.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/mullo.h>
#include <simde/x86/avx512/packs.h>
#include <simde/x86/avx512/packus.h>
#include <simde/x86/avx512/permutex2var.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/setr.h>
#include <simde/x86/avx512/setzero.h>
#include <simde/x86/avx512/shuffle.h>
#include <simde/x86/avx512/storeu.h>
#include <simde/x86/avx512/subs.h>

#define avx_vnni emulated_avx_vnni
#define avx512 emulated_avx512
#define avx512_vnni emulated_avx512_vnni
#include "../../../kernels/isa/avx512_vnni/multiply.cpp"
#include "../../../kernels/isa/avx_vnni/multiply.cpp"

// What it takes over from AVX-512 without VNNI.
namespace tiny::detail::avx512 {
void multiply_floats(const Tile& tile) { tiled::Multiplier<FloatOps>::run(tile); }
void multiply_lanewise_floats(const Tile& tile) {
  tiled::Multiplier<FloatOps, tiled::Form::lanewise>::run(tile);
}
}  // namespace tiny::detail::avx512
