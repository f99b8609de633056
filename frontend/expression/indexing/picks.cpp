// From a list of indices to the arguments of a gather: NumPy's rules for advanced indexing, and meshes.

#include "frontend/expression/indexing/picks.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/indexing/subscript.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {
namespace {

using Type = Subscript::Type;

bool is_array(const AnyIndex& index) { return index.array.get() != nullptr; }
bool is_basic(const AnyIndex& index, Type type) { return !is_array(index) && index.basic.type == type; }

/// Beside an array, an integer counts as one in deciding where the arrays' axes go.
bool is_advanced(const AnyIndex& index) { return is_array(index) || is_basic(index, Type::Position); }

std::size_t axes_taken_by(const AnyIndex& index) {
  if (is_mask(index)) return index.array->layout->shape.size();
  return is_advanced(index) || is_basic(index, Type::Range) ? 1 : 0;
}

class Resolver {
 public:
  Resolver(const Shape& shape, const Mesh& list, Site site, Picks& picks)
      : shape_(shape), list_(list), site_(site), picks_(picks), map_(picks.map) {}

  void run() {
    const std::size_t left_over = count_left_over();
    const std::vector<std::vector<NodeRef>> arrays = integer_arrays(left_over);
    const auto first = std::ranges::find_if(list_.indices, is_advanced);
    const auto past_run = std::find_if_not(first, list_.indices.end(), is_advanced);
    if (list_.kind == Mesh::Kind::Broadcast) {
      for (const std::vector<NodeRef>& of_index : arrays) {
        for (const NodeRef& array : of_index) broadcast_with(array->layout->shape);
      }
      if (std::any_of(past_run, list_.indices.end(), is_advanced)) place_common_axes();
    }
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const AnyIndex& index = list_.indices[i];
      if (is_array(index)) {
        add_arrays(index, arrays[i]);
      } else {
        axis_ = add_basic_index(map_, index.basic, shape_, axis_, left_over);
      }
      if (list_.kind == Mesh::Kind::Batched && i == 0 && (axis_ != 1 || map_.shape.size() != 1))
        throw IndexError("batched_mesh: the first index must be a slice or a list, which gives the batches");
    }
    while (axis_ < shape_.size()) map_.keep(shape_, axis_++);
    for (std::size_t i = 0; i < ends_.size(); ++i)
      picks_.indices[i] = with_trailing_axes(picks_.indices[i], map_.shape.size() - ends_[i]);
  }

 private:
  [[nodiscard]] std::size_t count_left_over() const {
    std::size_t named = 0;
    for (const AnyIndex& index : list_.indices) named += axes_taken_by(index);
    const auto is_ellipsis = [](const AnyIndex& index) { return is_basic(index, Type::Ellipsis); };
    return axes_left_over(shape_, named, static_cast<std::size_t>(std::ranges::count_if(list_.indices, is_ellipsis)));
  }

  /// For each index, an array for each axis that it takes. A mask of no axes gives one for an axis that it adds.
  [[nodiscard]] std::vector<std::vector<NodeRef>> integer_arrays(std::size_t left_over) const {
    std::vector<std::vector<NodeRef>> all;
    std::size_t axis = 0;
    for (const AnyIndex& index : list_.indices) {
      std::vector<NodeRef>& arrays = all.emplace_back();
      if (is_mask(index)) {
        check_mask(index.array->layout->shape, shape_, axis);
        const NodeRef mask = axes_taken_by(index) > 0 ? index.array : with_trailing_axes(index.array, 1);
        for (const Tensor<std::int64_t>& positions : find_nonzero(mask, site_))
          arrays.push_back(positions.is_host_accessible() ? as_literal(node_of(positions)) : node_of(positions));
      } else if (is_array(index)) {
        arrays.push_back(checked_indices("index", index.array, shape_[axis], static_cast<std::int64_t>(axis)));
      }
      axis += is_basic(index, Type::Ellipsis) ? left_over : axes_taken_by(index);
    }
    return all;
  }

  void broadcast_with(const Shape& shape) try {
    common_ = runtime::broadcast_shapes("index", common_, shape);
  } catch (const ShapeError& error) {
    throw IndexError(error.what());
  }

  void place_common_axes() {
    if (common_end_) return;
    for (const std::int64_t extent : common_) map_.shape.push_back(extent);
    common_end_ = map_.shape.size();
  }

