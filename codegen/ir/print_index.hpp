#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

/// The name stands for the variable times `scale`, as the start of a tile does for the tile's number.
struct VariableName {
  std::string name;
  std::int64_t scale = 1;
};

using VariableNames = std::function<VariableName(Variable)>;

/// As a person would write it: the larger strides first, and what is subtracted last.
[[nodiscard]] std::string to_string(const Index& index, const VariableNames& name_of);

}  // namespace weft::codegen
