// Where several axes are summed over, as a window's are, a factor's offset has quotients of the depth. Each tile
// computes those once, into a table.

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/schedule/cut_runs.hpp"
#include "codegen/schedule/products/product_loops.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

/// After `period` steps, an index has grown by the same amount wherever it started.
struct Cycle {
  std::int64_t period;
  Index growth;
};

std::optional<Cycle> cycle_of(const Index& index, Variable step) {
  std::int64_t period = 1;
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    if (atom->kind == Atom::Kind::Divide && atom->a.depends_on(step))
      period = std::max(period, atom->b.constant().value_or(1));
  });
  const Index later = index.rewritten(
      [&](const Atom& atom) -> std::optional<Index> {
        if (atom.kind == Atom::Kind::Variable) return Index::variable(step) + period;
        const bool is_plain = atom.kind == Atom::Kind::Divide && atom.a.stride(step) == Index(1);
        const std::optional<Index> more = is_plain ? exact_quotient(period, atom.b) : std::nullopt;
        return more ? std::optional(atom.a / atom.b + *more) : std::nullopt;
      },
      step);
  return (later - index).depends_on(step) ? std::nullopt : std::optional(Cycle{period, later - index});
}

}  // namespace

void ProductLoops::tabulate(Factor& factor, const Loop& side, Block& block) {
  const Variable step = rest_.depth.variable;
  std::map<Index, Index> entries;
  Factor tabulated;
  const auto look_up = [&](Access& access) {
    if (access.offset.is_gathered() || access.offset.stride(step)) return;
    Index along;
    for (const Index::Term& term : access.offset.terms()) {
      if (Index::of(term).depends_on(step) && !Index::of(term).depends_on(side.variable)) along += Index::of(term);
    }
    if (along.stride(step)) return;
    if (!entries.contains(along)) {
      const std::int64_t length =
          rest_.depth.lengths.empty() ? graph::dot_block_length : std::ranges::max(rest_.depth.lengths);
      const Access entry{staging_.add({Array::Home::Scratch, DType::Int64, {length}, {1}}), Index::variable(step)};
      staging_.arrays[entry.array].reason = "holds where each step of a product finds a factor";
      fill_table(entry, along, block);
      tabulated_.push_back(along);
      entries[along] = Index::gathered(-1 - entry.array, entry.offset, 0);
      tabulated.body.subscript(entries[along], tabulated.body.load(DType::Int64, entry));
    }
    access.offset += entries[along] - along;
  };
  tabulated.value = tabulated.body.append(factor.body, look_up)[factor.value];
  factor = std::move(tabulated);
}

// With a short cycle, the first entries give the rest a vector at a time.
void ProductLoops::fill_table(const Access& entry, const Index& offset, Block& block) {
  const Loop& depth = rest_.depth;
  const int lanes = target_.vector_bytes() / size_of(DType::Int64);
  const std::optional<Cycle> cycle = cycle_of(offset, depth.variable);
  const std::int64_t lead = cycle ? lanes * cycle->period : 0;
  if (!cycle || 3 * static_cast<double>(lead) > typical_length(depth)) {
    Stage fill{.axes = {depth}, .name = rest_.name + "/table" + std::to_string(tabulated_.size())};
    fill.outputs = {{entry, fill.body.position(DType::Int64, offset)}};
    block.statements.emplace_back(schedule_in_runs(std::move(fill), staging_, target_, chooser_));
    return;
  }
  Sweep first{{make_loop(depth.variable, min(depth.extent, lead))}};
  first.stores.push_back({entry, first.body.position(DType::Int64, offset)});
  block.statements.emplace_back(std::move(first));
  Sweep rest{{make_loop(depth.variable, max(depth.extent - lead, 0))}, {}, {}, {}, lanes};
  const ValueId earlier = rest.body.load(DType::Int64, entry);
  const ValueId later = rest.body.apply(Op::Add, earlier, rest.body.position(DType::Int64, cycle->growth * lanes));
  rest.stores.push_back({{entry.array, entry.offset + lead}, later});
  block.statements.emplace_back(std::move(rest));
}

}  // namespace weft::codegen
