// weft-choices FIRST_SEED COUNT: times the plan that the compiler picks for each generated pipeline, beside plans with
// one choice changed. Prints a JSON line for each, with the demands and times from which the model's weights are
// fitted.

#include <algorithm>
#include <cstring>
#include <iostream>
#include <random>
#include <set>

#include <fmt/ranges.h>

#include "benchmarks/choices/pipelines.hpp"
#include "benchmarks/program/measure.hpp"
#include "codegen/cost/predict_time.hpp"
#include "codegen/describe/outline.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lower.hpp"
#include "core/process/settings.hpp"
#include "jit/session.hpp"
#include "runtime/plan/signature.hpp"

namespace bench {
namespace {

using namespace weft;
using codegen::Choice;
using codegen::Choices;

/// Of the changed plans, those that the model ranks first are timed, and as many others at random.
constexpr std::ptrdiff_t timed_by_rank = 5;

struct Candidate {
  std::string change;
  codegen::LoopPlan loops;
  runtime::BoundPlan bound{};
  double seconds = 0;
};

/// Every other way to inline, join, peel and vectorise, and tiles of a quarter, four times and all of an axis.
Choices changes_of(const Choices& made) {
  Choices changes;
  for (const Choice& choice : made) {
    if (choice.name.find("/ends") != std::string::npos) continue;
    std::vector<std::string> values;
    for (const char* kind : {".inline", ".join", ".peel", ".lanes"}) {
      if (choice.name.ends_with(kind)) values = choice.alternatives;
    }
    if (choice.name.ends_with(".lanes")) std::erase(values, "none");
    if (choice.takes_any_count && choice.value != "whole") {
      const std::int64_t count = std::stoll(choice.value);
      values = {std::to_string(4 * count), std::to_string((count + 3) / 4), "whole"};
    } else if (choice.takes_any_count && choice.alternatives.size() > 1) {
      values = {choice.alternatives.end()[-2]};
    }
    for (std::string& value : values) changes.push_back({choice.name, std::move(value)});
  }
  return changes;
}

class Contest {
 public:
  explicit Contest(std::uint64_t seed)
      : dice_(seed),
        pipeline_(generate_pipeline(seed)),
        out_(empty<float>(pipeline_.result.shape())),
        source_(pipeline_.result) {
    const runtime::Store store{&source_, node_of(out_).get()};
    call_.flatten({&store, 1});
    graph_ = call_.to_graph();
  }

  Figures run() && {
    std::vector<Candidate> all = candidates();
    std::vector<Candidate*> everyone;
    for (Candidate& candidate : all) everyone.push_back(&load(candidate));
    time_in_turns(everyone, 4);
    std::vector<std::string> fits;
    for (const Candidate& candidate : all) fits.push_back(describe(candidate));

    // The least of many noisy times is too low, so the best is timed afresh.
    Candidate &pick = all[0], &rules = all[1], &best = *std::ranges::min_element(all, {}, &Candidate::seconds);
    time_in_turns({&pick, &rules, &best}, 9);
    const double least = std::min({pick.seconds, rules.seconds, best.seconds});
    return Figures()
        .word("steps", pipeline_.steps)
        .word("best", best.change)
        .number("pick_over_best", pick.seconds / least)
        .number("rules_over_best", rules.seconds / least)
        .number("plans", fmt::format("[{}]", fmt::join(fits, ", ")));
  }

