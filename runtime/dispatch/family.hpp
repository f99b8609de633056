#pragma once

// Which plans an expression gets as its shapes change. The first shape on a line is specialised. The next gets a
// generic plan that keeps all the sizes that have not changed, and each call that fits no plan gets one that keeps
// less. So a program soon stops compiling, whatever its shapes do.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <weft/detail/argument.hpp>

#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"

namespace weft::runtime {

/// Which plans may be compiled for a call.
enum class Effort : std::uint8_t {
  None,
  Generic,  ///< Only one that has no extents compiled in.
  Usual,
};

/// Which of a family's first few shapes get plans of their own.
enum class Specialise : std::uint8_t {
  Never,
  EachLine,
  EachShape,  ///< For a GPU, where a plan that was tuned for another size may leave most of it idle.
};

/// The graphs with one wiring, dtypes, ranks and broadcast axes.
class Family {
 public:
  struct Offer {
    std::shared_ptr<const graph::Graph> generic;  ///< Null for the call's own graph.
    graph::SymbolValues symbols;
  };

  /// The first generic graph that fits.
  [[nodiscard]] std::optional<Offer> find(const graph::Graph& exact) const;
  /// The same, or else a new graph to compile. There is none once the family is full.
  [[nodiscard]] std::optional<Offer> admit(const graph::Graph& exact, detail::Site site, Effort effort,
                                           Specialise specialise);
  [[nodiscard]] bool is_full() const;

 private:
  /// The calls whose strides are in one order, and whose windows and short rows are the same.
  struct History {
    std::size_t order;  ///< A hash of the graph that assumes only that order.
    graph::SymbolValues short_sizes;
    std::vector<graph::SymbolValues> seen{};  ///< Those that got a new plan.
    std::vector<std::uint64_t> lines{};       ///< Of those that were specialised.
    graph::Keep next = graph::Keep::All;
  };

  History& history_for(const graph::Generic& ordered);

  std::vector<History> histories_;
  std::vector<std::shared_ptr<const graph::Graph>> generic_;
  std::size_t specialised_ = 0;
};

}  // namespace weft::runtime
