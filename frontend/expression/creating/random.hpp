#pragma once

#include <string_view>

#include <weft/random.hpp>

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

/// A uniform uint64 for each element, past which the generator moves on.
[[nodiscard]] NodeRef next_words(std::string_view caller, RandomState& state, const Shape& shape);

/// Doubles in (0, 1), so that their logarithms are finite and not 0.
[[nodiscard]] NodeRef open_fractions(const NodeRef& words);

}  // namespace weft::detail
