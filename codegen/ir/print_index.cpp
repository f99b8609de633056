#include "codegen/ir/print_index.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft::codegen {
namespace {

std::string text_of(const Atom& atom, const VariableNames& name_of) {
  const auto part = [&](const Index& of) { return to_string(of, name_of); };
  // Only the size of a generic plan's tile nests so deeply, and its formula would drown the loops.
  if (atom.kind == Atom::Kind::Min && atom.depth > 2 && atom.variables.empty()) return "tile";
  switch (atom.kind) {
    case Atom::Kind::Symbol: return fmt::format("n{}", atom.id);
    case Atom::Kind::Argument: return fmt::format("start{}", atom.id);
    case Atom::Kind::Variable: return name_of(atom.id).name;
    case Atom::Kind::Gathered: return fmt::format("index{}", atom.id);
    case Atom::Kind::Divide:
      return fmt::format(
          fmt::runtime(atom.a.terms().size() > 1 || !atom.b.constant() ? "(({}) // ({}))" : "({} // {})"), part(atom.a),
          part(atom.b));
    case Atom::Kind::Min: return fmt::format("min({}, {})", part(atom.a), part(atom.b));
    case Atom::Kind::Max: break;
  }
  return fmt::format("max({}, {})", part(atom.a), part(atom.b));
}

/// Without its sign.
std::string text_of(const Index::Term& term, const VariableNames& name_of) {
  std::int64_t scale = 1;
  for (const auto& factor : term.factors) scale *= factor->kind == Atom::Kind::Variable ? name_of(factor->id).scale : 1;
  const bool is_whole = term.coefficient % scale == 0;
  const std::int64_t times = std::abs(is_whole ? term.coefficient / scale : term.coefficient);
  std::vector<std::string> parts;
  if (times != 1 || term.factors.empty()) parts.push_back(fmt::to_string(times));
  for (const auto& factor : term.factors) parts.push_back(text_of(*factor, name_of));
  return fmt::format("{}{}", fmt::join(parts, "*"), is_whole ? "" : fmt::format("/{}", scale));
}

}  // namespace

std::string to_string(const Index& index, const VariableNames& name_of) {
  std::vector<Index::Term> terms = index.terms();
  std::ranges::stable_sort(terms, std::greater(), [](const Index::Term& term) {
    return std::tuple(term.coefficient > 0, !term.factors.empty(), std::abs(term.coefficient));
  });
  std::string text;
  for (const Index::Term& term : terms) {
    const bool is_negative = term.coefficient < 0;
    text += text.empty() ? (is_negative ? "-" : "") : (is_negative ? " - " : " + ");
    text += text_of(term, name_of);
  }
  return text.empty() ? "0" : text;
}

std::optional<std::vector<Index>> subscripts_of(const Index& offset, const Array& array,
                                                const std::function<double(Variable)>& longest) {
  std::vector<std::pair<std::int64_t, std::size_t>> axes;  // Their strides, the longest first.
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis) {
    const std::optional<std::int64_t> stride = array.strides[axis].constant();
    if (!stride) return std::nullopt;
    if (*stride != 0 && array.extents[axis] != 1) axes.emplace_back(*stride, axis);
  }
  std::ranges::sort(axes, std::greater(), [](const auto& axis) { return std::abs(axis.first); });

  std::vector<Index> position(array.strides.size());
  for (Index::Term term : offset.terms()) {
    for (const auto& [stride, axis] : axes) {
      // A constant may move along several axes, and a variable along one.
      if (!term.factors.empty() && term.coefficient % stride != 0) continue;
      const std::int64_t steps = term.coefficient / stride;
      term.coefficient -= steps * stride;
      position[axis] += Index::of({steps, term.factors});
      const bool is_loop = term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::Variable;
      const bool wraps =
          is_loop && offset.depth() == 0 &&
          std::abs(static_cast<double>(steps)) * (longest(term.factors[0]->id) - 1) >= array.extents[axis].estimate();
      if (wraps) return std::nullopt;
    }
    if (term.coefficient != 0) return std::nullopt;
  }
  return position;
}

}  // namespace weft::codegen
