#pragma once

// The order in which floats are added or multiplied along an axis. It depends on the logical index alone, so threads,
// vector widths and strides cannot change a bit.
//
// The axis is cut into blocks. A block of up to `longest_sequence` elements is taken in order. In a longer one, element
// k goes to lane k % lanes, each lane takes its elements in order, and the upper half of the lanes is folded onto the
// lower half until one is left. The blocks' results are then taken in order: sums in double, with the rounding errors
// added up beside them, so that the error does not grow with the length.
//
// A dot has blocks of its own length, which are joined as a sum's are. Each is a run of chains of fused multiply-adds,
// whose results are added in order: one long chain would lose several times more digits. A scan takes its elements in
// order.

#include <cmath>
#include <cstdint>
#include <limits>

#include <weft/dtype.hpp>

#include "graph/attributes.hpp"

namespace weft::graph {

inline constexpr std::int64_t longest_sequence = 16;

constexpr int logical_lanes(DType dtype) { return 128 / size_of(dtype); }
constexpr std::int64_t block_length(DType dtype) { return std::int64_t{64} * logical_lanes(dtype); }

inline constexpr std::int64_t dot_chain_length = 128;
inline constexpr std::int64_t dot_block_length = 4096;

/// The dtype of a scan's running value. In double, a long sum of floats stays accurate, and never steps back.
constexpr DType running_dtype(runtime::Reducer reducer, DType dtype) {
  if (!is_float(dtype)) return dtype;
  return reducer == runtime::Reducer::Sum || dtype == DType::Float64 ? DType::Float64 : DType::Float32;
}

/// Whether any other order could give other bits. Extremes are exact, as long as the first of equals wins.
constexpr bool is_order_sensitive(runtime::Reducer reducer, DType dtype) {
  return is_float(dtype) && (reducer == runtime::Reducer::Sum || reducer == runtime::Reducer::Prod);
}

/// A sum that keeps what each addition rounded away.
class CompensatedSum {
 public:
  void add(double term) {
    const double total = sum_ + term;
    const double taken = total - sum_;
    error_ += (sum_ - (total - taken)) + (term - taken);
    sum_ = total;
  }
  [[nodiscard]] double value() const { return std::isfinite(error_) ? sum_ + error_ : sum_; }

 private:
  double sum_ = 0;
  double error_ = 0;
};

/// The value from which a reduction starts.
template <class T>
constexpr T identity_of(runtime::Reducer reducer) {
  using Limits = std::numeric_limits<T>;
  switch (reducer) {
    case runtime::Reducer::Sum:
    case runtime::Reducer::Dot: return T{0};
    case runtime::Reducer::Prod: return T{1};
    case runtime::Reducer::Min:
    case runtime::Reducer::ArgMin: return Limits::has_infinity ? Limits::infinity() : Limits::max();
    case runtime::Reducer::Max:
    case runtime::Reducer::ArgMax: break;
  }
  return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min();
}

inline std::uint64_t identity_bits(runtime::Reducer reducer, DType dtype) {
  return visit_dtype(dtype, [reducer]<class T>(T) { return runtime::bits_of(identity_of<T>(reducer)); });
}

}  // namespace weft::graph
