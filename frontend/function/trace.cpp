#include "frontend/function/trace.hpp"

#include <optional>
#include <utility>

#include "graph/match.hpp"

namespace weft::runtime {

Trace trace_of(Formula formula, std::shared_ptr<const Plan> plan) {
  return {std::make_shared<const FunctionGraph>(FunctionGraph{std::move(formula.graph), std::move(plan)}),
          std::move(formula.interface), formula.sample.captured, Dependencies(formula.sample)};
}

Trace trace_of(const Sample& sample, const std::shared_ptr<const FunctionGraph>& likely) {
  Trace trace{likely, {}, sample.captured, Dependencies(sample)};
  trace.interface.outputs = parameters_of(sample.outputs);
  if (const auto match = likely != nullptr ? graph::match(likely->graph, sample.graph) : std::nullopt) {
    for (const std::int64_t symbol : match->symbols) trace.interface.symbols.push_back(Polynomial::constant(symbol));
    for (const graph::Slot slot : match->slots) trace.interface.slots.push_back(sample.slots[slot]);
  } else {
    trace.code = std::make_shared<const FunctionGraph>(FunctionGraph{sample.graph, nullptr, sample.has_empty_shape});
    trace.interface.slots = sample.slots;
  }
  return trace;
}

}  // namespace weft::runtime
