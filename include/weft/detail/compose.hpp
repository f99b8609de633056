#pragma once

// Elementwise expressions whose dtypes are known only at run time.

#include <initializer_list>
#include <utility>

#include <weft/detail/argument.hpp>
#include <weft/detail/promotion.hpp>

namespace weft::detail {

/// A node, or a weak scalar.
struct Term {
  Term(NodeRef operand) : node(std::move(operand)) {}
  template <Expression X>
  Term(const X& operand) : node(to_node(operand)) {}
  Term(Number scalar) : number(scalar) {}
  template <Scalar X>
  Term(X scalar) : number(scalar) {}

  [[nodiscard]] OperandType type() const {
    return node.get() != nullptr ? OperandType{node->dtype, false} : OperandType{number.dtype, true};
  }

  NodeRef node;
  Number number = false;
};

/// `op` of the terms, by the rules of the templates. Throws TypeError where those would not compile.
[[nodiscard]] NodeRef compose(Op op, std::initializer_list<Term> terms, DType requested = DType::Bool);

/// The node itself if it has that dtype.
[[nodiscard]] NodeRef convert(NodeRef node, DType dtype);

}  // namespace weft::detail
