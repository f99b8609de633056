// expect: is given twice

#include <weft/weft.hpp>

int main() { weft::avg_pool(weft::zeros<float>({8, 8}), {2, 2}, weft::Step{1}, weft::Step{2}); }
