// expect: use v.view\(shape\) to write

#include <weft/weft.hpp>

int main() {
  weft::Tensor t = weft::ones<float>({2, 4});
  auto row = reshape(t[0], {2, 2});
  row *= 10;
}
