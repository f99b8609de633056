// expect: gamma.*(ambiguous|deleted)

#include <cmath>

#include <weft/weft.hpp>

using namespace weft;

int main() { return gamma(5.0) == 24 ? 0 : 1; }
