#include "mpi/box.hpp"

#include <cstring>
#include <utility>

#include "core/storage/strided_copy.hpp"
#include "frontend/expression/along_axis.hpp"

namespace weft::mpi {
namespace {

std::int64_t floor_divide(std::int64_t a, std::int64_t positive) { return a / positive - (a % positive < 0 ? 1 : 0); }

Box hull(Box a, const Box& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis)
    a.set(axis, {std::min(a[axis].first, b[axis].first), std::max(a[axis].end, b[axis].end)});
  return a;
}

/// The elements of their hull that neither has.
std::int64_t waste_of(const Box& a, const Box& b) {
  return hull(a, b).size() - a.size() - (b.size() - meet(a, b).size());
}

Shape with_inserted(Shape list, std::size_t place, std::int64_t value) {
  list.push_back(value);
  std::rotate(list.begin() + place, list.end() - 1, list.end());
  return list;
}

void copy_runs(const Node& from, const std::byte* source, const Node& to, std::byte* target, std::size_t axis,
               std::size_t run_axis, std::size_t run_bytes) {
  if (axis == run_axis) return void(std::memcpy(target, source, run_bytes));
  const std::int64_t size = size_of(to.dtype);
  for (std::int64_t i = 0; i < to.layout->shape[axis]; ++i) {
    copy_runs(from, source + i * from.layout->strides[axis] * size, to, target + i * to.layout->strides[axis] * size,
              axis + 1, run_axis, run_bytes);
  }
}

}  // namespace

Range indices_into(Range range, std::int64_t start, std::int64_t step) {
  if (range.is_empty()) return {};
  if (step > 0) return {-floor_divide(start - range.first, step), floor_divide(range.end - 1 - start, step) + 1};
  return {floor_divide(start - range.end, -step) + 1, floor_divide(start - range.first, -step) + 1};
}

Box Box::whole(const Shape& shape) {
  Box box{shape, shape};
  std::ranges::fill(box.start, 0);
  return box;
}

std::int64_t Box::size() const {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

bool Box::contains(const Box& other) const {
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    if (other[axis].first < start[axis] || other[axis].end > (*this)[axis].end) return false;
  }
  return true;
}

Box Box::with(std::size_t axis, Range range) const {
  Box box = *this;
  box.set(axis, range);
  return box;
}

Box Box::with_new(std::size_t axis, Range range) const {
  return {with_inserted(start, axis, range.first), with_inserted(shape, axis, range.size())};
}

Box Box::without(std::size_t axis) const {
  Box box;
  for (std::size_t kept = 0; kept < rank(); ++kept) {
    if (kept == axis) continue;
    box.start.push_back(start[kept]);
    box.shape.push_back(shape[kept]);
  }
  return box;
}

Box Box::broadcast_from(const Shape& operand) const {
  Box box = whole(operand);
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (operand[axis] != 1) box.set(axis, (*this)[axis + rank() - operand.size()]);
  }
  return box;
}

Box meet(const Box& a, const Box& b) {
  Box box = a;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) box.set(axis, meet(a[axis], b[axis]));
  return box;
}

void add_box(std::vector<Box>& boxes, Box box) {
  constexpr std::size_t most_boxes = 32;  // A chain of distant shifts would double their number at each link.
  if (box.is_empty() || std::ranges::any_of(boxes, [&](const Box& known) { return known.contains(box); })) return;
  while (!boxes.empty()) {
    const auto nearest = std::ranges::min_element(boxes, {}, [&](const Box& known) { return waste_of(known, box); });
    if (waste_of(*nearest, box) > std::min(nearest->size(), box.size()) / 4 && boxes.size() < most_boxes) break;
    box = hull(*nearest, box);
    boxes.erase(nearest);
  }
  boxes.push_back(std::move(box));
}

std::vector<Box> chunks_of(const Shape& shape, std::int64_t most) {
  std::vector<Box> chunks = {Box::whole(shape)};
  for (std::size_t axis = 0; chunks[0].size() > most; ++axis) {
    const std::int64_t rows = std::max<std::int64_t>(most / (chunks[0].size() / shape[axis]), 1);
    for (const Box& chunk : std::exchange(chunks, {})) {
      for (std::int64_t row = 0; row < shape[axis]; row += rows)
        chunks.push_back(chunk.with(axis, {row, std::min(row + rows, shape[axis])}));
    }
  }
  return chunks;
}

NodeRef Part::operator[](const Box& wanted) const {
  if (wanted == box) return node;
  runtime::IndexMap map = detail::whole_map(box.shape);
  map.shape = wanted.shape;
  for (std::size_t axis = 0; axis < box.rank(); ++axis) {
    if (wanted[axis] != box[axis]) map.axes[axis].start = wanted.start[axis] - box.start[axis];
  }
  return runtime::remap(node, map);
}

void copy_elements(const Node& from, const Node& to) {
  const Shape& shape = to.layout->shape;
  if (to.layout->size == 0) return;
  const auto* const source = static_cast<const std::byte*>(data_of(from));
  auto* const target = static_cast<std::byte*>(data_of(to));
  std::size_t axis = shape.size();
  std::int64_t run = 1;
  const auto continues_run = [&](std::size_t outer) {
    return shape[outer] == 1 || (from.layout->strides[outer] == run && to.layout->strides[outer] == run);
  };
  while (axis > 0 && continues_run(axis - 1)) run *= shape[--axis];
  if (run == 1)
    return runtime::strided_copy(shape, size_of(to.dtype), source, from.layout->strides, target, to.layout->strides);
  copy_runs(from, source, to, target, 0, axis, static_cast<std::size_t>(run * size_of(to.dtype)));
}

Division Division::even(const Shape& shape, std::size_t axis, int processes) {
  const auto cut = [rows = shape[axis], processes](std::int64_t process) {
    return rows / processes * process + std::min(process, rows % processes);
  };
  Division division{shape, static_cast<int>(axis), {}};
  for (int process = 0; process < processes; ++process) division.ranges.push_back({cut(process), cut(process + 1)});
  return division;
}

Division Division::only(const Shape& shape, int holder, int processes) {
  Division division{shape, no_axis, std::vector<Range>(processes)};
  division.ranges[holder] = {0, 1};
  return division;
}

std::optional<Box> Division::of(int process) const {
  Box box = Box::whole(shape);
  if (axis != no_axis) box.set(axis, ranges[process]);
  return box.is_empty() || (!is_everywhere() && ranges[process].is_empty()) ? std::nullopt : std::optional(box);
}

int Division::holder_of(std::int64_t position) const {
  const auto found = std::ranges::find_if(ranges, [position](Range range) { return range.contains(position); });
  return found != ranges.end() ? static_cast<int>(found - ranges.begin()) : nobody;
}

std::vector<int> Division::holders_in_order() const {
  std::vector<int> holders;
  for (int process = 0; process < std::ssize(ranges); ++process) {
    if (!ranges[process].is_empty()) holders.push_back(process);
  }
  std::ranges::sort(holders, {}, [this](int process) { return ranges[process].first; });
  return holders;
}

}  // namespace weft::mpi
