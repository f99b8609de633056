#include "runtime/plan/compiler.hpp"

#include <atomic>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"

namespace weft::runtime {
namespace {
constinit std::atomic<Compiler*> registered = nullptr;
}  // namespace

void register_compiler(Compiler& compiler) {
  if (registered.exchange(&compiler) != &compiler) ++epoch;
}

bool is_compiler_registered() { return registered.load() != nullptr; }

Compiler* compiler() { return is_exiting() ? nullptr : registered.load(); }

Compiler& compiler_for(std::string_view caller) {
  Compiler* const linked = compiler();
  if (linked == nullptr)
    throw Error(std::string(caller) + " needs the compiler: link weft::weft, and call it before exit");
  return *linked;
}

}  // namespace weft::runtime

bool weft::has_compiler() { return runtime::compiler() != nullptr; }
