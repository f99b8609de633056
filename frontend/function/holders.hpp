#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/storage/watch.hpp"

namespace weft::runtime {

/// The pointers and containers through which a function reached its tensors. Swapping two of those, or appending to
/// one, runs none of weft's code, so it shows only in their own bytes.
class Holders {
 public:
  /// Looks for them in the objects at these addresses. A type does not tell their sizes, so a word that is found may be
  /// a neighbour's. That only costs a trace if `are_lasting`, and otherwise the rules are stricter.
  Holders(std::span<const std::uintptr_t> objects, std::span<const HandleUse> used, bool are_lasting);

  /// Also true if the memory of one has gone.
  [[nodiscard]] bool has_any_changed() const;

 private:
  struct Word {
    std::uintptr_t place, value;
    bool is_lasting;
  };

  void add(const Word& word);

  std::vector<Word> words_;
};

}  // namespace weft::runtime
