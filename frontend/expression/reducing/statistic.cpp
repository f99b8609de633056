// The reductions that users call, as compositions of reductions over one axis. Several axes are reduced one after
// another, from the last.

#include "frontend/expression/reducing/statistic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/reduction.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/reducing/norm.hpp"
#include "graph/index_map.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

using runtime::Reducer;

std::string_view name_of(Statistic statistic) {
  constexpr std::array<std::string_view, 15> names = {"sum", "prod",          "mean",   "var",       "stddev",
                                                      "min", "max",           "argmin", "argmax",    "all",
                                                      "any", "count_nonzero", "norm",   "logsumexp", "softmax"};
  return names[static_cast<std::size_t>(statistic)];
}

NodeRef real_of(const NodeRef& z) { return compose(Op::Real, {z}); }
NodeRef imaginary_of(const NodeRef& z) { return compose(Op::Imag, {z}); }

NodeRef squared_modulus(const NodeRef& x) {
  if (!is_complex(x->dtype)) return compose(Op::Square, {x});
  return compose(Op::Add, {squared_modulus(real_of(x)), squared_modulus(imaginary_of(x))});
}

/// The last `count` running products along an axis, which is not empty: all of them, or one.
NodeRef last_complex_products(const NodeRef& z, std::int64_t axis, std::int64_t count) {
  const NodeRef rows = move_axes(z, axis, -1);
  const NodeRef parts[] = {real_of(rows), imaginary_of(rows)};
  const NodeRef products = make_routine(calls::complex_products, parts, parts[0]->dtype, 2 * count);
  const auto part_from = [&](std::int64_t start) {
    const std::size_t last = rows->layout->shape.size() - 1;
    runtime::IndexMap map;
    for (std::size_t kept = 0; kept < last; ++kept) map.keep(rows->layout->shape, kept);
    map.shape.push_back(count);
    map.axes[last] = {.axis = static_cast<std::int64_t>(last), .start = start};
    return runtime::remap(products, map);
  };
  return move_axes(compose(Op::Complex, {part_from(0), part_from(count)}), -1, axis);
}

NodeRef complex_product(const NodeRef& z, std::int64_t axis) {
  if (z->layout->shape[axis] == 0) return convert(reduce_axis(Reducer::Prod, real_of(z), axis), z->dtype);
  const Axes reduced = axis;
  return squeeze_axes(last_complex_products(z, axis, 1), &reduced);
}

/// One call's axes of one shape.
class Reduction {
 public:
  Reduction(Statistic statistic, const Shape& shape, const Axes* axes) : name_(name_of(statistic)), shape_(shape) {
    if (axes != nullptr) {
      axes_ = runtime::resolve_axes(name_, *axes, shape, shape.size());
    } else {
      while (axes_.size() < shape.size()) axes_.push_back(static_cast<std::int64_t>(axes_.size()));
    }
    std::ranges::sort(axes_, std::greater());
    for (const std::int64_t axis : axes_) count_ *= shape[axis];
  }

  [[nodiscard]] NodeRef fold(Reducer reducer, NodeRef x) const {
    const bool mixes_parts = reducer == Reducer::Prod && is_complex(x->dtype);
    for (const std::int64_t axis : axes_) x = mixes_parts ? complex_product(x, axis) : reduce_axis(reducer, x, axis);
    return x;
  }

  [[nodiscard]] NodeRef keep_dims(const NodeRef& reduced) const { return insert_axes(reduced, axes_); }

  [[nodiscard]] NodeRef mean(const NodeRef& x, double correction = 0) const {
    // A complex division would round twice, and let an infinity in one part spoil the other.
    if (is_complex(x->dtype)) return compose(Op::Complex, {mean(real_of(x)), mean(imaginary_of(x))});
    const double divisor = static_cast<double>(count_) - correction;
    return compose(Op::Divide, {fold(Reducer::Sum, x), divisor > 0 ? divisor : std::nan("")});
  }

  /// Centred, since the mean square less the squared mean cancels.
  [[nodiscard]] NodeRef variance(const NodeRef& x, double correction) const {
    return mean(squared_modulus(compose(Op::Subtract, {x, keep_dims(mean(x))})), correction);
  }

  [[nodiscard]] NodeRef norm(const NodeRef& x) const {
    const auto add_up = [this](NodeRef squares) { return fold(Reducer::Sum, std::move(squares)); };
    if (!is_complex(x->dtype)) return root_of_squares({&x, 1}, add_up);
    const NodeRef parts[] = {real_of(x), imaginary_of(x)};
    return root_of_squares(parts, add_up);
  }

  [[nodiscard]] NodeRef extreme(Reducer reducer, const NodeRef& x) const {
    require_elements();
    return fold(reducer, x);
  }

