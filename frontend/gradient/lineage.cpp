#include "frontend/gradient/lineage.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include <weft/gradient.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/lineage_hook.hpp"
#include "core/storage/overlap.hpp"
#include "core/storage/provenance.hpp"
#include "frontend/gradient/derivative.hpp"
#include "frontend/tape/tape.hpp"
#include "graph/attributes.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::autodiff {
namespace {

using detail::Formula;
using runtime::record_of;

enum class Role : std::uint8_t { Read, Write, FirstWrite };

template <class Bits>
Bits load(const std::byte* place) {
  Bits bits = 0;
  std::memcpy(&bits, place, sizeof bits);
  return bits;
}

/// Some stored elements, named in a way that does not keep them alive.
struct Mention {
  Mention() = default;
  explicit Mention(const Node& stored, Role use = Role::Read)
      : serial(runtime::serial_of(stored)), is_dense(stored.layout->is_contiguous), role(use) {
    const bool is_on_host = record_of(stored).device.is_cpu();
    // Storage that has not been used has no address yet.
    if (is_on_host && __atomic_load_n(&stored.data, __ATOMIC_ACQUIRE) == nullptr) {
      end = INTPTR_MAX;
      return;
    }
    const runtime::AddressRange range(stored);
    begin = range.begin;
    end = range.end;
    if (!is_on_host || use != Role::Read) return;
    sampled_bytes = static_cast<std::uint8_t>(std::min(size_of(stored.dtype), 8));
    sample = present_sample();
  }

  /// For storage that is alive. Its first and last element show most writes through a pointer or by another thread.
  [[nodiscard]] bool has_changed() const { return sampled_bytes > 0 && sample != present_sample(); }
  [[nodiscard]] std::uint64_t present_sample() const {
    const auto bits_at = [this](std::intptr_t address) -> std::uint64_t {
      const auto* const place = std::bit_cast<const std::byte*>(address);
      return sampled_bytes == 4   ? load<std::uint32_t>(place)
             : sampled_bytes == 8 ? load<std::uint64_t>(place)
                                  : load<std::uint16_t>(place);
    };
    return bits_at(begin) + 0x9e3779b97f4a7c15 * std::rotl(bits_at(end - sampled_bytes), 17);
  }

  [[nodiscard]] bool has(std::intptr_t address) const {
    return address == begin || (is_dense && begin < address && address < end);
  }
  /// Only where that is certain, as two columns span the same memory and share nothing.
  [[nodiscard]] bool overlaps(const Mention& other) const {
    return serial == other.serial && (has(other.begin) || other.has(begin));
  }
  [[nodiscard]] bool meets(const Mention& other) const {
    return serial == other.serial && begin < other.end && other.begin < end;
  }
  [[nodiscard]] bool covers(const Mention& other) const {
    return serial == other.serial && (is_dense ? begin <= other.begin && other.end <= end
                                               : begin == other.begin && end == other.end && !other.is_dense);
  }
  /// Leaves out what the other covers at either end.
  void trim(const Mention& other) {
    if (!other.is_dense || !meets(other)) return;
    if (other.begin <= begin) {
      begin = other.end;
    } else if (other.end >= end) {
      end = other.begin;
    }
  }

  std::uint64_t serial = 0;
  std::uint64_t sample = 0;
  std::intptr_t begin = 0, end = 0;
  bool is_dense = false;
  Role role = Role::Read;
  std::uint8_t sampled_bytes = 0;
};

bool can_have_gradient(const Node& node) { return detail::is_inexact(node.dtype) && node.layout->size > 0; }

bool is_logged(const Node& node) { return runtime::owner_of(node) != nullptr && can_have_gradient(node); }

struct OpFacts {
  std::uint8_t arity;
  std::uint8_t passes;  ///< A bit for each operand that has a derivative.
};
using OpTable = std::array<OpFacts, std::size(detail::op_table)>;

OpTable facts_of_ops() {
  OpTable facts{};
  for (std::size_t op = 0; op < facts.size(); ++op) {
    facts[op].arity = static_cast<std::uint8_t>(detail::op_table[op].arity);
    for (std::size_t i = 0; i < facts[op].arity; ++i)
      facts[op].passes |= has_derivative(static_cast<Op>(op), i) ? 1 << i : 0;
  }
  return facts;
}

/// A ring of the last statements. Each has its targets, and after each target what was read for it.
class Log {
 public:
  static constexpr std::size_t capacity = 2048;

  [[nodiscard]] std::size_t first() const { return count_ - std::min(count_, capacity); }
  [[nodiscard]] std::size_t end() const { return count_; }
  [[nodiscard]] const Mention& operator[](std::size_t position) const { return mentions_[position % capacity]; }

  void add(const Node& stored, Role role) { mentions_[count_++ % capacity] = Mention(stored, role); }

  void forget(std::size_t start) {
    for (std::size_t position = std::max(start, first()); position < count_; ++position)
      mentions_[position % capacity] = {};
  }

  /// Adds the operands that a gradient would reach.
  void add_reads(const detail::Argument& source) {
    seen_.clear();
    pending_.clear();
    if (source.formula == nullptr) {
      reach(*source.slots[0].node);
    } else {
      reach_leaves(*source.formula, [&](std::size_t slot, std::size_t /*input*/) { return source.slots[slot].node; });
    }
    while (!pending_.empty()) {
      const runtime::NodeRecord& node = *pending_.back();
      pending_.pop_back();
      if (node.kind == runtime::NodeKind::Elementwise) {
        reach_leaves(runtime::read_words<Formula>(node.words().data()),
                     [&](std::size_t /*slot*/, std::size_t input) { return node.inputs()[input]; });
      } else {
        for (const Node* input : node.inputs()) reach(*input);
      }
    }
  }

