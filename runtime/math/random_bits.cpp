// Philox-4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".

#include <array>

#include "runtime/math/formulas.hpp"

namespace weft::math {

Value random_bits(Value counter, Value key) {
  constexpr int rounds = 10;
  constexpr std::uint64_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr std::uint64_t key_steps[] = {0x9E3779B9, 0xBB67AE85};
  constexpr std::uint64_t low_half = 0xFFFFFFFF;

  // Each word of 32 bits lies in the low half of 64, and the high half is left to hold what it may. A vector multiply
  // ignores that half and gives the whole product, so the masks cost nothing.
  const Value zero = constant(counter, 0);
  std::array words{counter, counter >> 32, zero, zero};
  for (std::uint64_t round = 0; round < rounds; ++round) {
    const Value first = (words[0] & low_half) * multipliers[0];
    const Value second = (words[2] & low_half) * multipliers[1];
    words = {(second >> 32) ^ (words[1] ^ (key + round * key_steps[0])), second,
             (first >> 32) ^ (words[3] ^ ((key >> 32) + round * key_steps[1])), first};
  }
  return (words[0] & low_half) | (words[1] << 32);
}

}  // namespace weft::math
