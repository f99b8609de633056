// expect: a scalar cannot be assigned to a Tensor.*fill

#include <weft/weft.hpp>

int main() {
  weft::Tensor<float> x = {1, 2};
  x = 0;
}
