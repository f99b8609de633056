#include "core/devices/driver.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <string>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"

namespace weft::runtime::gpu {
namespace {

std::string describe(const Driver& functions, int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (functions.get_error_name(status, &name) != success || functions.get_error_text(status, &text) != success)
    return fmt::format("CUDA error {}", status);
  return fmt::format("{} ({})", text, name);
}

/// Returns what is wrong, or nothing.
std::string load(Driver& functions) {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return fmt::format("no NVIDIA driver can be loaded ({})", dlerror());
  std::string missing;
  const auto find = [&]<class Function>(Function*& function, const char* symbol) {
    function = reinterpret_cast<Function*>(dlsym(library, symbol));
    if (function == nullptr) missing = symbol;
  };
#define WEFT_FIND(name, symbol, parameters) find(functions.name, #symbol);
  WEFT_DRIVER_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  if (!missing.empty()) return fmt::format("the NVIDIA driver lacks {}; update it", missing);

  int version = 0;
  int status = functions.initialize(0);
  if (status == success) status = functions.get_version(&version);
  if (status != success) return "the NVIDIA driver cannot start: " + describe(functions, status);
  if (version >= oldest_driver) return {};
  return fmt::format("the NVIDIA driver is for CUDA {}.{}, and weft needs 12.1 or later", version / 1000,
                     version % 1000 / 10);
}

struct Loaded {
  Driver functions{};
  std::string fault = load(functions);
  pid_t process = getpid();
};

}  // namespace

const Driver& driver() {
  const Loaded& loaded = immortal<Loaded>();
  if (!loaded.fault.empty()) throw DeviceError(loaded.fault);
  if (is_forked() && getpid() != loaded.process)
    throw DeviceError("CUDA cannot be used in the child of a process that used it before fork");
  return loaded.functions;
}

void check(int status, const char* action) {
  if (status != success) throw DeviceError(fmt::format("cannot {}: {}", action, describe(driver(), status)));
}

}  // namespace weft::runtime::gpu
