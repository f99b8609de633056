#include "runtime/interpreter/reduce.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "graph/reduction_order.hpp"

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

template <class T>
T fold(Reducer reducer, Line<T> line) {
  constexpr std::int64_t block_length = graph::block_length(dtype_of<T>);
  T total = graph::identity_of<T>(reducer);
  graph::CompensatedSum sum;
  for (std::int64_t start = 0; start < line.length; start += block_length) {
    const T block = fold_block<T>(
        reducer, {line.first + start * line.stride, line.stride, std::min(block_length, line.length - start)});
    total = combine(reducer, total, block);
    sum.add(static_cast<double>(block));
  }
  return std::is_floating_point_v<T> && reducer == Reducer::Sum ? static_cast<T>(sum.value()) : total;
}

template <class T>
T dot_chain(Line<T> a, Line<T> b, std::int64_t start, bool has_fma) {
  T chain{};
  for (std::int64_t k = start; k < std::min(start + graph::dot_chain_length, a.length); ++k) {
    const bool is_fused = std::is_floating_point_v<T> && has_fma;
    chain = is_fused ? static_cast<T>(std::fma(a[k], b[k], chain))
                     : combine(Reducer::Sum, combine(Reducer::Prod, a[k], b[k]), chain);
  }
  return chain;
}

template <class T>
T dot(Line<T> a, Line<T> b, bool has_fma) {
  T total{};
  graph::CompensatedSum sum;
  for (std::int64_t start = 0; start < a.length; start += graph::dot_block_length) {
    T block{};
    for (std::int64_t k = start; k < std::min(start + graph::dot_block_length, a.length); k += graph::dot_chain_length)
      block = combine(Reducer::Sum, block, dot_chain(a, b, k, has_fma));
    total = combine(Reducer::Sum, total, block);
    sum.add(static_cast<double>(block));
  }
  return std::is_floating_point_v<T> ? static_cast<T>(sum.value()) : total;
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

/// The line along `axis` at a position on the other axes.
template <class T>
Line<T> line_at(const Array& array, std::size_t axis, const Shape& position) {
  std::int64_t offset = 0;
  for (std::size_t other = 0; other < position.size(); ++other)
    offset += position[other] * array.strides[other < axis ? other : other + 1];
  return {reinterpret_cast<const T*>(array.data) + offset, array.strides[axis], array.shape[axis]};
}

template <class T>
void reduce_as(const graph::Node& node, std::span<const Array> inputs, bool has_fma, const Array& result) {
  const auto axis = static_cast<std::size_t>(node.axis());
  auto* value = reinterpret_cast<T*>(result.data);
  auto* label = reinterpret_cast<std::int64_t*>(result.data);
  for_each_position(result.shape, [&](const Shape& position) {
    const Line<T> line = line_at<T>(inputs[0], axis, position);
    if (node.is(Reducer::Dot)) {
      *value++ = dot(line, line_at<T>(inputs[1], axis, position), has_fma);
    } else if (node.is(Reducer::Sum) || node.is(Reducer::Prod)) {
      *value++ = fold(node.as<kind::Reduce>().reducer, line);
    } else if (finds_position(node.as<kind::Reduce>().reducer)) {
      const std::int64_t best = find_extreme(node.is(Reducer::ArgMin), line);
      *label++ = inputs.size() > 1 ? line_at<std::int64_t>(inputs[1], axis, position)[best] : best;
    } else {
      *value++ = line[find_extreme(node.is(Reducer::Min), line)];
    }
  });
}

}  // namespace

Array reduce(const graph::Node& node, std::span<const Array> inputs, bool has_fma) {
  Array result = Array::allocate(node.dtype, shape_of(node.shape));
  visit_dtype(inputs[0].dtype, [&]<class T>(T) { reduce_as<T>(node, inputs, has_fma, result); });
  return result;
}

void scan(Reducer reducer, std::size_t axis, const Array& array) {
  visit_dtype(array.dtype, [&]<class T>(T) {
    for_each_position(array.shape, [&](const Shape& position) {
      T* const element = reinterpret_cast<T*>(array.data) + array.offset_of(position);
      if (position[axis] > 0) *element = combine(reducer, element[-array.strides[axis]], *element);
    });
  });
}

}  // namespace weft::runtime
