#pragma once

// Op::RandomBits is SplitMix64, from Steele, Lea and Flood, "Fast splittable pseudorandom number generators". Philox
// takes twice the instructions, which would make some draws slower than NumPy's.

#include <cstdint>

namespace weft::math {

/// What the generator's state grows by at each output.
inline constexpr std::uint64_t random_step = 0x9E3779B97F4A7C15;

/// The output for a state, which is a uint64 or a recipe's value.
template <class Word>
Word scramble(Word word) {
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

}  // namespace weft::math
