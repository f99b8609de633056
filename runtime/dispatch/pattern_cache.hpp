#pragma once

// Gives a call with new extents the generic plan of an earlier call, without building its graph.
//
// A call's *pattern* is its signature, with each layout reduced to which of its extents are 1 and which of its strides
// are 0, 1 or dense. Calls with one pattern have graphs that differ only in their sizes, so a plan that matched one
// serves another if that one's layouts fit the plan's constants and assumptions.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/plan/plan.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// One for each thread.
class PatternCache {
 public:
  /// Fills in `bound`, whose buffers it reuses. It passes over large calls, which can afford to look for a better plan.
  [[nodiscard]] bool find(const FlatCall& call, BoundPlan& bound);
  /// Expects a generic plan.
  void add(const FlatCall& call, const BoundPlan& bound);
  void clear() { sets_.fill({}); }

 private:
  /// What the plan says of one of the call's layouts.
  struct Rule {
    std::size_t layout;
    const graph::Dims* shape;
    const graph::Memory* memory;  ///< Null for a lazy node.
  };

  struct Entry {
    std::vector<std::uint64_t> pattern;
    std::shared_ptr<const Plan> plan;
    std::vector<int> slots;
    graph::Graph graph;  ///< The plan's.
    std::vector<Rule> rules;
    std::vector<std::int64_t> symbols;  ///< Those that a rule gives are unbound.
  };
  using Set = std::array<std::shared_ptr<const Entry>, 4>;  ///< Newest first.

  /// Sets `pattern_`. Null for a call with an empty shape, whose graph has other nodes.
  Set* set_for(const FlatCall& call);
  static bool follows(const Entry& entry, const FlatCall& call, std::vector<std::int64_t>& symbols);

  std::vector<std::uint64_t> pattern_;
  std::array<Set, 61> sets_;
};

}  // namespace weft::runtime
