#include "mpi/arrays.hpp"

#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/replacement.hpp"

namespace weft::mpi {
namespace {

/// Above the memory of any process, so that no array seems to overlap a tensor on the host.
constexpr std::uint64_t lowest_address = std::uint64_t{1} << 57, highest_address = std::uint64_t{1} << 63;

struct AddressSpace {
  std::mutex mutex;
  std::map<std::uint64_t, Array> arrays;
  std::uint64_t next = lowest_address;
};

/// With a gap, so that an empty array has an address of its own.
std::uint64_t span_of(DType dtype, const Shape& shape) {
  return (static_cast<std::uint64_t>(Box::whole(shape).size() * size_of(dtype)) / 64 + 1) * 64;
}

Shape coordinates_of(std::int64_t offset, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;)
    shape[axis] = std::exchange(offset, offset / shape[axis]) % shape[axis];
  return shape;
}

}  // namespace

void Array::place(Division chosen, int process) {
  if (const std::optional<Box> box = chosen.of(process)) own = Part{detail::allocate(dtype, box->shape), *box};
  division = std::move(chosen);
  is_placed = true;
}

Array& add_array(DType dtype, const Shape& shape) {
  auto& space = runtime::immortal<AddressSpace>();
  const std::lock_guard held(space.mutex);
  const std::uint64_t span = span_of(dtype, shape);
  for (int laps = 0; laps < 2;) {
    const auto later = space.arrays.lower_bound(space.next);
    if ((later != space.arrays.end() ? later->first : highest_address) - space.next >= span) {
      const std::uint64_t address = std::exchange(space.next, space.next + span);
      return space.arrays[address] = {address, dtype, Division::everywhere(shape)};
    }
    laps += later == space.arrays.end() ? 1 : 0;
    space.next = later == space.arrays.end()
                     ? lowest_address
                     : later->first + span_of(later->second.dtype, later->second.division.shape);
  }
  throw ShapeError("the tensors of all groups together pass the limit of 2^63 bytes");
}

void remove_array(std::uint64_t address, bool is_abandoned) noexcept {
  auto& space = runtime::immortal<AddressSpace>();
  const std::lock_guard held(space.mutex);
  const auto removed = space.arrays.extract(address);
  if (is_abandoned && !removed.empty() && removed.mapped().own)
    runtime::abandon(*removed.mapped().own->node, runtime::Abandoned::ByTensor);
}

Array& array_of(const Node& stored) {
  auto& space = runtime::immortal<AddressSpace>();
  const std::lock_guard held(space.mutex);
  return std::prev(space.arrays.upper_bound(runtime::address_of(stored)))->second;
}

bool is_whole_array(const Node& node) {
  return runtime::is_stored(node) && is_on_group(node) && node.layout->is_contiguous &&
         node.layout->shape == array_of(node).division.shape;
}

Window::Window(const Node& stored) : array_(&array_of(stored)), shape_(stored.layout->shape) {
  const Shape& fine = array_->division.shape;
  for (Shape coarse = fine; !try_to_fit(stored, coarse);) {
    merged_ = coarse.back();
    coarse = Box::whole(coarse).without(coarse.size() - 1).shape;
    coarse[-1] *= merged_;
  }
}

bool Window::try_to_fit(const Node& stored, const Shape& coarse) {
  const auto offset = static_cast<std::int64_t>(runtime::address_of(stored) - array_->address) / size_of(stored.dtype);
  origin_ = coordinates_of(offset, coarse);
  steps_.clear();
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    Shape& step =
        steps_.emplace_back(coordinates_of(offset + (shape_[axis] > 1 ? stored.layout->strides[axis] : 0), coarse));
    std::ranges::transform(step, origin_, step.begin(), std::minus());
  }
  return Box::whole(coarse).contains(coarse_reach(Box::whole(shape_)));
}