  /// `end` is the position in the result that follows the array's last axis.
  void index_next_axis(NodeRef array, std::size_t end) {
    map_.axes[axis_++].is_indexed = true;
    picks_.indices.push_back(std::move(array));
    ends_.push_back(end);
  }

  void add_arrays(const AnyIndex& index, const std::vector<NodeRef>& arrays) {
    if (list_.kind != Mesh::Kind::Broadcast) return add_mesh_array(index, arrays[0]);
    place_common_axes();
    for (const NodeRef& array : std::span(arrays).first(axes_taken_by(index))) index_next_axis(array, *common_end_);
  }

  void add_mesh_array(const AnyIndex& index, NodeRef array) {
    const Shape given = index.array->layout->shape;
    const bool may_have_batches = list_.kind == Mesh::Kind::Batched && axis_ > 0 && !is_mask(index);
    if (may_have_batches && given.size() == 2 && given[0] == map_.shape[0]) {
      Axes between;
      while (between.size() + 1 < map_.shape.size()) between.push_back(std::ssize(between) + 1);
      array = insert_axes(array, between);
    } else if (may_have_batches && given.size() > 1) {
      throw IndexError(
          fmt::format("batched_mesh: the indices for axis {} have shape {}, and need a row for each of {} batches",
                      axis_, to_string(given), map_.shape[0]));
    } else if (given.size() > 1 || (given.empty() && is_mask(index))) {
      throw IndexError(
          fmt::format("mesh: the indices for axis {} have shape {}, and must be a list", axis_, to_string(given)));
    }
    if (!given.empty()) map_.shape.push_back(array->layout->shape.back());
    index_next_axis(std::move(array), map_.shape.size());
  }

  const Shape& shape_;
  const Mesh& list_;
  Site site_;
  Picks& picks_;
  runtime::IndexMap& map_;
  std::size_t axis_ = 0;
  Shape common_;  ///< To which the arrays broadcast.
  std::optional<std::size_t> common_end_;
  std::vector<std::size_t> ends_;
};

}  // namespace

Mesh::Mesh(std::initializer_list<AnyIndex> given, Kind wanted) : kind(wanted) {
  const auto is_mesh = [](const AnyIndex& index) { return index.mesh != nullptr; };
  const auto meshes = std::ranges::count_if(given, is_mesh);
  if (meshes > 1 || (meshes == 1 && (wanted != Kind::Broadcast || std::ranges::any_of(given, is_array))))
    throw IndexError("mesh: only slices and integers can stand beside a mesh; put the arrays into it");
  for (const AnyIndex& index : given) {
    if (index.mesh == nullptr) {
      if (index.is_given) indices.push_back(index);
      continue;
    }
    kind = index.mesh->kind;
    if (kind == Kind::Batched && !indices.empty()) throw IndexError("batched_mesh: it must be the first index");
    indices.insert(indices.end(), index.mesh->indices.begin(), index.mesh->indices.end());
  }
}

void retain(const Picks* picks) noexcept {
  if (picks != nullptr) picks->count.fetch_add(1, std::memory_order_relaxed);
}

void release(const Picks* picks) noexcept {
  if (picks->count.fetch_sub(1, std::memory_order_acq_rel) == 1) delete picks;
}

Ref<Picks> resolve_picks(const Layout& layout, const Mesh& indices, Site site) {
  auto picks = std::make_unique<Picks>();
  Resolver(layout.shape, indices, site, *picks).run();
  check_unused_indices(picks->map.shape, picks->indices, site);
  return Ref<Picks>(picks.release());
}

void check_unused_indices(const Shape& picked, std::span<const NodeRef> indices, Site site) {
  if (std::ranges::count(picked, 0) == 0) return;
  for (const NodeRef& array : indices) {
    if (array->layout->size > 0) static_cast<void>(evaluate_as(array->dtype, array, site));
  }
}

NodeRef with_trailing_axes(const NodeRef& node, std::size_t count) {
  if (count == 0) return node;
  Axes added;
  while (added.size() < count) added.push_back(-1 - std::ssize(added));
  return insert_axes(node, added);
}

void check_mask(const Shape& mask, const Shape& shape, std::size_t axis) {
  if (axis + mask.size() <= shape.size() && std::equal(mask.begin(), mask.end(), shape.begin() + axis)) return;
  throw IndexError(
      fmt::format("a mask of shape {} does not fit shape {} from axis {} on", to_string(mask), to_string(shape), axis));
}

}  // namespace weft::detail
