#pragma once

// The lazy nodes under some roots, numbered in an order that is the same on every process.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "frontend/loops/parts.hpp"
#include "mpi/arrays.hpp"

namespace weft::mpi {

/// What a loop's step reads, other than its states.
struct LoopOperands {
  explicit LoopOperands(const Node& body);

  std::vector<const Node*> inputs;      ///< The parts that slice an array for each step.
  std::vector<const Node*> invariants;  ///< The largest nodes that are the same in every step.
};

struct LoopStep;

class NodeList {
 public:
  struct Entry {
    const Node* node;
    /// A loop's Body stands for the whole loop. Its inputs are the initial states, the arrays of its Inputs, and its
    /// invariants. That loop's results have only the Body. An empty node has none.
    std::vector<int> inputs{};
    std::optional<Window> window{};  ///< Of a stored node on a group.
    int array = -1;                  ///< That window's, among `arrays`.
    bool is_given = false;           ///< One of the constructor's `given`.
  };

  /// It does not look under the given nodes. Throws Error for a formula of a replaced tensor, and for a parameter or a
  /// step's argument that is not given.
  explicit NodeList(Nodes roots, std::span<const Node* const> given = {});

  [[nodiscard]] const Nodes& roots() const { return roots_; }
  /// Each after its inputs.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] const Entry& operator[](int id) const { return entries_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(entries_.size()); }
  [[nodiscard]] int id_of(const Node& node) const { return ids_.at(&node); }
  [[nodiscard]] std::span<Array* const> arrays() const { return arrays_; }
  /// Whether any stored node may share elements with that one.
  [[nodiscard]] bool reads(const Node& stored) const;

  /// Of a Body with no loop within it.
  [[nodiscard]] const LoopStep& step_of(int body) const;

  /// Adds all that decides which elements are read: not the ops, and not the values.
  void append_to(std::vector<std::int64_t>& key) const;

 private:
  void add(const Node& node, std::span<const Node* const> inputs);

  Nodes roots_;
  std::vector<Entry> entries_;
  std::unordered_map<const Node*, int> ids_;
  std::vector<Array*> arrays_;
  mutable std::unordered_map<int, std::shared_ptr<const LoopStep>> steps_;
};

struct LoopStep {
  explicit LoopStep(const Node& of);

  loops::BodyView body;
  LoopOperands operands;
  /// The states, the Inputs and the invariants are given, and so its first entries, as the Body's inputs are ordered.
  NodeList expression;
};

void append_division(std::vector<std::int64_t>& key, const Division& division);

}  // namespace weft::mpi
