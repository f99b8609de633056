// How writes become records.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lasting_site.hpp"
#include "core/process/lifetime.hpp"
#include "frontend/gradient/algebra.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "frontend/tape/capture.hpp"
#include "frontend/tape/copies.hpp"
#include "frontend/tape/tape.hpp"
#include "frontend/tape/thinning.hpp"
#include "graph/kinds.hpp"

namespace weft::tape {
namespace {

/// The source as assignment stretches it, which may drop leading extents of 1.
NodeRef fitted(NodeRef source, const Node& target) {
  Axes extra;
  while (extra.size() + target.layout->shape.size() < source->layout->shape.size()) extra.push_back(std::ssize(extra));
  if (!extra.empty()) source = detail::squeeze_axes(source, &extra);
  return autodiff::stretched(detail::convert(std::move(source), target.dtype), target.layout->shape);
}

void require_followable(const Node& target) {
  if (frame_of(target).get() == nullptr) {
    throw Error(
        "assign: the values depend on a tensor that requires a gradient, and the tape cannot follow them into borrowed "
        "memory or through extend; store them in a Tensor or join them with concat, or use detach or NoGrad");
  }
  if (const std::optional<History> history = history_of(target); history && history->version->total != nullptr) {
    throw Error(fmt::format(
        "assign: the target, of shape {}, requires a gradient, and so would its new values; update it under NoGrad",
        to_string(target.layout->shape)));
  }
}

/// A constant is written to a tensor that requires a gradient, and that was itself computed on the tape.
History cut_history(const Node& frame, const History& old, bool is_whole) {
  History history =
      faulty_history(frame, "both requires a gradient and was computed from others, and was then changed in part");
  history.version = std::make_shared<Version>(*old.version);
  history.last->target.version = history.version;
  if (is_whole) history.last = nullptr;
  return history;
}

struct Write {
  [[nodiscard]] bool is_constant() const { return captured.source.expression.get() == nullptr; }

  const Node* target;
  Captured captured;                   ///< Empty for a constant.
  std::shared_ptr<Record> previous{};  ///< The last write to the target's storage before this evaluation.
  const detail::Argument* source = nullptr;
  NodeRef applied{};  ///< The source with its vectorized functions applied, if it has any.
};

std::shared_ptr<Record> last_write_to(const Node& stored) {
  const std::optional<History> history = history_of(stored);
  return history ? history->last : nullptr;
}

Write write_of(const runtime::Store& store, detail::Site site) {
  const Node& target = *store.target;
  if (is_paused() || runtime::record_of(target).is_detached) return {&target, {}};
  const NodeRef expression = to_node(*store.source);
  if (!depends_on_tape(expression)) return {&target, {}};
  require_followable(target);
  NodeRef applied = with_functions_applied(expression, site);
  Write write{&target, capture_for_later(fitted(applied, target), site), {}, store.source};
  if (applied.get() != expression.get()) write.applied = std::move(applied);
  write.captured.source.site = runtime::lasting(site);
  return write;
}

class Changes final : public Change {
 public:
  explicit Changes(std::vector<Write> writes) : writes_(std::move(writes)) {
    for (const Write& write : writes_) {
      if (write.applied.get() != nullptr) applied_.emplace(write.source, write.applied);
    }
    const auto held = runtime::lock(runtime::Lock::TapeWrites);
    prepare();
  }

  void commit() override {
    const auto held = runtime::lock(runtime::Lock::TapeWrites);
    // Another thread may have written to another part of the storage meanwhile.
    const auto is_overtaken = [](const Write& write) { return last_write_to(*write.target) != write.previous; };
    if (std::ranges::any_of(writes_, is_overtaken)) prepare();
    for (const auto& [written, expected] : copies_) copy_elements(*written, *expected);
    set_histories(std::move(histories_));
  }

  [[nodiscard]] const detail::Argument& instead_of(const detail::Argument& source) const override {
    const auto found = applied_.find(&source);
    return found != applied_.end() ? found->second : source;
  }

 private:
  void prepare() {
    evaluation_ = new_evaluation_number();
    histories_.clear();
    copies_.clear();
    for (Write& write : writes_) {
      write.previous = last_write_to(*write.target);
      add(write);
    }
  }

