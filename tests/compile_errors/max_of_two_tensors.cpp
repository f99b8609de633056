// expect: reduces.*use maximum

#include <algorithm>

#include <weft/weft.hpp>

using namespace std;

int main() {
  const weft::Tensor<float> z = {1, 2};
  max(z, z);
}
