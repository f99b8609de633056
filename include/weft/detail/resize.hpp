#pragma once

// Changes to a tensor's shape and capacity. One that throws leaves the tensor as it was.

#include <cstdint>

#include <weft/detail/argument.hpp>

namespace weft::detail {

/// In elements.
std::int64_t capacity_of(const Node& tensor);
void resize(NodeRef& tensor, const Shape& shape);
void reserve(NodeRef& tensor, const Shape& shape);
void shrink_to_fit(NodeRef& tensor);
void extend(NodeRef& tensor, const Argument& rows, Site site);
void extend_with_zeros(NodeRef& tensor, std::int64_t rows);
void shrink(NodeRef& tensor, std::int64_t rows);
void clear(NodeRef& tensor);

/// Throws ShapeError for a vector, on which `extend(count)` would look like appending a value.
void require_count_of_rows(const Shape& shape, std::int64_t count);

/// The shapes that those leave. They throw ShapeError if there is none.
Shape extended_shape(const Shape& shape, const Shape& rows);
Shape lengthened_shape(const Shape& shape, std::int64_t rows);
Shape shrunk_shape(const Shape& shape, std::int64_t rows);
Shape cleared_shape(const Shape& shape);

/// Whether no view or expression can see the tensor's elements.
bool is_unshared(const Node& tensor);

/// A number that is drawn when it is first asked for. It follows a move, and a copy has its own.
class Identity {
 public:
  Identity() = default;
  Identity(Identity&& other) noexcept : number_(other.number_) { other.number_ = 0; }
  Identity& operator=(Identity&& other) noexcept {
    const std::uint64_t number = other.number_;
    other.number_ = 0;
    number_ = number;
    return *this;
  }
  ~Identity() = default;

  [[nodiscard]] std::uint64_t number() const;

 private:
  mutable std::uint64_t number_ = 0;
};

}  // namespace weft::detail
