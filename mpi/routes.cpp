#include "mpi/routes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "mpi/thresholds.hpp"

namespace weft::mpi {
namespace {

/// The elements of a box that a process lacks.
std::int64_t count_missing(const Division& division, int process, const Box& box) {
  const std::optional<Box> held = division.of(process);
  return box.size() - (held ? meet(*held, box).size() : 0);
}

bool needs_only_own(const NodeList& expression, const Wanted& wanted, int rank) {
  const Footprints footprints(expression, {&wanted, 1});
  for (int number = 0; const Array* array : expression.arrays()) {
    for (const Box& box : footprints.of_array(number++)) {
      if (count_missing(array->division, rank, box) > 0) return false;
    }
  }
  return true;
}

/// Whether the part or an operand is large enough to be worth another kernel.
bool is_large(const NodeList& expression, const Wanted& wanted) {
  const Footprints footprints(expression, {&wanted, 1});
  std::int64_t bytes = wanted.box.size() * size_of(expression[wanted.id].node->dtype);
  for (int number = 0; const Array* array : expression.arrays()) {
    for (const Box& box : footprints.of_array(number++)) bytes = std::max(bytes, box.size() * size_of(array->dtype));
  }
  return bytes >= thresholds.overlap_bytes;
}

/// It grows from the middle.
Range interior_of(const NodeList& expression, const Node& root, const Division& division, int rank) {
  const std::optional<Box> own = division.of(rank);
  if (!own || division.axis == no_axis || !is_large(expression, {expression.id_of(root), *own})) return {};
  const auto is_own = [&](std::int64_t first, std::int64_t end) {
    return needs_only_own(expression, {expression.id_of(root), own->with(division.axis, {first, end})}, rank);
  };
  const Range all = (*own)[division.axis];
  const std::int64_t middle = all.first + all.size() / 2;
  if (!is_own(middle, middle + 1)) return {};
  const auto first_where_false = [](std::int64_t first, std::int64_t end, const auto& holds) {
    const auto rows = std::views::iota(first, end + 1);
    return *std::ranges::partition_point(rows.begin(), rows.end() - 1, holds);
  };
  const std::int64_t first =
      first_where_false(all.first, middle, [&](std::int64_t row) { return !is_own(row, middle + 1); });
  return {first, first_where_false(middle + 1, all.end, [&](std::int64_t row) { return is_own(first, row + 1); })};
}

/// Whether MPI can gather it straight into a row-major whole.
bool has_rows_in_one_message(const Array& array) {
  return array.division.axis == 0 &&
         Box::whole(array.division.shape).size() * size_of(array.dtype) <= thresholds.message_bytes;
}

Routes find_routes(const NodeList& expression, std::span<const Division> divisions, int rank, int size) {
  Routes routes;
  std::vector<int> whole_readers(expression.arrays().size());
  std::vector<bool> is_sent(whole_readers.size());
  for (int reader = 0; reader < size; ++reader) {
    const Footprints footprints(expression, wanted_by(reader, expression, divisions));
    std::int64_t received = 0;
    for (int number = 0; number < std::ssize(whole_readers); ++number) {
      const Array& array = *expression.arrays()[number];
      const auto add = [&](std::vector<Routes::Route>& list, int holder, int peer, const Box& box) {
        const std::optional<Box> held = array.division.of(holder);
        if (holder != reader && held && !meet(*held, box).is_empty()) list.push_back({number, peer, meet(*held, box)});
      };
      for (const Box& box : footprints.of_array(number)) {
        whole_readers[number] += box.shape == array.division.shape ? 1 : 0;
        const std::int64_t missing = count_missing(array.division, reader, box);
        if (missing == 0) continue;
        is_sent[number] = true;
        received += missing * size_of(array.dtype);
        add(routes.sends, rank, reader, box);
        for (int holder = 0; reader == rank && holder < size; ++holder) add(routes.receives, holder, holder, box);
      }
    }
    routes.most_received_bytes = std::max(routes.most_received_bytes, received);
  }
  for (int number = 0; number < std::ssize(whole_readers); ++number) {
    if (size <= thresholds.most_direct_processes || whole_readers[number] < size ||
        !has_rows_in_one_message(*expression.arrays()[number])) {
      routes.has_messages |= is_sent[number];
      continue;
    }
    routes.gathered.push_back(number);
    for (auto* list : {&routes.sends, &routes.receives})
      std::erase_if(*list, [number](const Routes::Route& route) { return route.array == number; });
  }
  for (std::size_t i = 0; i < divisions.size(); ++i)
    routes.interiors.push_back(routes.has_messages ? interior_of(expression, *expression.roots()[i], divisions[i], rank)
                                                   : Range());
  return routes;
}

}  // namespace

std::vector<Wanted> wanted_by(int process, const NodeList& expression, std::span<const Division> divisions) {
  std::vector<Wanted> wanted;
  for (std::size_t i = 0; i < divisions.size(); ++i) {
    if (const std::optional<Box> box = divisions[i].of(process))
      wanted.push_back({expression.id_of(*expression.roots()[i]), *box});
  }
  return wanted;
}

std::shared_ptr<const Routes> RouteCache::find(const NodeList& expression, std::span<const Division> divisions) {
  constexpr std::size_t most_words = 1 << 20;
  std::vector<std::int64_t> key = {thresholds.overlap_bytes, thresholds.message_bytes,
                                   thresholds.most_direct_processes};
  expression.append_to(key);
  for (const Division& division : divisions) append_division(key, division);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  auto routes = std::make_shared<const Routes>(find_routes(expression, divisions, rank_, size_));
  if (words_ > most_words) {
    known_.clear();
    words_ = 0;
  }
  words_ +=
      key.size() + (routes->sends.size() + routes->receives.size()) * sizeof(Routes::Route) / sizeof(std::int64_t);
  return known_[std::move(key)] = std::move(routes);
}

}  // namespace weft::mpi
