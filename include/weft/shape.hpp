#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>

namespace weft {

/// The most axes that a tensor or an expression may have.
inline constexpr int max_rank = 32;

namespace detail {

template <class T>
concept Integral = std::integral<T> && !std::same_as<T, bool>;

/// An integer of any type, so that braces can mix types. One above the range of int64 becomes its highest value, which
/// every size and index check refuses.
struct Integer {
  template <Integral I>
  constexpr Integer(I integer) : value(static_cast<std::int64_t>(integer)) {  // NOLINT(bugprone-signed-char-misuse)
    if (std::is_unsigned_v<I> && value < 0) value = INT64_MAX;
  }
  std::int64_t value;
};

[[noreturn]] void throw_negated_unsigned(std::uint64_t value);

/// An integer that may be negative, and that no range limits: a slice's bound, a shift, the offset of a diagonal. One
/// such as `-v.size()` throws IndexError, as it would otherwise count as a huge positive number.
struct Offset {
  template <Integral I>
  constexpr Offset(I integer) : value(static_cast<std::int64_t>(integer)) {  // NOLINT(bugprone-signed-char-misuse)
    if constexpr (std::is_unsigned_v<I> && sizeof(I) >= sizeof(int)) {
      if (static_cast<std::make_signed_t<I>>(integer) < 0) throw_negated_unsigned(integer);
    }
  }
  std::int64_t value;
};

template <class R>
using range_element_t = std::remove_cvref_t<decltype(*std::begin(std::declval<R&>()))>;

[[noreturn]] void throw_rank_limit();
[[noreturn]] void throw_no_such_entry(const std::int64_t* values, std::size_t count, std::int64_t position);

/// One integer for each axis, held in place. `Self` keeps shapes, strides and axes apart.
template <class Self>
class AxisList {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  // Filling or copying all the room would be much of the time of a small statement.
  constexpr AxisList() {
    for (std::size_t axis = 0; axis < (std::is_constant_evaluated() ? max_rank : usual_rank); ++axis) values_[axis] = 0;
  }
  constexpr AxisList(const AxisList& other) : AxisList() { *this = other; }
  constexpr AxisList& operator=(const AxisList& other) {  // NOLINT(*self-assignment)
    size_ = other.size_;
    for (std::size_t axis = 0; axis < usual_rank; ++axis) values_[axis] = other.values_[axis];
    for (std::size_t axis = usual_rank; axis < size_; ++axis) values_[axis] = other.values_[axis];
    return *this;
  }
  constexpr AxisList(std::initializer_list<Integer> values) : AxisList() {
    for (const Integer value : values) push_back(value.value);
  }
  template <Integral I>
  constexpr AxisList(I value) : AxisList() {
    push_back(Integer(value).value);
  }
  /// From a standard container, an array or a span of integers.
  template <class Range>
    requires Integral<range_element_t<const Range>> && (!requires { typename Range::is_axis_list; })
  constexpr AxisList(const Range& values) : AxisList() {
    for (const Integer value : values) push_back(value.value);
  }

  /// The number of axes.
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const std::int64_t* data() const { return values_; }
  [[nodiscard]] constexpr const_iterator begin() const { return values_; }
  [[nodiscard]] constexpr const_iterator end() const { return values_ + size_; }
  constexpr iterator begin() { return values_; }
  constexpr iterator end() { return values_ + size_; }
  [[nodiscard]] constexpr std::int64_t front() const { return (*this)[0]; }
  [[nodiscard]] constexpr std::int64_t back() const { return (*this)[-1]; }

  /// A negative position counts from the end. Throws IndexError if there is no such entry.
  constexpr const std::int64_t& operator[](Integral auto axis) const { return values_[resolve(axis)]; }
  constexpr std::int64_t& operator[](Integral auto axis) { return values_[resolve(axis)]; }

  constexpr void push_back(std::int64_t value) {
    if (size_ == max_rank) throw_rank_limit();
    values_[size_++] = value;
  }

  friend constexpr bool operator==(const Self& a, const Self& b) {
    if (a.size() != b.size()) return false;
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

  using is_axis_list = void;

 private:
  template <Integral I>
  [[nodiscard]] constexpr std::size_t resolve(I axis) const {
    auto position = static_cast<std::size_t>(axis);
    if constexpr (std::is_signed_v<I>) position += axis < 0 ? size_ : 0;
    if (position >= size_) throw_no_such_entry(values_, size_, static_cast<std::int64_t>(axis));
    return position;
  }

  static constexpr std::size_t usual_rank = 4;

  std::size_t size_ = 0;
  std::int64_t values_[max_rank];  ///< Those past both the size and the usual rank have no value.
};

std::string format_tuple(const std::int64_t* values, std::size_t count);
std::ostream& print_tuple(std::ostream& out, const std::int64_t* values, std::size_t count);

}  // namespace detail

/// The extent of each axis.
class Shape : public detail::AxisList<Shape> {
 public:
  using AxisList::AxisList;
  constexpr Shape() {}  // NOLINT(modernize-use-equals-default): with `= default`, braces would zero all the room.

  /// The product of the extents from `axis` on, and of those before it. `axis` may also be the rank.
  [[nodiscard]] std::int64_t size_from(detail::Integer axis) const;
  [[nodiscard]] std::int64_t size_to(detail::Integer axis) const;
};

/// A position along each axis.
using Coordinates = Shape;

/// An element's row-major position from its coordinates, and back. As in NumPy, a negative index is out of range.
std::int64_t ravel_index(const Coordinates& index, const Shape& shape);
Coordinates unravel_index(detail::Integer position, const Shape& shape);

/// The step between neighbours along each axis, in elements.
class Strides : public detail::AxisList<Strides> {
 public:
  using AxisList::AxisList;
  constexpr Strides() {}  // NOLINT(modernize-use-equals-default): with `= default`, braces would zero all the room.
};

/// Strides in bytes, for `wrap`. Always spelled out, so that plain braces mean elements.
class ByteStrides {
 public:
  explicit ByteStrides(std::initializer_list<detail::Integer> strides) : bytes(strides) {}
  explicit ByteStrides(const Strides& strides) : bytes(strides) {}
  Strides bytes;
};

/// A list of axes. Negative ones count from the end.
class Axes : public detail::AxisList<Axes> {
 public:
  using AxisList::AxisList;
  constexpr Axes() {}  // NOLINT(modernize-use-equals-default): with `= default`, braces would zero all the room.
};

/// As Python writes a tuple: "(2, 3)", "(5,)" or "()".
template <class Self>
std::string to_string(const detail::AxisList<Self>& list) {
  return detail::format_tuple(list.data(), list.size());
}

namespace detail {

/// Throws ShapeError, which names `caller`, for a negative extent or a product that overflows 63 bits.
std::int64_t element_count(const char* caller, const Shape& shape);

template <class Self>
std::ostream& operator<<(std::ostream& out, const AxisList<Self>& list) {
  return print_tuple(out, list.data(), list.size());
}

}  // namespace detail

}  // namespace weft
