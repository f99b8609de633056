// mpi::place, mpi::local and mpi::local_rows.

#include <weft/error.hpp>
#include <weft/mpi.hpp>

#include "core/storage/placement.hpp"
#include "core/storage/watch.hpp"
#include "mpi/group.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

/// Nothing for a node that is not on a group, or is an empty view.
std::optional<mpi::Division> division_on_group(const Node& stored) {
  if (!mpi::is_on_group(stored) || (stored.layout->size == 0 && !mpi::is_whole_array(stored))) return std::nullopt;
  return mpi::Group::of(device_of(stored)).division_of_stored(stored);
}

/// With no elements if this process holds none.
mpi::Box own_box(const Node& stored, const mpi::Division& division) {
  mpi::Box whole = mpi::Box::whole(division.shape);
  const int rank = mpi::rank(device_of(stored));
  if (division.axis != mpi::no_axis) return whole.with(division.axis, division.ranges[rank]);
  if (division.of(rank) || whole.is_empty()) return whole;
  return whole.rank() > 0 ? whole.with(0, {}) : mpi::Box::whole(0);
}

}  // namespace

NodeRef place_on_group(const Argument& source, Device group, SplitAxis split, Site site) {
  if (!group.is_group()) return copy_to(group, source, site);
  const Shape& shape = source.layout->shape;
  if (!split.is_replicated() && !shape.empty())
    split.axis = static_cast<std::int64_t>(runtime::resolve_axis("mpi::place", split.axis, shape));
  NodeRef values = to_node(source);
  if (!device_of(source).is_cpu() && device_of(source) != group) values = copy_to(Device::cpu(), values, site);
  NodeRef placed = runtime::allocate_on_group(group, values->dtype, shape, split);
  if (runtime::home_of(*values) == group) {
    evaluate_into(*placed, values, site);
    return placed;
  }
  if (!runtime::is_stored(*values) && runtime::home_of(*values)) values = evaluate_as(values->dtype, values, site);
  runtime::note_reads(values);
  runtime::group_of(group).copy(*values, *placed, site);
  runtime::note_transfer(*values, *placed, site);
  return placed;
}

NodeRef local_part(const Node& stored) {
  if (!mpi::is_on_group(stored)) return runtime::alias_of(stored);
  const std::optional<mpi::Division> division = division_on_group(stored);
  const mpi::Box own = division ? own_box(stored, *division) : mpi::Box::whole(stored.layout->shape);
  if (own.is_empty()) return allocate(stored.dtype, own.shape);
  const mpi::Window window(stored);
  return window.within(*window.array().own, own);
}

Slice local_range(const Node& stored) {
  const std::optional<mpi::Division> division = division_on_group(stored);
  const mpi::Box own = division ? own_box(stored, *division) : mpi::Box::whole(stored.layout->shape);
  if (own.rank() == 0) throw ShapeError("mpi::local_rows: shape () has no rows");
  const mpi::Range rows = own[division ? std::max(division->axis, 0) : 0];
  return slice(rows.first, rows.end);
}

}  // namespace weft::detail
