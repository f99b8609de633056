#pragma once

#include <compare>
#include <cstdint>
#include <string>  // The lightest header that declares the iterator tags.
#include <type_traits>

#include <weft/detail/node.hpp>

namespace weft::detail {

/// The offset of the element at a row-major position.
[[gnu::pure]] std::int64_t offset_at(const Layout& layout, std::int64_t position) noexcept;

/// Walks a view in logical order. It is valid while the view lives. For a contiguous view it is a pointer and a count,
/// behind a test that a compiler can move out of a loop, which it can then vectorise.
template <class T>
class StridedIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::int64_t;
  using pointer = T*;
  using reference = T&;

  StridedIterator() = default;
  StridedIterator(T* first, const Layout* layout, std::int64_t position)
      : first_(first), layout_(layout), is_contiguous_(layout->is_contiguous) {
    seek(position);
  }

  T& operator*() const { return first_[is_contiguous_ ? position_ : offset_]; }
  T* operator->() const { return &**this; }
  T& operator[](std::int64_t steps) const { return *(*this + steps); }

  StridedIterator& operator++() {
    ++position_;
    if (is_contiguous_) return *this;
    if (position_ < row_end_) {
      offset_ += step_;
    } else {
      seek(position_);
    }
    return *this;
  }
  StridedIterator& operator--() { return *this -= 1; }
  StridedIterator operator++(int) {
    const StridedIterator before = *this;
    ++*this;
    return before;
  }
  StridedIterator operator--(int) {
    const StridedIterator before = *this;
    --*this;
    return before;
  }
  StridedIterator& operator+=(std::int64_t steps) {
    seek(position_ + steps);
    return *this;
  }
  StridedIterator& operator-=(std::int64_t steps) { return *this += -steps; }

  friend StridedIterator operator+(StridedIterator it, std::int64_t steps) { return it += steps; }
  friend StridedIterator operator+(std::int64_t steps, StridedIterator it) { return it += steps; }
  friend StridedIterator operator-(StridedIterator it, std::int64_t steps) { return it -= steps; }
  friend std::int64_t operator-(const StridedIterator& a, const StridedIterator& b) {
    return a.position_ - b.position_;
  }
  friend bool operator==(const StridedIterator& a, const StridedIterator& b) { return a.position_ == b.position_; }
  friend auto operator<=>(const StridedIterator& a, const StridedIterator& b) { return a.position_ <=> b.position_; }

 private:
  void seek(std::int64_t position) {
    position_ = position;
    offset_ = row_end_ = 0;
    if (is_contiguous_ || position < 0 || position >= layout_->size) return;
    const std::size_t last = layout_->shape.size() - 1;
    const std::int64_t row = layout_->shape.data()[last];
    step_ = layout_->strides.data()[last];
    offset_ = offset_at(*layout_, position);
    row_end_ = position - position % row + row;
  }

  T* first_ = nullptr;
  const Layout* layout_ = nullptr;
  bool is_contiguous_ = true;
  std::int64_t position_ = 0;
  std::int64_t offset_ = 0, step_ = 0, row_end_ = 0;
};

}  // namespace weft::detail
