// `backward`: the records that a loss reaches, from the last to the first. Each is differentiated and evaluated by
// itself, so a loop of any length needs only the plans of one step.

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/operators.hpp>
#include <weft/reduction.hpp>
#include <weft/tape.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/terms.hpp"
#include "frontend/tape/capture.hpp"
#include "frontend/tape/copies.hpp"
#include "frontend/tape/tape.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::tape {
namespace {

using detail::Site;
using runtime::Lock;

constexpr std::string_view caller = "backward";
constexpr std::string_view freed_fault =
    "was computed before an earlier backward, which freed that part of the tape; compute it again, or detach it";

/// A record as it was when `backward` began.
struct Reached {
  std::shared_ptr<Record> record;
  std::shared_ptr<const Source> source;
  std::string fault;
};

/// These records and all that they read from, the latest first.
std::vector<Reached> reach(std::vector<std::shared_ptr<Record>> pending) {
  std::vector<Reached> reached;
  std::unordered_set<const Record*> seen;
  const auto held = runtime::lock(Lock::Tape);
  while (!pending.empty()) {
    const std::shared_ptr<Record> record = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(record.get()).second) continue;
    reached.push_back({record, record->source, record->fault});
    pending.insert(pending.end(), record->earlier.begin(), record->earlier.end());
  }
  std::ranges::sort(reached, std::greater(),
                    [](const Reached& entry) { return std::tie(entry.record->evaluation, entry.record->position); });
  return reached;
}

/// Needs Lock::Tape.
void note_gradients(const Source& source) {
  for (const Source::Read& read : source.reads) {
    if (const std::shared_ptr<Total>& total = read.region.version->total) total->reach.note_gradient();
  }
}

std::vector<std::uint64_t> numbers_of_loss(const Node& loss, const std::vector<Reached>& reached) {
  std::vector<const Node*> expressions = {&loss};
  for (const Reached& entry : reached) {
    if (entry.source != nullptr && entry.source->expression.get() != nullptr)
      expressions.push_back(entry.source->expression.get());
  }
  return numbers_in(expressions);
}

/// The gradients have been added by now, so this must not fail.
void finish(const Source& loss, const std::vector<Reached>& reached, std::vector<std::uint64_t> numbers) noexcept {
  // `reached` holds all that this lets go of, so nothing is destroyed under the lock.
  const auto held = runtime::lock(Lock::Tape);
  note_backward(numbers);
  note_gradients(loss);
  for (const Reached& entry : reached) {
    if (entry.record->source == nullptr) continue;
    note_gradients(*entry.record->source);
    entry.record->source = nullptr;
    entry.record->earlier.clear();
  }
}

class Backward {
 public:
  explicit Backward(Site site) : site_(site) {}

