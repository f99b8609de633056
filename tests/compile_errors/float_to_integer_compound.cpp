// expect: does not convert float to integer.*astype

#include <weft/weft.hpp>

int main() {
  weft::Tensor<int> counts = {1, 2};
  counts /= 2;
}
