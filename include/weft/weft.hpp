#pragma once

// All of weft.

#include <weft/any_lazy.hpp>
#include <weft/any_tensor.hpp>
#include <weft/compare.hpp>
#include <weft/creation.hpp>
#include <weft/dtype_functions.hpp>
#include <weft/elementwise.hpp>
#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/explain.hpp>
#include <weft/function.hpp>
#include <weft/indexing.hpp>
#include <weft/io.hpp>
#include <weft/lazy.hpp>
#include <weft/manipulation.hpp>
#include <weft/masked.hpp>
#include <weft/masked_indexing.hpp>
#include <weft/memory.hpp>
#include <weft/operators.hpp>
#include <weft/print.hpp>
#include <weft/profiler.hpp>
#include <weft/random.hpp>
#include <weft/reduction.hpp>
#include <weft/settings.hpp>
#include <weft/spec.hpp>
#include <weft/tensor.hpp>
#include <weft/version.hpp>
#include <weft/view.hpp>
#include <weft/wrap.hpp>
