#include "graph/spelling.hpp"

#include <charconv>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/files/file.hpp"
#include "graph/parse.hpp"

namespace weft::graph {
namespace {

template <class T>
bool take_number(std::string_view& text, T& value, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error == std::errc()) text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc();
}

/// An op has no keyword but its own name.
kind::Any kind_with_keyword(std::string_view word) {
  kind::Any found = kind::Elementwise();
  [&]<class... Kinds>(const std::variant<Kinds...>&) {
    ((Kinds::keyword == word ? void(found = Kinds()) : void()), ...);
  }(found);
  return found;
}

}  // namespace

void Spelling::expected(std::string_view what) const {
  throw BadGraph(
      fmt::format("expected {}, found {}", what, rest_.empty() ? "the end of the line" : io::excerpt(rest_)));
}

void Spelling::throw_unknown(std::string_view what, std::string_view name) {
  throw BadGraph(fmt::format("the {} {} is unknown, and may be from a newer weft", what, io::excerpt(name)));
}

bool Spelling::optional(std::string_view text, bool is_present) {
  if (is_reading_ ? !rest_.starts_with(text) : !is_present) return false;
  if (is_reading_) rest_.remove_prefix(text.size());
  if (!is_reading_) written_ += text;
  return true;
}

void Spelling::literal(std::string_view text) {
  if (!optional(text, true)) expected(io::excerpt(text));
}

void Spelling::word(std::string_view& word) {
  if (is_reading_) word = rest_.substr(0, rest_.find(' '));
  literal(word);
}

void Spelling::number(std::int64_t& value) {
  if (!is_reading_) return literal(fmt::to_string(value));
  if (!take_number(rest_, value, 10)) expected("a number within range");
}

void Spelling::hexadecimal(std::uint64_t& bits) {
  literal(" 0x");
  if (!is_reading_) return literal(fmt::format("{:x}", bits));
  if (!take_number(rest_, bits, 16)) expected("a number within range");
}

std::int64_t Spelling::marked_number(std::string_view mark, std::int64_t value, std::int64_t most) {
  literal(mark);
  if (rest_.starts_with('-')) expected("a number that is not negative");
  number(value);
  if (value > most) throw BadGraph(fmt::format("the number {} is out of range", value));
  return value;
}

// Symbols and dense strides are only written: a recording has none.
void Spelling::dim(Dim& dim) {
  if (dim.is_symbol) literal("n");
  number(dim.value);
}

void Spelling::memory(Memory& memory) {
  marked(" $", memory.address);
  list(" strides ", memory.strides, [this](Stride& stride) { stride.is_dense ? literal("dense") : dim(stride.dim); });
}

void Spelling::inputs() {
  literal(" ");
  separated(node_->inputs, [this](NodeId& input) { marked("%", input); });
}

void Spelling::node(NodeId id, Node& node) {
  node_ = &node;
  literal(fmt::format("%{} ", id));
  named("dtype", node.dtype, static_cast<DType>(std::size(detail::dtype_table) - 1));
  list(" ", node.shape, [this](Dim& extent) { dim(extent); });
  literal(" = ");
  if (is_reading_) node.attributes = kind_with_keyword(rest_.substr(0, rest_.find(' ')));
  std::visit(
      [this](auto& kind) {
        literal(kind.keyword);
        kind.spell(*this);
      },
      node.attributes);
}

void Spelling::result(Result& result) {
  marked("store %", result.node);
  memory(result.memory);
  for (std::size_t i = 0; is_reading_ ? !rest_.empty() : i < result.aliases.size(); ++i) {
    Alias& alias = is_reading_ ? result.aliases.emplace_back() : result.aliases[i];
    alias.overlap = optional(" is", alias.overlap == Overlap::Same)         ? Overlap::Same
                    : optional(" meets", alias.overlap == Overlap::Aligned) ? Overlap::Aligned
                                                                            : Overlap::Partial;
    if (alias.overlap == Overlap::Partial) literal(" overlaps");
    marked(" $", alias.operand);
  }
}

void parse_line(std::string_view line, Graph& graph) {
  Spelling text(line);
  if (line.starts_with("store ")) {
    text.result(graph.results.emplace_back());
  } else {
    if (!graph.results.empty()) text.expected("a store");
    const NodeId id = graph.size();
    text.node(id, graph.nodes.emplace_back());
  }
  if (!text.rest().empty()) text.expected("the end of the line");
}

std::string to_string(const Graph& graph) {
  Spelling text;
  for (NodeId id = 0; Node node : graph.nodes) {
    text.node(id++, node);
    text.literal("\n");
  }
  for (Result result : graph.results) {
    text.result(result);
    text.literal("\n");
  }
  return text.written();
}

}  // namespace weft::graph
