#include "runtime/interpreter/reduce.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "runtime/graph/reduction_order.hpp"

namespace weft::runtime {
namespace {

/// The elements along the reduced axis.
template <class T>
struct Line {
  T operator[](std::int64_t k) const { return first[k * stride]; }
  const T* first;
  std::int64_t stride, length;
};

template <class T>
T combine(Reducer reducer, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto x = static_cast<Wrapping>(a);  // NOLINT(bugprone-signed-char-misuse)
  const auto y = static_cast<Wrapping>(b);  // NOLINT(bugprone-signed-char-misuse)
  const Wrapping result = reducer == Reducer::Sum ? x + y : x * y;
  return static_cast<T>(result);
}

template <class T>
T fold_block(Reducer reducer, Line<T> block) {
  constexpr int all_lanes = graph::logical_lanes(dtype_of<T>);
  const int lanes = block.length <= graph::longest_sequence ? 1 : all_lanes;
  std::array<T, all_lanes> lane;
  lane.fill(graph::identity_of<T>(reducer));
  for (std::int64_t k = 0; k < block.length; ++k)
    lane[k & (lanes - 1)] = combine(reducer, lane[k & (lanes - 1)], block[k]);
  for (int half = lanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lane[i] = combine(reducer, lane[i], lane[i + half]);
  }
  return lane[0];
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

template <class T>
T fold(Reducer reducer, Line<T> line) {
  constexpr std::int64_t block_length = graph::block_length(dtype_of<T>);
  T total = graph::identity_of<T>(reducer);
  CompensatedSum sum;
  for (std::int64_t start = 0; start < line.length; start += block_length) {
    const T block = fold_block<T>(
        reducer, {line.first + start * line.stride, line.stride, std::min(block_length, line.length - start)});
    total = combine(reducer, total, block);
    sum.add(static_cast<double>(block));
  }
  return std::is_floating_point_v<T> && reducer == Reducer::Sum ? static_cast<T>(sum.value()) : total;
}

/// The first NaN, or else the first of the extremes.
template <class T>
std::int64_t find_extreme(bool wants_least, Line<T> line) {
  std::int64_t best = 0;
  for (std::int64_t k = 0; k < line.length; ++k) {
    if (std::isnan(line[k])) return k;
    if (wants_least ? line[k] < line[best] : line[k] > line[best]) best = k;
  }
  return best;
}

template <class T>
void reduce_as(Reducer reducer, const ReducedArray& input, void* result) {
  for (std::int64_t i = 0; i < input.outer * input.inner; ++i) {
    const std::int64_t start = i / input.inner * input.length * input.inner + i % input.inner;
    const Line<T> line{static_cast<const T*>(input.values) + start, input.inner, input.length};
    if (reducer == Reducer::Sum || reducer == Reducer::Prod) {
      static_cast<T*>(result)[i] = fold(reducer, line);
      continue;
    }
    const std::int64_t best = find_extreme(reducer == Reducer::Min || reducer == Reducer::ArgMin, line);
    if (finds_position(reducer)) {
      static_cast<std::int64_t*>(result)[i] = input.labels != nullptr ? input.labels[start + best * input.inner] : best;
    } else {
      static_cast<T*>(result)[i] = line[best];
    }
  }
}

}  // namespace

void reduce(Reducer reducer, const ReducedArray& input, void* result) {
  visit_dtype(input.dtype, [&]<class T>(T) { reduce_as<T>(reducer, input, result); });
}

}  // namespace weft::runtime
