// expect: complex numbers have no order

#include <complex>

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<std::complex<float>> z = {1, 2};
  weft::eval(z < z);
}
