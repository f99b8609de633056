// expect: deleted function.*operator bool|to .bool. uses a deleted function|use a deleted function

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<float> x = {1, 2};
  if (x == x) return 1;
}
