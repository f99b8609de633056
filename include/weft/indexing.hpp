#pragma once

// Indexing by arrays of integers, by masks and by meshes. Reading is lazy, and fuses. The indices are read and checked
// at each evaluation, before anything is written. Only a mask is read at once, since the shape depends on it.

#include <vector>

#include <weft/any_lazy.hpp>
#include <weft/creation.hpp>
#include <weft/detail/lazy_types.hpp>
#include <weft/eval.hpp>
#include <weft/lazy.hpp>
#include <weft/manipulation.hpp>
#include <weft/tensor.hpp>

namespace weft {
namespace detail {

/// One index of any kind. It borrows a mesh.
struct AnyIndex {
  AnyIndex() = default;
  template <std::convertible_to<Subscript> Basic>
  AnyIndex(Basic index) : basic(index), is_given(true) {}
  template <Expression X>
  AnyIndex(const X& indices) : array(to_node(indices)), is_given(true) {}
  template <class Range>
    requires(!Expression<Range>) && std::integral<range_element_t<const Range>>
  AnyIndex(const Range& indices) : array(as_literal(to_node(from_values(indices)))), is_given(true) {}
  AnyIndex(std::initializer_list<Nested<std::int64_t>> indices)
      : array(as_literal(Nested<std::int64_t>(indices).store())), is_given(true) {}
  AnyIndex(const Mesh& indices) : mesh(&indices), is_given(true) {}

  Subscript basic = none;
  NodeRef array;
  const Mesh* mesh = nullptr;
  bool is_given = false;
};

/// A list of indices, and how its arrays combine.
class Mesh {
 public:
  enum class Kind : std::uint8_t { Broadcast, Outer, Batched };

  /// Leaves out the indices that were not given. A mesh among them gives its entries, and its kind.
  Mesh(std::initializer_list<AnyIndex> given, Kind wanted = Kind::Broadcast);

  std::vector<AnyIndex> indices;
  Kind kind;
};

/// How picked elements change.
enum class Change : std::uint8_t { Set, Add };

/// Indices that have been fitted to a shape.
struct Picks;
void retain(const Picks* picks) noexcept;
void release(const Picks* picks) noexcept;

Ref<Picks> resolve_picks(const Layout& layout, const Mesh& indices, Site site);
NodeRef read_picks(const NodeRef& source, const Picks& picks);
void write_picks(Change change, const NodeRef& target, const Picks& picks, const Argument& values, Site site);

/// A lazy copy of `base`, with the picked elements changed.
NodeRef changed_copy(Change change, const NodeRef& base, const Mesh& indices, const Argument& values, Site site);

NodeRef take_node(const Argument& x, const AnyIndex& indices, Bound axis);
NodeRef take_along_node(const Argument& x, const Argument& indices, std::int64_t axis);
std::vector<Tensor<std::int64_t>> find_nonzero(const Argument& x, Site site);

}  // namespace detail

/// Elements that were picked from a tensor or a view: a Lazy that can also be assigned to, until it is given a name.
/// The right side broadcasts.
/// Where an index repeats, the last write wins, and `+=` and `-=` apply them all.
template <class T>
class Selection : public detail::lazy_of<T>, public detail::UpdatableUntilNamed<Selection<T>> {
  using Base = detail::lazy_of<T>;

 public:
  Selection(detail::NodeRef target, detail::Ref<detail::Picks> picks)
      : Base(detail::read_picks(target, *picks)), target_(std::move(target)), picks_(std::move(picks)) {}
  Selection(const Selection&) = default;
  Selection(Selection&&) noexcept = default;
  ~Selection() = default;

  Selection& operator=(const detail::Source<T>& source) && { return write(detail::Change::Set, source); }
  Selection& operator=(std::initializer_list<detail::Nested<T>> values) &&
    requires Element<T>
  {
    return std::move(*this) = Tensor<T>(detail::as_literal(detail::Nested<T>(values).store()));
  }
  // `a(i) = a(j)` writes elements, so this template takes the place of copy assignment.
  Selection& operator=(const volatile Selection&) = delete;
  template <std::same_as<Selection> Self>
  Selection& operator=(const Self& other) && {
    return write(detail::Change::Set, other);
  }

  using Rebound = void;  // Its compound assignments write, and do not rebind as a Lazy's do.

 private:
  friend detail::UpdatableUntilNamed<Selection>;

  template <detail::Op op, class X>
  Selection& update(const X& right, detail::Site site) {
    if constexpr (op == detail::Op::Add) {
      return write(detail::Change::Add, {right, site});
    } else if constexpr (op == detail::Op::Subtract) {
      const Base values(detail::to_node(detail::Source<T>(right).for_target(target_->dtype), target_->dtype));
      return write(detail::Change::Add, {-values, site});
    } else {  // As in NumPy, these apply once to an element, however often it is picked.
      return write(detail::Change::Set, {detail::make_expression<op>(static_cast<const Base&>(*this), right), site});
    }
  }

