#pragma once

// The little language in which differential.py asks for results. A line is one nested call, such as
// `sum(add($a3, -1.5), [0, 2], keepdims)`, where `$a3` is the array in a3.npy. Dtypes are run-time values throughout,
// so that the driver need not instantiate a template for each.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <weft/weft.hpp>

namespace weft::script {

/// A string is a bare word, or text that a function returned. `Axes` is any list of integers.
using Value = std::variant<detail::NodeRef, detail::Number, Axes, Slice, std::string>;
using Values = std::vector<Value>;
using Functions = std::map<std::string, std::function<Value(const Values&)>, std::less<>>;

/// Builds the line's expression, and leaves it unevaluated.
Value run(std::string_view line, const Functions& functions);

/// Every operation, for any dtype.
void add_dynamic_functions(Functions& functions);
/// The templates that users call, each for one dtype, as `weft::NAME`.
void add_public_functions(Functions& functions);

inline const detail::NodeRef& node(const Value& value) { return std::get<detail::NodeRef>(value); }
inline const std::string& word(const Value& value) { return std::get<std::string>(value); }
inline const Axes& list(const Value& value) { return std::get<Axes>(value); }
inline detail::Number number(const Value& value) { return std::get<detail::Number>(value); }
inline std::int64_t integer(const Value& value) { return static_cast<std::int64_t>(number(value).bits); }

}  // namespace weft::script
