#include "core/storage/provenance.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

/// The serial numbers of a copy and its source. Enough for the tuples of one call of `scan`.
struct RecentCopies {
  std::array<std::pair<std::uint64_t, std::uint64_t>, 15> pairs{};
  std::size_t count = 0;
};

}  // namespace

std::uint64_t give_serial(const NodeRecord& owner) {
  static constinit std::atomic<std::uint64_t> last = 0;
  std::uint64_t none = 0;
  owner.serial.compare_exchange_strong(none, ++last);
  return owner.serial;
}

void note_copy(const Node& source, const Node& copy) {
  auto& [pairs, count] = per_thread<RecentCopies>();
  pairs[count++ % pairs.size()] = {serial_of(copy), serial_of(source)};
}

std::uint64_t source_of_copy(const Node& copy) {
  const auto& pairs = per_thread<RecentCopies>().pairs;
  const auto found = std::ranges::find(pairs, serial_of(copy), [](const auto& noted) { return noted.first; });
  return found != pairs.end() ? found->second : 0;
}

}  // namespace weft::runtime
