#pragma once

// Parameters that take several forms.

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <weft/detail/argument.hpp>
#include <weft/shape.hpp>

namespace weft::detail {

/// One integer, or a list of any length: braces, a standard container, or an array, which is read at once.
class CountOrList {
 public:
  template <Integral I>
  CountOrList(I count) : CountOrList({Offset(Integer(count).value)}) {
    is_list_ = false;
  }
  CountOrList(std::initializer_list<Offset> list);
  template <class Range>
    requires(!Expression<Range> && Integral<range_element_t<const Range>>)
  CountOrList(const Range& list) {
    std::int64_t* next = make_room(std::size(list));
    for (const Offset value : list) *next++ = value.value;
  }
  template <Expression X>
  CountOrList(const X& array, Site caller = Site::current())
      : array_(to_node(array)), site_(caller), is_list_(array.ndim() > 0) {}

  [[nodiscard]] bool is_list() const { return is_list_; }
  /// The integers, contiguous, as int64 and on an array's own device. Throws, in the name of `caller`, unless an array
  /// is of integers and has one axis at most.
  [[nodiscard]] NodeRef read(const char* caller) const;

 private:
  std::int64_t* make_room(std::size_t count);

  NodeRef array_;
  Site site_;
  bool is_list_ = true;
};

/// A scalar or an array that is set beside the elements of another, and takes its dtype by the rule of assignment.
class Filler {
 public:
  template <Scalar X>
  explicit Filler(X scalar) : number_(scalar) {}
  template <Expression X>
  explicit Filler(const X& array) : array_(to_node(array)) {}

  /// Throws TypeError, which names `caller`, if it does not convert.
  [[nodiscard]] NodeRef as(DType dtype, const char* caller) const;

 private:
  NodeRef array_;
  Number number_ = false;
};

}  // namespace weft::detail
