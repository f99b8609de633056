// Membership, by a search among the sorted members, and the operations on sets that follow from it.

#include <weft/indexing.hpp>
#include <weft/joining.hpp>
#include <weft/sets.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/sorting/sorting.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

AnyLazy is_among(const AnyLazy& x, const AnyLazy& members) {
  static_cast<void>(ordered_dtype("isin", result_type(x.dtype(), members.dtype())));
  const std::int64_t count = node_of(members)->layout->size;
  if (count == 0) return AnyLazy(broadcast_zero(DType::Bool, extents_of(x)));
  const AnyLazy sorted = sort(AnyLazy(flattened(members)));
  // int64 and uint64 would meet as doubles. An integer that wraps here fails the comparison, which is exact.
  const AnyLazy needles = is_integer(x.dtype()) && is_integer(members.dtype()) ? astype(x, members.dtype()) : x;
  const AnyLazy place = minimum(searchsorted(sorted, needles), count - 1);
  return AnyLazy(read_at(node_of(sorted), node_of(place))) == x;
}

/// Sorted, with at most one NaN.
AnyLazy distinct(const char* caller, const AnyLazy& x, Site site) {
  static_cast<void>(ordered_dtype(caller, x.dtype()));
  AnyLazy values(find_unique(caller, x, {}, site).values);
  const std::int64_t nans = is_float(x.dtype()) ? item<std::int64_t>(count_nonzero(isnan(values)), site) : 0;
  return nans <= 1 ? values : run_of(values, 0, extents_of(values)[0] - nans + 1);
}

AnyLazy where_true(const AnyLazy& values, const AnyLazy& flags, Site site) {
  return AnyLazy(read_at(node_of(values), node_of(nonzero(flags, site)[0])));
}

AnyLazy combined(SetOp op, const AnyLazy& a, const AnyLazy& b, Site site) {
  constexpr const char* names[] = {"intersect1d", "union1d", "setdiff1d", "setxor1d"};
  const char* const caller = names[static_cast<int>(op)];
  if (op == SetOp::Union) return distinct(caller, concat({a, b}, none), site);
  const AnyLazy first = distinct(caller, a, site);
  if (op == SetOp::Difference) return where_true(first, !is_among(first, b), site);
  if (op == SetOp::Intersection)
    return astype(where_true(first, is_among(first, b), site), result_type(a.dtype(), b.dtype()));
  return sort(concat({where_true(first, !is_among(first, b), site), combined(SetOp::Difference, b, a, site)}));
}

}  // namespace

NodeRef make_isin(const Term& x, const Term& members) {
  if (x.node.get() != nullptr && members.node.get() != nullptr)
    return node_of(is_among(AnyLazy(x.node), AnyLazy(members.node)));
  const AnyLazy equal(compose(Op::Equal, {x, members}));
  return node_of(x.node.get() != nullptr ? equal : AnyLazy(any(equal)));
}

NodeRef combine_sets(SetOp op, const Argument& a, const Argument& b, Site site) {
  const AnyLazy values = combined(op, AnyLazy(to_node(a)), AnyLazy(to_node(b)), site);
  return evaluate_as(values.dtype(), Argument(values), site);
}

}  // namespace weft::detail
