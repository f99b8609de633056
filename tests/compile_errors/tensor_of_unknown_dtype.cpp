// expect: write Tensor<T> or AnyTensor

#include <weft/weft.hpp>

int main() {
  const weft::AnyTensor x = weft::Tensor<float>{1, 2};
  const weft::Tensor y = x * 2;
}