  Selection& write(detail::Change change, const detail::Source<T>& source) {
    detail::write_picks(change, target_, *picks_, source.for_target(target_->dtype), source.site);
    return *this;
  }

  detail::NodeRef target_;
  detail::Ref<detail::Picks> picks_;
};

namespace detail {

/// A tensor or a view whose elements can be written.
template <class X>
concept Writable =
    requires(X& x) { x.data(); } && !std::is_const_v<std::remove_pointer_t<decltype(std::declval<X&>().data())>>;

/// What `x(indices...)` does.
template <Expression X, class... Indices>
auto pick(X& x, const Indices&... indices) {
  NodeRef source = to_node(x);
  Ref<Picks> picks = resolve_picks(*source->layout, Mesh({AnyIndex(indices)...}), Site());
  if constexpr (Writable<X>) {
    return Selection<element_t<X>>(std::move(source), std::move(picks));
  } else {
    return lazy_t<X>(read_picks(source, *picks));
  }
}

}  // namespace detail

/// An index that takes every combination: `a(mesh(rows, columns))` has each of those rows at each of those columns.
/// Each entry is a list of integers, a mask of one axis, a slice or an integer, which drops its axis.
inline detail::Mesh mesh(const detail::AnyIndex& a, const detail::AnyIndex& b = {}, const detail::AnyIndex& c = {},
                         const detail::AnyIndex& d = {}, const detail::AnyIndex& e = {}, const detail::AnyIndex& f = {},
                         const detail::AnyIndex& g = {}, const detail::AnyIndex& h = {}) {
  return {{a, b, c, d, e, f, g, h}, detail::Mesh::Kind::Outer};
}

/// A mesh for each position on axis 0, which `batch` indexes. The later arrays have a row for each batch.
inline detail::Mesh batched_mesh(const detail::AnyIndex& batch, const detail::AnyIndex& a = {},
                                 const detail::AnyIndex& b = {}, const detail::AnyIndex& c = {},
                                 const detail::AnyIndex& d = {}, const detail::AnyIndex& e = {},
                                 const detail::AnyIndex& f = {}, const detail::AnyIndex& g = {}) {
  return {{batch, a, b, c, d, e, f, g}, detail::Mesh::Kind::Batched};
}

/// What `at` returns. Both functions give a lazy copy of the operand with the picked elements changed.
template <class Result>
class At {
  using Source = detail::Source<element_t<Result>>;

 public:
  At(detail::NodeRef base, detail::Mesh indices) : base_(std::move(base)), indices_(std::move(indices)) {}

  /// Where an index repeats, the last value wins.
  [[nodiscard]] Result set(const Source& values) const { return changed(detail::Change::Set, values); }
  /// Where an index repeats, all its values are added.
  [[nodiscard]] Result add(const Source& values) const { return changed(detail::Change::Add, values); }

 private:
  [[nodiscard]] Result changed(detail::Change change, const Source& values) const {
    return Result(detail::changed_copy(change, base_, indices_, values.for_target(base_->dtype), values.site));
  }

  detail::NodeRef base_;
  detail::Mesh indices_;
};

/// Takes any indices that `x(...)` does: `at(x, _, ids).set(v)`.
template <Expression X, std::convertible_to<detail::AnyIndex>... Indices>
At<detail::lazy_of<element_t<X>>> at(const X& x, const Indices&... indices) {
  return {detail::to_node(x), detail::Mesh({detail::AnyIndex(indices)...})};
}

/// The elements at these positions along an axis, or with no axis in row-major order.
template <Expression X>
detail::lazy_t<X> take(const X& x, const detail::AnyIndex& indices, detail::Bound axis = none) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::take_node, indices, axis);
}

/// Each line along `axis` has its own indices, as argsort gives them. The other axes broadcast.
template <Expression X, Expression Indices>
detail::lazy_t<X> take_along_axis(const X& x, const Indices& indices, detail::Integer axis = -1) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::take_along_node, indices, axis.value);
}

/// For a position that is a tensor of one element, as in `unravel_index(argmax(x), x.shape())`.
template <Expression X>
Coordinates unravel_index(const X& position, const Shape& shape, detail::Site site = detail::Site::current()) {
  return unravel_index(item<std::int64_t>(position, site), shape);
}

/// The positions of the elements that are not zero, in row-major order: a tensor for each axis. Found at once.
template <Expression X>
std::vector<Tensor<std::int64_t>> nonzero(const X& x, detail::Site site = detail::Site::current()) {
  return detail::find_nonzero(x, site);
}

}  // namespace weft
