#include "runtime/graph/summary.hpp"

#include <optional>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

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
      if (graph[id].kind == NodeKind::Load) operand_numbers_[id] = count++;
    }
  }

  /// Ops more than `depth` deep are left out.
  [[nodiscard]] std::string results(int depth) const {
    std::vector<std::string> texts;
    for (const Result& result : graph_.results) texts.push_back(text_of(result.node, depth).text);
    return fmt::format("{}", fmt::join(texts, "; "));
  }

 private:
  [[nodiscard]] Text text_of(NodeId id, int depth) const {
    while (graph_[id].kind == NodeKind::View || graph_[id].kind == NodeKind::Reshape) id = graph_[id].inputs[0];
    const Node& node = graph_[id];
    if (node.kind == NodeKind::Load) {
      constexpr std::string_view letters = "abcdefghmnpqrstuvwxyz";
      const auto number = static_cast<std::size_t>(operand_numbers_[id]);
      return {number < letters.size() ? std::string(1, letters[number]) : fmt::format("x{}", number)};
    }
    if (node.inputs.empty()) return {node.kind == NodeKind::Iota ? "i" : "k"};
    if (depth == 0) return {"..."};
    constexpr std::size_t most_operands = 3;
    std::vector<Text> operands;
    for (const NodeId input : std::span(node.inputs).first(std::min(node.inputs.size(), most_operands)))
      operands.push_back(text_of(input, depth - 1));
    if (node.inputs.size() > most_operands) operands.back() = {"etc."};
    return node.kind == NodeKind::Elementwise ? applied(node, operands) : Text{structural(node, operands)};
  }

  /// An array of indices stands for itself, without the arithmetic that checks it.
  static std::string structural(const Node& node, const std::vector<Text>& operands) {
    const std::string& first = operands[0].text;
    switch (node.kind) {
      case NodeKind::Gather: return operands[0].within(atom) + "[i]";
      case NodeKind::Scatter: return fmt::format("at({}, i).{}({})", first, name_of(node.update), operands[1].text);
      case NodeKind::Scan: return fmt::format("cumulative_{}({}, {})", name_of(node.reducer), first, node.axis);
      case NodeKind::Routine: return fmt::format("{}({})", name_of(node.routine), first);
      case NodeKind::Concat: return called("concat", operands);
      default: break;
    }
    if (node.reducer == Reducer::Dot) return called("matmul", operands);
    return fmt::format("{}({}, {})", name_of(node.reducer), first, node.axis);
  }

  static std::string called(std::string_view name, const std::vector<Text>& operands) {
    std::string text = fmt::format("{}(", name);
    for (const Text& operand : operands) text += operand.text + (&operand == &operands.back() ? ")" : ", ");
    return text;
  }

  static Text applied(const Node& node, const std::vector<Text>& operands) {
    const detail::OpInfo& info = info_of(node.op);
    if (info.symbol == nullptr) return {called(node.op == Op::Cast ? name_of(node.dtype) : info.name, operands)};
    if (info.arity == 1) return {info.symbol + operands[0].within(atom)};
    const Binding binding = node.op == Op::Add || node.op == Op::Subtract      ? sum
                            : node.op == Op::Multiply || node.op == Op::Divide ? product
                                                                               : loose;
    // Few readers know how the other operators bind, so a sum within them gets brackets too.
    const Binding right = binding == product || node.op == Op::Remainder ? atom : product;
    return {fmt::format("{0}{1}{2}{1}{3}", operands[0].within(binding == sum ? sum : product),
                        binding == product ? "" : " ", info.symbol, operands[1].within(right)),
            binding};
  }

  const Graph& graph_;
  std::vector<int> operand_numbers_;
};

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

std::string shapes_of(const Graph& exact) {
  constexpr int most_listed = 6;
  std::string text;
  std::optional<DType> last;
  int listed = 0;
  const auto add = [&](const Node& node) {
    if (listed > 0 && listed <= most_listed) text += listed < most_listed ? ", " : ", ...";
    if (listed++ >= most_listed) return;
    if (last != node.dtype) text += fmt::format("{} ", name_of(node.dtype));
    last = node.dtype;
    text += to_string(shape_of(node.shape));
  };
  for (const Node& node : exact.nodes) {
    if (node.kind == NodeKind::Load) add(node);
  }
  text += text.empty() ? "-> " : " -> ";
  listed = 0;
  for (const Result& result : exact.results) add(exact[result.node]);
  return text;
}

}  // namespace weft::graph
