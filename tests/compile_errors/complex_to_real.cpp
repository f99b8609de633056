// expect: does not convert complex to real.*astype

#include <complex>

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<std::complex<float>> z = {1, 2};
  const weft::Tensor<float> x = z;
}
