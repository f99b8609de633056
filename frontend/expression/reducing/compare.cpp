#include <weft/compare.hpp>

namespace weft::detail {
namespace {

NodeRef as_node(const Term& term, DType dtype) {
  return term.node.get() != nullptr ? convert(term.node, dtype) : to_node(Argument(dtype, term.number, "isclose"));
}

}  // namespace

NodeRef close_node(const Term& a, const Term& b, double rtol, double atol) {
  const DType work = infer(Op::Divide, {a.type(), b.type()}).result;
  const AnyLazy x(as_node(a, work));
  const AnyLazy y(as_node(b, work));
  return node_of((abs(x - y) <= atol + rtol * abs(y) && isfinite(y)) || x == y);
}

}  // namespace weft::detail
