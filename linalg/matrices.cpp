#include "linalg/matrices.hpp"

#include <fmt/format.h>

namespace weft::linalg {

Matrices::Matrices(const char* caller, const detail::Argument& x, DType dtype) : values(to_node(x, dtype)) {
  const Shape& shape = x.layout->shape;
  if (shape.size() < 2) throw ShapeError(fmt::format("{}: shape {} has fewer than two axes", caller, to_string(shape)));
  batch = std::span(shape).first(shape.size() - 2);
  rows = shape[-2];
  columns = shape[-1];
  if (rows > INT32_MAX / std::max<std::int64_t>(columns, 1))
    throw ShapeError(
        fmt::format("{}: a matrix of shape {} has more elements than LAPACK's 2^31 - 1", caller, to_string(shape)));
}

Matrices Matrices::square(const char* caller, const detail::Argument& x) {
  Matrices matrices(caller, x);
  if (matrices.rows == matrices.columns) return matrices;
  throw ShapeError(fmt::format("{}: the matrices of shape {} are not square", caller, to_string(x.layout->shape)));
}

AnyLazy Matrices::filled(double value, DType dtype, const Shape& row) const {
  Shape shape = batch;
  for (const std::int64_t extent : row) shape.push_back(extent);
  return detail::filled_with(value, dtype, shape);
}

AnyLazy Matrices::identity(std::int64_t row_count, std::int64_t column_count) const {
  return filled(0, values.dtype(), {row_count, column_count}) + eye<bool>(row_count, column_count);
}

RightSides::RightSides(const char* caller, const Matrices& a, const detail::Argument& b)
    : Matrices(caller, b.layout->shape.size() == 1 ? detail::insert_axes(b, 1) : to_node(b), a.values.dtype()),
      is_vector(b.layout->shape.size() == 1) {
  if (rows != a.rows) {
    const bool looks_like_vectors =
        !is_vector && columns == a.rows && b.layout->shape.size() + 1 == extents_of(a.values).size();
    throw ShapeError(fmt::format("{}: a has shape {} and b {}, which differ in their rows{}", caller,
                                 to_string(extents_of(a.values)), to_string(b.layout->shape),
                                 looks_like_vectors ? "; for a batch of vectors, pass b(ellipsis, newaxis)" : ""));
  }
  batch = runtime::broadcast_shapes(caller, a.batch, batch);
}

}  // namespace weft::linalg
