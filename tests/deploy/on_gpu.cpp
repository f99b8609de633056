// usage: on_gpu DEVICE ROWS [sort], where DEVICE is cpu or cuda. It prints the same on both.

#include <iostream>
#include <string>

#include <weft/weft.hpp>

int main(int argc, char** argv) try {
  using namespace weft;
  if (argc < 3) return 2;
  const Device device = std::string(argv[1]) == "cuda" ? Device::cuda(0) : Device::cpu();
  const std::int64_t rows = std::stoi(argv[2]);
  const Tensor x = (reshape(arange<float>(rows * 40), {rows, 40}) % 7).to(device);
  const Tensor picks = Tensor<int>{0, -1, 0}.to(device);
  const Tensor y = softmax(matmul(x, transpose(x)) / 1000, 1);
  std::cout.precision(9);
  std::cout << item(sum(y(picks, 1))) << '\n';
  if (argc > 3) std::cout << item(sum(sort(y, 1))) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
