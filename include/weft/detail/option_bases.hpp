#pragma once

// What the small types that name an option are made from.

#include <concepts>
#include <initializer_list>

#include <weft/shape.hpp>

namespace weft::detail {

/// On or off. It has no default or integer constructor, which would make `sum(x, {0})` ambiguous.
struct Flag {
  template <std::same_as<bool> Bool>
  explicit constexpr Flag(Bool is_on) : value(is_on) {}
  bool value;
};

/// One integer for all the axes of a window, or one for each.
struct PerAxis {
  explicit PerAxis(std::initializer_list<Integer> given) : values(given) {}
  explicit PerAxis(const Shape& given) : values(given) {}
  Shape values;
};

}  // namespace weft::detail
