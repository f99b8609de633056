// Writes STEM.a and STEM.h, the library that main.c calls.

#include <cstdio>
#include <exception>

#include <weft/weft.hpp>

using namespace weft;

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: generate STEM\n", stderr);
    return 2;
  }
  const auto rms_norm = [](const auto& x, const auto& gain) { return x * rsqrt(mean(x * x, -1, keepdims)) * gain; };
  const Function f = compile(rms_norm, spec<float>({-1, 768}), spec<float>({768}));

  Library library;
  library.add("rms_norm", f);
  library.write(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generate: %s\n", error.what());
  return 1;
}