 private:
  void reach(const Node& node) {
    const runtime::NodeRecord& record = record_of(node);
    if (runtime::is_stored(node)) {
      if (is_logged(node) && !record.is_detached) add(node, Role::Read);
    } else if (can_have_gradient(node) && std::exchange(seen_(std::bit_cast<std::uintptr_t>(&node), 0), 0) != 0) {
      pending_.push_back(&record);
    }
  }

  template <class LeafAt>
  void reach_leaves(const Formula& formula, const LeafAt& leaf_at) {
    std::array<const Node*, detail::max_formula_steps> leaves;
    std::array<std::uint32_t, detail::max_formula_steps + 1> stack;  // For each value, a bit for each of its leaves.
    std::size_t depth = 0, slots = 0, inputs = 0;
    for (const Formula::Token step : std::span(formula.steps, static_cast<std::size_t>(formula.size))) {
      std::uint32_t reached = 0;
      if (step.op == Formula::Token::node) {
        leaves[inputs] = leaf_at(slots++, inputs);
        reached = 1U << inputs++;
      } else if (step.op == Formula::Token::scalar) {
        ++slots;
      } else {
        const auto [arity, passes] = ops_[static_cast<std::size_t>(step.op)];
        depth -= arity;
        for (std::size_t i = 0; i < arity; ++i) reached |= (passes >> i & 1) != 0 ? stack[depth + i] : 0;
        if (!detail::is_inexact(step.dtype)) reached = 0;
      }
      stack[depth++] = reached;
    }
    for (std::uint32_t left = stack[0]; left != 0; left &= left - 1) reach(*leaves[std::countr_zero(left)]);
  }

  std::size_t count_ = 0;
  OpTable ops_ = facts_of_ops();
  runtime::IdentityTable seen_;
  std::vector<const runtime::NodeRecord*> pending_;
  std::array<Mention, capacity> mentions_;
};

std::size_t note_statement(std::span<const runtime::Store> stores) {
  Log& log = runtime::per_thread<Log>();
  const std::size_t start = log.end();
  Role role = Role::FirstWrite;
  for (const auto& [source, target] : stores) {
    if (!is_logged(*target)) continue;
    log.add(*target, std::exchange(role, Role::Write));
    if (!tape::is_paused() && !record_of(*target).is_detached) log.add_reads(*source);
  }
  return start;
}

constexpr runtime::LineageHook hook{note_statement,
                                    [](std::size_t start) noexcept { runtime::per_thread<Log>().forget(start); }};

/// Follows some stored values back through the statements that wrote them.
class Search {
 public:
  Search(std::span<const NodeRef> operands, std::span<const NodeRef> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].get() != nullptr && is_logged(*inputs[i])) inputs_.emplace_back(Mention(*inputs[i]), i);
    }
    for (const NodeRef& operand : operands) {
      if (!is_logged(*operand)) continue;
      const Mention read(*operand);
      if (std::ranges::none_of(inputs_, [&](const Input& input) { return input.first.meets(read); })) want(read);
    }
  }

  [[nodiscard]] bool is_over() const { return inputs_.empty() || wanted_.empty(); }

  /// Goes back over one statement. All its targets were computed from the values before it.
  std::optional<std::size_t> undo(const Log& log, std::size_t first, std::size_t end) {
    std::vector<Mention> reads;
    bool is_wanted = false;
    for (std::size_t position = first; position < end; ++position) {
      const Mention& mention = log[position];
      if (mention.role == Role::Read) {
        if (is_wanted && mention.begin != mention.end) reads.push_back(mention);
        continue;
      }
      is_wanted = std::ranges::any_of(wanted_, [&](const Mention& wanted) { return wanted.overlaps(mention); });
      std::erase_if(wanted_, [&](const Mention& wanted) { return mention.covers(wanted); });
      for (Mention& wanted : wanted_) {
        if (wanted.is_dense) wanted.trim(mention);
      }
      std::erase_if(inputs_, [&](const Input& input) { return input.first.overlaps(mention); });
    }
    for (const Mention& read : reads) {
      const auto input = std::ranges::find_if(inputs_, [&](const Input& of) { return of.first.overlaps(read); });
      if (input == inputs_.end()) {
        want(read);
      } else if (!read.has_changed()) {
        return input->second;
      }
    }
    return std::nullopt;
  }

 private:
  using Input = std::pair<Mention, std::size_t>;

  void want(const Mention& read) {
    if (std::ranges::none_of(wanted_, [&](const Mention& wanted) { return wanted.covers(read); }))
      wanted_.push_back(read);
  }

  std::vector<Input> inputs_;  ///< Those that have not been written since.
  std::vector<Mention> wanted_;
};

}  // namespace

void note_result(const Node& result, std::span<const NodeRef> operands) {
  if (!runtime::keeps_lineage() || !is_logged(result) || tape::is_paused()) return;
  Log& log = runtime::per_thread<Log>();
  log.add(result, Role::FirstWrite);
  for (const NodeRef& operand : operands) log.add_reads(operand);
}

std::optional<std::size_t> input_behind(std::span<const NodeRef> operands, std::span<const NodeRef> inputs) {
  const Log& log = runtime::per_thread<Log>();
  Search search(operands, inputs);
  for (std::size_t end = log.end(), position = end; position > log.first() && !search.is_over();) {
    if (log[--position].role != Role::FirstWrite) continue;
    if (const auto input = search.undo(log, position, std::exchange(end, position))) return input;
  }
  return std::nullopt;
}

}  // namespace weft::autodiff

bool weft::detail::start_lineage() {
  runtime::lineage_hook = &autodiff::hook;
  return true;
}
