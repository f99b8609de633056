#include "frontend/tape/numbers.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <unordered_map>
#include <utility>

#include "core/process/lifetime.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/tape/history.hpp"
#include "frontend/tape/tape.hpp"
#include "graph/attributes.hpp"

namespace weft::tape {
namespace {

/// After a training loop's first step there are usually none, and reading a number costs nothing more.
constinit std::atomic<std::int64_t> parameters_without_gradient = 0;
constinit std::atomic<std::uint64_t> last_backward = 0;

struct LastLoss {
  std::vector<std::uint64_t> numbers;
};

}  // namespace

Reach::Reach() { ++parameters_without_gradient; }

void Reach::note_gradient() {
  if (!std::exchange(has_gradient_, true)) --parameters_without_gradient;
}

void Reach::note_element() {
  if (first_element_ == 0) first_element_ = new_evaluation_number();
}

bool Reach::is_only_as_number() const {
  const auto is_the_item = [this](std::uint64_t bits) {
    return bits == std::bit_cast<std::uint64_t>(last_item_) ||
           bits == std::bit_cast<std::uint32_t>(static_cast<float>(last_item_));
  };
  if (has_gradient_) return false;
  return (first_element_ != 0 && first_element_ < last_backward) ||
         (last_item_ != 0 && std::ranges::any_of(runtime::immortal<LastLoss>().numbers, is_the_item));
}

bool note_element(const Node& stored) {
  if (parameters_without_gradient == 0 || runtime::record_of(stored).is_detached) return false;
  const std::optional<History> history = history_of(stored);
  if (!history || history->version->total == nullptr) return false;
  if (is_paused()) return true;
  const auto held = runtime::lock(runtime::Lock::Tape);
  history->version->total->reach.note_element();
  return false;
}

void note_item(const detail::Argument& source, const void* value) {
  const bool is_single = source.dtype() == DType::Float32;
  if (parameters_without_gradient == 0 || is_paused() || (!is_single && source.dtype() != DType::Float64)) return;
  if (source.formula == nullptr && runtime::is_stored(*source.slots[0].node))
    static_cast<void>(note_element(*source.slots[0].node));
  const double number = is_single ? *static_cast<const float*>(value) : *static_cast<const double*>(value);
  std::vector<History> histories;
  for (const NodeRef& operand : autodiff::differentiable_operands(to_node(source))) {
    if (std::optional<History> history = history_of(*operand)) histories.push_back(*std::move(history));
  }
  std::vector<Record*> pending;
  const auto tell = [number](const Version& version) {
    if (version.total != nullptr) version.total->reach.note_item(number);
  };
  const auto held = runtime::lock(runtime::Lock::Tape);
  for (const History& history : histories) {
    tell(*history.version);
    if (history.last != nullptr) pending.push_back(history.last.get());
  }
  while (!pending.empty()) {
    Record& write = *pending.back();
    pending.pop_back();
    if (std::exchange(write.was_read_as_number, true) || write.source == nullptr) continue;
    for (const Source::Read& read : write.source->reads) tell(*read.region.version);
    for (const std::shared_ptr<Record>& earlier : write.earlier) pending.push_back(earlier.get());
  }
}

std::vector<std::uint64_t> numbers_in(std::span<const Node* const> expressions) {
  using runtime::words_in;
  runtime::immortal<LastLoss>();  // It is made here, as note_backward must not fail.
  std::vector<std::uint64_t> numbers;
  std::unordered_map<const Node*, int> seen;
  for (const Node* const expression : parameters_without_gradient > 0 ? expressions : expressions.first(0)) {
    for (const Node* const node : detail::nodes_under(*expression, seen)) {
      if (runtime::record_of(*node).kind != runtime::NodeKind::Elementwise) continue;
      const std::span scalars = runtime::record_of(*node).words().subspan(words_in<detail::Formula>);
      for (std::size_t word = 0; word < scalars.size(); word += words_in<detail::ScalarValue>)
        numbers.push_back(runtime::read_words<detail::ScalarValue>(&scalars[word]).bits);
    }
  }
  return numbers;
}

void note_backward(std::vector<std::uint64_t>& numbers) noexcept {
  last_backward = new_evaluation_number();
  runtime::immortal<LastLoss>().numbers.swap(numbers);
}

}  // namespace weft::tape
