#pragma once

// Finding the set flags of a vector in parallel, as a GPU must: a running count, and then a search in it.

#include <cstdint>

#include <weft/detail/argument.hpp>

namespace weft::detail {

/// How many flags are set, up to and including each: 1 1 2 3 3 for the flags 1 0 1 1 0.
class Ranks {
 public:
  /// Counts a vector of bools at once, on its device, and waits for the total. It must not be empty.
  Ranks(const NodeRef& flags, Site site);

  /// Stored, as int64.
  [[nodiscard]] const NodeRef& all() const { return ranks_; }
  [[nodiscard]] std::int64_t total() const { return total_; }
  /// Lazily, the positions of the first `count` set flags. Any beyond the total is the number of flags.
  [[nodiscard]] NodeRef positions(std::int64_t count) const;

 private:
  NodeRef ranks_;
  std::int64_t total_;
};

}  // namespace weft::detail
