#include "runtime/dispatch/family.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/storage/layout.hpp"
#include "graph/generalize.hpp"
#include "graph/loops/scopes.hpp"
#include "graph/match.hpp"

namespace weft::runtime {
namespace {

using graph::Keep;

constexpr std::size_t most_specialised_plans = 3;
constexpr std::size_t most_generic_plans = 12;
/// Once a family has this many generic plans, new short sizes share a history, and so a plan.
constexpr std::size_t most_plans_for_short_sizes = 5;

}  // namespace

bool Family::is_full() const { return generic_.size() == most_generic_plans; }

std::optional<Family::Offer> Family::find(const graph::Graph& exact) const {
  for (const std::shared_ptr<const graph::Graph>& generic : generic_) {
    std::optional<graph::Match> match = graph::match(*generic, exact);
    if (match && match->covers_overlap && match->keeps_slots) return Offer{generic, std::move(match->symbols)};
  }
  return std::nullopt;
}

Family::History& Family::history_for(const graph::Generic& ordered) {
  const std::size_t order = mix(std::hash<std::string>()(encode(ordered.graph)), ordered.symbols.size());
  graph::SymbolValues short_sizes = short_sizes_of(ordered.graph, ordered.symbols);
  History* latest = nullptr;
  for (History& history : histories_) {
    if (history.order == order && history.short_sizes == short_sizes) return history;
    if (history.order == order) latest = &history;
  }
  if (latest != nullptr && generic_.size() >= most_plans_for_short_sizes) return *latest;
  return histories_.emplace_back(History{order, std::move(short_sizes)});
}

std::optional<Family::Offer> Family::admit(const graph::Graph& exact, detail::Site site, Effort effort,
                                           Specialise specialise) {
  // Another number of steps must compile nothing, so a loop starts on a generic plan.
  const bool may_specialise = specialise != Specialise::Never && !has_loops(exact);
  if (std::optional<Offer> known = find(exact); known || is_full()) return known;
  const graph::Generic ordered = generalize(exact, graph::Assume::Order);
  History& history = history_for(ordered);
  // Threads that ask for the same specialised plan at once count as one.
  const auto specialised = std::span(history.seen).first(history.lines.size());
  if (may_specialise && std::ranges::count(specialised, ordered.symbols) > 0) return Offer();

  const std::uint64_t line = mix(std::hash<std::string_view>()(site.file_name()), site.line());
  history.seen.push_back(ordered.symbols);
  const auto has_line = [&](const History& other) {
    return other.order == history.order && std::ranges::count(other.lines, line) > 0;
  };
  const bool is_due = specialise == Specialise::EachShape || std::ranges::none_of(histories_, has_line);
  if (may_specialise && is_due && effort == Effort::Usual && specialised_ < most_specialised_plans &&
      history.seen.size() == history.lines.size() + 1) {
    history.lines.push_back(line);
    ++specialised_;
    return Offer();
  }
  graph::Graph generic;
  for (Keep keep = effort == Effort::Usual ? history.next : Keep::Nothing;; keep = history.next) {
    generic = with_assumptions(ordered.graph, history.seen, keep);
    history.next = std::min(static_cast<Keep>(static_cast<int>(keep) + 1), Keep::Nothing);
    if (generic.symbol_count > 0 || keep == Keep::Nothing) break;
  }
  generic_.push_back(std::make_shared<const graph::Graph>(std::move(generic)));
  return find(exact);
}

}  // namespace weft::runtime
