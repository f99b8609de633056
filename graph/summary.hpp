#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// The results as a user might write them, such as "k*a + b*c", in at most `longest` characters. Operands are a, b,
/// c..., every scalar is k, views are left out, and what does not fit is "...".
[[nodiscard]] std::string summary_of(const Graph& graph, std::size_t longest);

/// The dtypes and shapes of the first few operands and results, over one call or several. The factors of a product have
/// the shapes that they had before they were broadcast against each other.
class ShapeRanges {
 public:
  ShapeRanges() = default;
  explicit ShapeRanges(const Graph& exact);

  /// Widens each range to hold those of another call of the same plan.
  void add(const ShapeRanges& other);
  /// As "float32 (2..40, 3), (3,) -> (2..40,)".
  [[nodiscard]] std::string text() const;

 private:
  struct Array {
    DType dtype;
    std::vector<std::int64_t> least, most;
  };

  std::vector<Array> operands_, results_;
};

/// The dtypes and shapes of a graph without symbols, as "float32 (4, 3), (3,) -> (4,)".
[[nodiscard]] std::string shapes_of(const Graph& exact);

}  // namespace weft::graph
