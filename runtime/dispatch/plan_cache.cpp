#include "runtime/dispatch/plan_cache.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/process/bytes.hpp"
#include "core/process/executable_memory.hpp"
#include "core/process/lifetime.hpp"
#include "graph/generalize.hpp"
#include "runtime/aot/precompiled.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::runtime {
namespace {

using graph::Assume;

/// How many plans of each sort an expression gets before it moves on to the next, more general sort.
constexpr std::size_t most_specialised = 3;
constexpr std::size_t most_generic = 3;
constexpr std::size_t most_families = 16384;

/// The plans that were compiled for one structure: the same wiring, dtypes, ranks and broadcast axes.
struct Family {
  using Keys = std::vector<std::size_t>;  ///< Their hashes.
  Keys specialised, short_axes, ordered;
};

/// Needs Lock::Plans.
class PlanCache {
 public:
  std::shared_ptr<const Plan> find(const std::string& key) const {
    const auto found = plans_.find(key);
    return found != plans_.end() ? found->second : nullptr;
  }

  void add(std::string key, std::shared_ptr<const Plan> plan) {
    plan->last_used = ++plan_clock;
    bytes_ += plans_.emplace(std::move(key), std::move(plan)).first->second->code_bytes;
  }

  /// Evicts in batches, because every thread then has to drop its own cache. A running call keeps its plan.
  void shrink_to(std::int64_t limit) {
    if (bytes_ <= limit) return;
    std::vector<std::pair<std::int64_t, Plans::const_iterator>> by_age;
    for (auto entry = plans_.cbegin(); entry != plans_.cend(); ++entry)
      by_age.emplace_back(entry->second->last_used, entry);
    std::ranges::sort(by_age, {}, [](const auto& aged) { return aged.first; });
    for (const auto& [age, entry] : by_age) {
      if (bytes_ <= limit - limit / 4) break;
      bytes_ -= entry->second->code_bytes;
      plans_.erase(entry);
    }
    ++epoch;
  }

  /// A hash is enough to tell families apart: a collision only makes an expression generic sooner.
  Family& family(const std::string& key) {
    if (families_.size() >= most_families) families_.clear();
    return families_[std::hash<std::string>()(key)];
  }

 private:
  using Plans = std::unordered_map<std::string, std::shared_ptr<const Plan>>;
  Plans plans_;
  std::unordered_map<std::size_t, Family> families_;
  std::int64_t bytes_ = 0;
};

/// A graph at one level of generality.
class Candidate {
 public:
  Candidate(const graph::Graph& graph, std::vector<std::int64_t> symbols, const Settings& settings, detail::Site site)
      : graph_(graph), symbols_(std::move(symbols)), settings_(settings), site_(site), key_(encode(graph)) {
    key_.push_back(static_cast<char>(settings.target.is_native ? -1 : static_cast<int>(settings.target.isa)));
    if (settings.target.is_gpu()) append_bytes(key_, settings.target);
    key_.push_back(settings.perf ? 1 : 0);
  }

  [[nodiscard]] const std::string& key() const { return key_; }

  bool is_cached() {
    const auto held = lock(Lock::Plans);
    auto& cache = immortal<PlanCache>();
    plan_ = cache.find(key_);
    cache.shrink_to(settings_.code_cache_limit);
    return plan_ != nullptr;
  }

  /// Compiles the plan unless it is cached.
  const std::shared_ptr<const Plan>& plan() {
    if (plan_ == nullptr && !is_cached()) compile();
    return plan_;
  }

  BoundPlan bind(bool is_generic) {
    if (plan() == nullptr) return {};
    compute_sizes(plan_->program, symbols_);
    return {std::move(plan_), std::move(symbols_), is_generic, {}, false, is_new_};
  }

 private:
  void compile() {
    const auto compiling = lock(Lock::Compiler);
    Compiler* const jit = compiler();
    if (jit == nullptr || is_cached()) return;  // Another thread may have compiled it while this one waited.
    if (!settings_.target.is_gpu()) require_executable_memory();
    plan_ = jit->compile(graph_, settings_, site_);
    is_new_ = true;
    const auto held = lock(Lock::Plans);
    immortal<PlanCache>().add(key_, plan_);
    immortal<PlanCache>().shrink_to(settings_.code_cache_limit);
  }

