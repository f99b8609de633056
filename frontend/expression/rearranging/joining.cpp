#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include <weft/detail/object_storage.hpp>
#include <weft/error.hpp>
#include <weft/joining.hpp>

#include "core/process/headroom.hpp"
#include "core/process/out_of_memory.hpp"
#include "core/storage/memory.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

void promote_pieces(std::string_view caller, Nodes& pieces) {
  if (pieces.empty()) throw ShapeError(fmt::format("{}: there is nothing to join", caller));
  Promotion promotion;
  for (const NodeRef& piece : pieces) promotion.add(piece->dtype);
  for (NodeRef& piece : pieces) piece = convert(std::move(piece), promotion.dtype());
}

/// Gives each piece of a lower rank new axes, at `position`.
void raise_ranks(Nodes& pieces, std::size_t rank, std::int64_t position) {
  for (NodeRef& piece : pieces) {
    while (piece->layout->shape.size() < rank) piece = insert_axes(piece, position);
  }
}

/// Refuses a count for which there is no memory before the first part is made.
Nodes room_for_parts(const char* caller, std::int64_t count) {
  constexpr std::size_t least_bytes_each = 2 * runtime::cache_line;
  const std::size_t bytes = count_objects(caller, count, least_bytes_each) * least_bytes_each;
  constexpr std::size_t fewest_checked_bytes = std::size_t{64} << 20;
  if (bytes >= fewest_checked_bytes && !runtime::has_headroom(bytes)) runtime::throw_out_of_memory(bytes);
  Nodes parts;
  parts.reserve(static_cast<std::size_t>(count));
  return parts;
}

Nodes split_evenly(const char* caller, const NodeRef& x, std::size_t axis, std::int64_t count, Parts parts) {
  const Shape& shape = x->layout->shape;
  if (count <= 0 || (parts == Parts::Equal && shape[axis] % count != 0)) {
    throw ShapeError(fmt::format("{}: cannot divide axis {} of shape {} into {} {}parts", caller, axis,
                                 to_string(shape), count, parts == Parts::Equal ? "equal " : ""));
  }
  Nodes slices = room_for_parts(caller, count);
  for (std::int64_t part = 0, start = 0; part < count; ++part) {
    const std::int64_t length = shape[axis] / count + (part < shape[axis] % count ? 1 : 0);
    slices.push_back(slice_axis(x, axis, start, length));
    start += length;
  }
  return slices;
}

/// The positions are the bounds of slices, so they count from the end when negative, and clamp.
Nodes split_at(const NodeRef& x, std::size_t axis, std::span<const std::int64_t> positions) {
  const std::int64_t extent = x->layout->shape[axis];
  Nodes slices;
  std::int64_t start = 0;
  for (const std::int64_t position : positions) {
    const std::int64_t stop = std::clamp<std::int64_t>(position < 0 ? position + extent : position, 0, extent);
    slices.push_back(slice_axis(x, axis, start, std::max<std::int64_t>(stop - start, 0)));
    start = stop;
  }
  slices.push_back(slice_axis(x, axis, start, extent - start));
  return slices;
}

}  // namespace

NodeRef concat_nodes(Nodes pieces, Bound axis) {
  promote_pieces("concat", pieces);
  if (axis.given) return join("concat", pieces, runtime::resolve_axis("concat", axis.value, pieces[0]->layout->shape));
  for (NodeRef& piece : pieces) piece = flattened(piece);
  return join("concat", pieces, 0);
}

NodeRef stack_nodes(Nodes pieces, Integer axis) {
  promote_pieces("stack", pieces);
  const Shape shape = pieces[0]->layout->shape;
  const Axes position = runtime::resolve_axes("stack", axis.value, shape, shape.size() + 1);
  for (NodeRef& piece : pieces) {
    if (piece->layout->shape != shape) {
      throw ShapeError(fmt::format("stack: cannot join {} with {}: the shapes must be equal", to_string(shape),
                                   to_string(piece->layout->shape)));
    }
    piece = insert_axes(piece, position);
  }
  return join("stack", pieces, static_cast<std::size_t>(position.front()));
}

NodeRef hstack_nodes(Nodes pieces) {
  promote_pieces("hstack", pieces);
  raise_ranks(pieces, 1, 0);
  return join("hstack", pieces, pieces[0]->layout->shape.size() > 1 ? 1 : 0);
}

NodeRef vstack_nodes(Nodes pieces) {
  promote_pieces("vstack", pieces);
  raise_ranks(pieces, 2, 0);
  return join("vstack", pieces, 0);
}

NodeRef column_stack_nodes(Nodes pieces) {
  promote_pieces("column_stack", pieces);
  raise_ranks(pieces, 2, -1);
  return join("column_stack", pieces, 1);
}

Nodes split_node(const Argument& x, const CountOrList& sections, std::int64_t axis, Parts parts) {
  const char* const caller = parts == Parts::Equal ? "split" : "array_split";
  const std::size_t position = runtime::resolve_axis(caller, axis, x.layout->shape);
  const NodeRef values = runtime::brought_to(Device::cpu(), sections.read(caller));
  if (sections.is_list()) return split_at(to_node(x), position, integers_in(values));
  return split_evenly(caller, to_node(x), position, integers_in(values).front(), parts);
}

Nodes unstack_node(const Argument& x, std::int64_t axis) {
  const Shape& shape = x.layout->shape;
  const std::size_t position = runtime::resolve_axis("unstack", axis, shape);
  runtime::IndexMap map;
  for (std::size_t kept = 0; kept < shape.size(); ++kept) {
    if (kept != position) map.keep(shape, kept);
  }
  const NodeRef whole = to_node(x);
  Nodes parts = room_for_parts("unstack", shape[position]);
  for (std::int64_t index = 0; index < shape[position]; ++index) {
    map.axes[position].start = index;
    parts.push_back(runtime::remap(whole, map));
  }
  return parts;
}

}  // namespace weft::detail
