// expect: an extent for each pooled axis

#include <weft/weft.hpp>

int main() { weft::max_pool(weft::zeros<float>({1, 3, 8, 8}), 2); }
