#pragma once

// What lazy nodes hold in their words.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include <weft/detail/formula.hpp>

namespace weft::runtime {

/// `any` and `all` are Max and Min of bools.
enum class Reducer : std::uint8_t { Sum, Prod, Min, Max, ArgMin, ArgMax };

constexpr std::string_view name_of(Reducer reducer) {
  constexpr std::array<std::string_view, 6> names = {"sum", "prod", "min", "max", "argmin", "argmax"};
  return names[static_cast<std::size_t>(reducer)];
}

constexpr bool finds_position(Reducer reducer) { return reducer == Reducer::ArgMin || reducer == Reducer::ArgMax; }

/// How a view reads one axis of its input: at `start + step * index[axis]`.
struct AxisMap {
  static constexpr std::int64_t absent = -1;

  std::int64_t axis = absent;  ///< Absent if the position is fixed.
  std::int64_t step = 1;
  /// Absent if the operation always starts at 0. A start that is present is an argument of the kernel.
  std::int64_t start = absent;
};

/// An element's bytes, zero-extended.
template <class T>
constexpr std::uint64_t bits_of(T value) {
  return std::bit_cast<type_of<detail::integer_dtype(sizeof(T), false)>>(value);
}

template <class T>
inline constexpr std::size_t words_in = sizeof(T) / 8;

template <class T>
void write_words(const T& value, std::uint64_t* words) {
  static_assert(std::has_unique_object_representations_v<T> && sizeof(T) % 8 == 0);
  std::memcpy(words, &value, sizeof value);
}

template <class T>
T read_words(const std::uint64_t* words) {
  std::array<std::uint64_t, words_in<T>> copy;
  std::memcpy(copy.data(), words, sizeof copy);
  return __builtin_bit_cast(T, copy);
}

}  // namespace weft::runtime
