#pragma once

// From the elements in a file to a stored node, whatever the format around them.

#include <cstdint>
#include <string_view>

#include <weft/detail/node.hpp>

#include "core/files/reader.hpp"
#include "frontend/io/float8.hpp"

namespace weft::io {

/// How elements lie in a file.
struct Encoding {
  DType dtype = DType::Bool;
  bool is_swapped = false;               ///< The byte order is not this CPU's.
  const Float8Values* float8 = nullptr;  ///< If set, each element is one byte, which stands for one of these floats.
};

/// The size of the elements that a header describes. Throws an IoError about `path` if it overflows.
[[nodiscard]] std::int64_t bytes_claimed(DType dtype, const Shape& shape, std::string_view path);

/// Row-major elements, which the caller has checked are all there. If they can be used where they are mapped, the node
/// shares the mapping and the reader does not advance.
[[nodiscard]] detail::NodeRef read_elements(Reader& reader, Encoding encoding, const Shape& shape);

}  // namespace weft::io
