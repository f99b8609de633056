// expect: state of a loop.*std::tuple

#include <vector>

#include <weft/weft.hpp>

int main() {
  const std::vector<weft::Tensor<double>> fields(2);
  static_cast<void>(weft::iterate([](auto state) { return state; }, fields, 3));
}
