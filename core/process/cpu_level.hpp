#pragma once

// Which level of x86-64 a CPU has. GCC 12's __builtin_cpu_supports knows the features only of the makers on its list,
// and has no way to say what a CPU lacks.

#include <cstdint>
#include <string>

#include "core/process/target.hpp"

namespace weft::runtime {

/// What an x86-64 CPU says of itself.
struct CpuRegisters {
  std::uint32_t basic = 0;       ///< ECX of CPUID leaf 1.
  std::uint32_t structured = 0;  ///< EBX of leaf 7.
  std::uint32_t extended = 0;    ///< ECX of leaf 0x80000001.
  std::uint32_t saved = 0;       ///< XCR0: the registers that the operating system saves when it switches threads.
};

struct CpuLevel {
  Target::Isa isa = Target::Isa::X86V2;
  std::string lacking{};  ///< The features of `isa` that the CPU lacks. Empty, unless it is older than x86-64-v2.
};

[[nodiscard]] CpuLevel level_of(const CpuRegisters& registers);
/// Of this CPU, which may also be an AArch64.
[[nodiscard]] CpuLevel cpu_level();

/// Whether this CPU, which has that level, sums products of bytes in its widest vectors.
[[nodiscard]] bool has_byte_dots(Target::Isa level);

}  // namespace weft::runtime
