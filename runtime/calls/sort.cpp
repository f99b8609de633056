#include "runtime/calls/sort.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/storage/layout.hpp"
#include "runtime/calls/radix_sort.hpp"

namespace weft::runtime {
namespace {

template <class Order>
using Elements = std::span<typename Order::Element>;

/// Zeros and NaNs are the elements that their keys do not identify. They are copied in the order in which they came.
template <class Order>
void restore_equals(const Order order, Elements<Order> input, Elements<Order> sorted) {
  const auto key = [order](typename Order::Element element) { return order.key(element); };
  auto zero = std::ranges::lower_bound(sorted, Order::zero_key, {}, key);
  auto nan = std::ranges::lower_bound(sorted, Order::nan_key, {}, key);
  if (nan == sorted.end() && (zero == sorted.end() || key(*zero) != Order::zero_key)) return;
  for (const auto element : input) {
    if (key(element) == Order::zero_key) *zero++ = element;
    if (std::isnan(element)) *nan++ = element;
  }
}

/// False as well if there is a NaN. Comparing elements is several times quicker than making their keys.
template <class Order>
bool is_in_order(const Order order, Elements<Order> input) {
  const auto falls = [order](auto earlier, auto later) { return !order.is_up_to(earlier, later); };
  return std::ranges::adjacent_find(input, falls) == input.end();
}

/// For a row that is longer than its type has values.
template <class Order>
void sort_by_counting(const Order order, Elements<Order> input, Elements<Order> output) {
  const Workspace<std::size_t> buffer(std::size_t{1} << 8 * sizeof(input[0]));
  const std::span counts = buffer.items();
  std::ranges::fill(counts, 0);
  for (const auto element : input) ++counts[order.key(element)];
  auto* next = output.data();
  for (typename Order::Key key = 0; const std::size_t count : counts) {
    next = std::fill_n(next, count, order.element(key++));
  }
}

template <class Order>
void sort_elements(const Order order, Elements<Order> input, Elements<Order> output) {
  using Element = typename Order::Element;
  if constexpr (sizeof(Element) <= 2) {
    if (input.size() > std::numeric_limits<Element>::max()) return sort_by_counting(order, input, output);
  }
  const auto key = [order](Element element) { return order.key(element); };
  if (is_in_order(order, input)) {
    std::ranges::copy(input, output.begin());
    return;
  }
  const Workspace<typename Order::Key> keys(input.size());
  std::ranges::transform(input, keys.items().begin(), key);
  radix_sort(keys.items());
  std::ranges::transform(keys.items(), output.begin(), [order](auto sorted) { return order.element(sorted); });
  if constexpr (std::is_floating_point_v<Element>) restore_equals(order, input, output);
}

/// The keys from `least` to `greatest`. By default that is all of them.
template <class Key>
struct KeyRange {
  Key least = 0;
  Key greatest = std::numeric_limits<Key>::max();
};

/// A narrow range that very likely holds the keys of ranks [first, last), judging by a sample.
template <class Order>
KeyRange<typename Order::Key> estimate_range(const Order order, Elements<Order> input, std::size_t first,
                                             std::size_t last) {
  constexpr std::size_t shortest_sampled = 128;
  if (input.size() < shortest_sampled || last - first > input.size() / 2) return {};
  const std::size_t step = std::size_t{1} << (std::bit_width(input.size()) + 1) / 3;
  const Workspace<typename Order::Key> buffer(input.size() / step);
  const std::span sample = buffer.items();
  // An even spacing could fall in step with a pattern in the data.
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = order.key(input[i * step + (mix(0, i) & (step - 1))]);
  radix_sort(sample);
  const auto margin = static_cast<std::size_t>(2.5 * std::sqrt(last / step + 1)) + 1;
  KeyRange<typename Order::Key> range;
  if (first / step >= margin) range.least = sample[first / step - margin];
  if (last / step + margin < sample.size()) range.greatest = sample[last / step + margin];
  return range;
}

/// Fills `least` with the first items of the sorted row.
template <class Word, class Order>
void keep_least(const Order order, Elements<Order> input, std::span<Placed<Word>> least) {
  for (std::size_t position = 0; position < input.size(); ++position) {
    const Word key = order.key(input[position]);
    if (position >= least.size() && key >= least.back().key) continue;
    std::size_t place = std::min(position, least.size() - 1);
    for (; place > 0 && least[place - 1].key > key; --place) least[place] = least[place - 1];
    least[place] = {key, static_cast<Word>(position)};
  }
}

/// The start of `items`, filled with elements among which are the first `wanted` of the sorted row.
template <class Word, class Order>
std::span<Placed<Word>> find_candidates(const Order order, Elements<Order> input, std::size_t wanted,
                                        std::span<Placed<Word>> items) {
  const auto greatest = estimate_range(order, input, 0, wanted).greatest;
  std::size_t count = 0;
  if (greatest != std::numeric_limits<typename Order::Key>::max()) {
    const auto limit = order.element(greatest);
    for (std::size_t position = 0; position < input.size(); ++position) {
      items[count].position = static_cast<Word>(position);
      count += order.is_up_to(input[position], limit);
    }
  }
  if (count >= wanted) {
    for (Placed<Word>& item : items.first(count)) item.key = order.key(input[item.position]);
    return items.first(count);
  }
  for (Word position = 0; position < input.size(); ++position) items[position] = {order.key(input[position]), position};
  return items;
}

/// For a whole long row of bytes.
template <class Order>
void arg_sort_by_counting(const Order order, Elements<Order> input, std::span<std::int64_t> output) {
  std::array<std::size_t, 256> next{};
  for (const auto element : input) ++next[order.key(element)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  for (std::int64_t position = 0; const auto element : input) output[next[order.key(element)]++] = position++;
}

/// `Word` holds both a key and a position.
template <class Word, class Order>
void arg_sort_elements(const Order order, Elements<Order> input, std::span<std::int64_t> output) {
  if (is_in_order(order, input)) return std::iota(output.begin(), output.end(), std::int64_t{0});
  if constexpr (sizeof(input[0]) == 1) {
    if (output.size() == input.size() && input.size() > 256) return arg_sort_by_counting(order, input, output);
  }
  const Workspace<Placed<Word>> buffer(input.size());
  const std::span items = buffer.items();
  const bool is_few_of_few = output.size() <= 8 && input.size() >= 4 * output.size() && input.size() <= 2048;
  if (is_few_of_few) {
    keep_least(order, input, items.first(output.size()));
  } else {
    radix_sort(find_candidates(order, input, output.size(), items));
  }
  for (std::size_t i = 0; i < output.size(); ++i) output[i] = static_cast<std::int64_t>(items[i].position);
}

/// Finds the elements of ranks in a row. It sorts only the keys near a rank, and keeps those for the next.
template <class Order>
class Selector {
 public:
  Selector(Order order, Elements<Order> input) : order_(order), input_(input), keys_(input.size()) {}

  typename Order::Element at(std::size_t rank) {
    // Many ranks are quicker found by one sort.
    constexpr int most_passes = 6;
    if (!has(rank) && passes_ < most_passes) collect(estimate_range(order_, input_, rank, rank + 2));
    if (!has(rank)) collect({});
    return order_.element(keys_.data()[rank - below_]);
  }

  /// After `at`.
  [[nodiscard]] bool has_nan() const {
    return std::is_floating_point_v<typename Order::Element> && greatest_ == std::numeric_limits<Key>::max();
  }

 private:
  using Key = typename Order::Key;

  [[nodiscard]] bool has(std::size_t rank) const { return rank - below_ < count_; }

  void collect(const KeyRange<Key> range) {
    const Order order = order_;
    Key* const keys = keys_.data();
    std::size_t below = 0;
    std::size_t count = 0;
    Key greatest = 0;
    for (const auto element : input_) {
      const Key key = order.key(element);
      keys[count] = key;
      count += key - range.least <= range.greatest - range.least;
      below += key < range.least;
      greatest = std::max(greatest, key);
    }
    radix_sort(std::span(keys, count));
    std::tie(below_, count_, greatest_) = std::tie(below, count, greatest);
    ++passes_;
  }

  Order order_;
  Elements<Order> input_;
  Workspace<Key> keys_;
  std::size_t below_ = 0, count_ = 0;  ///< The ranks that `keys_` holds.
  Key greatest_ = 0;
  int passes_ = 0;
};

void run_middle(CallInputs inputs, CallResults results) {
  visit_order(inputs[0].dtype, Direction::Ascending, [&]<class Order>(Order order) {
    const std::span elements = elements_of<Order>(inputs[0]);
    const std::span output = elements_of<Order>(results[0]);
    Selector selector(order, elements);
    output[0] = selector.at((elements.size() - 1) / 2);
    output[1] = selector.at(elements.size() / 2);
    if (selector.has_nan()) std::ranges::fill(output, std::numeric_limits<typename Order::Element>::quiet_NaN());
  });
}

void run_select(CallInputs inputs, CallResults results) {
  visit_order(inputs[0].dtype, Direction::Ascending, [&]<class Order>(Order order) {
    const std::span elements = elements_of<Order>(inputs[0]);
    Selector selector(order, elements);
    const auto* rank = static_cast<const std::uint64_t*>(inputs[1].data);
    for (auto& output : elements_of<Order>(results[0])) output = selector.at(std::min(*rank++, elements.size() - 1));
  });
}

bool is_one_ordered(CallInputs inputs) { return inputs.size() == 1 && has_order(inputs[0].dtype); }

bool accepts_sort(CallInputs inputs, const CallArray& output) {
  return is_one_ordered(inputs) && output.dtype == inputs[0].dtype && output.size == inputs[0].size;
}

bool accepts_arg_sort(CallInputs inputs, const CallArray& output) {
  return is_one_ordered(inputs) && output.dtype == DType::Int64 && output.size <= inputs[0].size;
}

bool accepts_middle(CallInputs inputs, const CallArray& output) {
  return is_one_ordered(inputs) && output.dtype == inputs[0].dtype && output.size == 2;
}

bool accepts_select(CallInputs inputs, const CallArray& output) {
  return inputs.size() == 2 && is_one_ordered(inputs.first(1)) && inputs[1].dtype == DType::Int64 &&
         output.dtype == inputs[0].dtype && output.size == inputs[1].size;
}

template <Direction direction>
constexpr CallDefinition sorting(std::string_view name) {
  const auto run = [](CallInputs inputs, CallResults results) { sort_row(inputs[0], results[0], direction); };
  return {.name = name, .shapes = calls::as_requested<accepts_sort>, .cpu = run, .cost = 40};
}

template <Direction direction>
constexpr CallDefinition ranking(std::string_view name, int cost) {
  const auto run = [](CallInputs inputs, CallResults results) { arg_sort_row(inputs[0], results[0], direction); };
  return {.name = name, .shapes = calls::as_requested<accepts_arg_sort>, .cpu = run, .cost = cost};
}

}  // namespace

void sort_row(const CallArray& input, const CallArray& output, Direction direction) {
  visit_order(input.dtype, direction, [&]<class Order>(Order order) {
    sort_elements(order, elements_of<Order>(input), elements_of<Order>(output));
  });
}

void arg_sort_row(const CallArray& input, const CallArray& output, Direction direction) {
  const std::span positions(static_cast<std::int64_t*>(output.data), static_cast<std::size_t>(output.size));
  visit_order(input.dtype, direction, [&]<class Order>(Order order) {
    if (input.size > UINT32_MAX) return arg_sort_elements<std::uint64_t>(order, elements_of<Order>(input), positions);
    arg_sort_elements<typename Order::Key>(order, elements_of<Order>(input), positions);
  });
}

}  // namespace weft::runtime

namespace weft::calls {

using runtime::Direction;
using runtime::ranking;
using runtime::sorting;

constinit const CallDefinition sort = sorting<Direction::Ascending>("sort");
constinit const CallDefinition sort_descending = sorting<Direction::Descending>("sort_descending");
constinit const CallDefinition argsort = ranking<Direction::Ascending>("argsort", 40);
constinit const CallDefinition argsort_descending = ranking<Direction::Descending>("argsort_descending", 40);
constinit const CallDefinition arg_largest = ranking<Direction::Descending>("arg_largest", 10);
constinit const CallDefinition arg_smallest = ranking<Direction::Ascending>("arg_smallest", 10);
constinit const CallDefinition middle{
    .name = "middle", .shapes = as_requested<runtime::accepts_middle>, .cpu = runtime::run_middle, .cost = 20};
constinit const CallDefinition select{
    .name = "select", .shapes = as_requested<runtime::accepts_select>, .cpu = runtime::run_select, .cost = 20};

}  // namespace weft::calls
