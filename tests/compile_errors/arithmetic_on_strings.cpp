// expect: deleted (function|operator).*\+

#include <string>

#include <weft/weft.hpp>

int main() {
  const weft::Tensor<std::string> words = {"a", "b"};
  words + words;
}
