#pragma once

// From the dtype in a file to the one that load<T> asks for. `path` is for messages.

#include <string_view>

#include <weft/detail/runtime.hpp>

namespace weft::io {

/// `*requested`, or the stored dtype if that is null. Throws TypeError where assignment would not convert.
[[nodiscard]] DType choose_dtype(DType stored, const DType* requested, std::string_view path);

/// Row-major elements as they are to be converted to `dtype`. Throws TypeError if an integer does not fit.
[[nodiscard]] detail::NodeRef ready_to_convert(detail::NodeRef elements, DType dtype, std::string_view path);

/// The same elements in that dtype.
[[nodiscard]] detail::NodeRef converted(detail::NodeRef elements, DType dtype, std::string_view path,
                                        detail::Site site);

}  // namespace weft::io
