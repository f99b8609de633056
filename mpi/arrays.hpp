#pragma once

// The tensors of a group. Each has a range of addresses that no memory lies behind, and so its views are ordinary
// stored nodes, from whose address and strides a Window works out what they read.

#include <cstdint>
#include <optional>
#include <vector>

#include "mpi/box.hpp"

namespace weft::mpi {

struct Array {
  /// Allocates this process's part.
  void place(Division chosen, int process);

  std::uint64_t address = 0;
  DType dtype = DType::Bool;
  Division division;                 ///< Only its shape counts until it is placed.
  std::optional<SplitAxis> split{};  ///< What its spec asks for.
  bool is_placed = false;
  std::optional<Part> own{};  ///< Row-major, on the host.
};

/// Any thread may call these. An array stays where it is until it is removed.
[[nodiscard]] Array& add_array(DType dtype, const Shape& shape);
void remove_array(std::uint64_t address, bool is_abandoned) noexcept;
/// Of a stored node on a group. If that is empty, it must not be a view.
[[nodiscard]] Array& array_of(const Node& stored);

[[nodiscard]] inline bool is_on_group(const Node& node) { return runtime::record_of(node).device.is_group(); }

/// Whether a node is stored on a group, and is all of its array, in that shape and order.
[[nodiscard]] bool is_whole_array(const Node& node);

/// Where the elements of a stored node, which is not empty, lie in its array.
class Window {
 public:
  explicit Window(const Node& stored);

  [[nodiscard]] Array& array() const { return *array_; }
  /// A box of the array that holds a part of the window.
  [[nodiscard]] Box reach(const Box& part) const;
  /// That part, from row-major elements that hold its reach.
  [[nodiscard]] NodeRef within(const Part& elements, const Box& part) const;

  /// Position `i` on the window's `axis` lies at about `origin + step * i` on the array's split axis.
  struct Course {
    int axis;
    double origin, step;
    bool is_turned;  ///< The window's first axis is a later one of the array.
  };
  /// Nothing if the array is not split, or no axis of the window crosses the split.
  [[nodiscard]] std::optional<Course> course() const;
  /// Which process holds which part of the window. Nothing if those parts are no slices along one axis.
  [[nodiscard]] std::optional<Division> division() const;

  void append_to(std::vector<std::int64_t>& key) const;

 private:
  [[nodiscard]] bool try_to_fit(const Node& stored, const Shape& coarse);
  [[nodiscard]] Box coarse_reach(const Box& part) const;

  Array* array_;
  Shape shape_;
  /// These two count in the array's shape, but with the axes from the last of theirs merged, as a reshape may need.
  Shape origin_;
  std::vector<Shape> steps_;  ///< By axis of the window.
  std::int64_t merged_ = 1;   ///< The elements for each position on the first of the merged axes.
};

}  // namespace weft::mpi
