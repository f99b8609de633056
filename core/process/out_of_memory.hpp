#pragma once

#include <cstddef>
#include <string_view>

namespace weft::runtime {

/// Throws a std::bad_alloc whose message has the size and the `purpose`, such as " to compile a kernel".
[[noreturn]] void throw_out_of_memory(std::size_t bytes, std::string_view purpose = "");

}  // namespace weft::runtime
