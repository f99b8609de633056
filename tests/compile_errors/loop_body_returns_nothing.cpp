// expect: must return the new state

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<double> x = {1, 2};
  static_cast<void>(weft::iterate([](auto state) { state += 1; }, x, 3));
}
