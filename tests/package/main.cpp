#include <cstdio>

#include "use_weft.hpp"

int main() { std::puts(use_weft()); }
