#include "runtime/dispatch/plan_cache.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/process/bytes.hpp"
#include "core/process/executable_memory.hpp"
#include "core/process/lifetime.hpp"
#include "graph/generalize.hpp"
#include "runtime/aot/precompiled.hpp"
#include "runtime/dispatch/family.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::runtime {
namespace {

/// About as many as the default limit on code has plans.
constexpr std::size_t most_families = 8192;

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

  /// A hash is enough to tell families apart, since a call is matched against each plan that it is offered.
  Family& family(std::size_t hash) {
    if (families_.size() >= most_families) families_.clear();
    return families_[hash];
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
  Candidate(const graph::Graph& graph, const Settings& settings, detail::Site site)
      : graph_(graph), settings_(settings), site_(site), key_(encode(graph)) {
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

  BoundPlan bind(std::vector<std::int64_t> symbols = {}) {
    if (plan() == nullptr) return {};
    const bool is_generic = !symbols.empty();
    compute_sizes(plan_->program, symbols);
    return {std::move(plan_), std::move(symbols), is_generic, {}, false, is_new_};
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
  const Settings& settings_;
  detail::Site site_;
  bool is_new_ = false;
  std::string key_;
  std::shared_ptr<const Plan> plan_;
};

/// For a call that has no specialised plan yet.
BoundPlan find_in_family(const graph::Graph& exact, Candidate& specialised, const Settings& settings, detail::Site site,
                         const ChooseEffort& choose_effort) {
  graph::Generic loosest = generalize(exact, graph::Assume::Nothing);
  Candidate any_strides(loosest.graph, settings, site);
  const std::size_t hash = std::hash<std::string>()(any_strides.key());
  const auto with_family = [hash](const auto& ask) {
    const auto held = lock(Lock::Plans);
    return ask(immortal<PlanCache>().family(hash));
  };
  std::optional<Family::Offer> offer = with_family([&](const Family& family) { return family.find(exact); });
  if (!offer) {
    if (with_family(std::mem_fn(&Family::is_full)) && any_strides.is_cached())
      return any_strides.bind(std::move(loosest.symbols));
    // Choosing the effort walks the whole call and takes the same lock, so it is done between two looks.
    const Effort effort = choose_effort ? choose_effort(hash) : Effort::Usual;
    if (effort == Effort::None) return {};
    const Specialise specialise = settings.specialization == Specialization::never ? Specialise::Never
                                  : settings.target.is_gpu()                       ? Specialise::EachShape
                                                                                   : Specialise::EachLine;
    offer = with_family([&](Family& family) { return family.admit(exact, site, effort, specialise); });
  }
  if (!offer) return any_strides.bind(std::move(loosest.symbols));
  if (offer->generic == nullptr) return specialised.bind();
  return Candidate(*offer->generic, settings, site).bind(std::move(offer->symbols));
}

}  // namespace

std::shared_ptr<const Plan> plan_for(const graph::Graph& graph, const Settings& settings, detail::Site site) {
  return Candidate(graph, settings, site).plan();
}

void drop_plans() {
  const auto held = lock(Lock::Plans);
  immortal<PlanCache>().shrink_to(-1);
}

BoundPlan find_plan(const graph::Graph& exact, const Settings& settings, bool is_hot, detail::Site site,
                    const ChooseEffort& choose_effort) {
  const bool must_specialise = settings.specialization == Specialization::always;
  BoundPlan precompiled = find_precompiled(exact, settings);
  const bool is_good_enough = precompiled.plan != nullptr && !(precompiled.is_generic && (is_hot || must_specialise));
  if (is_good_enough || compiler() == nullptr) return precompiled;

  Candidate specialised(exact, settings, site);
  if (must_specialise || (settings.specialization == Specialization::automatic && specialised.is_cached()))
    return specialised.bind();
  return is_hot ? precompiled : find_in_family(exact, specialised, settings, site, choose_effort);
}

}  // namespace weft::runtime
