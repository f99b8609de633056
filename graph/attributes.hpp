#pragma once

// The parts from which the attributes of lazy nodes are made, and how words hold them.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include <weft/detail/formula.hpp>

namespace weft::runtime {

/// `any` and `all` are Max and Min of bools. Dot sums the products of two inputs.
enum class Reducer : std::uint8_t { Sum, Prod, Min, Max, ArgMin, ArgMax, Dot };

constexpr std::string_view name_of(Reducer reducer) {
  constexpr std::array<std::string_view, 7> names = {"sum", "prod", "min", "max", "argmin", "argmax", "dot"};
  return names[static_cast<std::size_t>(reducer)];
}

constexpr bool finds_position(Reducer reducer) { return reducer == Reducer::ArgMin || reducer == Reducer::ArgMax; }

/// What a scatter does to an element.
enum class Update : std::uint8_t { Set, Add };

constexpr std::string_view name_of(Update update) { return update == Update::Set ? "set" : "add"; }

/// Where a view reads a position that lies outside its input, as the modes of numpy.pad: at the nearest end, mirrored
/// about the end or about the gap after it, or from the other end.
enum class Edge : std::uint8_t { None, Nearest, Reflect, Symmetric, Wrap };

constexpr std::string_view name_of(Edge edge) {
  constexpr std::array<std::string_view, 5> names = {"none", "nearest", "reflect", "symmetric", "wrap"};
  return names[static_cast<std::size_t>(edge)];
}

/// How a view reads one axis of its input: at `start + step * index[axis] + index[window]`.
struct AxisMap {
  static constexpr std::int64_t absent = -1;

  std::int64_t axis = absent;  ///< Absent if the position is fixed. Several axes of the input may name the same one.
  std::int64_t step = 1;
  /// Absent if the operation always starts at 0. A start that is present is an argument of the kernel, and is needed
  /// wherever `axis` has another extent than the input's. It is never negative: see `edge`.
  std::int64_t start = absent;
  std::int32_t window = absent;  ///< The axis that slides, for a sliding window.
  /// With an edge, the start is minus the position of index 0. Only a pad makes an axis longer with one, and its start
  /// is then the width before. Reflect needs an input of two elements at least.
  Edge edge = Edge::None;
  bool is_indexed = false;  ///< In a gather or a scatter, an array gives the position in place of all the above.
  std::uint16_t unused = 0;
};

/// An element's bytes, zero-extended.
template <class T>
constexpr std::uint64_t bits_of(T value) {
  return std::bit_cast<type_of<detail::integer_dtype(sizeof(T), false)>>(value);
}

template <class T>
inline constexpr std::size_t words_in = (sizeof(T) + 7) / 8;

template <class T>
void write_words(const T& value, std::uint64_t* words) {
  static_assert(std::has_unique_object_representations_v<T>);
  std::memcpy(words, &value, sizeof value);
}

template <class T>
T read_words(const std::uint64_t* words) {
  std::array<std::byte, sizeof(T)> copy;
  std::memcpy(copy.data(), words, sizeof copy);
  return __builtin_bit_cast(T, copy);
}

}  // namespace weft::runtime
