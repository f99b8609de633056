#pragma once

// An exception as text, for the processes on which it did not happen.

#include <exception>
#include <string>
#include <string_view>

namespace weft::mpi {

[[nodiscard]] std::string encode_error(const std::exception_ptr& error);

/// One of the same type, if that is weft's or std::bad_alloc, and otherwise an Error. Its message names the process.
[[nodiscard]] std::exception_ptr decode_error(std::string_view text, int process);

}  // namespace weft::mpi
