#pragma once

#include <optional>
#include <string>

namespace weft::jit {

/// Bytes that change with every build of libweft, libweft-runtime or LLVM, or nothing if one cannot be identified.
[[nodiscard]] std::optional<std::string> build_identity();

}  // namespace weft::jit
