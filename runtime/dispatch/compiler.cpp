#include "runtime/dispatch/compiler.hpp"

#include <atomic>

#include "runtime/process/lifetime.hpp"
#include "runtime/process/settings.hpp"

namespace weft::runtime {
namespace {
constinit std::atomic<Compiler*> registered = nullptr;
}  // namespace

void register_compiler(Compiler& compiler) {
  if (registered.exchange(&compiler) != &compiler) ++epoch;
}

Compiler* compiler() { return is_exiting() ? nullptr : registered.load(); }

}  // namespace weft::runtime
