#include <algorithm>
#include <ostream>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/spec.hpp>

#include "runtime/storage/layout.hpp"

namespace weft {

Spec::Spec(DType dtype, const Shape& shape) : dtype_(dtype), shape_(shape) {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < -1; })) {
    throw ShapeError(fmt::format("spec: shape {} has a negative extent other than -1", to_string(shape)));
  }
}

std::size_t Spec::hash() const {
  std::uint64_t hash = runtime::mix(shape_.size() + 1, static_cast<std::uint64_t>(dtype_) << 8);
  for (const std::int64_t extent : shape_) hash = runtime::mix(hash, static_cast<std::uint64_t>(extent));
  return hash;
}

std::string to_string(const Spec& spec) { return fmt::format("{} {}", name_of(spec.dtype()), to_string(spec.shape())); }

std::ostream& operator<<(std::ostream& out, const Spec& spec) { return out << to_string(spec); }

}  // namespace weft
