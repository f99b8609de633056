// expect: does not convert float to integer.*astype

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<double> x = {1, 2.5};
  static_cast<void>(weft::vectorize([](int count) { return count + 1; })(x));
}
