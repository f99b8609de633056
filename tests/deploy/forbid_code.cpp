// Usage: deploy_forbid_code mdwe|seccomp PROGRAM [ARGUMENT...]
// Runs the program where memory cannot be made executable. Ends with 77 if the kernel lacks that means.

#include "tests/support/forbid_code.hpp"

#include <unistd.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  using namespace weft::testing;
  if (argc < 3) return 2;
  if (!(std::string_view(argv[1]) == "mdwe" ? forbid_code_by_mdwe() : forbid_code_by_seccomp())) return 77;
  execvp(argv[2], argv + 2);
  std::perror(argv[2]);
  return 127;
}
