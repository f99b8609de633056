// expect: reduces.*use maximum

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<float> x = {1, 2};
  max(x, 0.0);
}
