#include "runtime/profile/peak_loops.hpp"

#include "core/process/target.hpp"

// The loops are assembly, one instruction at a time, so that neither the compiler nor its flags can change their speed.
// The runtime is built for the oldest CPUs, so each set needs its own target attribute, which a template cannot vary.

// clang-format off
#define WEFT_PEAK_LOOPS(name, features, width, reg, LOAD, STORE, STREAM, ADD, MULTIPLY_ADD, flops, LOGIC)              \
  struct name {                                                                                                        \
    using Vector [[gnu::vector_size(width)]] = float;                                                                  \
    static constexpr int rounds = 4096;                                                                                \
    template <int use> /* 0 reads `c`, 1 writes it, and 2 streams to it. */                                            \
    [[gnu::target(features)]] static void walk(const std::byte* a, const std::byte* b, std::byte* c, std::size_t n) {  \
      const auto* const x = reinterpret_cast<const Vector*>(a);                                                        \
      const auto* const y = reinterpret_cast<const Vector*>(b);                                                        \
      auto* const z = reinterpret_cast<Vector*>(c);                                                                    \
      _Pragma("GCC unroll 4") for (std::size_t i = 0; i < n / (width); ++i) {                                          \
        Vector u, v;                                                                                                   \
        asm volatile(LOAD : "=" reg(u) : "m"(x[i]));                                                                   \
        asm volatile(LOAD : "=" reg(v) : "m"(y[i]));                                                                   \
        if constexpr (use == 0) asm volatile(LOAD : "=" reg(u) : "m"(z[i]));                                           \
        if constexpr (use == 1) asm volatile(STORE : "=m"(z[i]) : reg(u));                                             \
        if constexpr (use == 2) asm volatile(STREAM : "=m"(z[i]) : reg(v));                                            \
      }                                                                                                                \
    }                                                                                                                  \
    template <bool is_mixed>                                                                                           \
    [[gnu::target(features)]] static double compute() {                                                                \
      Vector factor{}, sums[14] = {};                                                                                  \
      asm volatile("" : "+" reg(factor));                                                                              \
      for (int round = 0; round < rounds; ++round) {                                                                   \
        _Pragma("GCC unroll 14") for (int i = 0; i < 14; ++i) {                                                        \
          if (!is_mixed || i < 6) asm volatile(MULTIPLY_ADD : "+" reg(sums[i]) : reg(factor));                         \
          else if (i < 10) asm volatile(ADD : "+" reg(sums[i]) : reg(factor));                                         \
          else asm volatile(LOGIC : "+" reg(sums[i]) : reg(factor));                                                   \
        }                                                                                                              \
      }                                                                                                                \
      return 14.0 * rounds * (width) / 4 * (is_mixed ? 1 : (flops));                                                   \
    }                                                                                                                  \
    static constexpr PeakLoops loops = {walk<0>, walk<1>, walk<2>, compute<false>, compute<true>};                     \
  };
// clang-format on

namespace weft::profile {
namespace {

#ifdef __x86_64__
#define WEFT_AVX_LOOPS(name, features, width)                                                        \
  WEFT_PEAK_LOOPS(name, features, width, "v", "vmovaps %1, %0", "vmovaps %1, %0", "vmovntps %1, %0", \
                  "vaddps %1, %0, %0", "vfmadd231ps %1, %1, %0", 2, "vorps %1, %0, %0")
WEFT_AVX_LOOPS(Avx512, "avx512f,avx512dq", 64)
WEFT_AVX_LOOPS(Avx2, "avx2,fma", 32)
WEFT_PEAK_LOOPS(Baseline, "sse2", 16, "x", "movaps %1, %0", "movaps %1, %0", "movntps %1, %0", "addps %1, %0",
                "mulps %1, %0\n\taddps %1, %0", 2, "orps %1, %0")
#else
WEFT_PEAK_LOOPS(Baseline, "+simd", 16, "w", "ldr %q0, %1", "str %q1, %0", "str %q1, %0", "fadd %0.4s, %0.4s, %1.4s",
                "fmla %0.4s, %1.4s, %1.4s", 2, "orr %0.16b, %0.16b, %1.16b")
#endif

}  // namespace

PeakLoops peak_loops() {
#ifdef __x86_64__
  const runtime::Target::Isa isa = runtime::native_target().isa;
  if (isa == runtime::Target::Isa::X86V4) return Avx512::loops;
  if (isa == runtime::Target::Isa::X86V3) return Avx2::loops;
#endif
  return Baseline::loops;
}

}  // namespace weft::profile
