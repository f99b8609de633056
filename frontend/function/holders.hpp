#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/storage/watch.hpp"

namespace weft::runtime {

/// A pointer or a vector through which a function reached a tensor. Swapping two of those runs none of weft's code, so
/// it shows only in their own bytes.
class Holder {
 public:
  /// Those of the objects at these addresses that start with the address of a handle, or with a range that has one.
  [[nodiscard]] static std::vector<Holder> among(std::span<const std::uintptr_t> objects,
                                                 std::span<const HandleUse> used, bool are_lasting);
  /// Also true if its memory has gone.
  [[nodiscard]] bool points_elsewhere() const;

 private:
  Holder(std::uintptr_t place, std::uintptr_t target, bool is_lasting)
      : place_(place), target_(target), is_lasting_(is_lasting) {}

  std::uintptr_t place_;
  std::uintptr_t target_;
  bool is_lasting_;
};

}  // namespace weft::runtime
