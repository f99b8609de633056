// expect: only rebinds a named view.*v.ellipsis. = x

#include <weft/weft.hpp>

int main() {
  weft::Tensor<float> a = {1, 2};
  weft::View<float> v = a;
  v = a + a;
}