  /// Each axis picks among the winners of the later axes, which carry their flat positions along as labels.
  [[nodiscard]] NodeRef position(Reducer finder, Reducer reducer, NodeRef x) const {
    require_elements();
    if (axes_.empty()) return broadcast_zero(DType::Int64, shape_);
    NodeRef labels;
    std::int64_t stride = 1;
    for (const std::int64_t axis : axes_) {
      if (labels.get() != nullptr) {
        runtime::IndexMap along{x->layout->shape, {}};
        along.axes[0].axis = axis;
        const NodeRef index = runtime::remap(make_iota(shape_[axis]), along);
        labels = compose(Op::Add, {compose(Op::Multiply, {index, stride}), labels});
      }
      labels = reduce_axis(finder, x, axis, labels);
      x = reduce_axis(reducer, x, axis);
      stride *= shape_[axis];
    }
    return labels;
  }

  [[nodiscard]] NodeRef softmax(const NodeRef& x) const {
    const NodeRef e = compose(Op::Exp, {compose(Op::Subtract, {x, keep_dims(top_of(x))})});
    return compose(Op::Divide, {e, keep_dims(fold(Reducer::Sum, e))});
  }

  [[nodiscard]] NodeRef log_sum_exp(const NodeRef& x) const {
    const NodeRef top = top_of(x);
    // An infinite shift would turn an infinite result into NaN.
    const NodeRef shift = compose(Op::Where, {compose(Op::IsFinite, {top}), top, 0});
    const NodeRef e = compose(Op::Exp, {compose(Op::Subtract, {x, keep_dims(shift)})});
    return compose(Op::Add, {compose(Op::Log, {fold(Reducer::Sum, e)}), shift});
  }

 private:
  /// A shift that cancels, so its gradient need not be computed.
  [[nodiscard]] NodeRef top_of(const NodeRef& x) const { return compose(Op::Detach, {fold(Reducer::Max, x)}); }

  void require_elements() const {
    for (const std::int64_t axis : axes_) {
      if (shape_[axis] == 0) {
        throw ShapeError(fmt::format("{}: axis {} of shape {} is empty", name_, axis, to_string(shape_)));
      }
    }
  }

  std::string_view name_;
  const Shape& shape_;
  Axes axes_;  ///< Last first.
  std::int64_t count_ = 1;
};

NodeRef without_reduced_axes(Statistic statistic, const Reduction& reduction, const NodeRef& x, double correction) {
  const DType result = statistic_dtype(statistic, x->dtype);
  const auto widened = [&] { return is_complex(x->dtype) && is_inexact(result) ? x : convert(x, result); };
  switch (statistic) {
    case Statistic::Sum: return reduction.fold(Reducer::Sum, widened());
    case Statistic::Prod: return reduction.fold(Reducer::Prod, widened());
    case Statistic::Mean: return reduction.mean(widened());
    case Statistic::Var: return reduction.variance(widened(), correction);
    case Statistic::StdDev: return root_flat_at_zero(reduction.variance(widened(), correction));
    case Statistic::Min: return reduction.extreme(Reducer::Min, x);
    case Statistic::Max: return reduction.extreme(Reducer::Max, x);
    case Statistic::ArgMin: return reduction.position(Reducer::ArgMin, Reducer::Min, x);
    case Statistic::ArgMax: return reduction.position(Reducer::ArgMax, Reducer::Max, x);
    case Statistic::All: return reduction.fold(Reducer::Min, widened());
    case Statistic::Any: return reduction.fold(Reducer::Max, widened());
    case Statistic::CountNonzero: return reduction.fold(Reducer::Sum, convert(convert(x, DType::Bool), result));
    case Statistic::Norm: return reduction.norm(x);
    case Statistic::LogSumExp: return reduction.log_sum_exp(widened());
    case Statistic::Softmax: break;
  }
  return reduction.softmax(widened());
}

}  // namespace

NodeRef complex_products(const NodeRef& x, std::size_t axis) {
  if (x->layout->size == 0) return x;
  return last_complex_products(x, static_cast<std::int64_t>(axis), x->layout->shape[axis]);
}

NodeRef make_statistic(Statistic statistic, const Argument& x, const ReductionOptions& options) {
  const DType dtype = x.dtype();
  if (is_complex(dtype) && needs_order(statistic)) {
    throw TypeError(fmt::format("{}: not defined for {} elements", name_of(statistic), name_of(dtype)));
  }
  const Reduction reduction(statistic, x.layout->shape, options.axes);
  // A 16-bit float is rounded to only once, at the end.
  const NodeRef values = to_node(x, working_dtype(dtype));
  NodeRef result = convert(without_reduced_axes(statistic, reduction, values, options.correction),
                           statistic_dtype(statistic, dtype));
  result = runtime::bound_to(device_of(*values), result);
  return options.keep_dims ? reduction.keep_dims(result) : std::move(result);
}

}  // namespace weft::detail
