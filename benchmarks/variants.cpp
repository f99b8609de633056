#include "benchmarks/variants.hpp"

#include <dlfcn.h>

namespace bench {

VariantScope::VariantScope(const Variant& variant) : is_precompiled_(variant.is_precompiled) {
  if (variant.is_generic) weft::set_specialization(weft::Specialization::never);
  if (!is_precompiled_) return;
  module_ = dlopen(BENCH_KERNELS_MODULE, RTLD_NOW);
  if (module_ == nullptr) load_error_ = dlerror();  // NOLINT(concurrency-mt-unsafe)
}

VariantScope::~VariantScope() {
  if (module_ != nullptr) dlclose(module_);
  weft::set_specialization(specialization_);
}

std::string VariantScope::fault() const {
  if (!load_error_.empty()) return load_error_;
  const weft::Stats now = weft::stats();
  const bool found_precompiled = now.precompiled > start_.precompiled;
  if (!is_precompiled_) return found_precompiled ? "a precompiled kernel ran in place of the JIT's" : "";
  return found_precompiled && now.compiled == start_.compiled ? "" : "the kernel was not precompiled";
}

}  // namespace bench
