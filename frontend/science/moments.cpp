// Covariances, and the reductions that leave out NaNs.

#include <fmt/format.h>

#include <weft/contraction.hpp>
#include <weft/diagonals.hpp>
#include <weft/error.hpp>
#include <weft/joining.hpp>
#include <weft/statistics.hpp>

#include "frontend/expression/reducing/norm.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Without the NaN that a complex division would spread from one part to the other.
AnyLazy over_real(const AnyLazy& x, const AnyLazy& divisor) {
  return is_complex(x.dtype()) ? make_complex(real(x) / divisor, imag(x) / divisor) : x / divisor;
}

AnyLazy variables_of(const char* caller, const Argument& x, DType dtype, bool are_rows) {
  const AnyLazy values(to_node(x, dtype));
  if (values.ndim() == 0)
    throw ShapeError(fmt::format("{}: the observations need an axis, and the shape is ()", caller));
  return values.ndim() == 1 ? expand_dims(values) : are_rows ? values : matrix_transpose(values);
}

class WithoutNans {
 public:
  WithoutNans(AnyLazy x, const Axes* axes) : x_(std::move(x)), is_missing_(isnan(x_)), axes_(axes) {}

  [[nodiscard]] AnyLazy statistic(Statistic wanted, const ReductionOptions& options) const {
    const bool keep = options.keep_dims;
    if (wanted == Statistic::Sum || wanted == Statistic::Prod)
      return reduce(wanted, where(is_missing_, wanted == Statistic::Prod, x_), keep);
    if (wanted == Statistic::Mean) return mean(keep);
    if (wanted == Statistic::Var) return variance(options.correction, keep);
    if (wanted == Statistic::StdDev) return AnyLazy(root_flat_at_zero(node_of(variance(options.correction, keep))));
    const bool is_least = wanted == Statistic::Min || wanted == Statistic::ArgMin;
    const auto extreme = [&](bool keeps) {
      return reduce(is_least ? Statistic::Min : Statistic::Max,
                    where(is_missing_, is_least ? unbounded : -unbounded, x_), keeps);
    };
    const AnyLazy has_none = reduce(Statistic::All, is_missing_, keep);
    if (wanted == Statistic::Min || wanted == Statistic::Max) return where(has_none, not_a_number, extreme(keep));
    // The position of the infinity that stands for a NaN could come before that of a true one.
    return unless_refused(calls::Refusal::only_nans, any(has_none),
                          reduce(Statistic::ArgMax, x_ == extreme(true), keep));
  }

 private:
  [[nodiscard]] AnyLazy reduce(Statistic statistic, const AnyLazy& values, bool keep) const {
    return AnyLazy(make_statistic(statistic, values, {axes_, keep}));
  }
  [[nodiscard]] AnyLazy count(bool keep) const {
    return astype(reduce(Statistic::CountNonzero, !is_missing_, keep), real_dtype(x_.dtype()));
  }
  [[nodiscard]] AnyLazy mean(bool keep) const {
    return over_real(reduce(Statistic::Sum, where(is_missing_, 0, x_), keep), count(keep));
  }
  [[nodiscard]] AnyLazy variance(double correction, bool keep) const {
    const AnyLazy distance = where(is_missing_, 0, x_ - mean(true));
    const AnyLazy freedom = count(keep) - correction;
    return reduce(Statistic::Sum, real(distance * conj(distance)), keep) / where(freedom > 0, freedom, not_a_number);
  }

  AnyLazy x_, is_missing_;
  const Axes* axes_;
};

}  // namespace

NodeRef without_nans(const Argument& x, Number replacement) {
  const NodeRef values = to_node(x);
  return is_inexact(x.dtype()) ? compose(Op::Where, {compose(Op::IsNan, {values}), replacement, values}) : values;
}

NodeRef make_nan_statistic(Statistic statistic, const Argument& x, const ReductionOptions& options) {
  if (!is_inexact(x.dtype())) return make_statistic(statistic, x, options);
  const WithoutNans elements(AnyLazy(to_node(x, working_dtype(x.dtype()))), options.axes);
  return convert(node_of(elements.statistic(statistic, options)), statistic_dtype(statistic, x.dtype()));
}

NodeRef make_covariance(const Argument& x, const Argument* y, const CovarianceOptions& options) {
  const char* const caller = options.is_normalised ? "corrcoef" : "cov";
  const DType dtype = covariance_dtype(x.dtype(), y != nullptr ? y->dtype() : x.dtype());
  AnyLazy rows = variables_of(caller, x, working_dtype(dtype), options.has_row_variables);
  if (y != nullptr) {
    const NodeRef both[] = {node_of(rows), node_of(variables_of(caller, *y, rows.dtype(), options.has_row_variables))};
    rows = AnyLazy(join(caller, both, extents_of(rows).size() - 2));
  }
  const AnyLazy centred = rows - mean(rows, -1, keepdims);
  const double freedom = static_cast<double>(extents_of(rows).back()) - options.correction;
  AnyLazy result = over_real(matmul(centred, conj(matrix_transpose(centred))),
                             in_dtype(freedom > 0 ? freedom : not_a_number, real_dtype(rows.dtype()), caller));
  if (options.is_normalised) {
    const AnyLazy spread = sqrt(real(diagonal(result)));
    result = over_real(over_real(result, expand_dims(spread, -1)), expand_dims(spread, -2));
    // Rounding can leave it just past 1. A tie with a bound would halve the gradient in `clip`.
    if (!is_complex(dtype)) result = where(abs(result) > 1, sign(result), result);
  }
  return convert(node_of(y == nullptr && x.layout->shape.size() == 1 ? squeeze(result) : result), dtype);
}

}  // namespace weft::detail