  const graph::Graph& graph_;
  std::vector<std::int64_t> symbols_;
  const Settings& settings_;
  detail::Site site_;
  bool is_new_ = false;
  std::string key_;
  std::shared_ptr<const Plan> plan_;
};

/// Decides whether a family gets one more plan, for one call.
class Admission {
 public:
  Admission(const Candidate& structure, const ChooseEffort& choose_effort)
      : structure_(structure), choose_effort_(choose_effort) {}

  bool allows(Effort needed) {
    if (!effort_) effort_ = choose_effort_ ? choose_effort_(std::hash<std::string>()(structure_.key())) : Effort::Usual;
    return *effort_ >= needed;
  }

  /// Counts one more plan of a sort, unless the family has its share already. Threads that ask for the same plan at
  /// once count as one.
  bool admit(const Candidate& candidate, Family::Keys Family::* sort, std::size_t most, Effort needed) {
    const std::size_t key = std::hash<std::string>()(candidate.key());
    const auto has_room = [&](bool takes_it) {
      const auto held = lock(Lock::Plans);
      Family::Keys& admitted = immortal<PlanCache>().family(structure_.key()).*sort;
      if (std::ranges::count(admitted, key) > 0) return true;
      if (admitted.size() == most) return false;
      if (takes_it) admitted.push_back(key);
      return true;
    };
    // Choosing the effort walks the whole call and takes the same lock, so it is done between two looks.
    return has_room(false) && allows(needed) && has_room(true);
  }

 private:
  const Candidate& structure_;
  const ChooseEffort& choose_effort_;
  std::optional<Effort> effort_;
};

}  // namespace

std::shared_ptr<const Plan> plan_for(const graph::Graph& graph, const Settings& settings, detail::Site site) {
  return Candidate(graph, {}, settings, site).plan();
}

void drop_plans() {
  const auto held = lock(Lock::Plans);
  immortal<PlanCache>().shrink_to(-1);
}

BoundPlan find_plan(const graph::Graph& exact, const Settings& settings, bool is_hot, detail::Site site,
                    const ChooseEffort& choose_effort) {
  const bool may_specialise = settings.specialization != Specialization::never;
  const bool must_specialise = may_specialise && (is_hot || settings.specialization == Specialization::always);
  BoundPlan precompiled = find_precompiled(exact, settings);
  const bool is_good_enough = precompiled.plan != nullptr && !(precompiled.is_generic && must_specialise);
  if (is_good_enough || compiler() == nullptr) return precompiled;
  // A hot call already has a generic kernel, and must not fail for want of a faster one.
  if (is_hot && !settings.target.is_gpu() && is_executable_memory_forbidden()) return precompiled;

  Candidate specialised(exact, {}, settings, site);
  if (must_specialise || (may_specialise && specialised.is_cached())) return specialised.bind(false);
  graph::Generic loosest = generalize(exact, Assume::Nothing);
  Candidate any_strides(loosest.graph, std::move(loosest.symbols), settings, site);
  Admission admission(any_strides, choose_effort);
  if (may_specialise && admission.admit(specialised, &Family::specialised, most_specialised, Effort::Usual))
    return specialised.bind(false);

  for (const auto& [assume, sort, needed] : {std::tuple(Assume::ShortAxes, &Family::short_axes, Effort::Usual),
                                             {Assume::Order, &Family::ordered, Effort::Generic}}) {
    graph::Generic generic = generalize(exact, assume);
    if (generic.symbols.empty() && assume == Assume::ShortAxes) continue;
    Candidate candidate(generic.graph, std::move(generic.symbols), settings, site);
    if (candidate.is_cached() || admission.admit(candidate, sort, most_generic, needed)) return candidate.bind(true);
  }
  return any_strides.is_cached() || admission.allows(Effort::Generic) ? any_strides.bind(true) : BoundPlan();
}

}  // namespace weft::runtime
