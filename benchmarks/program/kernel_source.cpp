#include "benchmarks/program/kernel_source.hpp"

#include <dlfcn.h>

#include <set>
#include <stdexcept>
#include <utility>

namespace bench {

bool KernelSource::is_name(const std::string& name) {
  return std::set<std::string>{"weft", "generic", "recorded", "cached", "precompiled", "precompiled_generic"}.contains(
      name);
}

KernelSource::KernelSource(std::string name, const std::filesystem::path& folder) : name_(std::move(name)) {
  if (name_.starts_with("precompiled")) {
    module_ = dlopen((folder / "kernels.so").c_str(), RTLD_NOW);
    if (module_ == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  }
  if (name_.ends_with("generic")) weft::set_specialization(weft::Specialization::never);
  if (name_ == "recorded" || name_ == "cached") weft::set_cache_dir((folder / "cache").string());
  if (name_ == "recorded") weft::set_record_file((folder / "recording.weft").string());
}

KernelSource::~KernelSource() {
  if (module_ != nullptr) dlclose(module_);
  if (name_.ends_with("generic")) weft::set_specialization(weft::Specialization::automatic);
  if (name_ == "recorded" || name_ == "cached") weft::set_cache_dir("off");
  if (name_ == "recorded") weft::set_record_file("");
}

void KernelSource::check() const {
  const weft::Stats now = weft::stats();
  const bool has_compiled = now.compiled > start_.compiled, has_precompiled = now.precompiled > start_.precompiled;
  if (module_ != nullptr) {
    if (has_compiled || !has_precompiled) throw std::runtime_error("the kernel was not precompiled");
  } else if (has_precompiled) {
    throw std::runtime_error("a precompiled kernel ran in place of the JIT's");
  } else if (name_ == "cached" && (has_compiled || now.loaded == start_.loaded)) {
    throw std::runtime_error("the kernel did not come from the disk cache");
  }
}

}  // namespace bench