  void pass_back(const Source& source, const autodiff::Seed& seed) {
    std::vector<NodeRef> nodes;
    std::vector<bool> goes_on;
    for (const Source::Read& read : source.reads) {
      nodes.push_back(read.values);
      goes_on.push_back(is_passed_on(read.region));
    }
    nodes = differentiate(caller, seed, nodes, std::move(goes_on));
    std::vector<const Region*> regions;
    std::vector<NodeRef> wanted;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i].get() == nullptr) continue;
      const Region& region = source.reads[i].region;
      nodes[i] = runtime::bound_to(region.version->device, nodes[i]);
      // A frame may be read through a copy and through stand-ins.
      const auto twin = std::ranges::find_if(regions, [&](const Region* other) {
        return other->version == region.version && is_frame(*other) && is_frame(region);
      });
      if (twin != regions.end()) {
        NodeRef& total = wanted[twin - regions.begin()];
        total = plus(region, total, nodes[i]);
        continue;
      }
      regions.push_back(&region);
      wanted.push_back(is_frame(region) ? plus(region, cotangents_[region.version], nodes[i]) : nodes[i]);
    }
    wanted = evaluate_all(wanted, source.site.line() != 0 ? source.site : site_);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      wanted[i] = runtime::brought_to(regions[i]->version->device, wanted[i], site_);  // A group takes the host's too.
      if (is_frame(*regions[i])) cotangents_[regions[i]->version] = wanted[i];
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (!is_frame(*regions[i])) add_to_part(*regions[i], wanted[i]);
    }
  }

  /// The writes of one evaluation all read the old values, so each takes its cotangent before any passes one on.
  void undo(std::span<const Reached> writes) {
    std::vector<NodeRef> taken;
    for (const Reached& write : writes) taken.push_back(take(write));
    for (std::size_t i = 0; i < writes.size(); ++i) {
      const Source* const source = writes[i].source.get();
      if (taken[i].get() == nullptr || source->expression.get() == nullptr) continue;
      // The write may have been a copy to another device.
      const Device home = device_of(*source->expression);
      const bool has_value = source->value.get() != nullptr && device_of(*source->value) == home;
      pass_back(*source, {source->expression, runtime::brought_to(home, taken[i], site_),
                          has_value ? source->value : NodeRef(), false});
    }
  }

  void add_to_totals() {
    for (const auto& [version, cotangent] : cotangents_) keep_if_wanted(*version, cotangent);
    // Another thread may add meanwhile, and the sums cannot be computed under the lock.
    while (!finished_.empty() && !try_to_add_to_totals()) {
    }
  }

 private:
  static bool is_frame(const Region& region) { return runtime::same_layout(*region.layout, *region.version->frame); }

  static bool is_passed_on(const Region& region) { return region.version->total == nullptr; }

  static NodeRef plus(const Region& region, const NodeRef& total, const NodeRef& values) {
    return is_passed_on(region) ? autodiff::marked_plus(total, values) : autodiff::plus(total, values);
  }

  void add_to_part(const Region& region, const NodeRef& values) {
    NodeRef& cotangent = cotangents_[region.version];
    if (cotangent.get() == nullptr)
      cotangent = runtime::allocate_zeros_on(region.version->device, values->dtype, region.version->frame->shape);
    const NodeRef part = region.within(*cotangent);
    evaluate_into(*part, plus(region, part, values), site_);
  }

  /// The cotangent of what a write stored, or null for zeros. What it replaced gets none of that.
  NodeRef take(const Reached& write) {
    const Region& target = write.record->target;
    const auto found = cotangents_.find(target.version);
    if (found == cotangents_.end()) return {};
    NodeRef part = target.within(*found->second);
    if (write.source == nullptr) {
      require_zeros(*found->second, write.fault.empty() ? freed_fault : std::string_view(write.fault));
      return {};
    }
    if (write.record->is_first) {
      keep_if_wanted(*target.version, found->second);
      cotangents_.erase(found);
      return part;
    }
    NodeRef copy = copy_of(*part);
    evaluate_into(*part, autodiff::zeros(part->dtype, {}), site_);
    return copy;
  }

  void require_zeros(const Node& cotangent, std::string_view fault) const {
    if (!item(any(AnyTensor(NodeRef::share(&cotangent)) != 0), site_)) return;
    throw Error(fmt::format("{}: the loss depends on a tensor of shape {} that {}", caller,
                            to_string(cotangent.layout->shape), fault));
  }

  void keep_if_wanted(const Version& version, const NodeRef& cotangent) {
    if (version.total == nullptr) return;
    const auto known = std::ranges::find(finished_, version.total, &Finished::total);
    if (known == finished_.end()) return finished_.push_back({version.total, cotangent, version.dtype});
    known->cotangent = autodiff::plus(known->cotangent, cotangent);
  }

  bool try_to_add_to_totals() {
    std::vector<std::optional<AnyTensor>> old(finished_.size());
    std::vector<std::uint64_t> changes;
    {
      const auto writing = runtime::lock(Lock::TapeWrites);
      const auto held = runtime::lock(Lock::Tape);
      for (std::size_t i = 0; i < old.size(); ++i) {
        Total& total = *finished_[i].total;
        changes.push_back(total.changes);
        // A copy or a view stays as it is if another thread changes the total meanwhile.
        if (total.values.get() != nullptr)
          old[i].emplace(total.is_followed() ? copy_of(*total.values) : detail::view_of(*total.values));
      }
    }
    std::vector<NodeRef> sums;
    for (std::size_t i = 0; i < old.size(); ++i) {
      const NodeRef earlier = old[i] ? detail::to_node(*old[i]) : NodeRef();
      const NodeRef sum = convert(autodiff::plus(earlier, finished_[i].cotangent), finished_[i].dtype);
      sums.push_back(runtime::is_stored(*sum) ? sum : evaluate_as(sum->dtype, sum, site_));
    }
    const auto writing = runtime::lock(Lock::TapeWrites);
    const auto held = runtime::lock(Lock::Tape);
    for (std::size_t i = 0; i < old.size(); ++i) {
      if (finished_[i].total->changes != changes[i]) return false;
    }
    for (std::size_t i = 0; i < old.size(); ++i) sums[i] = finished_[i].total->set(std::move(sums[i]));
    return true;
  }

  struct IsEarlier {
    bool operator()(const std::shared_ptr<const Version>& a, const std::shared_ptr<const Version>& b) const {
      return a->number < b->number;
    }
  };

  struct Finished {
    std::shared_ptr<Total> total;
    NodeRef cotangent;
    DType dtype;
  };

  Site site_;
  std::map<std::shared_ptr<const Version>, NodeRef, IsEarlier> cotangents_;  ///< In the shapes of the frames.
  std::vector<Finished> finished_;
};

