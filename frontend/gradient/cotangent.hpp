#pragma once

#include <vector>

#include "frontend/gradient/placement.hpp"

namespace weft::autodiff {

/// What the readers of one node have passed back to it.
class Cotangent {
 public:
  /// Of the node's shape.
  void add(NodeRef values);
  void add(Piece piece);
  /// To the elements that a gather of the node reads.
  void add_at(const runtime::IndexMap& map, std::vector<NodeRef> indices, NodeRef values);

  [[nodiscard]] bool is_zero() const { return wholes_.empty() && pieces_.empty() && scatters_.empty(); }
  /// Pieces that do not overlap are set side by side, so the slices of a tensor cost no more than the tensor. Each
  /// scatter then adds to the total, with no array of its own.
  [[nodiscard]] NodeRef total(DType dtype, const Shape& shape, bool keeps_marks = false) const;

 private:
  struct Scatter {
    runtime::IndexMap map;
    std::vector<NodeRef> indices;
    NodeRef values;
  };

  std::vector<NodeRef> wholes_;
  std::vector<Piece> pieces_;
  std::vector<Scatter> scatters_;
};

}  // namespace weft::autodiff
