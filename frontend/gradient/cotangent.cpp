#include "frontend/gradient/cotangent.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/expression/primitives.hpp"

namespace weft::autodiff {
namespace {

/// Strips that follow each other along an axis, with zeros between them.
class Layer {
 public:
  [[nodiscard]] std::int64_t end() const { return end_; }

  void add(std::size_t axis, std::int64_t start, const NodeRef& strip) {
    fill_to(axis, start, strip);
    strips_.push_back(strip);
    end_ = start + shape_of(strip)[axis];
  }

  NodeRef finish(std::size_t axis, std::int64_t extent) {
    fill_to(axis, extent, strips_.back());
    return strips_.size() == 1 ? strips_[0] : detail::make_concat(strips_, axis);
  }

 private:
  void fill_to(std::size_t axis, std::int64_t position, const NodeRef& like) {
    if (position > end_) strips_.push_back(detail::slab_beside(like, axis, position - end_, constant(like->dtype, 0)));
  }

  std::vector<NodeRef> strips_;
  std::int64_t end_ = 0;
};

using Plus = NodeRef (*)(const NodeRef& total, NodeRef x);

/// The sum of pieces that agree on the axes before `axis`, with the whole extent on the others.
NodeRef assemble(const std::vector<const Piece*>& pieces, const Shape& shape, std::size_t axis, Plus add) {
  NodeRef total;
  if (axis == shape.size()) {
    for (const Piece* piece : pieces) total = add(total, piece->values);
    return total;
  }
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<const Piece*>> by_interval;
  for (const Piece* piece : pieces) by_interval[{piece->origin[axis], shape_of(piece->values)[axis]}].push_back(piece);
  std::vector<Layer> layers;
  for (const auto& [interval, alike] : by_interval) {
    const std::int64_t start = interval.first;
    const auto open = std::ranges::find_if(layers, [start](const Layer& layer) { return layer.end() <= start; });
    (open != layers.end() ? *open : layers.emplace_back()).add(axis, start, assemble(alike, shape, axis + 1, add));
  }
  for (Layer& layer : layers) total = add(total, layer.finish(axis, shape[axis]));
  return total;
}

}  // namespace

void Cotangent::add(NodeRef values) { wholes_.push_back(std::move(values)); }

void Cotangent::add(Piece piece) { pieces_.push_back(std::move(piece)); }

void Cotangent::add_at(const runtime::IndexMap& map, std::vector<NodeRef> indices, NodeRef values) {
  scatters_.push_back({map, std::move(indices), std::move(values)});
}

NodeRef Cotangent::total(DType dtype, const Shape& shape, bool keeps_marks) const {
  const Plus add = keeps_marks ? marked_plus : plus;
  std::vector<const Piece*> pieces(pieces_.size());
  std::ranges::transform(pieces_, pieces.begin(), [](const Piece& piece) { return &piece; });
  NodeRef sum;
  for (const NodeRef& values : wholes_) sum = add(sum, values);
  if (!pieces.empty()) sum = add(sum, assemble(pieces, shape, 0, add));
  if (sum.get() == nullptr) sum = zeros(dtype, shape);
  if (scatters_.empty()) return sum;

  const auto signed_to_add = [=](const NodeRef& x) { return keeps_marks ? negated(x) : x; };
  sum = signed_to_add(sum);
  for (const auto& [map, indices, values] : scatters_)
    sum = detail::make_scatter(runtime::Update::Add, sum, map, indices, signed_to_add(values));
  return signed_to_add(sum);
}

}  // namespace weft::autodiff
