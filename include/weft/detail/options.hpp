#pragma once

// Parameters that take several forms.

#include <cstdint>
#include <initializer_list>
#include <vector>

#include <weft/detail/argument.hpp>
#include <weft/shape.hpp>

namespace weft::detail {

/// One integer, or a list of any length: braces, a standard container, or an array, which is read at once.
class CountOrList {
 public:
  template <Integral I>
  CountOrList(I count) : values_{Integer(count).value}, is_list_(false) {}
  CountOrList(std::initializer_list<Integer> list) { append(list); }
  template <class Range>
    requires(!Expression<Range> && Integral<range_element_t<const Range>>)
  CountOrList(const Range& list) {
    append(list);
  }
  template <Expression X>
  CountOrList(const X& array, Site caller = Site::current())
      : array_(to_node(array)), site_(caller), is_list_(array.ndim() > 0) {}

  [[nodiscard]] bool is_list() const { return is_list_; }
  /// Throws, in the name of `caller`, unless the array is of integers and has one axis at most.
  [[nodiscard]] std::vector<std::int64_t> read(const char* caller) const;

 private:
  template <class Range>
  void append(const Range& list) {
    for (const Integer value : list) values_.push_back(value.value);
  }

  std::vector<std::int64_t> values_;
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
