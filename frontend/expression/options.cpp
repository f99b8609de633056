#include <fmt/format.h>

#include <weft/detail/options.hpp>
#include <weft/detail/reals.hpp>
#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "core/storage/node.hpp"
#include "frontend/expression/compose.hpp"

namespace weft::detail {

CountOrList::CountOrList(std::initializer_list<Offset> list) {
  std::int64_t* next = make_room(list.size());
  for (const Offset value : list) *next++ = value.value;
}

std::int64_t* CountOrList::make_room(std::size_t count) {
  array_ = allocate(DType::Int64, count);
  return static_cast<std::int64_t*>(runtime::data_of(*array_));
}

NodeRef CountOrList::read(const char* caller) const {
  if (!is_integer(array_->dtype)) {
    throw TypeError(fmt::format("{}: expected an array of integers, got {}", caller, name_of(array_->dtype)));
  }
  if (array_->layout->shape.size() > 1) {
    throw ShapeError(
        fmt::format("{}: expected a vector of integers, got shape {}", caller, to_string(array_->layout->shape)));
  }
  const bool is_ready = runtime::is_stored(*array_) && array_->dtype == DType::Int64 && array_->layout->is_contiguous;
  return is_ready ? array_ : evaluate_as(DType::Int64, array_, site_);
}

NodeRef Filler::as(DType dtype, const char* caller) const {
  if (array_.get() == nullptr) return to_node(Argument(dtype, number_, caller));
  require_assignable(array_->dtype, dtype, caller);
  return convert(array_, dtype);
}

NodeRef Reals::literal_list(std::initializer_list<Number> list) {
  NodeRef stored = allocate(DType::Float64, list.size());
  auto* next = static_cast<double*>(data_of(*stored));
  for (const Number number : list) {
    if (is_complex(number.dtype)) throw TypeError("a list in braces takes real numbers; make a Tensor of complex ones");
    *next++ = static_cast<double>(exact(number));
  }
  return as_literal(std::move(stored));
}

}  // namespace weft::detail
