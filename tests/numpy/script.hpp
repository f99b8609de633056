#pragma once

// The little language in which differential.py asks for results. A line is one nested call, such as
// `sum(add($a3, -1.5), [0, 2], keepdims)`, where `$a3` is the array in a3.npy. Dtypes are run-time values throughout,
// so that the driver need not instantiate a template for each.

#include <bit>
#include <complex>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <weft/weft.hpp>

namespace weft::script {

using AnyMasked = decltype(masked(AnyLazy(), true));
using Arrays = std::vector<AnyLazy>;

/// A string is a bare word, text in single quotes, or text that a function returned. `Axes` is any list of integers.
using Value = std::variant<detail::NodeRef, AnyMasked, Arrays, detail::Number, Axes, Slice, detail::Mesh, std::string>;
using Values = std::vector<Value>;
using Functions = std::map<std::string, std::function<Value(const Values&)>, std::less<>>;

/// Builds the line's expression, and leaves it unevaluated.
Value run(std::string_view line, const Functions& functions);

/// Elementwise ops, reductions, new arrays, dtypes and files, for any dtype.
void add_dynamic_functions(Functions& functions);
/// Shapes, scans and contractions, for any dtype.
void add_shape_functions(Functions& functions);
/// Convolutions, pools and resampling, for any dtype.
void add_window_functions(Functions& functions);
/// Indexing, sorting and masks, for any dtype.
void add_index_functions(Functions& functions);
/// Statistics, sets and samples, and weft::linalg and weft::fft where they are built.
void add_science_functions(Functions& functions);
/// `vjp` and `detach`, for any dtype.
void add_gradient_functions(Functions& functions);
/// The templates that users call, each for one dtype, as `weft::NAME`.
void add_public_functions(Functions& functions);

template <class Alternative>
bool holds(const Value& value) {
  return std::holds_alternative<Alternative>(value);
}

inline const detail::NodeRef& node(const Value& value) { return std::get<detail::NodeRef>(value); }
inline AnyLazy array(const Value& value) { return AnyLazy(node(value)); }
inline const Arrays& arrays(const Value& value) { return std::get<Arrays>(value); }
inline AnyMasked masked_array(const Value& value) {
  return holds<AnyMasked>(value) ? std::get<AnyMasked>(value) : AnyMasked(array(value));
}
inline const std::string& word(const Value& value) { return std::get<std::string>(value); }
inline const Axes& list(const Value& value) { return std::get<Axes>(value); }
inline Shape shape(const Value& value) { return std::vector(list(value).begin(), list(value).end()); }
inline detail::Number number(const Value& value) { return std::get<detail::Number>(value); }
inline std::int64_t integer(const Value& value) { return static_cast<std::int64_t>(number(value).bits); }
inline double real_number(const Value& value) { return std::bit_cast<double>(number(value).bits); }
inline bool flag(const Value& value) { return integer(value) != 0; }
/// An integer, or `_`.
inline detail::Bound bound(const Value& value) {
  return holds<detail::Number>(value) ? detail::Bound(integer(value)) : none;
}
DType dtype(const Value& value);

/// Whether argument `i` is there, and is not `_`.
inline bool is_given(const Values& v, std::size_t i) {
  return i < v.size() && !(holds<std::string>(v[i]) && word(v[i]) == "_");
}

/// What a function of weft returned, as a value.
template <class Result>
Value to_value(const Result& result) {
  if constexpr (detail::MaskedOperand<Result>) {
    return AnyMasked(result);
  } else if constexpr (Expression<Result>) {
    return detail::to_node(result);
  } else if constexpr (detail::ExpressionRange<Result>) {
    return Arrays(result.begin(), result.end());
  } else {
    return result;
  }
}

template <class Function>
Value call_masked_or_not(const Value& operand, Function function) {
  return holds<AnyMasked>(operand) ? to_value(function(masked_array(operand))) : to_value(function(array(operand)));
}

}  // namespace weft::script

/// An entry of `Functions`, whose result is an expression in the arguments `v`.
#define FUNCTION(name, ...) {#name, [](const Values& v) { return to_value(__VA_ARGS__); }}

/// The same, with the first argument, which may be masked, as `x`.
#define MASKED_OR_NOT(name, ...) FUNCTION(name, call_masked_or_not(v.at(0), [&](const auto& x) { return __VA_ARGS__; }))
