// The run-time forms of the checks that are compile errors where dtypes are known.

#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/reduction.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/expression/compose.hpp"

namespace weft::detail {

void require_assignable(DType from, DType to, const char* caller) {
  if (can_assign(from, to)) return;
  throw TypeError(fmt::format("{}: {} does not convert to {}; use astype", caller, name_of(from), name_of(to)));
}

Argument Source<Dynamic>::for_target(DType target) const {
  require_assignable(dtype(), target);
  return is_scalar() ? Argument(target, number, "assign") : Argument(static_cast<const Argument&>(*this));
}

double read_real_item(const Argument& source, Site site) {
  const runtime::StandardFloatMode mode;
  const DType dtype = source.dtype();
  if (is_complex(dtype)) throw TypeError(fmt::format("item: {} does not fit a double; use item<T>", name_of(dtype)));
  const long double value = visit_real_dtype(dtype, [&]<class T>(T element) {
    read_item(source, &element, site);
    return exact(element);
  });
  if (is_integer(dtype) && static_cast<double>(value) != value) {
    throw TypeError(fmt::format("item: the {} {:.0f} does not fit a double; use item<T>", name_of(dtype), value));
  }
  return static_cast<double>(value);
}

}  // namespace weft::detail
