#pragma once

// Expressions taken apart into single operations, of which equal ones are one. An expression template is copied into
// each formula that uses it, and its cotangents should be added up before they go on.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "frontend/expression/products/contract.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/gradient/algebra.hpp"

namespace weft::autodiff {

using TermId = int;

struct Term {
  [[nodiscard]] const runtime::NodeRecord& record() const { return runtime::record_of(*node); }
  /// Whether a gradient can pass to an input.
  [[nodiscard]] bool passes_to(std::size_t input) const;

  NodeRef node;
  std::vector<TermId> inputs{};
  std::optional<Op> op{};  ///< If it is elementwise.
  /// The inputs of a dot are its factors before they were broadcast. These are the axes that each has.
  std::vector<detail::Labels> factor_axes{};
};

class Terms {
 public:
  /// Scalars are told apart by identity, or a new value could change the graph. Those of the inputs of a gradient are
  /// known by value, so that an input is found where it was spelled again.
  explicit Terms(std::span<const NodeRef> inputs = {});

  TermId add(const NodeRef& root);

  /// Each comes after its inputs.
  [[nodiscard]] const Term& operator[](TermId id) const { return terms_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] TermId size() const { return static_cast<TermId>(terms_.size()); }

 private:
  using Key = std::array<std::uint64_t, 1 + detail::max_arity>;

  template <class Make>
  TermId find_or_add(const Key& key, const Make& make);
  TermId append(Term term);
  TermId add_node(const Node& node);
  TermId add_stored(const NodeRef& node);
  TermId add_formula(const runtime::NodeRecord& node);
  TermId add_dot(const runtime::NodeRecord& node);
  TermId add_factor(const Node& factor, std::uint64_t dropped, detail::Labels& axes);

  std::vector<NodeRef> roots_;  ///< They keep the addresses below from being reused.
  std::vector<Term> terms_;
  std::unordered_map<const Node*, TermId> by_address_;
  std::map<Key, TermId> by_key_;
  std::set<std::uint64_t> scalars_of_inputs_;  ///< Their bits.
};

}  // namespace weft::autodiff