  void add(const Write& write) {
    const Node& target = *write.target;
    std::optional<History> old = latest_history(target);
    if (write.is_constant() && (!old || old->last == nullptr)) return;
    const NodeRef frame = frame_of(target);
    const bool is_whole = target.layout->size == frame->layout->size;
    History history;
    if (old && old->version->total != nullptr) {
      history = cut_history(*frame, *old, is_whole);
    } else if (!write.is_constant() || !is_whole) {
      history = is_whole || !old ? new_version(frame) : same_version(frame, target, *std::move(old));
      history.last = record_after(history, *frame, write);
    }
    histories_[runtime::owner_of(target)] = std::move(history);
  }

  /// As the earlier writes of this evaluation leave it.
  [[nodiscard]] std::optional<History> latest_history(const Node& target) const {
    const auto changed = histories_.find(runtime::owner_of(target));
    if (changed == histories_.end()) return history_of(target);
    return changed->second.version != nullptr ? std::optional(changed->second) : std::nullopt;
  }

  NodeRef expect_all(const NodeRef& frame) { return copies_.emplace_back(frame, room_for_copy_of(*frame)).second; }

  History new_version(const NodeRef& frame) {
    const Version version{frame->dtype, LayoutRef::share(frame->layout), {}, device_of(*frame)};
    return {std::make_shared<Version>(version), {}, expect_all(frame)};
  }

  History same_version(const NodeRef& frame, const Node& target, History history) {
    if (history.expected.get() == nullptr) {
      history.expected = expect_all(frame);
      return history;
    }
    if (!histories_.contains(runtime::owner_of(target))) {
      history.expected = {};  // Or it would count as shared.
      history.expected = writable_expected(target);
    }
    copies_.emplace_back(NodeRef::share(&target), region_of(history, *frame, target).within(*history.expected));
    return history;
  }

  static Region region_of(const History& history, const Node& frame, const Node& target) {
    return {history.version, LayoutRef::share(target.layout), autodiff::offset_from(frame, target)};
  }

  [[nodiscard]] std::shared_ptr<Record> record_after(const History& history, const Node& frame,
                                                     const Write& write) const {
    std::shared_ptr<Record> record = new_record();
    record->evaluation = evaluation_;
    record->position = static_cast<std::size_t>(&write - writes_.data());
    record->target = region_of(history, frame, *write.target);
    record->is_first = history.last == nullptr;
    record->earlier = write.captured.earlier;
    if (!record->is_first) record->earlier.push_back(history.last);
    auto source = std::make_shared<Source>(write.captured.source);
    // A later write of the same evaluation may replace these values.
    // No rule needs the values of a scatter, and a loop of them would keep the whole tensor for each step.
    if (record->target.is_whole() && &write == &writes_.back() && !write.is_constant() &&
        runtime::record_of(*source->expression).kind != runtime::NodeKind::Scatter)
      source->value = record->target.within(*history.expected);
    record->source = std::move(source);
    return record;
  }

  std::vector<Write> writes_;
  std::map<const detail::Argument*, detail::Argument> applied_;
  std::uint64_t evaluation_ = 0;
  Histories histories_;
  std::vector<std::pair<NodeRef, NodeRef>> copies_;  ///< From what is written, to where it is expected.
};

}  // namespace

std::unique_ptr<Change> record_writes(std::span<const runtime::Store> stores, detail::Site site) {
  // Every source is captured first, since it reads the histories as they were.
  std::vector<Write> writes;
  for (const runtime::Store& store : stores) {
    if (store.target->layout->size == 0 || !detail::is_inexact(store.target->dtype)) continue;
    Write write = write_of(store, site);
    if (!writes.empty() || !write.is_constant() || has_history(*store.target)) writes.push_back(std::move(write));
  }
  return writes.empty() ? nullptr : std::make_unique<Changes>(std::move(writes));
}

void note_opaque(const char* caller, std::span<const NodeRef> operands, std::span<const NodeRef> results) {
  if (is_paused() || std::ranges::none_of(operands, depends_on_tape)) return;
  for (const NodeRef& result : results) {
    if (!detail::is_inexact(result->dtype) || result->layout->size == 0) continue;
    set_history(*result,
                faulty_history(*frame_of(*result), fmt::format("came from {}, which has no gradient", caller)));
  }
}

void before_resizing(std::string_view caller, const Node& tensor) {
  const std::optional<History> history = history_of(tensor);
  if (!history) return;
  if (history->version->total != nullptr)
    throw Error(fmt::format("{}: the tensor requires a gradient; call set_requires_grad(false) first", caller));
  if (!is_paused()) {
    throw Error(fmt::format(
        "{}: the tensor was computed on the tape, which cannot follow this; under NoGrad it would become a constant",
        caller));
  }
  forget(*runtime::owner_of(tensor));
}

}  // namespace weft::tape
