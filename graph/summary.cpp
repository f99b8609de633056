#include "graph/summary.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/process/joined.hpp"
#include "graph/loops/scopes.hpp"

namespace weft::graph {
namespace {

/// How tightly an operator binds.
enum Binding : std::uint8_t { loose, sum, product, atom };

struct Text {
  std::string text;
  Binding binding = atom;

  [[nodiscard]] std::string within(Binding least) const { return binding < least ? "(" + text + ")" : text; }
};

class Summariser {
 public:
  explicit Summariser(const Graph& graph) : graph_(graph), operand_numbers_(graph.nodes.size()) {
    for (int count = 0, id = 0; id < graph.size(); ++id) {
      if (graph[id].kind() == NodeKind::Load) operand_numbers_[id] = count++;
    }
  }

  /// Ops more than `depth` deep are left out.
  [[nodiscard]] std::string results(int depth) const {
    std::vector<std::string> texts;
    for (const Result& result : graph_.results) texts.push_back(text_of(result.node, depth).text);
    return runtime::joined(texts, "; ");
  }

 private:
  [[nodiscard]] Text text_of(NodeId id, int depth) const {
    while (graph_[id].kind() == NodeKind::View || graph_[id].kind() == NodeKind::Reshape) id = graph_[id].inputs[0];
    const Node& node = graph_[id];
    if (node.is(LoopRole::State)) return {"s"};
    // Such a choice only makes a value wait for a check.
    if (node.is(Op::Where) && node.inputs[1] == node.inputs[2]) return text_of(node.inputs[1], depth);
    if (depth == 0 && !node.inputs.empty()) return {"..."};
    if (node.kind() == NodeKind::Loop) return text_of_loop(node, depth);
    constexpr std::size_t most_operands = 3;
    std::vector<Text> operands;
    for (const NodeId input : std::span(node.inputs).first(std::min(node.inputs.size(), most_operands)))
      operands.push_back(text_of(input, depth - 1));
    if (node.inputs.size() > most_operands) operands.back() = {"etc."};
    const std::string first = operands.empty() ? std::string() : operands[0].text;
    switch (node.kind()) {
      case NodeKind::Load: return {name_of_operand(static_cast<std::size_t>(operand_numbers_[id]))};
      case NodeKind::Scalar:
      case NodeKind::Constant: return {"k"};
      case NodeKind::Iota: return {"i"};
      case NodeKind::Elementwise: return applied(node, operands);
      case NodeKind::View:
      case NodeKind::Reshape: return operands[0];
      // An array of indices stands for itself, without the arithmetic that checks it.
      case NodeKind::Gather: return {operands[0].within(atom) + "[i]"};
      case NodeKind::Scatter:
        return {fmt::format("at({}, i).{}({})", first, name_of(node.as<kind::Scatter>().update), operands[1].text)};
      case NodeKind::Concat: return {called("concat", operands)};
      case NodeKind::Scan:
        return {fmt::format("cumulative_{}({}, {})", name_of(node.as<kind::Scan>().reducer), first, node.axis())};
      case NodeKind::Call: {
        const Callee callee = node.as<kind::Call>().callee;
        return {called(callee.name(), callee.is_builtin() ? std::vector{operands[0]} : operands)};
      }
      case NodeKind::Loop:
      case NodeKind::Reduce: break;
    }
    if (node.is(Reducer::Dot)) return {called("matmul", operands)};
    return {fmt::format("{}({}, {})", name_of(node.as<kind::Reduce>().reducer), first, node.axis())};
  }

  [[nodiscard]] Text text_of_loop(const Node& node, int depth) const {
    if (node.is(LoopRole::Input)) return {text_of(node.inputs[1], depth - 1).within(atom) + "[t]"};
    if (node.is(LoopRole::Stack)) return {called("scan", {text_of(node.inputs[1], depth - 1)})};
    const Node& body = graph_[node.inputs[0]];
    const NodeId next = next_of(body, node.inputs[1]);
    return {called(body.as<kind::Loop>().has_condition ? "while_loop" : "iterate", {text_of(next, depth - 1)})};
  }

  static std::string name_of_operand(std::size_t number) {
    constexpr std::string_view letters = "abcdefghmnpqrstuvwxyz";
    return number < letters.size() ? std::string(1, letters[number]) : fmt::format("x{}", number);
  }

  static std::string called(std::string_view name, const std::vector<Text>& operands) {
    std::string text = fmt::format("{}(", name);
    for (const Text& operand : operands) text += operand.text + (&operand == &operands.back() ? ")" : ", ");
    return text;
  }

  static Text applied(const Node& node, const std::vector<Text>& operands) {
    const detail::OpInfo& info = info_of(node.as<kind::Elementwise>().op);
    if (info.symbol == nullptr) return {called(node.is(Op::Cast) ? name_of(node.dtype) : info.name, operands)};
    if (info.arity == 1) return {info.symbol + operands[0].within(atom)};
    const Binding binding = node.is(Op::Add) || node.is(Op::Subtract)      ? sum
                            : node.is(Op::Multiply) || node.is(Op::Divide) ? product
                                                                           : loose;
    // Few readers know how the other operators bind, so a sum within them gets brackets too.
    const Binding right = binding == product || node.is(Op::Remainder) ? atom : product;
    return {fmt::format("{0}{1}{2}{1}{3}", operands[0].within(binding == sum ? sum : product),
                        binding == product ? "" : " ", info.symbol, operands[1].within(right)),
            binding};
  }

