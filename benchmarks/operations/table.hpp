#pragma once

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include <weft/any_tensor.hpp>

namespace bench {

/// Those that an operation does not take are empty.
using Operands = std::array<weft::AnyTensor, 4>;
using Outputs = std::vector<weft::AnyTensor>;

/// Does what the NumPy call does: builds the expression, allocates the results and computes them.
using Operation = Outputs (*)(const Operands& operands);

/// By the names in numpy_cases.py. The operands decide the dtype, so one entry serves them all.
const std::map<std::string_view, Operation>& operations();

}  // namespace bench
