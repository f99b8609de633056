// Reaches weft through dlopen alone, as Python does with an extension module.

#include <dlfcn.h>

#include <cstdio>

#include "use_weft.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  std::puts(reinterpret_cast<decltype(&use_weft)>(dlsym(plugin, "use_weft"))());
  return dlclose(plugin);
}
