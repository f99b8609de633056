#include "runtime/dispatch/variants.hpp"

#include <algorithm>
#include <array>

#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t most_variants = 3;
/// After this many plans, a line with several variants gets only generic ones.
constexpr int most_plans = 6;

/// Both the time to compile and the overhead of a piecewise run grow with the number of nodes.
constexpr double runs_per_compile = 256;
constexpr double stored_bytes_per_compiled_node = 8 << 20;

struct Line {
  std::uint64_t key = 0;
  std::array<std::uint64_t, most_variants> families{};
  std::size_t family_count = 0;  ///< One more than it holds, once there have been too many.
  int plans = 0;
};

struct Spent {
  std::uint64_t key = 0;
  double cost = 0;
};

/// Needs Lock::Plans. An entry gives way to another with its position, and then starts again.
struct Tables {
  std::array<Line, 1021> lines;
  std::array<Spent, 4093> spent;
};

template <class Entry, std::size_t size>
Entry& entry_for(std::array<Entry, size>& table, std::uint64_t key) {
  Entry& entry = table[key % size];
  if (entry.key != key) entry = {.key = key};
  return entry;
}

}  // namespace

Effort effort_for_variant(std::uint64_t line, std::uint64_t family, double cost) {
  const auto held = lock(Lock::Plans);
  auto& tables = immortal<Tables>();
  Line& known = entry_for(tables.lines, line);
  if (known.family_count <= most_variants && std::ranges::count(known.families, family) == 0) {
    if (known.family_count < most_variants) known.families[known.family_count] = family;
    ++known.family_count;
  }
  if (known.family_count <= most_variants) {
    if (known.plans == most_plans) return known.family_count == 1 ? Effort::Usual : Effort::Generic;
    ++known.plans;
    return Effort::Usual;
  }
  Spent& spent = entry_for(tables.spent, mix(line, family));
  spent.cost += cost;
  if (spent.cost < 1) return Effort::None;
  spent.cost = 0;
  return Effort::Generic;
}

double cost_of_piecewise(std::size_t nodes, double stored_bytes) {
  return 1 / runs_per_compile + stored_bytes / (stored_bytes_per_compiled_node * static_cast<double>(nodes));
}

}  // namespace weft::runtime
