#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/detail/node.hpp>

namespace weft::runtime {

using detail::Layout;
using detail::LayoutRef;

/// Every Layout is one of these. The first few thousand distinct ones live for good and are not counted. Later ones
/// are counted and shared only within a thread, so the table is bounded.
struct LayoutRecord : Layout {
  /// Never reused, unlike an address. Equal ids mean equal layouts.
  std::uint64_t id = 0;
  std::uint64_t hash = 0;
  /// The offsets of the elements at the lowest and the highest address.
  std::int64_t lowest = 0, highest = 0;
  /// The layout of this shape with row-major strides, which may be this one.
  const LayoutRecord* row_major = nullptr;
  mutable std::atomic<std::int64_t> count = 0;
};

inline const LayoutRecord& record_of(const Layout& layout) { return static_cast<const LayoutRecord&>(layout); }

/// The layouts of the shapes (0,) and ().
extern const LayoutRecord empty_layout, scalar_layout;

/// These throw ShapeError for a negative extent, or a size or span that overflows 63 bits.
[[nodiscard]] LayoutRef row_major_layout(const Shape& shape);
[[nodiscard]] LayoutRef strided_layout(const Shape& shape, const Strides& strides);

/// A row-major layout that is not interned, for a tensor whose length keeps changing and would crowd the others out.
[[nodiscard]] LayoutRef passing_layout(const Shape& shape);
/// Gives a row-major layout more rows, in place, if it has a single holder. `size` is that of the new shape.
[[nodiscard]] bool try_to_lengthen(const Layout& layout, const Shape& shape, std::int64_t size);

[[nodiscard]] Strides row_major_strides(const Shape& shape);

inline bool same_shape(const Layout& a, const Layout& b) {
  return record_of(a).row_major == record_of(b).row_major || a.shape == b.shape;
}

inline bool same_layout(const Layout& a, const Layout& b) {
  return &a == &b || (a.shape == b.shape && a.strides == b.strides);
}

/// The position of an axis that may count from the end. Throws ShapeError, which names `caller`, if there is none.
[[nodiscard]] std::size_t resolve_axis(std::string_view caller, std::int64_t axis, const Shape& shape);
/// The same for a list, which may not name an axis twice. `rank` may exceed the shape's.
[[nodiscard]] Axes resolve_axes(std::string_view caller, const Axes& axes, const Shape& shape, std::size_t rank);

/// For the end of a message that refuses these numbers. Empty unless one looks like an unsigned that wrapped around.
[[nodiscard]] std::string_view hint_if_wrapped(std::span<const std::int64_t> numbers);

/// Whether the extents are those of `pattern`, in which -1 stands for any.
[[nodiscard]] bool fits_pattern(const Shape& shape, const Shape& pattern);
/// Whether `from` can be stretched to `to`.
[[nodiscard]] bool broadcasts_to(const Shape& from, const Shape& to);
/// Throws ShapeError, which names `caller`, unless the shapes broadcast together.
[[nodiscard]] Shape broadcast_shapes(std::string_view caller, const Shape& a, const Shape& b);

/// Mixes a word into a hash.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t product = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return product ^ (product >> 32);
}

}  // namespace weft::runtime
