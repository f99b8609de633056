// expect: would lose the mask.*filled

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<float> x = {1, 2};
  const weft::Tensor<float> y = masked(x, x > 1);
}
