#include "frontend/tape/capture.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/storage/overlap.hpp"
#include "core/storage/provenance.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "frontend/gradient/terms.hpp"
#include "frontend/tape/copies.hpp"
#include "frontend/tape/thinning.hpp"

namespace weft::tape {
namespace {

using autodiff::offset_from;
using runtime::record_of;

/// A window with this share of its storage is kept as all of it, so that the slices of a stencil share one copy.
constexpr std::int64_t whole_share = 4;

/// The elements to keep for a window, which do not repeat.
struct Cover {
  NodeRef elements;
  NodeRef frame;
  Axes axes{};  ///< If they are just the window's own, the axis of the window that each of theirs is.

  /// The window, reading a copy of the elements.
  [[nodiscard]] NodeRef redirected(const Node& window, const Node& copy) const {
    LayoutRef layout = LayoutRef::share(window.layout);
    if (!axes.empty()) {
      Strides strides = window.layout->strides;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) strides[axes[axis]] = copy.layout->strides[axis];
      layout = runtime::strided_layout(window.layout->shape, strides);
    }
    NodeRef result = runtime::window_on(copy, std::move(layout), offset_from(*elements, window));
    return record_of(window).is_detached ? runtime::detached_window(*result) : std::move(result);
  }
};

Cover cover_of(const Node& window) {
  NodeRef frame = frame_of(window);
  auto [own, axes] = autodiff::compact(window);
  if (frame.get() != nullptr && own->layout->size >= frame->layout->size / whole_share) return {frame, frame};
  if (!runtime::may_overlap_itself(*own->layout)) return {std::move(own), std::move(frame), axes};
  const runtime::LayoutRecord& layout = record_of(*window.layout);
  return {runtime::window_on(window, runtime::row_major_layout(layout.highest - layout.lowest + 1), layout.lowest),
          std::move(frame)};
}

class Capturer {
 public:
  Captured copy_operands(const Thinned& thin) && {
    const NodeRef& expression = thin.expression;
    std::unordered_map<const Node*, int> numbers;
    std::vector<NodeRef> rebuilt;
    std::vector<const Node*> inputs;
    note_followed(expression);
    for (const Node* node : detail::nodes_under(*expression, numbers)) {
      numbers[node] = static_cast<int>(rebuilt.size());
      if (runtime::is_stored(*node)) {
        rebuilt.push_back(copied(*node));
        continue;
      }
      const runtime::NodeRecord& record = record_of(*node);
      inputs.clear();
      for (const Node* input : record.inputs()) inputs.push_back(rebuilt[numbers[input]].get());
      rebuilt.push_back(detail::with_inputs(*node, inputs));
    }
    for (const auto& [window, node] : thin.stand_ins) {
      const History history = history_of(*window).value();
      add_read(history, {window, frame_of(*window)}, rebuilt[numbers[node.get()]], *window);
    }
    captured_.source.expression = std::move(rebuilt.back());
    return std::move(captured_);
  }

  Captured keep_operands(const NodeRef& expression) && {
    note_followed(expression);
    for (const auto& [owner, history] : followed_) {
      const NodeRef frame = frame_of(*owner);
      add_read(history, {frame, frame}, frame, *frame);
    }
    captured_.source.expression = expression;
    return std::move(captured_);
  }

 private:
  using Followed = std::pair<const runtime::NodeRecord*, History>;

  void note_followed(const NodeRef& expression) {
    for (const NodeRef& operand : autodiff::differentiable_operands(expression)) {
      const std::optional<History> history = history_of(*operand);
      if (!history && runtime::owner_of(*operand) != nullptr)
        captured_.source.constants.push_back(runtime::serial_of(*operand));
      if (history && find(*operand) == nullptr) followed_.emplace_back(runtime::owner_of(*operand), *history);
    }
  }

  [[nodiscard]] const History* find(const Node& window) const {
    const auto found = std::ranges::find(followed_, runtime::owner_of(window), &Followed::first);
    return found != followed_.end() && !record_of(window).is_detached ? &found->second : nullptr;
  }

  NodeRef copied(const Node& window) {
    if (window.layout->size == 0) return copy_of(window);
    const Cover cover = cover_of(window);
    const History* const history = find(window);
    const NodeRef copy = copy_for(cover, history);
    if (history != nullptr) add_read(*history, cover, copy, *copy);
    return cover.redirected(window, *copy);
  }

  NodeRef copy_for(const Cover& cover, const History* history) {
    const Node& elements = *cover.elements;
    for (const auto& [known, copy] : copies_) {
      if (runtime::address_of(*known) == runtime::address_of(elements) && known->dtype == elements.dtype &&
          runtime::same_layout(*known->layout, *elements.layout))
        return copy;
    }
    const bool is_at_hand = history != nullptr && history->expected.get() != nullptr &&
                            cover.elements.get() == cover.frame.get() && have_same_bits(elements, *history->expected);
    const NodeRef& copy =
        is_at_hand ? history->expected : *captured_.source.copies.emplace_back(shared_copy_of(elements));
    return copies_.emplace_back(cover.elements, copy).second;
  }

  /// `values` takes the gradient, and `seen` holds the elements as they are now.
  void add_read(History history, const Cover& cover, const NodeRef& values, const Node& seen) {
    std::vector<Source::Read>& reads = captured_.source.reads;
    if (std::ranges::any_of(reads, [&](const Source::Read& read) { return read.values.get() == values.get(); })) return;
    Region region{history.version, LayoutRef::share(cover.elements->layout),
                  offset_from(*cover.frame, *cover.elements)};
    const NodeRef& expected = history.expected;
    if (expected.get() != nullptr && expected.get() != &seen && !have_same_bits(seen, *region.within(*expected))) {
      history = faulty_history(*cover.frame,
                               "was changed through a reference, a pointer or an iterator, which the tape cannot "
                               "follow; assign to a slice instead");
      region.version = history.version;
    }
    reads.push_back({std::move(region), values});
    if (history.last != nullptr) captured_.earlier.push_back(history.last);
  }

  Captured captured_;
  std::vector<Followed> followed_;
  std::vector<std::pair<NodeRef, NodeRef>> copies_;  ///< Of each cover's elements.
};

}  // namespace

bool depends_on_tape(const NodeRef& expression) {
  const auto is_followed = [](const Node* node) { return runtime::is_stored(*node) && has_history(*node); };
  std::unordered_map<const Node*, int> seen;
  return std::ranges::any_of(detail::nodes_under(*expression, seen), is_followed) &&
         std::ranges::any_of(autodiff::differentiable_operands(expression), is_followed, &NodeRef::get);
}

Captured capture_for_later(const NodeRef& expression, detail::Site site) {
  return Capturer().copy_operands(thinned(expression, site));
}

Captured capture_for_now(const NodeRef& expression) { return Capturer().keep_operands(expression); }

}  // namespace weft::tape
