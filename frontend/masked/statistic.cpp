// Reductions of masked operands, as plain reductions of values in which the reduction's identity stands for each masked
// element.

#include <limits>
#include <utility>

#include <weft/masked_lazy.hpp>

#include "frontend/expression/reducing/norm.hpp"

namespace weft::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Number lowest_of(DType dtype) {
  if (dtype == DType::Bool) return false;
  return is_integer(dtype) ? Number(lowest_integer(dtype)) : Number(-infinity);
}

Number highest_of(DType dtype) {
  if (dtype == DType::Bool) return true;
  return is_integer(dtype) ? Number(highest_integer(dtype)) : Number(infinity);
}

NodeRef replace_masked(const MaskedNodes& x, const NodeRef& values, Number other) {
  return compose(Op::Where, {x.mask, other, values});
}

/// The values with which a plain reduction gives the masked one's result.
NodeRef neutral_values(Statistic statistic, const MaskedNodes& x) {
  const DType dtype = x.values->dtype;
  switch (statistic) {
    case Statistic::Prod:
    case Statistic::All: return replace_masked(x, x.values, true);
    case Statistic::Min:
    case Statistic::ArgMin: return replace_masked(x, x.values, highest_of(dtype));
    case Statistic::Max:
    case Statistic::ArgMax: return replace_masked(x, x.values, lowest_of(dtype));
    case Statistic::LogSumExp:
    case Statistic::Softmax: return replace_masked(x, convert(x.values, floating_dtype(dtype)), -infinity);
    default: return replace_masked(x, x.values, false);
  }
}

/// The first element that is present and has the extreme. What stands for a masked one may have it too.
NodeRef position_of_extreme(Statistic statistic, const MaskedNodes& x, const ReductionOptions& options) {
  const NodeRef values = neutral_values(statistic, x);
  static_cast<void>(make_statistic(statistic, values, options));  // Bad axes are refused under the caller's name.
  const Statistic extreme = statistic == Statistic::ArgMin ? Statistic::Min : Statistic::Max;
  const NodeRef has_it =
      compose(Op::LogicalOr, {compose(Op::Equal, {values, make_statistic(extreme, values, {options.axes, true})}),
                              compose(Op::NotEqual, {values, values})});
  return make_statistic(Statistic::ArgMax, replace_masked(x, has_it, false), options);
}

/// Means and variances, which divide by the number of elements that are left.
class Moments {
 public:
  Moments(const MaskedNodes& x, const ReductionOptions& options)
      : x_(x), options_(options), kept_{options.axes, true}, values_(convert(x.values, work_dtype(x.values->dtype))) {}

  [[nodiscard]] MaskedNodes mean() const { return quotient(values_, options_, 0); }

  [[nodiscard]] MaskedNodes variance() const {
    const AnyLazy distance = AnyLazy(values_) - AnyLazy(quotient(values_, kept_, 0).values);
    const AnyLazy squares =
        is_complex(distance.dtype()) ? square(real(distance)) + square(imag(distance)) : square(distance);
    return quotient(node_of(squares), options_, options_.correction);
  }

 private:
  static DType work_dtype(DType dtype) {
    return is_half(dtype) ? DType::Float32 : statistic_dtype(Statistic::Mean, dtype);
  }

  [[nodiscard]] MaskedNodes quotient(const NodeRef& terms, const ReductionOptions& options, double correction) const {
    // Counted in the terms' own dtype, both sums are blocked alike and so share a loop. A block's count is exact.
    const NodeRef present = convert(compose(Op::LogicalNot, {x_.mask}), real_dtype(terms->dtype));
    const AnyLazy count(make_statistic(Statistic::Sum, present, options));
    const AnyLazy total(make_statistic(Statistic::Sum, replace_masked(x_, terms, false), options));
    if (correction == 0) return {node_of(total / count), node_of(count == 0)};
    return {node_of(total / (count - correction)), node_of(count == 0 || count <= correction)};
  }

  const MaskedNodes& x_;
  const ReductionOptions& options_;
  ReductionOptions kept_;
  NodeRef values_;
};

MaskedNodes moment(Statistic statistic, const MaskedNodes& x, const ReductionOptions& options) {
  static_cast<void>(make_statistic(statistic, x.values, options));  // Bad axes are refused under the caller's name.
  const Moments moments(x, options);
  MaskedNodes result = statistic == Statistic::Mean ? moments.mean() : moments.variance();
  if (statistic == Statistic::StdDev) result.values = root_flat_at_zero(result.values);
  result.values = convert(result.values, statistic_dtype(statistic, x.values->dtype));
  return result;
}

}  // namespace

MaskedNodes make_masked_statistic(Statistic statistic, const MaskedNodes& x, const ReductionOptions& options) {
  if (statistic == Statistic::Mean || statistic == Statistic::Var || statistic == Statistic::StdDev) {
    return moment(statistic, x, options);
  }
  NodeRef values = statistic == Statistic::ArgMin || statistic == Statistic::ArgMax
                       ? position_of_extreme(statistic, x, options)
                       : make_statistic(statistic, neutral_values(statistic, x), options);
  return {std::move(values),
          statistic == Statistic::Softmax ? x.mask : make_statistic(Statistic::All, x.mask, options)};
}

}  // namespace weft::detail
