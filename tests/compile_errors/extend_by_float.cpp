// expect: takes a number of rows

#include <weft/weft.hpp>

int main() { weft::Tensor<double>().extend(2.5); }
