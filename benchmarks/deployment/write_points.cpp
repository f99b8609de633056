// Writes the .npy file on which the k-means example is recorded.

#include <random>

#include <weft/weft.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  weft::Tensor points = weft::empty<float>({2000, 64});
  std::mt19937 random(argc);
  for (float& coordinate : points) coordinate = static_cast<float>(random() % 256);
  weft::save(argv[1], points);
}