Box Window::coarse_reach(const Box& part) const {
  Box box{origin_, origin_};
  for (std::size_t along = 0; along < origin_.size(); ++along) {
    Range range{origin_[along], origin_[along] + 1};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const std::int64_t a = steps_[axis][along] * part[axis].first, b = steps_[axis][along] * (part[axis].end - 1);
      range = {range.first + std::min(a, b), range.end + std::max(a, b)};
    }
    box.set(along, range);
  }
  return box;
}

Box Window::reach(const Box& part) const {
  const Box coarse = coarse_reach(part);
  Box box = Box::whole(array_->division.shape);
  for (std::size_t axis = 0; axis < coarse.rank(); ++axis) {
    const std::int64_t unit = axis + 1 == coarse.rank() ? merged_ : 1;
    box.set(axis, {coarse[axis].first / unit, (coarse[axis].end - 1) / unit + 1});
  }
  return box;
}

NodeRef Window::within(const Part& elements, const Box& part) const {
  Strides strides;
  while (strides.size() < shape_.size()) strides.push_back(0);
  std::int64_t offset = 0;
  for (std::size_t along = 0; along < origin_.size(); ++along) {
    const bool is_last = along + 1 == origin_.size();
    const std::int64_t stride = is_last ? 1 : elements.node->layout->strides[along];
    offset += stride * (origin_[along] - elements.box.start[along] * (is_last ? merged_ : 1));
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) strides[axis] += stride * steps_[axis][along];
  }
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) offset += strides[axis] * part.start[axis];
  return runtime::window_on(*elements.node, runtime::strided_layout(part.shape, strides), offset);
}

std::optional<Window::Course> Window::course() const {
  const int split = array_->division.axis;
  if (split == no_axis || split >= std::ssize(origin_)) return std::nullopt;
  const auto span_along = [&](int axis) { return std::abs(steps_[axis][split]) * (shape_[axis] - 1); };
  int best = no_axis;
  for (int axis = 0; axis < std::ssize(shape_); ++axis) {
    if (span_along(axis) > (best != no_axis ? span_along(best) : 0)) best = axis;
  }
  if (best == no_axis) return std::nullopt;
  const auto unit = static_cast<double>(split + 1 == std::ssize(origin_) ? merged_ : 1);
  const bool moves_later = std::any_of(steps_[0].begin() + 1, steps_[0].end(), std::identity());
  return Course{best, static_cast<double>(origin_[split]) / unit, static_cast<double>(steps_[best][split]) / unit,
                split == 0 && best != 0 && steps_[0][0] == 0 && moves_later};
}

std::optional<Division> Window::division() const {
  const Division& whole = array_->division;
  if (whole.axis == no_axis) return Division{shape_, no_axis, whole.ranges};
  const int processes = static_cast<int>(whole.ranges.size());
  const Range rows = reach(Box::whole(shape_))[whole.axis];
  const std::optional<Course> along = course();
  const auto crosses = [&](const Shape& step) { return step[whole.axis] != 0; };
  if (!along || std::ranges::count_if(steps_, crosses) > 1) {
    const int holder = whole.holder_of(rows.first);
    if (whole.ranges[holder].end < rows.end) return std::nullopt;
    return Division::only(shape_, holder, processes);
  }
  const std::int64_t unit = whole.axis + 1 == std::ssize(origin_) ? merged_ : 1;
  Division division{shape_, along->axis, {}};
  for (const auto [first, end] : whole.ranges) {
    const Range hits = indices_into({first * unit, end * unit}, origin_[whole.axis], steps_[along->axis][whole.axis]);
    division.ranges.push_back(meet(hits, {0, shape_[along->axis]}));
  }
  return division;
}

void Window::append_to(std::vector<std::int64_t>& key) const {
  key.push_back(std::ssize(origin_));
  key.insert(key.end(), origin_.begin(), origin_.end());
  for (const Shape& step : steps_) key.insert(key.end(), step.begin(), step.end());
}

}  // namespace weft::mpi
