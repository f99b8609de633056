#pragma once

#include "graph/graph.hpp"

namespace weft::graph {

/// Rewrites each complex node as two real ones, so that neither the interpreter nor the compiler needs to know complex
/// numbers. A load or a result becomes two with the same slot and strides, which differ in `Memory::part`. A Call gets
/// and gives both parts along one more axis. Extents may be symbols. A graph with no complex node comes back as it was.
///
///     z = load $0     =>   re = load $0, real part; im = load $0, imaginary part
///     store conj(z)        store re as the real part, and -im as the imaginary part
[[nodiscard]] Graph split_complex(Graph graph);

}  // namespace weft::graph
