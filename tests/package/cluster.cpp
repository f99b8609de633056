// Uses weft::mpi, and says how its expressions ran.

#include <iostream>

#include <weft/mpi.hpp>
#include <weft/weft.hpp>

int main() {
  const weft::Tensor x = weft::arange(100.0).to(weft::mpi::world());
  const bool is_right = item(sum(x)) == 4950;
  std::cout << (!is_right ? "wrong" : weft::stats().compiled > 0 ? "compiled" : "interpreted") << '\n';
}
