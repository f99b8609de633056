#include "frontend/io/conversion.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include <weft/detail/promotion.hpp>
#include <weft/error.hpp>

#include "core/files/file.hpp"
#include "core/storage/node.hpp"

namespace weft::io {
namespace {

using detail::Node;
using detail::NodeRef;

void check_fit(const Node& integers, DType dtype, std::string_view path) {
  const std::int64_t lowest = detail::lowest_integer(dtype);
  const std::uint64_t highest = detail::highest_integer(dtype);
  if (lowest <= detail::lowest_integer(integers.dtype) && detail::highest_integer(integers.dtype) <= highest) return;
  visit_dtype(integers.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      for (const T value : std::span(static_cast<const T*>(runtime::data_of(integers)), integers.layout->size)) {
        if (std::cmp_greater_equal(value, lowest) && std::cmp_less_equal(value, highest)) continue;
        throw TypeError(fmt::format(
            "load: '{}' holds the {} value {}, which does not fit {}; load a wider type, and convert with astype<T> if "
            "it should wrap around",
            printable(path), name_of(integers.dtype), +value, name_of(dtype)));
      }
    }
  });
}

/// Runs no kernel, so that a program without LLVM needs none recorded to load float16 as float.
NodeRef widen_float16(const Node& halves) {
  NodeRef floats = detail::allocate(DType::Float32, halves.layout->shape);
  std::copy_n(static_cast<const float16*>(runtime::data_of(halves)), halves.layout->size,
              static_cast<float*>(runtime::data_of(*floats)));
  return floats;
}

}  // namespace

DType choose_dtype(DType stored, const DType* requested, std::string_view path) {
  if (requested == nullptr) return stored;
  if (can_assign(stored, *requested)) return *requested;
  throw TypeError(fmt::format("load: '{}' holds {}, which does not convert to {}; convert with astype<T> after loading",
                              printable(path), name_of(stored), name_of(*requested)));
}

NodeRef ready_to_convert(NodeRef elements, DType dtype, std::string_view path) {
  if (is_integer(elements->dtype) && is_integer(dtype)) check_fit(*elements, dtype, path);
  if (elements->dtype == DType::Float16 && dtype != DType::Float16) return widen_float16(*elements);
  return elements;
}

NodeRef converted(NodeRef elements, DType dtype, std::string_view path, detail::Site site) {
  const NodeRef ready = ready_to_convert(std::move(elements), dtype, path);
  return ready->dtype == dtype ? ready : detail::evaluate_as(dtype, ready, site);
}

}  // namespace weft::io
