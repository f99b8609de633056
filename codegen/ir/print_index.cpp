#include "codegen/ir/print_index.hpp"

#include <algorithm>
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
    case Atom::Kind::Gathered:
      return atom.is_from_a_table() ? fmt::format("offset{}", -1 - atom.id) : fmt::format("index{}", atom.id);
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
  std::vector<Index::Term> terms(index.terms().begin(), index.terms().end());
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

}  // namespace weft::codegen
