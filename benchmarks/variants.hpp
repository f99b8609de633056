#pragma once

// The kinds of kernel that weft can run one workload with.

#include <string>

#include <weft/settings.hpp>

namespace bench {

struct Variant {
  const char* name;
  bool is_generic = false;
  bool is_precompiled = false;
};

inline constexpr Variant weft_variants[] = {
    {.name = "weft"},
    {.name = "generic", .is_generic = true},
    {.name = "precompiled", .is_precompiled = true},
    {.name = "precompiled_generic", .is_generic = true, .is_precompiled = true},
};

/// While it lives, weft takes the variant's kernels. The precompiled ones are in a module that is loaded for that
/// long, so that they and the JIT's can take turns on the same buffers.
class VariantScope {
 public:
  explicit VariantScope(const Variant& variant);
  VariantScope(const VariantScope&) = delete;
  VariantScope& operator=(const VariantScope&) = delete;
  ~VariantScope();

  /// Why the evaluations so far were not the variant's, or an empty string.
  [[nodiscard]] std::string fault() const;

 private:
  bool is_precompiled_;
  void* module_ = nullptr;
  std::string load_error_;
  weft::Specialization specialization_ = weft::specialization();
  weft::Stats start_ = weft::stats();
};

}  // namespace bench