  const Graph& graph_;
  std::vector<int> operand_numbers_;
};

constexpr std::size_t most_listed_arrays = 6;

bool is_broadcast(const Node& load, std::size_t axis) {
  return load.shape[axis].value > 1 && load.strides()[axis].dim.value == 0;
}

/// The extents of an operand, without the axes along which it is only repeated. `factor` is its place in a dot.
std::vector<std::int64_t> given_extents(const Node& load, int factor) {
  const std::size_t rank = load.shape.size();
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!is_broadcast(load, axis)) axes.push_back(axis);
  }
  // A matrix product spreads its factors over (rows, columns, depth). The first lacks columns, and the second rows.
  const std::size_t lacking = rank - (factor == 0 ? 2 : 3);
  const bool is_matrix = factor != absent && rank >= 3 &&
                         (is_broadcast(load, lacking) || load.shape[lacking].value == 1) &&
                         !is_broadcast(load, rank - (factor == 0 ? 3 : 2)) && !is_broadcast(load, rank - 1);
  if (is_matrix) {
    std::erase(axes, lacking);
    if (factor == 1) std::swap(axes[axes.size() - 2], axes.back());
  } else if (axes.size() < rank) {  // An einsum may have moved the rest about.
    std::ranges::stable_sort(axes, std::greater(),
                             [&](std::size_t axis) { return std::abs(load.strides()[axis].dim.value); });
  }
  std::vector<std::int64_t> extents;
  for (const std::size_t axis : axes) extents.push_back(load.shape[axis].value);
  return extents;
}

}  // namespace

std::string summary_of(const Graph& graph, std::size_t longest) {
  const Summariser summariser(graph);
  std::string best = summariser.results(1);
  // Text grows with depth, at most threefold, so the first one that does not fit is not huge either.
  for (int depth = 2; best.size() <= longest && best.find("...") != std::string::npos; ++depth) {
    std::string deeper = summariser.results(depth);
    if (deeper.size() > longest) break;
    best = std::move(deeper);
  }
  return best.size() <= longest ? best : best.substr(0, longest - 3) + "...";
}

ShapeRanges::ShapeRanges(const Graph& exact) {
  std::vector<int> factors(exact.nodes.size(), absent);
  for (const Node& node : exact.nodes) {
    if (!node.is(Reducer::Dot)) continue;
    for (const int factor : {0, 1}) factors[node.inputs[factor]] = factor;
  }
  // One more than is listed, which stands for the rest.
  const auto add_to = [](std::vector<Array>& arrays, DType dtype, const std::vector<std::int64_t>& extents) {
    if (arrays.size() <= most_listed_arrays) arrays.push_back({dtype, extents, extents});
  };
  for (NodeId id = 0; id < exact.size(); ++id) {
    if (exact[id].kind() == NodeKind::Load) add_to(operands_, exact[id].dtype, given_extents(exact[id], factors[id]));
  }
  for (const Result& result : exact.results) {
    const Shape shape = shape_of(exact[result.node].shape);
    add_to(results_, exact[result.node].dtype, {shape.begin(), shape.end()});
  }
}

void ShapeRanges::add(const ShapeRanges& other) {
  const auto widen = [](std::vector<Array>& arrays, const std::vector<Array>& others) {
    for (std::size_t i = 0; i < std::min(arrays.size(), others.size()); ++i) {
      if (arrays[i].least.size() != others[i].least.size()) continue;
      for (std::size_t axis = 0; axis < arrays[i].least.size(); ++axis) {
        arrays[i].least[axis] = std::min(arrays[i].least[axis], others[i].least[axis]);
        arrays[i].most[axis] = std::max(arrays[i].most[axis], others[i].most[axis]);
      }
    }
  };
  widen(operands_, other.operands_);
  widen(results_, other.results_);
}

std::string ShapeRanges::text() const {
  std::optional<DType> last;
  const auto list = [&](const std::vector<Array>& arrays) {
    std::vector<std::string> texts;
    for (const auto& [dtype, least, most] : std::span(arrays).first(std::min(arrays.size(), most_listed_arrays))) {
      std::vector<std::string> extents;
      for (std::size_t axis = 0; axis < least.size(); ++axis) {
        extents.push_back(least[axis] == most[axis] ? fmt::to_string(least[axis])
                                                    : fmt::format("{}..{}", least[axis], most[axis]));
      }
      const std::string name = std::exchange(last, dtype) != dtype ? fmt::format("{} ", name_of(dtype)) : "";
      texts.push_back(fmt::format("{}({}{})", name, runtime::joined(extents, ", "), extents.size() == 1 ? "," : ""));
    }
    if (arrays.size() > most_listed_arrays) texts.emplace_back("...");
    return runtime::joined(texts, ", ");
  };
  if (results_.empty()) return {};
  const std::string operands = list(operands_);
  return fmt::format("{}{}-> {}", operands, operands.empty() ? "" : " ", list(results_));
}

std::string shapes_of(const Graph& exact) { return ShapeRanges(exact).text(); }

}  // namespace weft::graph
