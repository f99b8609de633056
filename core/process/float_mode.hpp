#pragma once

#include <cstdint>

namespace weft::runtime {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing, whatever -ffast-math, fesetround
/// or feenableexcept asked for. Otherwise a result would depend on which thread ran a tile or compiled a cached kernel,
/// and the math functions would be wrong. It does not use <cfenv>, which is too slow for a warm call.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    if (is_unusual()) [[unlikely]] {
      write(standard);
    }
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() {
    if (is_unusual()) [[unlikely]] {
      write(callers_);
    }
  }

 private:
#ifdef __x86_64__
  using Word = std::uint32_t;
  static constexpr Word standard = 0x1F80;
  static constexpr Word status_flags = 0x3F;
  static Word read() { return __builtin_ia32_stmxcsr(); }
  static void write(Word word) { asm volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#else
  using Word = std::uint64_t;
  static constexpr Word standard = 0;
  static constexpr Word status_flags = 0;
  static Word read() {
    Word word = 0;
    asm volatile("mrs %0, fpcr" : "=r"(word));
    return word;
  }
  static void write(Word word) { asm volatile("msr fpcr, %0" : : "r"(word) : "memory"); }
#endif

  [[nodiscard]] bool is_unusual() const { return (callers_ & ~status_flags) != standard; }

  Word callers_ = read();
};

}  // namespace weft::runtime
