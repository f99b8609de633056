// expect: concat takes its operands in braces

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<int> x = {1, 2};
  weft::concat(x, x);
}
