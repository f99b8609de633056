#include <fmt/format.h>

#include <weft/detail/options.hpp>
#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "runtime/expression/compose.hpp"
#include "runtime/storage/node.hpp"

namespace weft::detail {

std::vector<std::int64_t> CountOrList::read(const char* caller) const {
  if (array_.get() == nullptr) return values_;
  if (!is_integer(array_->dtype)) {
    throw TypeError(fmt::format("{}: expected an array of integers, got {}", caller, name_of(array_->dtype)));
  }
  if (array_->layout->shape.size() > 1) {
    throw ShapeError(
        fmt::format("{}: expected a vector of integers, got shape {}", caller, to_string(array_->layout->shape)));
  }
  const NodeRef stored = evaluate_as(DType::Int64, array_, site_);
  const auto* const first = static_cast<const std::int64_t*>(runtime::data_of(*stored));
  return {first, first + stored->layout->size};
}

NodeRef Filler::as(DType dtype, const char* caller) const {
  if (array_.get() == nullptr) return to_node(Argument(dtype, number_, caller));
  require_assignable(array_->dtype, dtype, caller);
  return convert(array_, dtype);
}

}  // namespace weft::detail
