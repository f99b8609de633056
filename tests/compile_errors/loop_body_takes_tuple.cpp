// expect: body of a loop takes each part of the state

#include <tuple>

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<double> x = {1, 2};
  static_cast<void>(weft::iterate([](auto state) { return state; }, std::tie(x, x), 3));
}
