#include "graph/callee.hpp"

#include <algorithm>
#include <map>
#include <string>

#include <fmt/format.h>

#include <weft/call.hpp>
#include <weft/error.hpp>

#include "core/files/file.hpp"
#include "core/process/lifetime.hpp"
#include "core/storage/layout.hpp"
#include "graph/kinds.hpp"

namespace weft {
namespace graph {

Callee Callee::named(std::string_view name) {
  for (const CallDefinition* call : builtin_calls()) {
    if (call->name == name) return {call};
  }
  const auto held = runtime::lock(runtime::Lock::Calls);
  const auto [entry, is_new] =
      runtime::immortal<std::map<std::string, CallDefinition>>().try_emplace(std::string(name));
  if (is_new) entry->second.name = entry->first;
  return {&entry->second};
}

std::string_view Callee::name() const { return entry != nullptr ? entry->name : std::string_view(); }

bool Callee::is_builtin() const { return std::ranges::count(builtin_calls(), entry) > 0; }

const CallDefinition& Callee::definition() const {
  if (entry->cpu == nullptr)
    throw Error(fmt::format("no Call named {} is registered; link the library that defines it", entry->name));
  return *entry;
}

bool is_call_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  return !name.empty() && name.size() <= 64 && name.find_first_not_of(allowed) == std::string_view::npos;
}

void apply_shape_rule(const CallDefinition& call, CallInputs inputs, std::span<CallArray> results) {
  call.shapes(inputs, results);
  for (CallArray& result : results) {
    result.size = runtime::row_major_layout(result.shape)->size;
    if (call.takes_runs && !result.shape.empty())
      throw ShapeError(fmt::format("{}: with takes_runs, each result must have rank 0", call.name));
  }
}

}  // namespace graph

void CallArray::require_dtype(DType wanted) const {
  if (dtype != wanted)
    throw TypeError(fmt::format(
        "as: the Call's array holds {}, not {}; its shape rule should check each input's dtype, and set each result's",
        name_of(dtype), name_of(wanted)));
}

Call::Call(const CallDefinition& definition) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw Error(fmt::format("Call {}: {}", io::excerpt(definition.name), rule));
  };
  const auto is_within = [](std::int64_t count, int most) { return count >= 1 && count <= most; };
  require(graph::is_call_name(definition.name), "a name has from 1 to 64 letters, digits, underscores and dots");
  require(definition.shapes != nullptr && definition.cpu != nullptr, "it needs the functions `shapes` and `cpu`");
  require(is_within(std::ssize(definition.ranks), kind::Call::most_arrays), "it needs `ranks` for 1 to 16 inputs");
  require(is_within(definition.result_count, kind::Call::most_arrays), "it may have from 1 to 16 results");
  require(!definition.never_throws || definition.result_count == 1, "with never_throws, it has one result");
  require(is_within(definition.cost, UINT16_MAX), "its cost must be from 1 to 65535");
  for (const std::int64_t rank : definition.ranks)
    require(rank == 0 || (rank > 0 && !definition.takes_runs), "a rank is negative, or not 0 with takes_runs");

  definition_ = graph::Callee::named(definition.name).entry;
  const auto held = runtime::lock(runtime::Lock::Calls);
  require(definition_->cpu == nullptr, "that name is taken");
  CallDefinition registered = definition;
  registered.name = definition_->name;
  const_cast<CallDefinition&>(*definition_) = registered;
}

Call::~Call() {
  const auto held = runtime::lock(runtime::Lock::Calls);
  const_cast<CallDefinition&>(*definition_).cpu = nullptr;
}

}  // namespace weft
