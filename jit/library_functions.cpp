#include "jit/library_functions.hpp"

#include <dlfcn.h>

#include <unordered_map>

#include "core/process/lifetime.hpp"
#include "core/process/target.hpp"
#include "graph/math/library.hpp"

namespace weft::jit {
namespace {

/// They are looked up as this library is loaded. In the middle of a compile, dlsym could wait for a plug-in's
/// constructor that is itself waiting for the compiler.
struct KnownFunctions {
  KnownFunctions() {
    // What LLVM may call in place of an instruction.
    for (const char* name : {"fma", "fmaf", "memcpy", "memmove", "memset"}) add(name);
    using Isa = runtime::Target::Isa;
    for (const Isa isa : {Isa::X86V2, Isa::X86V3, Isa::X86V4, Isa::AArch64}) {
      if (runtime::native_target().runs(isa)) add_routines({.isa = isa});
    }
  }

  void add_routines(const runtime::Target& target) {
    for (int routine = 0; routine <= static_cast<int>(math::Routine::Fmod); ++routine) {
      for (const DType dtype : {DType::Float32, DType::Float64})
        add(math::symbol_of(static_cast<math::Routine>(routine), dtype, target).name);
    }
  }

  void add(const std::string& name) { addresses.emplace(name, dlsym(RTLD_DEFAULT, name.c_str())); }

  std::unordered_map<std::string, void*> addresses;
};

[[maybe_unused]] const KnownFunctions& known_at_start = runtime::immortal<KnownFunctions>();

}  // namespace

void* find_library_function(const std::string& name) {
  const auto& addresses = runtime::immortal<KnownFunctions>().addresses;
  const auto found = addresses.find(name);
  return found != addresses.end() ? found->second : dlsym(RTLD_DEFAULT, name.c_str());
}

}  // namespace weft::jit