 private:
  /// The pick, the rules' plan, and then the changed ones.
  std::vector<Candidate> candidates() {
    const auto lower_by = [&](codegen::Chooser::Policy policy) {
      return lower(graph_, target_, codegen::Chooser({}, std::move(policy)));
    };
    const codegen::LoopPlan pick = lower_by({}), rules = lower_by([](const Choice& choice) { return choice.value; });
    const auto value_in = [](const Choices& choices, const Choice& choice) {
      const auto found = std::ranges::find(choices, choice.name, &Choice::name);
      return found != choices.end() ? found->value : "";
    };
    const auto text_of = [&](const codegen::LoopPlan& plan) { return outline_of(plan, target_.cores, -1).loops; };
    std::set<std::string> seen = {text_of(pick), text_of(rules)};
    std::vector<Candidate> all;
    for (const Choice& change : changes_of(pick.choices)) {
      codegen::LoopPlan loops = lower_by([&](const Choice& choice) {
        const bool is_fusion = choice.name.ends_with(".inline") || choice.name.ends_with(".join");
        std::string value = value_in(pick.choices, choice);
        if (!is_fusion || value == value_in(rules.choices, choice)) value = choice.value;
        if (choice.name == change.name) value = change.value;
        return !value.empty() && allows(choice, value) ? value : choice.value;
      });
      if (seen.insert(text_of(loops)).second) all.push_back({change.name + " = " + change.value, std::move(loops)});
    }
    std::ranges::sort(all, {}, [&](const Candidate& candidate) { return predict_time(candidate.loops, target_); });
    if (std::ssize(all) > 2 * timed_by_rank) {
      std::shuffle(all.begin() + timed_by_rank, all.end(), dice_);
      all.erase(all.begin() + 2 * timed_by_rank, all.end());
    }
    all.insert(all.begin(), {{"none", pick}, {"rules", rules}});
    return all;
  }

  /// Throws unless it gives the bits of those before it.
  Candidate& load(Candidate& candidate) {
    const auto plan = std::make_shared<runtime::Plan>();
    plan->program = program_of(candidate.loops);
    jit::load(*plan, emit(candidate.loops, "chosen", target_, codegen::Format::Object), "chosen", false);
    candidate.bound.plan = plan;
    compute_sizes(plan->program, candidate.bound.sizes);
    std::memset(out_.data(), 0xff, out_.nbytes());
    launch(candidate);
    const std::size_t digest = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(out_.data()), static_cast<std::size_t>(out_.nbytes())});
    if (digest_.value_or(digest) != digest) throw Error(candidate.change + " changes the result of " + pipeline_.steps);
    digest_ = digest;
    return candidate;
  }

  void launch(const Candidate& candidate) {
    std::vector<std::uint64_t> arguments = call_.arguments();
    runtime::run(candidate.bound, arguments, {num_threads()});
  }

  void time_in_turns(std::vector<Candidate*> candidates, int rounds) {
    std::map<Candidate*, std::vector<double>> samples;
    for (int round = 0; round < rounds; ++round) {
      std::ranges::shuffle(candidates, dice_);
      for (Candidate* const candidate : candidates) {
        launch(*candidate);  // Takes over the caches and the pool of temporaries.
        samples[candidate].push_back(seconds_of([&] { launch(*candidate); }));
      }
    }
    for (auto& [candidate, seconds] : samples) candidate->seconds = median_of(std::move(seconds));
  }

  [[nodiscard]] std::string describe(const Candidate& candidate) const {
    std::vector<std::vector<double>> demands;
    for (const codegen::Nest& nest : candidate.loops.nests) {
      const codegen::Demand of = demand_of(candidate.loops, nest, target_);
      demands.push_back({of.tiles, of.arithmetic, of.accesses, of.loop_starts, of.index_steps, of.column_steps,
                         of.l2_bytes, of.l3_bytes, of.memory_bytes, of.runs});
    }
    return fmt::format(R"({{"change": "{}", "ns": {}, "predicted_ns": {}, "demands": {}}})", candidate.change,
                       candidate.seconds * 1e9, predict_time(candidate.loops, target_), demands);
  }

  std::mt19937_64 dice_;
  runtime::Target target_ = runtime::current_settings().target;
  Pipeline pipeline_;
  Tensor<float> out_;
  detail::Argument source_;
  runtime::FlatCall call_;
  graph::Graph graph_;
  std::optional<std::size_t> digest_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3) throw weft::Error("usage: weft-choices FIRST_SEED COUNT");
  // This program calls the compiler without its lock, so nothing may compile in the background.
  weft::set_specialization(weft::Specialization::always);
  const std::uint64_t first = std::stoull(argv[1]);
  for (std::uint64_t seed = first; seed < first + std::stoull(argv[2]); ++seed)
    std::cout << R"({"seed": )" << seed << bench::Contest(seed).run().json << '}' << std::endl;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
