// Reading and changing picked elements.

#include <algorithm>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/indexing/picks.hpp"
#include "frontend/expression/primitives.hpp"
#include "runtime/dispatch/evaluate.hpp"

namespace weft::detail {
namespace {

NodeRef change_picks(Change change, const NodeRef& base, const Picks& picks, const Argument& values, Site site) {
  NodeRef fitted = to_node(values, base->dtype);
  check_fits(*values.layout, *runtime::row_major_layout(picks.map.shape), site);
  Axes extra;
  while (extra.size() + picks.map.shape.size() < values.layout->shape.size()) extra.push_back(std::ssize(extra));
  if (!extra.empty()) fitted = squeeze_axes(fitted, &extra);
  return make_scatter(change == Change::Set ? runtime::Update::Set : runtime::Update::Add, base, picks.map,
                      picks.indices, fitted);
}

}  // namespace

NodeRef read_picks(const NodeRef& source, const Picks& picks) { return make_gather(source, picks.map, picks.indices); }

void write_picks(Change change, const NodeRef& target, const Picks& picks, const Argument& values, Site site) {
  evaluate_into(*target, change_picks(change, target, picks, values, site), site);
}

NodeRef changed_copy(Change change, const NodeRef& base, const Mesh& indices, const Argument& values, Site site) {
  const Shape& shape = base->layout->shape;
  if (indices.indices.size() != 1 || !is_mask(indices.indices[0]) || !values.layout->shape.empty())
    return change_picks(change, base, *resolve_picks(*base->layout, indices, site), values, site);
  // With one value for all its elements, a mask's count does not matter, so it can stay lazy.
  const NodeRef& mask = indices.indices[0].array;
  check_mask(mask->layout->shape, shape, 0);
  const NodeRef value = to_node(values, base->dtype);
  return compose(Op::Where, {with_trailing_axes(mask, shape.size() - mask->layout->shape.size()),
                             change == Change::Set ? value : compose(Op::Add, {base, value}), base});
}

NodeRef take_node(const Argument& x, const AnyIndex& indices, Bound axis) {
  if (indices.mesh != nullptr || is_mask(indices)) throw TypeError("take: indices must be integers");
  const NodeRef source = axis.given ? to_node(x) : reshape_node(x, x.layout->size);
  Mesh list({});
  list.indices.resize(runtime::resolve_axis("take", axis.value, source->layout->shape), none);
  list.indices.push_back(indices);
  return read_picks(source, *resolve_picks(*source->layout, list, Site()));
}

NodeRef take_along_node(const Argument& x, const Argument& indices, std::int64_t axis) {
  constexpr std::string_view caller = "take_along_axis";
  const Shape& shape = x.layout->shape;
  const Shape& picked = indices.layout->shape;
  if (picked.size() != shape.size()) {
    throw ShapeError(fmt::format("{}: indices of shape {} need as many axes as shape {}", caller, to_string(picked),
                                 to_string(shape)));
  }
  const std::size_t along = runtime::resolve_axis(caller, axis, shape);
  Shape lines = shape;
  lines[along] = 1;
  runtime::IndexMap map{runtime::broadcast_shapes(caller, lines, picked), {}};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != along && shape[other] == map.shape[other]) map.axes[other].axis = static_cast<std::int64_t>(other);
  }
  map.axes[along].is_indexed = true;
  const NodeRef positions = checked_indices(caller, to_node(indices), shape[along], static_cast<std::int64_t>(along));
  check_unused_indices(map.shape, {&positions, 1}, Site());
  return make_gather(to_node(x), map, {&positions, 1});
}

}  // namespace weft::detail
