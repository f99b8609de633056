#include "core/process/executable_memory.hpp"

#include <sys/mman.h>

#include <cerrno>

#include <weft/error.hpp>

namespace weft::runtime {

bool is_executable_memory_forbidden() {
  // The steps that the JIT takes, on one page. A lack of memory is not a prohibition, and is reported where it is met.
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool is_forbidden = mprotect(page, 1, PROT_READ | PROT_EXEC) != 0 && errno != ENOMEM;
  munmap(page, 1);
  return is_forbidden;
}

void require_executable_memory() {
  if (!is_executable_memory_forbidden()) return;
  throw Error(
      "the JIT needs executable memory, which this process is forbidden (by PR_SET_MDWE, systemd's "
      "MemoryDenyWriteExecute, seccomp or SELinux). Precompile the kernels: run the program elsewhere with "
      "WEFT_RECORD=app.weft, then `weft-aot app.weft -o kernels.o`, and link kernels.o. WEFT_BACKEND=interpreter also "
      "works here, slowly");
}

}  // namespace weft::runtime
