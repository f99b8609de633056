#pragma once

// Finds formulas that a program evaluates again and again, though it could keep their values.

#include <cstdint>
#include <vector>

#include "runtime/plan/signature.hpp"

namespace weft::profile {

struct Fingerprint {
  /// Of the formula, its operands' addresses and a sample of their elements, and the identities of its scalars.
  std::uint64_t hash;
  /// Writing a formula again captures its scalars anew. So one with a scalar repeats only if the program kept it.
  bool has_scalar;
};

/// Those of the call's costly formulas whose values would take no more memory than an operand.
[[nodiscard]] std::vector<Fingerprint> fingerprints_of(const runtime::FlatCall& call, const graph::Graph& exact);

}  // namespace weft::profile
