#pragma once

// Rectangular parts of an array, and which process has which.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/storage/node.hpp"

namespace weft::mpi {

using detail::Node;
using detail::NodeRef;
using Nodes = std::vector<NodeRef>;

inline constexpr int no_axis = -1;
inline constexpr int nobody = -1;

/// From `first` up to `end`.
struct Range {
  [[nodiscard]] std::int64_t size() const { return std::max<std::int64_t>(end - first, 0); }
  [[nodiscard]] bool is_empty() const { return end <= first; }
  [[nodiscard]] bool contains(std::int64_t position) const { return first <= position && position < end; }
  friend bool operator==(Range, Range) = default;

  std::int64_t first = 0, end = 0;
};

[[nodiscard]] inline Range meet(Range a, Range b) { return {std::max(a.first, b.first), std::min(a.end, b.end)}; }

/// The indices `i` for which `start + step * i` lies in the range. They may be negative.
[[nodiscard]] Range indices_into(Range range, std::int64_t start, std::int64_t step);

struct Box {
  [[nodiscard]] static Box whole(const Shape& shape);

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_empty() const { return std::ranges::count(shape, 0) > 0; }
  [[nodiscard]] Range operator[](std::size_t axis) const { return {start[axis], start[axis] + shape[axis]}; }
  [[nodiscard]] bool contains(const Box& other) const;

  void set(std::size_t axis, Range range) {
    start[axis] = range.first;
    shape[axis] = range.size();
  }
  [[nodiscard]] Box with(std::size_t axis, Range range) const;
  [[nodiscard]] Box with_new(std::size_t axis, Range range) const;
  [[nodiscard]] Box without(std::size_t axis) const;
  /// What an operand of that shape must give, where it is broadcast to this box's array.
  [[nodiscard]] Box broadcast_from(const Shape& operand) const;

  friend bool operator==(const Box&, const Box&) = default;

  Shape start, shape;
};

[[nodiscard]] Box meet(const Box& a, const Box& b);

/// Adds a box to a set, in which those that are near each other become one. Each box that was added stays within one.
void add_box(std::vector<Box>& boxes, Box box);

/// Boxes of at most `most` elements, in row-major order, that make up an array which is not empty.
[[nodiscard]] std::vector<Box> chunks_of(const Shape& shape, std::int64_t most);

/// A box of some array, and a node that has its elements.
struct Part {
  /// `wanted` lies within the box.
  [[nodiscard]] NodeRef operator[](const Box& wanted) const;

  NodeRef node;
  Box box;
};

[[nodiscard]] inline NodeRef sliced(const NodeRef& node, const Box& wanted) {
  return Part{node, Box::whole(node->layout->shape)}[wanted];
}

/// Copies between two stored nodes on the host, which have one shape and dtype and do not overlap.
void copy_elements(const Node& from, const Node& to);

[[nodiscard]] inline std::int64_t bytes_of(const Node& node) {
  std::int64_t bytes = 0;
  return __builtin_mul_overflow(node.layout->size, size_of(node.dtype), &bytes) ? INT64_MAX : bytes;
}

/// Which process has which part of an array.
struct Division {
  [[nodiscard]] static Division everywhere(const Shape& shape) { return {shape, no_axis, {}}; }
  /// The first processes get a row more than the others.
  [[nodiscard]] static Division even(const Shape& shape, std::size_t axis, int processes);
  [[nodiscard]] static Division only(const Shape& shape, int holder, int processes);

  [[nodiscard]] bool is_everywhere() const { return ranges.empty(); }
  /// Nothing if the process has no elements.
  [[nodiscard]] std::optional<Box> of(int process) const;
  /// The process whose range has that position, or nobody.
  [[nodiscard]] int holder_of(std::int64_t position) const;
  /// The processes that have elements, by their ranges.
  [[nodiscard]] std::vector<int> holders_in_order() const;

  friend bool operator==(const Division&, const Division&) = default;

  Shape shape;
  int axis = no_axis;
  /// By process, or none if each has everything. With no axis, a process has everything unless its range is empty.
  std::vector<Range> ranges;
};

}  // namespace weft::mpi
