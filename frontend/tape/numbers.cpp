#include "frontend/tape/numbers.hpp"

#include <atomic>
#include <utility>
#include <vector>

#include "core/process/lifetime.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/tape/history.hpp"
#include "frontend/tape/tape.hpp"

namespace weft::tape {
namespace {

/// After a training loop's first step there are usually none, and reading a number costs nothing more.
constinit std::atomic<std::int64_t> parameters_without_gradient = 0;
constinit std::atomic<std::uint64_t> last_backward = 0;

}  // namespace

Reach::Reach() { ++parameters_without_gradient; }

void Reach::note_gradient() {
  if (!std::exchange(has_gradient_, true)) --parameters_without_gradient;
}

void Reach::note_number() {
  if (first_number_ == 0) first_number_ = new_evaluation_number();
}

bool Reach::is_only_as_number() const { return !has_gradient_ && first_number_ != 0 && first_number_ < last_backward; }

void note_number(const detail::Argument& source) {
  if (parameters_without_gradient == 0 || is_paused()) return;
  std::vector<History> histories;
  for (const NodeRef& operand : autodiff::differentiable_operands(to_node(source))) {
    if (std::optional<History> history = history_of(*operand)) histories.push_back(*std::move(history));
  }
  std::vector<Record*> pending;
  const auto tell = [](const Version& version) {
    if (version.total != nullptr) version.total->reach.note_number();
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

void note_backward() { last_backward = new_evaluation_number(); }

}  // namespace weft::tape
