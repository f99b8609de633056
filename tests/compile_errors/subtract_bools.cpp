// expect: bool elements have no subtraction

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<bool> x = {true, false};
  weft::eval(x - x);
}
