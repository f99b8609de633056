#pragma once

#include <initializer_list>

#include <weft/creation.hpp>
#include <weft/detail/compose.hpp>

namespace weft::detail {

/// One number, an array, or a list in braces or in a standard container, which is read at once as doubles.
struct Reals : Term {
  template <Operand X>
  Reals(const X& operand) : Term(operand) {}
  Reals(std::initializer_list<Number> list) : Term(literal_list(list)) {}
  template <class Range>
    requires(!Expression<Range> && std::is_arithmetic_v<range_element_t<const Range>>)
  Reals(const Range& list) : Term(as_literal(to_node(from_values<double>(list)))) {}

 private:
  static NodeRef literal_list(std::initializer_list<Number> list);
};

}  // namespace weft::detail
