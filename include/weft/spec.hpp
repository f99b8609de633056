#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>  // Declares std::hash.

#include <weft/dtype.hpp>
#include <weft/shape.hpp>

namespace weft {

/// A dtype and a shape, with no data. An extent of -1 is one that is not known yet.
class Spec {
 public:
  /// Throws ShapeError for an extent below -1.
  Spec(DType dtype, const Shape& shape);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] int ndim() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] std::size_t hash() const;

  friend bool operator==(const Spec&, const Spec&) = default;

 private:
  DType dtype_;
  Shape shape_;
};

/// As "float32 (-1, 768)".
std::string to_string(const Spec& spec);
std::ostream& operator<<(std::ostream& out, const Spec& spec);

/// A Spec whose dtype is known at compile time too.
template <Element T>
class SpecOf : public Spec {
 public:
  explicit SpecOf(const Shape& shape) : Spec(dtype_of<T>, shape) {}
};

template <Element T>
SpecOf<T> spec(const Shape& shape) {
  return SpecOf<T>(shape);
}

}  // namespace weft

template <>
struct std::hash<weft::Spec> {
  std::size_t operator()(const weft::Spec& spec) const { return spec.hash(); }
};

template <class T>
struct std::hash<weft::SpecOf<T>> : std::hash<weft::Spec> {};
