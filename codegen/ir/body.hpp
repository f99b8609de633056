#pragma once

// The straight-line code of one iteration of a loop nest.

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "codegen/ir/index.hpp"
#include "graph/graph.hpp"

namespace weft::codegen {

using detail::Op;
using graph::absent;

/// A position in a plan's list of arrays.
using ArrayId = int;
/// A position in a Body.
using ValueId = int;

/// One element of an array.
struct Access {
  ArrayId array = absent;
  Index offset{};  ///< In elements.
  /// The position on each axis. Fusion reads it, and scheduling drops it.
  std::vector<Index> position{};

  friend auto operator<=>(const Access&, const Access&) = default;
};

/// How two int32 hold narrow factors. Their sum wraps, and never saturates.
enum class WordParts : std::uint8_t { Halves, UnsignedBySignedBytes, SignedBytes, UnsignedBytes };

struct Value {
  enum class Kind : std::uint8_t {
    Load,       ///< Of `access`.
    Scalar,     ///< The call's slot number `bits`.
    Constant,   ///< `bits`.
    Position,   ///< The index `access.offset` itself, as an integer.
    IsBelow,    ///< Whether the index `access.offset` is negative.
    Subscript,  ///< Gives the gathered position `access.offset` the value of its operand, clamped to its extent.
    Prefetch,   ///< Brings `access`, which is contiguous along the lanes, into the cache. It has no value.
    State,      ///< The running value number `bits` of a reduction.
    Apply,      ///< `op` of `operands`.
    WordDot,    ///< The last operand, plus the products of the parts of the other two. `bits` is a WordParts.
  };

  Kind kind = Kind::Constant;
  DType dtype = DType::Bool;
  Op op = Op::Add;
  std::array<ValueId, detail::max_arity> operands{absent, absent, absent};
  std::uint64_t bits = 0;
  Access access{};

  [[nodiscard]] bool has_index() const {
    return kind != Kind::Scalar && kind != Kind::Constant && kind != Kind::State && kind != Kind::Apply &&
           kind != Kind::WordDot;
  }
  friend auto operator<=>(const Value&, const Value&) = default;
};

/// The value as it stands in another body. `renamed` has the ids there.
[[nodiscard]] Value with_operands_renamed(Value value, const std::vector<ValueId>& renamed);

/// Values in an order in which they can be computed. Equal values are one value.
class Body {
 public:
  ValueId add(const Value& value);
  ValueId load(DType dtype, Access access);
  ValueId scalar(DType dtype, graph::Slot slot);
  ValueId constant(DType dtype, std::uint64_t bits);
  ValueId position(DType dtype, Index index);
  ValueId is_below(const Index& index, const Index& limit);
  /// Gives a gathered position its value. One on an axis of extent 1 has folded to 0, and needs none.
  void subscript(const Index& position, ValueId value);
  ValueId state(DType dtype, std::size_t number);
  /// The dtype follows from the operands.
  ValueId apply(Op op, ValueId a, ValueId b = absent, ValueId c = absent);
  ValueId cast(ValueId value, DType dtype, Op op = Op::Cast);

  /// Adds the values of `other`, with `change` applied to each of its accesses. Returns their new ids.
  std::vector<ValueId> append(const Body& other, const std::function<void(Access&)>& change);
  /// Adds one value of `other`, after whatever it needs. `renamed` has the new ids so far, and is `absent` for the
  /// rest.
  ValueId take(const Body& other, ValueId id, std::vector<ValueId>& renamed);
  ValueId take(const Body& other, ValueId id);
  /// Adds the values of `other` that give the gathered positions in an index.
  void take_subscripts(const Body& other, const Index& index);

  const Value& operator[](ValueId id) const { return values_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] ValueId size() const { return static_cast<ValueId>(values_.size()); }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }
  /// The accesses of its loads.
  [[nodiscard]] std::vector<std::reference_wrapper<const Access>> loads() const;

  /// The values that give the gathered positions in an index.
  [[nodiscard]] std::vector<ValueId> subscripts_in(const Index& index) const;
  /// The values that a value needs: its operands, and the subscripts in its index.
  [[nodiscard]] std::vector<ValueId> inputs_of(ValueId id) const;
  /// Which values are among the roots, or lead to one.
  [[nodiscard]] std::vector<bool> needed_by(const std::vector<ValueId>& roots) const;
  /// Which values may change with a variable.
  [[nodiscard]] std::vector<bool> dependents_of(Variable variable) const;
  [[nodiscard]] math::Signature signature_of(const Value& value) const;
  /// Roughly the vector instructions of one iteration.
  [[nodiscard]] int cost() const;

  bool has_masked_exps = false;  ///< Whether `exp` often takes whole vectors of -inf.

 private:
  std::vector<Value> values_;
  std::map<Value, ValueId> ids_;
};

void substitute(Access& access, Variable variable, const Index& replacement);

}  // namespace weft::codegen
