#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "tests/runtime/gpu/simulator/ptx.hpp"

namespace weft::simulator {

inline constexpr int warp_size = 32;

/// One register, in each thread of a warp. Only as many low bits count as an instruction's type has.
using Lanes = std::array<std::uint64_t, warp_size>;

template <class Visit>
void for_each_lane(std::uint32_t active, Visit visit) {
  for (; active != 0; active &= active - 1) visit(std::countr_zero(active));
}

/// The low bits, extended as the type's sign asks.
inline std::uint64_t extended(std::uint64_t bits, Type type) {
  const int spare = 64 - type.bits;
  return type.kind == 's' ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare)
                          : bits << spare >> spare;
}

/// Runs an instruction that touches only each thread's own registers. Throws std::runtime_error.
void compute(const Instruction& instruction, std::span<Lanes> registers, std::uint32_t active);

/// What an atomic instruction leaves in memory.
[[nodiscard]] std::uint64_t atomic_result(const Instruction& instruction, std::uint64_t old, std::uint64_t operand);

}  // namespace weft::simulator
