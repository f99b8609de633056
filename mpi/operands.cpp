#include "mpi/operands.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>

#include "mpi/thresholds.hpp"

namespace weft::mpi {
namespace {

/// That of an operand which is broadcast to the division's shape. It goes to all if it does not vary along the axis.
Division division_of_operand(const Division& division, const Shape& shape) {
  const int axis = division.axis - static_cast<int>(division.shape.size() - shape.size());
  if (division.axis != no_axis && axis >= 0 && shape[axis] == division.shape[division.axis])
    return {shape, axis, division.ranges};
  return {shape, no_axis, division.ranges};
}

}  // namespace

Operands::Operands(const Job& job, Nodes roots, std::span<const Division> divisions)
    : job_(job), expression_(std::move(roots)), routes_(job.routes().find(expression_, divisions)) {}

std::int64_t Operands::largest_share() const {
  std::int64_t largest = 0;
  for (const Array* array : expression_.arrays()) {
    const std::int64_t bytes = Box::whole(array->division.shape).size() * size_of(array->dtype);
    largest = std::max(largest, array->division.is_everywhere() ? bytes : bytes / job_.size());
  }
  return largest;
}

void Operands::require_no_gathering(std::int64_t share) const {
  if (routes_->most_received_bytes <= std::max(least_refused_bytes, 2 * std::max(share, largest_share()))) return;
  throw DeviceError(
      fmt::format("the statement would gather {} bytes of split tensors on one process; if that is meant, copy the "
                  "operand that all "
                  "of them read with mpi::place(x, group, mpi::replicated)",
                  routes_->most_received_bytes));
}

NodeRef Operands::room_for(int array, const Box& box) const {
  for (const OfArray& assembly : assemblies_) {
    if (assembly.array != array || !assembly.part.box.contains(box)) continue;
    if (NodeRef place = assembly.part[box]; place->layout->is_contiguous) return place;
  }
  return detail::allocate(expression_.arrays()[array]->dtype, box.shape);
}

void Operands::fetch(const std::function<void()>& meanwhile) {
  const std::span arrays = expression_.arrays();
  std::vector<Message> sends, receives;
  std::set<std::string> names;
  const auto note = [&](const Array& array) {
    if (job_.only_explains()) names.insert(text_of(array.dtype, array.division.shape));
  };
  for (const auto& [number, peer, box] : routes_->sends) {
    const Array& array = *arrays[number];
    const NodeRef own = (*array.own)[box];
    sends.push_back({peer, is_target(array) && !job_.only_explains() ? packed(*own) : own});
    note(array);
  }
  for (const auto& [number, peer, box] : routes_->receives) {
    received_.push_back({number, {room_for(number, box), box}});
    receives.push_back({peer, received_.back().part.node});
    note(*arrays[number]);
  }
  for (const int number : routes_->gathered) {
    const Array& array = *arrays[number];
    const Part whole{detail::allocate(array.dtype, array.division.shape), Box::whole(array.division.shape)};
    if (array.own) copy_overlap(*array.own, whole);
    job_.gather_in_place(*whole.node, array.division.ranges);
    received_.push_back({number, whole});
  }
  if (routes_->has_messages) {
    job_.exchange(names.empty() ? "others' parts" : fmt::format("parts of {}", fmt::join(names, " and ")),
                  std::move(sends), receives, meanwhile);
  }
  has_fetched_ = true;
  complete_assemblies();
}

void Operands::copy_overlap(const Part& from, const Part& to) const {
  const Box both = meet(from.box, to.box);
  if (both.is_empty() || job_.only_explains()) return;
  const NodeRef source = from[both], target = to[both];
  if (data_of(*source) != data_of(*target)) copy_elements(*source, *target);
}

void Operands::complete_assemblies() {
  for (const auto& [array, assembly] : std::exchange(assemblies_, {})) {
    for (const OfArray& piece : received_) {
      if (piece.array == array) copy_overlap(piece.part, assembly);
    }
  }
}

// Boxes that are near each other are read as one, so an assembly may have elements that nobody sent. No result depends
// on those.
Part Operands::elements(int array, const Box& box) {
  const Array& whole = *expression_.arrays()[array];
  for (const OfArray& piece : received_) {
    if (piece.array == array && piece.part.box.contains(box)) return piece.part;
  }
  std::int64_t covered = whole.own ? meet(whole.own->box, box).size() : 0;
  for (const Routes::Route& route : routes_->receives)
    covered += route.array == array ? meet(route.box, box).size() : 0;
  Part assembly{(covered == box.size() ? detail::allocate : detail::allocate_zeros)(whole.dtype, box.shape), box};
  if (whole.own) copy_overlap(*whole.own, assembly);
  assemblies_.push_back({array, assembly});
  return assembly;
}

std::vector<Part> Operands::parts(std::span<const Wanted> wanted) {
  const Footprints footprints(expression_, wanted);
  std::vector<OfArray> used;
  const auto leaf = [&](int id, const Box& box) {
    const NodeList::Entry& entry = expression_[id];
    const Window& window = *entry.window;
    const Box reach = window.reach(box);
    const std::optional<Part>& own = window.array().own;
    if (own && own->box.contains(reach) && !is_target(window.array())) return window.within(*own, box);
    for (const auto& [array, part] : used) {
      if (array == entry.array && part.box.contains(reach)) return window.within(part, box);
    }
    const std::span around = footprints.of_array(entry.array);
    used.push_back({entry.array, elements(entry.array, *std::ranges::find_if(around, [&](const Box& of) {
                                            return of.contains(reach);
                                          }))});
    return window.within(used.back().part, box);
  };
  std::vector<Part> built = footprints.build(wanted, leaf);
  if (has_fetched_) complete_assemblies();
  return built;
}

NodeRef Operands::part(const NodeRef& root, const Box& box) {
  const Wanted wanted{expression_.id_of(*root), box};
  return parts({&wanted, 1})[0][box];
}

Operands fetched(const Job& job, const Nodes& roots, const Division& division) {
  std::vector<Division> divisions;
  for (const NodeRef& root : roots) divisions.push_back(division_of_operand(division, root->layout->shape));
  Operands operands(job, roots, divisions);
  operands.require_no_gathering();
  operands.fetch();
  return operands;
}

}  // namespace weft::mpi
