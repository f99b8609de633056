#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen::gpu {

/// The longest query, key or value.
inline constexpr std::int64_t widest_head = 128;

/// Turns softmax(f(q @ k)) @ v into one dot of the method Attention, for any elementwise f, so that the scores are
/// never stored. The division by the sum may come before or after the second product. Steps that rounded to 16 bits no
/// longer do. It leaves scores that something else reads, as a gradient does.
///
///     s = f(dot(q, k))           =>   out = attention(score = f(q . k), v)
///     e = exp(s - max(s))
///     out = dot(e / sum(e), v)
void find_attention(SizedGraph& sized);

}  // namespace weft::codegen::gpu
