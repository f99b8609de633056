#pragma once

// All of weft.

// Names that weft or Boost.Hana use, and X11, Qt or <complex.h> define as macros.
#pragma push_macro("Bool")
#pragma push_macro("Complex")
#pragma push_macro("I")
#pragma push_macro("None")
#pragma push_macro("slots")
#undef Bool
#undef Complex
#undef I
#undef None
#undef slots

#include <weft/adopt.hpp>
#include <weft/any_lazy.hpp>
#include <weft/any_tensor.hpp>
#include <weft/compare.hpp>
#include <weft/contraction.hpp>
#include <weft/creation.hpp>
#include <weft/device.hpp>
#include <weft/diagonals.hpp>
#include <weft/dlpack.hpp>
#include <weft/dtype_functions.hpp>
#include <weft/elementwise.hpp>
#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/explain.hpp>
#include <weft/function.hpp>
#include <weft/gradient.hpp>
#include <weft/histogram.hpp>
#include <weft/indexing.hpp>
#include <weft/io.hpp>
#include <weft/joining.hpp>
#include <weft/lazy.hpp>
#include <weft/loops.hpp>
#include <weft/manipulation.hpp>
#include <weft/masked.hpp>
#include <weft/masked_indexing.hpp>
#include <weft/memory.hpp>
#include <weft/objects.hpp>
#include <weft/operators.hpp>
#include <weft/print.hpp>
#include <weft/profiler.hpp>
#include <weft/random.hpp>
#include <weft/rearranging.hpp>
#include <weft/reduction.hpp>
#include <weft/repeating.hpp>
#include <weft/scan.hpp>
#include <weft/sets.hpp>
#include <weft/settings.hpp>
#include <weft/sorting.hpp>
#include <weft/spec.hpp>
#include <weft/stencil.hpp>
#include <weft/tape.hpp>
#include <weft/tensor.hpp>
#include <weft/vectorize.hpp>
#include <weft/version.hpp>
#include <weft/view.hpp>
#include <weft/wrap.hpp>

#pragma pop_macro("Bool")
#pragma pop_macro("Complex")
#pragma pop_macro("I")
#pragma pop_macro("None")
#pragma pop_macro("slots")
