#include "graph/math/library.hpp"

#include <cmath>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <type_traits>

namespace {
template <class T>
using Unary = T(T);
template <class T>
using Binary = T(T, T);
}  // namespace

// Only the cinz_ (no FMA) and finz_ (FMA) forms give the same bits at every vector width. sleef.h hides the second kind
// from code built for CPUs without FMA, as this is.
#define WEFT_DECLARE(routine, name, accuracy, Operands)                                                \
  Operands<float> Sleef_cinz_##name##f1_##accuracy##purec, Sleef_finz_##name##f1_##accuracy##purecfma; \
  Operands<double> Sleef_cinz_##name##d1_##accuracy##purec, Sleef_finz_##name##d1_##accuracy##purecfma;
extern "C" {
WEFT_SLEEF_ROUTINES(WEFT_DECLARE)
}

namespace weft::math {
namespace {

template <class T>
struct ScalarForms {
  T (*without_fma)(T, T);
  T (*with_fma)(T, T);
};

struct RoutineInfo {
  std::string_view name;
  std::string_view accuracy;  ///< SLEEF's bound in tenths of an ULP, as its names spell it. Empty for the C library.
  ScalarForms<float> float32;
  ScalarForms<double> float64;
};

template <class T, auto function>
T with_two_operands(T x, [[maybe_unused]] T y) {
  if constexpr (std::is_invocable_v<decltype(function), T>) {
    return function(x);
  } else {
    return function(x, y);
  }
}

// SLEEF's own fmod overflows for large quotients. The C library's is exact, so it is the same everywhere.
template <class T>
T libm_fmod(T x, T y) {
  return std::fmod(x, y);
}

// clang-format off
#define WEFT_FORMS(T, stem) \
  {with_two_operands<T, Sleef_cinz_##stem##purec>, with_two_operands<T, Sleef_finz_##stem##purecfma>}
#define WEFT_ROW(routine, name, accuracy, Operands) \
  {#name, #accuracy, WEFT_FORMS(float, name##f1_##accuracy), WEFT_FORMS(double, name##d1_##accuracy)},

constexpr RoutineInfo routine_table[] = {
    WEFT_SLEEF_ROUTINES(WEFT_ROW)
    {"fmod", "", {libm_fmod<float>, libm_fmod<float>}, {libm_fmod<double>, libm_fmod<double>}},
};
// clang-format on

const RoutineInfo& info_of(Routine routine) { return routine_table[static_cast<std::size_t>(routine)]; }

}  // namespace

Symbol symbol_of(Routine routine, DType dtype, const runtime::Target& target) {
  constexpr std::string_view suffixes[] = {"sse4", "avx2", "avx512f", "advsimd"};
  const RoutineInfo& info = info_of(routine);
  const bool is_single = dtype == DType::Float32;
  if (info.accuracy.empty()) return {std::string(info.name) + (is_single ? "f" : ""), 1};

  const int lanes = target.vector_bytes() / size_of(dtype);
  std::string name = target.has_fma() ? "Sleef_finz_" : "Sleef_cinz_";
  name.append(info.name).append(is_single ? "f" : "d").append(std::to_string(lanes)).append("_").append(info.accuracy);
  name.append(suffixes[static_cast<std::size_t>(target.isa)]);
  return {name, lanes};
}

float call_routine(Routine routine, bool has_fma, float x, float y) {
  const auto& forms = info_of(routine).float32;
  return has_fma ? forms.with_fma(x, y) : forms.without_fma(x, y);
}

double call_routine(Routine routine, bool has_fma, double x, double y) {
  const auto& forms = info_of(routine).float64;
  return has_fma ? forms.with_fma(x, y) : forms.without_fma(x, y);
}

}  // namespace weft::math
