#pragma once

#include <memory>
#include <vector>

#include "frontend/tape/history.hpp"
#include "frontend/tape/tape.hpp"

namespace weft::tape {

/// An expression as the tape keeps it, with the writes that it reads from.
struct Captured {
  Source source;
  std::vector<std::shared_ptr<Record>> earlier;
};

/// With copies in place of its operands, so that later writes do not change it.
[[nodiscard]] Captured capture_for_later(const NodeRef& expression, detail::Site site = {});
/// With the operands themselves.
[[nodiscard]] Captured capture_for_now(const NodeRef& expression);

}  // namespace weft::tape
