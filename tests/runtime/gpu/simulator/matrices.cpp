// The fragments are those of the PTX manual's "Matrix Fragments for mma.m16n8k8", "m16n8k16" and "m16n8k32".

#include "tests/runtime/gpu/simulator/matrices.hpp"

#include <array>
#include <bit>
#include <stdexcept>
#include <string>

#include <weft/half.hpp>

namespace weft::simulator {
namespace {

constexpr int rows = 16, columns = 8, deepest = 32;

double element_of(std::uint64_t word, int place, Type type) {
  const std::uint64_t bits = word >> (place * type.bits);
  if (type.kind == 's' || type.kind == 'u') return static_cast<double>(static_cast<std::int64_t>(extended(bits, type)));
  if (type.bits == 32)
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits & (type.kind == 't' ? ~0x1FFFU : ~0U)));
  const auto half = static_cast<std::uint16_t>(bits);
  return type.kind == 'f' ? static_cast<float>(std::bit_cast<float16>(half))
                          : static_cast<float>(std::bit_cast<bfloat16>(half));
}

}  // namespace

void multiply_matrices(const Instruction& instruction, std::span<Lanes> registers) {
  const Type sum_type = instruction.type;
  const int in_a_word = 32 / instruction.source.bits;
  const int depth = 8 * in_a_word;
  if (instruction.mode != "m16n8k" + std::to_string(depth) || instruction.inputs.size() != 10)
    throw std::runtime_error("cannot simulate " + instruction.text);
  std::array<std::array<double, deepest>, rows> left{};
  std::array<std::array<double, deepest>, columns> right{};
  const auto input = [&](int number, int lane) { return registers[instruction.inputs[number]][lane]; };
  for (int lane = 0; lane < warp_size; ++lane) {
    for (int place = 0; place < in_a_word; ++place) {
      const int k = lane % 4 * in_a_word + place;
      for (int word = 0; word < 4; ++word)
        left[lane / 4 + word % 2 * 8][k + word / 2 * depth / 2] =
            element_of(input(word, lane), place, instruction.source);
      for (int word = 0; word < 2; ++word)
        right[lane / 4][k + word * depth / 2] = element_of(input(4 + word, lane), place, instruction.second_source);
    }
  }
  for (int lane = 0; lane < warp_size; ++lane) {
    std::array<double, 4> sums{};
    for (int word = 0; word < 4; ++word) {
      sums[word] = element_of(input(6 + word, lane), 0, sum_type);
      for (int k = 0; k < depth; ++k)
        sums[word] += left[lane / 4 + word / 2 * 8][k] * right[lane % 4 * 2 + word % 2][k];
    }
    for (int word = 0; word < 4; ++word) {
      registers[instruction.outputs[word]][lane] =
          sum_type.kind == 'f' ? std::bit_cast<std::uint32_t>(static_cast<float>(sums[word]))
                               : static_cast<std::uint64_t>(static_cast<std::int64_t>(sums[word]));
    }
  }
}

}  // namespace weft::simulator
