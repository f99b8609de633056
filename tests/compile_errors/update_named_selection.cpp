// expect: a named selection cannot be written

#include <vector>

#include <weft/weft.hpp>

int main() {
  weft::Tensor<float> data = {255, 255, 255};
  auto batch = data(std::vector{0, 2});
  batch /= 255;
}
