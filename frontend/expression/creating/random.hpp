#pragma once

#include <string_view>

namespace weft::detail {

/// While it lives, a Generator throws on this thread. A loop's body is called once, so all its steps would get one
/// draw.
class DrawsRefused {
 public:
  explicit DrawsRefused(std::string_view caller);
  DrawsRefused(const DrawsRefused&) = delete;
  DrawsRefused& operator=(const DrawsRefused&) = delete;
  ~DrawsRefused();

 private:
  std::string_view outer_;
};

}  // namespace weft::detail
