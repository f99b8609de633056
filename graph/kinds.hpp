#pragma once

// The kinds of node, each with its attributes. Lazy nodes and graphs have the same kinds. A kind's text form, shape
// rule and checks are in its file under graph/kinds/.

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <weft/detail/op.hpp>

#include "core/process/check.hpp"
#include "core/storage/node.hpp"
#include "graph/attributes.hpp"
#include "graph/axis_groups.hpp"
#include "graph/callee.hpp"
#include "graph/parts.hpp"

namespace weft {

/// No switch over these has a default, so that a new one does not compile until every pass knows it. A lazy node holds
/// its kind's struct in its words, except where noted.
enum class runtime::NodeKind : std::uint8_t {
  Load,    ///< Among lazy nodes, a stored one.
  Scalar,  ///< Lazy nodes have theirs within formulas.
  Constant,
  Iota,
  Elementwise,  ///< A lazy one is a whole Formula, followed by a ScalarValue for each of its scalars.
  View,         ///< A lazy one, like a gather, has an AxisMap for each axis of its first input.
  Reshape,      ///< A lazy one has no words.
  Reduce,
  Gather,
  Scatter,  ///< A lazy one has those AxisMaps, and then the Update.
  Concat,
  Scan,
  Call,  ///< A lazy one with no inputs and no words stands for an argument while `compile` traces a function.
  Loop,
};

namespace graph {

using runtime::NodeKind;
struct Graph;
struct Node;
class Spelling;

/// Told that an axis of one node must have the extent of an axis of another.
using JoinAxes = std::function<void(NodeId a, std::size_t a_axis, NodeId b, std::size_t b_axis)>;

}  // namespace graph

// What every kind has:
// - `spell` writes and reads its text after the keyword. Recordings hold that, so it may grow but never change.
// - `join_axes` is its shape rule: the extents that must stay equal when they become symbols.
// - `verify` throws InternalError unless a node is well formed, in any graph.
// - `verify_exact` throws BadGraph unless an evaluation could have given it, which a recording is held to.
#define WEFT_KIND(Name, word, ...)                                                                  \
  static constexpr graph::NodeKind id = graph::NodeKind::Name;                                      \
  static constexpr std::string_view keyword = word;                                                 \
  static auto fields([[maybe_unused]] auto& self) { return std::tie(__VA_ARGS__); }                 \
  void spell(graph::Spelling& text);                                                                \
  void join_axes(const graph::Graph& graph, graph::NodeId self, const graph::JoinAxes& join) const; \
  void verify(const graph::Graph& graph, const graph::Node& node) const;                            \
  void verify_exact(const graph::Graph& graph, const graph::Node& node) const

namespace kind {

struct Load {
  graph::Memory memory;
  WEFT_KIND(Load, "load", self.memory);
};

/// Of rank 0. Its value is an argument of the kernel.
struct Scalar {
  graph::Slot slot = graph::absent;
  WEFT_KIND(Scalar, "scalar", self.slot);
};

/// Of rank 0. Its value is compiled in.
struct Constant {
  std::uint64_t bits = 0;
  std::uint64_t is_score = 0;  ///< It stands for the dot of a query and a key. See DotMethod::Attention.
  WEFT_KIND(Constant, "constant", self.bits, self.is_score);
};

/// 0, 1, 2 and so on, as int64.
struct Iota {
  WEFT_KIND(Iota, "iota");
};

/// Its inputs have its shape or rank 0, and the dtypes in which the op works.
struct Elementwise {
  detail::Op op = detail::Op::Add;
  WEFT_KIND(Elementwise, "", self.op);  // NOLINT(readability-redundant-string-init)
};

struct View {
  std::vector<graph::AxisRead> reads;  ///< One for each axis of the input.
  WEFT_KIND(View, "view", self.reads);
};

struct Reshape {
  std::vector<runtime::AxisGroup> groups;
  WEFT_KIND(Reshape, "reshape", self.groups);
};

/// Drops the axis. A second input holds the other factor of a dot, or what argmin or argmax is to return.
struct Reduce {
  runtime::Reducer reducer = runtime::Reducer::Sum;
  graph::ReducePart part = graph::ReducePart::Whole;
  graph::DotMethod method = graph::DotMethod::Chains;
  bool is_large = false;  ///< Of a dot that fills a GPU without being split, and that a library may compute.
  int axis = graph::absent;
  WEFT_KIND(Reduce, "reduce", self.reducer, self.part, self.method, self.is_large, self.axis);
};

/// A view of the first input. The others have the node's shape, and give the positions on indexed axes.
struct Gather {
  std::vector<graph::AxisRead> reads;
  WEFT_KIND(Gather, "gather", self.reads);
};

/// The first input, with the elements of such a view updated from the second. The positions follow.
struct Scatter {
  std::vector<graph::AxisRead> reads;
  runtime::Update update = runtime::Update::Set;
  WEFT_KIND(Scatter, "scatter", self.reads, self.update);
};

struct Concat {
  int axis = graph::absent;
  WEFT_KIND(Concat, "concat", self.axis);
};

/// Running sums or products.
struct Scan {
  runtime::Reducer reducer = runtime::Reducer::Sum;
  std::array<std::uint8_t, 3> unused{};
  int axis = graph::absent;
  WEFT_KIND(Scan, "scan", self.reducer, self.axis);
};

/// One result of library code. Its arrays agree in their first `axis` extents, the batch, but an input of rank 0 goes
/// with any. Nodes that differ only in their result share a launch. Complex arrays come as real ones, with a last axis
/// of 2.
struct Call {
  static constexpr int most_arrays = 16;

