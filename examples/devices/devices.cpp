// usage: devices [cuda]
// The same softmax on the CPU, or on the first GPU.

#include <iostream>

#include <weft/weft.hpp>

using namespace weft;

int main(int argc, char** /*argv*/) try {
  for (const Device device : devices()) std::cout << "found " << device << '\n';
  const Device device = argc > 1 ? Device::cuda(0) : Device::cpu();
  const Tensor<float> x = {{1, 2, 3}, {1, 1, 1}};

  Tensor g = x.to(device);
  Tensor p = softmax(g * g, 1);       // one kernel, where g lives
  Tensor back = p.to(Device::cpu());  // waits for it

  std::cout << "on " << p.device() << ":\n" << back << '\n';
  return allclose(back, softmax(x * x, 1)) ? 0 : 1;
} catch (const DeviceError& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
