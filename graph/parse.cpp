#include "graph/parse.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/files/file.hpp"

namespace weft::graph {
namespace {

class LineParser {
 public:
  explicit LineParser(std::string_view line) : rest_(line) {}

  void add_to(Graph& graph) {
    if (accept("store ")) {
      graph.results.push_back(result());
    } else {
      if (!graph.results.empty()) expected("a store");
      expect(fmt::format("%{} ", graph.size()));
      graph.nodes.push_back(node());
    }
    if (!rest_.empty()) expected("the end of the line");
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    throw BadGraph(
        fmt::format("expected {}, found {}", what, rest_.empty() ? "the end of the line" : io::excerpt(rest_)));
  }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) expected(io::excerpt(text));
  }

  template <class T>
  T number(int base = 10) {
    T value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc()) expected("a number within range");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  /// The number of a node, a slot or an axis, after the mark of its kind.
  int marked(std::string_view mark) {
    expect(mark);
    if (rest_.starts_with('-')) expected("a number that is not negative");
    return number<int>();
  }

  /// The value of an enumeration whose name comes next.
  template <class Enum>
  Enum named(std::string_view what, std::size_t count) {
    const std::string_view word = rest_.substr(0, rest_.find(' '));
    for (std::size_t value = 0; value < count; ++value) {
      if (name_of(static_cast<Enum>(value)) == word && accept(word)) return static_cast<Enum>(value);
    }
    throw BadGraph(fmt::format("the {} {} is unknown, and may be from a newer weft", what, io::excerpt(word)));
  }

  template <class Item>
  auto separated(Item item) {
    std::vector items = {item()};
    while (accept(",")) items.push_back(item());
    return items;
  }

  template <class Item>
  auto list(std::string_view label, Item item) -> std::vector<decltype(item())> {
    expect(label);
    expect("[");
    if (accept("]")) return {};
    auto items = separated(item);
    expect("]");
    return items;
  }

  Dim dim() { return {number<std::int64_t>()}; }

  std::vector<NodeId> inputs() {
    expect(" ");
    return separated([this] { return marked("%"); });
  }

  Memory memory() {
    return {marked(" $"), list(" strides ", [this] { return Stride{dim()}; })};
  }

  AxisRead axis_read() {
    AxisRead read;
    read.is_indexed = accept("index");
    if (read.is_indexed) return read;
    if (!rest_.empty() && rest_[0] >= 'a' && rest_[0] <= 'z') {
      read.edge = named<Edge>("edge", static_cast<std::size_t>(Edge::Wrap) + 1);
      expect(" ");
    }
    if (rest_.starts_with('$')) {
      read.start = marked("$");
    } else {
      read.offset = number<std::int64_t>();
    }
    if (accept("+")) {
      read.step = dim();
      read.axis = marked("*i");
    }
    if (rest_.starts_with('~')) read.window = marked("~i");
    return read;
  }

  AxisGroup axis_group() { return {static_cast<std::size_t>(marked("")), static_cast<std::size_t>(marked(":"))}; }

  Node node() {
    Node node;
    node.dtype = named<DType>("dtype", std::size(detail::dtype_table));
    node.shape = list(" ", [this] { return dim(); });
    expect(" = ");
    if (accept("load")) {
      node.kind = NodeKind::Load;
      node.memory = memory();
    } else if (accept("scalar")) {
      node.kind = NodeKind::Scalar;
      node.memory.address = marked(" $");
    } else if (accept("constant 0x")) {
      node.kind = NodeKind::Constant;
      node.bits = number<std::uint64_t>(16);
    } else if (accept("iota")) {
      node.kind = NodeKind::Iota;
    } else {
      computation(node);
    }
    return node;
  }

  void inputs_at(Node& node, NodeKind kind) {
    node.kind = kind;
    node.inputs = inputs();
    node.reads = list(" at ", [this] { return axis_read(); });
  }

  void inputs_along(Node& node, NodeKind kind) {
    node.kind = kind;
    node.inputs = inputs();
    node.axis = marked(" axis ");
  }

  Reducer reducer() { return named<Reducer>("reduction", static_cast<std::size_t>(Reducer::Dot) + 1); }

  void computation(Node& node) {
    if (accept("view")) return inputs_at(node, NodeKind::View);
    if (accept("gather")) return inputs_at(node, NodeKind::Gather);
    if (accept("concat")) return inputs_along(node, NodeKind::Concat);
    if (accept("scatter ")) {
      node.update = named<Update>("update", static_cast<std::size_t>(Update::Add) + 1);
      inputs_at(node, NodeKind::Scatter);
    } else if (accept("reshape")) {
      node.kind = NodeKind::Reshape;
      node.inputs = inputs();
      node.groups = list(" groups ", [this] { return axis_group(); });
    } else if (accept("reduce ")) {
      node.reducer = reducer();
      inputs_along(node, NodeKind::Reduce);
    } else if (accept("scan ")) {
      node.reducer = reducer();
      inputs_along(node, NodeKind::Scan);
    } else if (accept("routine ")) {
      node.routine = named<Routine>("routine", runtime::routine_table().size());
      inputs_along(node, NodeKind::Routine);
    } else {
      node.kind = NodeKind::Elementwise;
      node.op = named<Op>("op", std::size(detail::op_table));
      node.inputs = inputs();
    }
  }

  Result result() {
    Result result{marked("%"), memory(), {}};
    while (!rest_.empty()) {
      const Overlap overlap = accept(" is") ? Overlap::Same : accept(" meets") ? Overlap::Aligned : Overlap::Partial;
      if (overlap == Overlap::Partial) expect(" overlaps");
      result.aliases.push_back({marked(" $"), overlap});
    }
    return result;
  }

  std::string_view rest_;
};

}  // namespace

void parse_line(std::string_view line, Graph& graph) { LineParser(line).add_to(graph); }

}  // namespace weft::graph
