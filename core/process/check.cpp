#include "core/process/check.hpp"

#include <fmt/format.h>

#include <weft/error.hpp>

namespace weft::runtime {

void fail(std::string_view what, std::source_location where) {
  const std::string_view path = where.file_name();
  throw InternalError(fmt::format("a bug in weft: {} ({}:{})", what, path.substr(path.rfind('/') + 1), where.line()));
}

}  // namespace weft::runtime
