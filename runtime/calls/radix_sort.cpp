// The leading bits in which keys differ are sorted digit by digit, from the lowest. That settles nearly all the items,
// and the few runs that agree in those bits are sorted in the same way. So 64-bit keys take no more passes than 32-bit.

#include "runtime/calls/radix_sort.hpp"

#include <algorithm>
#include <bit>
#include <concepts>
#include <numeric>
#include <utility>
#include <vector>

#include "core/process/executor.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t longest_ranked = 24;
constexpr std::size_t most_cached_bytes = std::size_t{512} << 10;
constexpr int max_digits = 3;
/// With more bits, the places that a pass writes to would not stay in the cache.
constexpr int max_digit_bits = 11;

template <std::unsigned_integral Word>
Word key_of(Word item) {
  return item;
}
template <class Word>
Word key_of(const Placed<Word>& item) {
  return item.key;
}

/// Counts the items that go before each. That takes more comparisons than insertion, but has no branch to mispredict.
template <class Item>
void sort_by_ranks(std::span<Item> items) {
  Item unsorted[longest_ranked];
  std::size_t ranks[longest_ranked];
  for (std::size_t next = 0; next < items.size(); ++next) {
    unsorted[next] = items[next];
    std::size_t rank = next;
    for (std::size_t earlier = 0; earlier < next; ++earlier) {
      const bool is_greater = key_of(unsorted[earlier]) > key_of(unsorted[next]);
      ranks[earlier] += is_greater;
      rank -= is_greater;
    }
    ranks[next] = rank;
  }
  for (std::size_t i = 0; i < items.size(); ++i) items[ranks[i]] = unsorted[i];
}

/// The leading bits of each key's distance from the least.
struct Digits {
  Digits(std::uint64_t least_key, std::uint64_t greatest_key, std::size_t items) : least(least_key) {
    const auto width = static_cast<int>(std::bit_width(greatest_key - least_key));
    const int widest_digit = std::min(static_cast<int>(std::bit_width(items)), max_digit_bits);
    count = std::min((width + widest_digit - 1) / widest_digit, max_digits);
    bits = std::min((width + count - 1) / count, widest_digit);
    skipped = std::max(width - count * bits, 0);
  }

  [[nodiscard]] std::uint64_t of(std::uint64_t key) const { return (key - least) >> skipped; }

  std::uint64_t least;
  int count = 0;
  int bits = 0;     ///< In each.
  int skipped = 0;  ///< The bits below the lowest.
};

/// Not inlined, which keeps its tables out of the frames of the recursion.
template <class Item>
[[gnu::noinline]] void sort_by_digits(std::span<Item> items, Item* spare, const Digits digits) {
  const std::size_t values = std::size_t{1} << digits.bits;
  std::size_t places[max_digits][1 << max_digit_bits];
  for (int digit = 0; digit < digits.count; ++digit) std::fill_n(places[digit], values, 0);
  for (const Item& item : items) {
    const std::uint64_t leading = digits.of(key_of(item));
    ++places[0][leading & (values - 1)];
    if (digits.count > 1) ++places[1][leading >> digits.bits & (values - 1)];
    if (digits.count > 2) ++places[2][leading >> digits.bits >> digits.bits];
  }
  Item* from = items.data();
  for (int digit = 0; digit < digits.count; ++digit) {
    std::size_t* const place = places[digit];
    std::exclusive_scan(place, place + values, place, std::size_t{0});
    const int shift = digits.skipped + digit * digits.bits;
    for (const Item item : std::span(from, items.size())) {
      spare[place[(key_of(item) - digits.least) >> shift & (values - 1)]++] = item;
    }
    std::swap(from, spare);
  }
  if (from != items.data()) std::copy_n(from, items.size(), items.data());
}

template <class Item>
void sort_with(std::span<Item> items, Item* spare);

/// Splits by the leading digit first. The buckets are then sorted within the cache, and on all the threads.
template <class Item>
void sort_by_buckets(std::span<Item> items, Item* spare, std::uint64_t least, std::uint64_t greatest) {
  const int shift = static_cast<int>(std::bit_width(greatest - least)) - max_digit_bits;
  const auto bucket_of = [=](const Item& item) { return (key_of(item) - least) >> shift; };
  std::vector<std::size_t> ends(std::size_t{1} << max_digit_bits);
  for (const Item& item : items) ++ends[bucket_of(item)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  for (const Item item : items) spare[ends[bucket_of(item)]++] = item;
  share_among_threads(ends.size(), [&](std::size_t first, std::size_t last) {
    for (std::size_t bucket = first; bucket < last; ++bucket) {
      const std::size_t start = bucket > 0 ? ends[bucket - 1] : 0;
      const std::span own(spare + start, spare + ends[bucket]);
      sort_with(own, items.data() + start);
      std::ranges::copy(own, items.data() + start);
    }
  });
}

template <class Item>
void sort_with(std::span<Item> items, Item* spare) {
  if (items.size() <= longest_ranked) return sort_by_ranks(items);
  if (std::ranges::is_sorted(items, [](const Item& a, const Item& b) { return key_of(a) < key_of(b); })) return;
  auto least = key_of(items[0]);
  auto greatest = least;
  for (const Item& item : items) {
    least = std::min(least, key_of(item));
    greatest = std::max(greatest, key_of(item));
  }
  const Digits digits(least, greatest, items.size());
  if (items.size_bytes() > most_cached_bytes && digits.count == max_digits)
    return sort_by_buckets(items, spare, least, greatest);
  sort_by_digits(items, spare, digits);
  if (digits.skipped == 0) return;
  for (std::size_t first = 0, last = 1; last < items.size(); first = last++) {
    const std::uint64_t leading = digits.of(key_of(items[first]));
    while (last < items.size() && digits.of(key_of(items[last])) == leading) ++last;
    if (last - first > 1) sort_with(items.subspan(first, last - first), spare);
  }
}

}  // namespace

template <class Item>
void radix_sort(std::span<Item> items) {
  if (items.size() <= longest_ranked) return sort_by_ranks(items);
  sort_with(items, Workspace<Item>(items.size()).items().data());
}

template void radix_sort(std::span<std::uint32_t> items);
template void radix_sort(std::span<std::uint64_t> items);
template void radix_sort(std::span<Placed<std::uint32_t>> items);
template void radix_sort(std::span<Placed<std::uint64_t>> items);

}  // namespace weft::runtime
