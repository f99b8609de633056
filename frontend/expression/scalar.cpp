// The capture of C++ scalars.

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <weft/detail/argument.hpp>
#include <weft/detail/promotion.hpp>
#include <weft/error.hpp>

#include "core/process/check.hpp"
#include "core/process/float_mode.hpp"
#include "core/storage/layout.hpp"
#include "graph/attributes.hpp"

namespace weft::detail {
namespace {

/// Each thread takes identities from a run of its own, so that capturing needs no atomic update.
std::uint64_t new_identity() {
  constexpr std::uint64_t run = 1 << 20;
  static constinit std::atomic<std::uint64_t> next_run = 0;
  static thread_local std::uint64_t next = 0;
  if (next % run == 0) next = next_run.fetch_add(run, std::memory_order_relaxed);
  return next++;
}

enum class Misfit : std::uint8_t { Throw, Clamp };

template <class T>
[[noreturn, gnu::noinline]] void throw_misfit(T value, DType dtype, std::string_view caller) {
  throw TypeError(fmt::format("{}: the scalar {} does not fit {}", caller, value, name_of(dtype)));
}

float narrow(double value) {
  // Reading the mode takes longer than rounding a normal number with integers.
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t magnitude = bits << 1 >> 1;
  if (constexpr std::uint64_t rebias = 1023 - 127; (magnitude >> 52) - (rebias + 1) < 254) {
    const std::uint64_t rounded = (magnitude - (rebias << 52) + 0x0FFFFFFF + (magnitude >> 29 & 1)) >> 29;
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 63 << 31 | rounded));
  }
  const runtime::StandardFloatMode mode;
  const volatile double wide = value;  // Or the compiler might move the conversion out of the mode's reach.
  const volatile auto narrowed = static_cast<float>(wide);
  return narrowed;
}

template <class To, class From>
To convert(From value, Misfit misfit, std::string_view caller) {
  if constexpr (std::is_same_v<To, float>) {
    return narrow(static_cast<double>(value));
  } else if constexpr (!std::is_integral_v<To>) {
    return static_cast<To>(static_cast<double>(value));  // By way of double, as NumPy takes a Python integer.
  } else {
    if constexpr (std::is_integral_v<From>) {
      constexpr std::int64_t lowest = std::numeric_limits<To>::min();  // NOLINT(bugprone-signed-char-misuse)
      constexpr std::uint64_t highest = std::numeric_limits<To>::max();
      if (std::cmp_greater_equal(value, lowest) && std::cmp_less_equal(value, highest)) return static_cast<To>(value);
      if (misfit == Misfit::Clamp) return value > 0 ? static_cast<To>(highest) : static_cast<To>(lowest);
    }
    throw_misfit(value, dtype_of<To>, caller);
  }
}

[[gnu::flatten]] ScalarValue capture(Number number, DType dtype, Misfit misfit, std::string_view caller) {
  if (is_complex(number.dtype)) {
    runtime::check(!is_complex(dtype), "a complex scalar was captured as one word");
    throw_misfit(fmt::format("({}{:+}j)", std::bit_cast<double>(number.bits), number.imaginary), dtype, caller);
  }
  const std::uint64_t bits = visit_real_dtype(real_dtype(dtype), [=]<class T>(T) {
    return runtime::bits_of(is_float(number.dtype) ? convert<T>(std::bit_cast<double>(number.bits), misfit, caller)
                            : is_signed(number.dtype)
                                ? convert<T>(static_cast<std::int64_t>(number.bits), misfit, caller)
                                : convert<T>(number.bits, misfit, caller));
  });
  return {bits, new_identity()};
}

Number real_part(Number number) { return is_complex(number.dtype) ? std::bit_cast<double>(number.bits) : number; }

template <DType dtype>
constexpr Formula complex_formula{
    Op::Complex, dtype, {&scalar_formula<real_dtype(dtype)>, &scalar_formula<real_dtype(dtype)>}};

const Formula* formula_of_scalar(DType dtype) {
  if (dtype == DType::Complex64) return &complex_formula<DType::Complex64>;
  if (dtype == DType::Complex128) return &complex_formula<DType::Complex128>;
  return visit_real_dtype(dtype, []<class T>(T) { return &scalar_formula<dtype_of<T>>; });
}

}  // namespace

ScalarValue capture_scalar(Number number, DType dtype, Op op) {
  if (dtype == DType::Bool) {  // An op that works in bool tests its operands against zero.
    number =
        is_inexact(number.dtype) ? std::bit_cast<double>(number.bits) != 0 || number.imaginary != 0 : number.bits != 0;
  }
  return capture(number, dtype, info_of(op).rule == TypeRule::Comparison ? Misfit::Clamp : Misfit::Throw, name_of(op));
}

ScalarValue capture_real(std::uint64_t bits, DType dtype) {
  return {dtype == DType::Float64 ? bits : runtime::bits_of(narrow(std::bit_cast<double>(bits))), new_identity()};
}

ScalarValue capture_scalar(Number number, DType dtype, const char* caller) {
  return capture(number, dtype, Misfit::Throw, caller);
}

void store_scalar(Number number, DType dtype, void* element, const char* caller) {
  const Argument scalar(dtype, number, caller);
  const auto size = static_cast<std::size_t>(size_of(real_dtype(dtype)));
  std::memcpy(element, &scalar.slots[0].scalar.bits, size);
  if (is_complex(dtype)) std::memcpy(static_cast<std::byte*>(element) + size, &scalar.slots[1].scalar.bits, size);
}

NodeRef capture_complex(Number number, DType dtype) { return to_node(Argument(dtype, number, "make_complex")); }

Argument::Argument(DType dtype, ScalarValue value)
    : formula(formula_of_scalar(dtype)), layout(&runtime::scalar_layout) {
  slots[0].scalar = value;
  if (is_complex(dtype)) slots[1].scalar = {0, new_identity()};
}

Argument::Argument(DType dtype, Number number, const char* caller)
    : Argument(dtype, capture_scalar(is_complex(dtype) ? real_part(number) : number, dtype, caller)) {
  if (is_complex(dtype)) slots[1].scalar = capture_scalar(number.imaginary, dtype, caller);
}

bool Argument::is_scalar() const { return formula != nullptr && formula == formula_of_scalar(formula->dtype()); }

[[gnu::noinline]] void throw_not_visited(DType dtype) {
  throw TypeError(
      fmt::format("visit_dtype: {} is not among the dtypes that it visits; use visit_any_dtype", name_of(dtype)));
}

}  // namespace weft::detail
