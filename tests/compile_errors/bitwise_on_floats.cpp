// expect: bitwise operations take integer or bool elements.*astype

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<float> x = {1, 2};
  weft::eval(x & x);
}
