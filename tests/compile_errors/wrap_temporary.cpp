// expect: wrap borrows.*from_values

#include <vector>

#include <weft/weft.hpp>

int main() { weft::wrap(std::vector<float>(3)); }
