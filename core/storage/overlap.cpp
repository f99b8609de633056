#include "core/storage/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <weft/wrap.hpp>

namespace weft {
namespace runtime {
namespace {

/// A set of the numbers from zero to a limit.
class NumberSet {
 public:
  /// Holds zero.
  explicit NumberSet(std::int64_t limit) : words_(static_cast<std::size_t>(limit / 64 + 1)) { words_[0] = 1; }

  /// Adds the sum of each member and `step`.
  void add_shifted(std::int64_t step) {
    const auto skipped = static_cast<std::size_t>(step / 64);
    const std::int64_t shift = step % 64;
    for (std::size_t word = words_.size(); word-- > skipped;) {
      const std::uint64_t carried = shift > 0 && word > skipped ? words_[word - skipped - 1] >> (64 - shift) : 0;
      words_[word] |= words_[word - skipped] << shift | carried;
    }
  }

  [[nodiscard]] bool contains(std::int64_t number) const {
    return (words_[static_cast<std::size_t>(number / 64)] >> number % 64 & 1) != 0;
  }

 private:
  std::vector<std::uint64_t> words_;
};

/// Decides whether a total is a sum of given steps, each taken from zero to a given number of times. That is hard in
/// general, so the search may give up. Slices of one array take a few tries.
class StepSum {
 public:
  void add(std::int64_t step, std::int64_t most) {
    if (step == 0 || most <= 0) return;
    Term* const same = std::ranges::find(terms_.begin(), terms_.begin() + count_, step, &Term::step);
    if (same == terms_.begin() + count_) terms_[count_++] = {step, 0};
    same->most += most;
  }

  void add_bytes_of(const Node& node) {
    const Layout& layout = *node.layout;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
      if (layout.shape[axis] > 1) add(std::abs(layout.strides[axis]) * size_of(node.dtype), layout.shape[axis] - 1);
    }
    add(1, size_of(node.dtype) - 1);
  }

  /// True as well if `tries` run out.
  bool may_reach(std::int64_t total, std::int64_t tries) {
    std::ranges::sort(terms_.begin(), terms_.begin() + count_, std::greater(), &Term::step);
    tries_ = tries;
    return search(0, total);
  }

  /// Exact. Where the search gives up, it lists every sum, in a time and a space that are linear in the total.
  bool reaches(std::int64_t total) {
    constexpr std::int64_t tries = 10'000;
    if (const bool may = may_reach(total, tries); tries_ >= 0) return may;
    NumberSet sums(total);
    for (const auto [step, most] : std::span(terms_).first(count_)) {
      // Each count up to `most` is a sum of some of these batches.
      for (std::int64_t left = most, batch = 1; left > 0; left -= batch, batch = std::min(2 * batch, left)) {
        sums.add_shifted(batch * step);
      }
    }
    return sums.contains(total);
  }

 private:
  struct Term {
    std::int64_t step, most;
  };

  bool search(std::size_t first, std::int64_t total) {
    if (first == count_) return total == 0;
    std::int64_t rest = 0;
    for (std::size_t later = first + 1; later < count_; ++later) rest += terms_[later].step * terms_[later].most;
    if (!divisors_allow(first, total)) return false;
    const auto [step, most] = terms_[first];
    const std::int64_t fewest = total <= rest ? 0 : (total - rest + step - 1) / step;
    for (std::int64_t times = std::min(most, total / step); times >= fewest; --times) {
      if (--tries_ < 0 || search(first + 1, total - times * step)) return true;
    }
    return false;
  }

  /// The larger steps leave the total's remainder by their common divisor, which the smaller ones must make up.
  [[nodiscard]] bool divisors_allow(std::size_t first, std::int64_t total) const {
    std::int64_t divisor = 0;
    std::int64_t rest = 0;
    for (std::size_t term = first; term < count_; ++term) rest += terms_[term].step * terms_[term].most;
    for (std::size_t term = first; term < count_; ++term) {
      divisor = std::gcd(divisor, terms_[term].step);
      rest -= terms_[term].step * terms_[term].most;
      if (total % divisor > rest) return false;
    }
    return true;
  }

  std::array<Term, 2 * max_rank + 1> terms_;
  std::size_t count_ = 0;
  std::int64_t tries_ = 0;
};

/// Exact, unless the tries are limited.
bool may_share_bytes(const Node& a, const Node& b, std::optional<std::int64_t> tries) {
  const AddressRange first(a);
  const AddressRange second(b);
  if (a.layout->size == 0 || b.layout->size == 0 || !first.meets(second)) return false;
  // A byte of `a`, counted up from its first, is a byte of `b`, counted down from its last.
  StepSum sum;
  sum.add_bytes_of(a);
  sum.add_bytes_of(b);
  const std::int64_t total = second.end - 1 - first.begin;
  return tries ? sum.may_reach(total, *tries) : sum.reaches(total);
}

bool same_elements(const Node& a, const Node& b) {
  if (address_of(a) != address_of(b) || size_of(a.dtype) != size_of(b.dtype) || !same_shape(*a.layout, *b.layout))
    return false;
  for (std::size_t axis = 0; axis < a.layout->shape.size(); ++axis) {
    if (a.layout->shape[axis] > 1 && a.layout->strides[axis] != b.layout->strides[axis]) return false;
  }
  return true;
}

}  // namespace

Overlap overlap_of(const Node& a, const Node& b) {
  constexpr std::int64_t tries = 256;
  if (a.layout->size > 0 && (&a == &b || same_elements(a, b))) return Overlap::Same;
  if (!may_share_bytes(a, b, tries)) return Overlap::None;
  return address_of(a) == address_of(b) && size_of(a.dtype) == size_of(b.dtype) ? Overlap::Aligned : Overlap::Partial;
}

bool may_overlap_itself(const Layout& layout) {
  if (layout.is_contiguous) return false;
  // No two indices reach one element if each stride is larger than all that the axes of smaller strides span.
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] <= 1) continue;
    const std::int64_t stride = std::abs(layout.strides[axis]);
    std::int64_t reach = 0;
    for (std::size_t other = 0; other < layout.shape.size(); ++other) {
      if (other == axis || layout.shape[other] <= 1 || std::abs(layout.strides[other]) > stride) continue;
      reach += std::abs(layout.strides[other]) * (layout.shape[other] - 1);
    }
    if (stride <= reach) return true;
  }
  return false;
}

}  // namespace runtime

bool detail::elements_overlap(const Node& a, const Node& b) { return runtime::may_share_bytes(a, b, std::nullopt); }

}  // namespace weft