  graph::Callee callee;
  std::uint8_t axis = 0;
  bool never_throws = false;
  std::uint16_t cost = 0;
  /// `split_complex` gives each complex array a last axis for its two parts. This has a bit for each such input.
  std::uint16_t complex_inputs = 0;
  std::uint8_t result = 0;
  bool is_complex = false;
  WEFT_KIND(Call, "routine", self.callee, self.axis, self.never_throws, self.cost, self.complex_inputs, self.result,
            self.is_complex);
};

/// A part of a loop. The body is ordinary nodes of the same graph, over the loop's States and Inputs, so whatever walks
/// or matches a graph takes it in. Such a node has a value only within a step. graph::LoopRole has the parts.
///
///     h = 0.9 * h + x for each x in xs:    s = steps;  h = state s, h0;  x = input s, xs
///                                          b = body s, h, 0.9 * h + x;  out = last b, h
struct Loop {
  /// Positions among the inputs of a Body.
  static constexpr std::size_t state_input(int state) { return 1 + 2 * static_cast<std::size_t>(state); }
  static constexpr std::size_t next_input(int state) { return state_input(state) + 1; }

  graph::LoopRole role = graph::LoopRole::Steps;
  bool is_flipped = false;     ///< Of an Input or a Stack: the first step has the last position.
  bool has_condition = false;  ///< Of a Body: it ends early once no element of its first state holds.
  std::uint8_t axis = 0;       ///< Of an Input's array or a Stack: the one along which the steps lie.
  /// Of a Body, how many states it has. Otherwise it keeps apart the Steps of a graph, and the States of a loop.
  int number = 0;
  WEFT_KIND(Loop, "loop", self.role, self.is_flipped, self.has_condition, self.axis, self.number);
};

/// In the order of NodeKind.
using Any = std::variant<Load, Scalar, Constant, Iota, Elementwise, View, Reshape, Reduce, Gather, Scatter, Concat,
                         Scan, Call, Loop>;

}  // namespace kind

#undef WEFT_KIND

namespace runtime {

/// A lazy node of a kind whose struct it holds.
template <class Kind>
[[nodiscard]] NodeRef make_lazy(const Kind& attributes, DType dtype, LayoutRef layout,
                                std::span<const Node* const> inputs) {
  std::array<std::uint64_t, words_in<Kind>> words{};
  write_words(attributes, words.data());
  return make_node(Kind::id, dtype, std::move(layout), inputs, words);
}

template <class Kind>
[[nodiscard]] Kind attributes_of(const Node& lazy) {
  check(record_of(lazy).kind == Kind::id, "a node is of another kind");
  return read_words<Kind>(record_of(lazy).words().data());
}

/// Whether a lazy node is that part of a loop.
inline bool has_role(const Node& node, graph::LoopRole role) {
  return record_of(node).kind == NodeKind::Loop && attributes_of<kind::Loop>(node).role == role;
}

inline bool is_parameter(const NodeRecord& node) { return node.kind == NodeKind::Call && node.input_count == 0; }

}  // namespace runtime
}  // namespace weft
