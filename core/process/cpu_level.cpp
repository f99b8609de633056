#include "core/process/cpu_level.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include <string_view>

namespace weft::runtime {
namespace {

struct CpuFeature {
  Target::Isa level;
  std::string_view name;
  std::uint32_t CpuRegisters::* word;
  int bit;
};

/// The levels as the x86-64 psABI defines them.
constexpr CpuFeature cpu_features[] = {
    {Target::Isa::X86V2, "SSE3", &CpuRegisters::basic, 0},
    {Target::Isa::X86V2, "SSSE3", &CpuRegisters::basic, 9},
    {Target::Isa::X86V2, "SSE4.1", &CpuRegisters::basic, 19},
    {Target::Isa::X86V2, "SSE4.2", &CpuRegisters::basic, 20},
    {Target::Isa::X86V2, "POPCNT", &CpuRegisters::basic, 23},
    {Target::Isa::X86V2, "CMPXCHG16B", &CpuRegisters::basic, 13},
    {Target::Isa::X86V2, "LAHF", &CpuRegisters::extended, 0},
    {Target::Isa::X86V3, "AVX", &CpuRegisters::basic, 28},
    {Target::Isa::X86V3, "FMA", &CpuRegisters::basic, 12},
    {Target::Isa::X86V3, "F16C", &CpuRegisters::basic, 29},
    {Target::Isa::X86V3, "MOVBE", &CpuRegisters::basic, 22},
    {Target::Isa::X86V3, "AVX2", &CpuRegisters::structured, 5},
    {Target::Isa::X86V3, "BMI1", &CpuRegisters::structured, 3},
    {Target::Isa::X86V3, "BMI2", &CpuRegisters::structured, 8},
    {Target::Isa::X86V3, "LZCNT", &CpuRegisters::extended, 5},
    {Target::Isa::X86V3, "saved XMM registers", &CpuRegisters::saved, 1},
    {Target::Isa::X86V3, "saved YMM registers", &CpuRegisters::saved, 2},
    {Target::Isa::X86V4, "AVX512F", &CpuRegisters::structured, 16},
    {Target::Isa::X86V4, "AVX512DQ", &CpuRegisters::structured, 17},
    {Target::Isa::X86V4, "AVX512CD", &CpuRegisters::structured, 28},
    {Target::Isa::X86V4, "AVX512BW", &CpuRegisters::structured, 30},
    {Target::Isa::X86V4, "AVX512VL", &CpuRegisters::structured, 31},
    {Target::Isa::X86V4, "saved mask registers", &CpuRegisters::saved, 5},
    {Target::Isa::X86V4, "saved ZMM0 to ZMM15", &CpuRegisters::saved, 6},
    {Target::Isa::X86V4, "saved ZMM16 to ZMM31", &CpuRegisters::saved, 7},
};

std::string lacking_for(Target::Isa level, const CpuRegisters& registers) {
  std::string names;
  for (const CpuFeature& feature : cpu_features) {
    if (feature.level > level || ((registers.*feature.word >> feature.bit) & 1) != 0) continue;
    names.append(names.empty() ? "" : ", ").append(feature.name);
  }
  return names;
}

#ifdef __x86_64__
CpuRegisters read_cpu_registers() {
  CpuRegisters registers;
  std::uint32_t unused = 0;
  // Each leaves its results alone if the CPU has no such leaf.
  __get_cpuid(1, &unused, &unused, &registers.basic, &unused);
  __get_cpuid_count(7, 0, &unused, &registers.structured, &unused, &unused);
  __get_cpuid(0x80000001, &unused, &unused, &registers.extended, &unused);
  // XGETBV is itself an illegal instruction until the operating system has switched XSAVE on.
  if ((registers.basic & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(registers.saved) : "c"(0) : "edx");
  return registers;
}
#endif

}  // namespace

CpuLevel level_of(const CpuRegisters& registers) {
  for (const Target::Isa level : {Target::Isa::X86V4, Target::Isa::X86V3}) {
    if (lacking_for(level, registers).empty()) return {level};
  }
  return {Target::Isa::X86V2, lacking_for(Target::Isa::X86V2, registers)};
}

CpuLevel cpu_level() {
#ifdef __x86_64__
  return level_of(read_cpu_registers());
#else
  return {Target::Isa::AArch64};
#endif
}

bool has_byte_dots([[maybe_unused]] Target::Isa level) {
#ifdef __x86_64__
  std::uint32_t avx512 = 0, avx = 0, unused = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &avx512, &unused);
  __get_cpuid_count(7, 1, &avx, &unused, &unused, &unused);
  return level == Target::Isa::X86V4 ? (avx512 & bit_AVX512VNNI) != 0
                                     : level == Target::Isa::X86V3 && (avx & bit_AVXVNNI) != 0;
#else
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
}

}  // namespace weft::runtime