/// A write took for a constant what was not on the tape then, so a later parameter would miss that part of its
/// gradient.
void require_no_late_parameter(const std::vector<Reached>& reached) {
  if (reached.empty()) return;
  std::vector<std::uint64_t> parameters = parameters_if_any_after(reached.back().record->evaluation);
  std::ranges::sort(parameters);
  const auto is_parameter = [&](std::uint64_t serial) { return std::ranges::binary_search(parameters, serial); };
  for (const Reached& write : reached) {
    if (write.source == nullptr || std::ranges::none_of(write.source->constants, is_parameter)) continue;
    throw Error(
        fmt::format("backward: the loss depends on a tensor of shape {} that was computed from a parameter before its "
                    "set_requires_grad(true); make that call first, or compute the tensor from detach of the parameter",
                    to_string(write.record->target.layout->shape)));
  }
}

/// A loss may read the tape and pass it no gradient, as through `floor` or from an empty batch.
void require_reads_of_tape(const NodeRef& result) {
  std::unordered_map<const Node*, int> seen;
  for (const Node* node : detail::nodes_under(*result, seen)) {
    runtime::require_current(*node);
    if (runtime::is_stored(*node) && detail::requires_grad(*node)) return;
  }
  throw Error(
      "backward: the loss depends on no tensor that requires a gradient; call set_requires_grad(true) before it is "
      "computed, and again after a tensor is replaced; look for item, an element or NoGrad on the way");
}

}  // namespace

void require_direct_use(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs) {
  std::unordered_map<const Version*, std::size_t> versions;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<History> history = runtime::is_stored(*inputs[i]) ? history_of(*inputs[i]) : std::nullopt;
    if (history) versions.emplace(history->version.get(), i);
  }
  if (versions.empty()) return;
  std::vector<std::shared_ptr<Record>> writes;
  for (const NodeRef& operand : autodiff::differentiable_operands(result)) {
    const std::optional<History> history = history_of(*operand);
    if (history && history->last != nullptr && !versions.contains(history->version.get()))
      writes.push_back(history->last);
  }
  for (const Reached& write : reach(std::move(writes))) {
    if (write.source == nullptr) continue;
    for (const Source::Read& read : write.source->reads) {
      const auto input = versions.find(read.region.version.get());
      if (input == versions.end()) continue;
      throw Error(
          fmt::format("{}: the loss reads a tensor that was computed from input {} on the tape, and would take it "
                      "for a constant; use backward, keep that value as an expression, or detach it",
                      caller, input->second));
    }
  }
}

}  // namespace weft::tape

void weft::detail::run_backward(const NodeRef& result, const NodeRef& cotangent, Site site) {
  const autodiff::Seed seed = autodiff::checked_seed(tape::caller, result, cotangent);
  const NoGrad guard;
  const tape::Captured root = tape::capture_for_now(result);
  tape::require_not_cut(tape::caller, result);
  if (root.source.reads.empty()) return tape::require_reads_of_tape(result);
  const std::vector<tape::Reached> reached = tape::reach(root.earlier);
  tape::require_no_late_parameter(reached);
  tape::Backward backward(site);
  backward.pass_back(root.source, seed);
  for (auto first = reached.begin(); first != reached.end();) {
    const std::uint64_t evaluation = first->record->evaluation;
    const auto end = std::find_if(first, reached.end(),
                                  [=](const tape::Reached& entry) { return entry.record->evaluation != evaluation; });
    backward.undo({std::exchange(first, end), end});
  }
  std::vector<std::uint64_t> numbers = tape::numbers_of_loss(*result, reached);
  backward.add_to_totals();
  tape::finish(root.source, reached, std::move(numbers));
}
