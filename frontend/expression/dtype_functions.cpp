#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <weft/dtype_functions.hpp>
#include <weft/error.hpp>

namespace weft {
namespace detail {
namespace {

template <class Predicate>
std::uint32_t dtypes_where(Predicate holds) {
  std::uint32_t members = 0;
  for (std::size_t code = 0; code < std::size(dtype_table); ++code) {
    if (holds(static_cast<DType>(code))) members |= 1U << code;
  }
  return members;
}

struct NamedKind {
  std::string_view name;
  bool (*holds)(DType);
};

constexpr NamedKind named_kinds[] = {
    {"bool", [](DType dtype) { return dtype == DType::Bool; }},
    {"signed integer", [](DType dtype) { return is_integer(dtype) && is_signed(dtype); }},
    {"unsigned integer", [](DType dtype) { return is_integer(dtype) && !is_signed(dtype); }},
    {"integral", is_integer},
    {"real floating", is_float},
    {"complex floating", is_complex},
    {"numeric", [](DType dtype) { return dtype != DType::Bool; }},
};

std::uint32_t dtypes_named(std::string_view name) {
  const NamedKind* const found = std::ranges::find(named_kinds, name, &NamedKind::name);
  if (found == std::end(named_kinds)) throw TypeError(fmt::format("isdtype: \"{}\" is not a kind of dtype", name));
  return dtypes_where(found->holds);
}

}  // namespace

KindName::KindName(DType dtype) : members_(1U << static_cast<int>(dtype)) {}
KindName::KindName(Kind kind) : members_(dtypes_where([kind](DType dtype) { return kind_of(dtype) == kind; })) {}
KindName::KindName(std::string_view name) : members_(dtypes_named(name)) {}

}  // namespace detail

bool isdtype(DType dtype, std::initializer_list<detail::KindName> kinds) {
  return std::ranges::any_of(kinds, [dtype](detail::KindName kind) { return kind.has(dtype); });
}

FloatInfo finfo(detail::Typed type) {
  const DType dtype = real_dtype(type.dtype);
  if (!is_float(dtype)) throw TypeError(fmt::format("finfo: {} is not a floating-point dtype", name_of(dtype)));
  return visit_real_dtype(dtype, [dtype]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const auto wide = [](T value) { return static_cast<double>(value); };
    return FloatInfo{.bits = 8 * size_of(dtype),
                     .eps = wide(Limits::epsilon()),
                     .max = wide(Limits::max()),
                     .min = wide(Limits::lowest()),
                     .smallest_normal = wide(Limits::min()),
                     .smallest_subnormal = wide(Limits::denorm_min()),
                     .dtype = dtype};
  });
}

IntegerInfo iinfo(detail::Typed type) {
  const DType dtype = type.dtype;
  if (!is_integer(dtype)) throw TypeError(fmt::format("iinfo: {} is not an integer dtype", name_of(dtype)));
  return {.bits = 8 * size_of(dtype),
          .max = detail::highest_integer(dtype),
          .min = detail::lowest_integer(dtype),
          .dtype = dtype};
}

}  // namespace weft
