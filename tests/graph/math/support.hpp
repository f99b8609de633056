#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <sstream>
#include <string>
#include <type_traits>
#include <valarray>
#include <vector>

#include "graph/math/evaluate.hpp"

namespace weft::math::test {

/// Contiguous for bool too, unlike a vector.
template <class T>
using Array = std::valarray<T>;

template <class Result, class T, class... Others>
Array<Result> apply_to(Op op, bool has_fma, const Array<T>& first, const Others&... others) {
  const std::array<const void*, 1 + sizeof...(Others)> operands{&first[0], &others[0]...};
  Array<Result> result(first.size());
  evaluate({op, dtype_of<T>, dtype_of<Result>}, has_fma, operands, &result[0], static_cast<std::int64_t>(first.size()));
  return result;
}

/// An op of single elements, whose result has their type.
template <class T, class... Others>
T apply_once(Op op, bool has_fma, T first, Others... others) {
  return apply_to<T>(op, has_fma, Array<T>{first}, Array<T>{others}...)[0];
}

/// Whether the routines for FMA can run here.
inline bool cpu_has_fma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

inline std::vector<bool> fma_settings() { return cpu_has_fma() ? std::vector{false, true} : std::vector{false}; }

/// Equality that tells the zeros apart, and takes all NaNs as one.
template <class T>
bool is_same_value(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  } else {
    return a == b;
  }
}

/// All of a number's digits, for a failure's message.
template <class T>
std::string describe(T value) {
  std::ostringstream text;
  text.precision(std::numeric_limits<T>::max_digits10);
  text << +value;
  return text.str();
}

template <class T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<T, bool>) {
    return {false, true};
  } else if constexpr (std::is_integral_v<T>) {
    std::vector<T> values{Limits::min(), Limits::min() + 1, Limits::max() - 1, Limits::max()};
    for (const int value : {0, 1, 2, 3, 5, 7, 8, 15, 16, 31, 32, 33, 63, 64, 128, 256, 65536}) {
      values.insert(values.end(), {static_cast<T>(value), static_cast<T>(-value)});
    }
    return values;
  } else {
    std::vector<T> values;
    const auto add = [&](T value) { values.insert(values.end(), {value, -value}); };
    for (const T value : {Limits::denorm_min(), Limits::min(), Limits::epsilon(), std::sqrt(Limits::max()),
                          Limits::max() / 3, Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
      add(value);
    }
    for (const double value :
         {0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 127.5, 255.5, 0x1p24, 0x1p31, 0x1p32, 0x1p63, 0x1p64}) {
      add(static_cast<T>(value));
    }
    // The NaN that `maximum` makes, whose payload can upset arithmetic on an exponent's bits.
    values.push_back(std::bit_cast<T>(std::conditional_t < sizeof(T) == 4, std::int32_t, std::int64_t > {-1}));
    return values;
  }
}

/// Seeded values: a third from all bit patterns, and the rest of more usual sizes.
template <class T>
class Sampler {
 public:
  T operator()() {
    const std::uint64_t bits = engine_();
    const std::uint64_t choice = engine_();
    if constexpr (std::is_same_v<T, bool>) {
      return bits % 2 == 0;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<std::int64_t>(bits) >> (choice % 3 == 0 ? 0 : choice % 64));
    } else {
      using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      if (choice % 3 == 0) return std::bit_cast<T>(static_cast<Bits>(bits));
      const int scale = static_cast<int>(choice % 3 == 1 ? choice % 14 - 3 : choice % 80 - 32);
      return std::ldexp(static_cast<T>(static_cast<std::int64_t>(bits)), scale - 63);
    }
  }

 private:
  std::mt19937_64 engine_{2024};
};

template <class T>
struct Pairs {
  Array<T> x;
  Array<T> y;
};

/// Every pair of `edges`, then `count` seeded pairs.
template <class T>
Pairs<T> sample_pairs(std::size_t count, const std::vector<T>& edges = edge_values<T>()) {
  const std::size_t edge_pairs = edges.size() * edges.size();
  Pairs<T> pairs{Array<T>(edge_pairs + count), Array<T>(edge_pairs + count)};
  Sampler<T> sample;
  for (std::size_t i = 0; i < pairs.x.size(); ++i) {
    pairs.x[i] = i < edge_pairs ? T{edges[i % edges.size()]} : sample();
    pairs.y[i] = i < edge_pairs ? T{edges[i / edges.size()]} : sample();
  }
  return pairs;
}

}  // namespace weft::math::test
