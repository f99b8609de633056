#pragma once

// The registry of Calls, by name.

#include <span>
#include <string_view>

namespace weft {
struct CallArray;
struct CallDefinition;
}  // namespace weft

namespace weft::graph {

/// weft's own Calls, which runtime/calls/ defines. The compiler knows them, and generates their bodies for a GPU.
[[nodiscard]] std::span<const CallDefinition* const> builtin_calls();

/// Stands for a Call's name. It need not be registered: weft-aot compiles plans for Calls that it does not link.
struct Callee {
  [[nodiscard]] static Callee named(std::string_view name);
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] bool is_builtin() const;
  /// Throws Error if nothing is registered under the name.
  [[nodiscard]] const CallDefinition& definition() const;

  friend bool operator==(Callee, Callee) = default;
  friend bool operator==(Callee callee, const CallDefinition& builtin) { return callee.entry == &builtin; }

  const CallDefinition* entry = nullptr;  ///< One for each name, never freed. It has no body unless it is registered.
};

[[nodiscard]] bool is_call_name(std::string_view name);

/// Sets the dtype, shape and size of each result by the Call's shape rule, which may take what is there as a request.
void apply_shape_rule(const CallDefinition& call, std::span<const CallArray> inputs, std::span<CallArray> results);

}  // namespace weft::graph
