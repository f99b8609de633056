#pragma once

// Two ways in which a hardened service loses the right to make memory executable. Each lasts across exec, and returns
// false if the kernel lacks it.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <iterator>

namespace weft::testing {

/// From Linux 6.3 on. Older headers lack the names.
inline bool forbid_code_by_mdwe() {
  constexpr int set_mdwe = 65;
  constexpr unsigned long refuse_exec_gain = 1;
  return prctl(set_mdwe, refuse_exec_gain, 0UL, 0UL, 0UL) == 0;
}

/// As systemd does on older kernels: mprotect fails with EPERM if it asks for PROT_EXEC.
inline bool forbid_code_by_seccomp() {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
                         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                         BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace weft::testing
