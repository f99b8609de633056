// Each instruction as NVIDIA's "Parallel Thread Execution ISA" defines it.

#include "tests/runtime/gpu/simulator/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include <weft/half.hpp>

namespace weft::simulator {
namespace {

using Word = std::uint64_t;
__extension__ using Wide = __int128;

template <class T>
T as(Word bits) {
  if constexpr (sizeof(T) == 4)
    return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
  else
    return std::bit_cast<T>(bits);
}

Word bits_of(float x) { return std::bit_cast<std::uint32_t>(x); }
Word bits_of(double x) { return std::bit_cast<Word>(x); }

Wide value_of(Word bits, Type type) {
  return type.kind == 's' ? Wide{static_cast<std::int64_t>(extended(bits, type))} : Wide{extended(bits, type)};
}

Word low_bits(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

/// The outcomes for which a comparison holds: less, equal, greater and unordered, from the lowest bit.
unsigned outcomes_of(const std::string& mode) {
  static const std::map<std::string, unsigned> all = {
      {"lt", 1}, {"lo", 1},  {"eq", 2},  {"le", 3},  {"ls", 3},   {"gt", 4},   {"hi", 4},   {"ne", 5},   {"ge", 6},
      {"hs", 6}, {"num", 7}, {"nan", 8}, {"ltu", 9}, {"equ", 10}, {"leu", 11}, {"gtu", 12}, {"neu", 13}, {"geu", 14}};
  return all.at(mode);
}

template <class T>
Word compared(unsigned outcomes, T a, T b) {
  return outcomes >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3) & 1;
}

class Step {
 public:
  Step(const Instruction& instruction, std::span<Lanes> registers, std::uint32_t active)
      : instruction_(instruction), type_(instruction.type), registers_(registers), active_(active) {}

  void run() {
    switch (instruction_.opcode) {
      case Opcode::Mov: return each([offset = static_cast<Word>(instruction_.offset)](Word a) { return a + offset; });
      case Opcode::Selp: return each([](Word a, Word b, Word c) { return (c & 1) != 0 ? a : b; });
      case Opcode::Pack:
      case Opcode::Unpack: return repack();
      case Opcode::Cvt:
        if (instruction_.inputs.size() == 1) return each([this](Word a) { return converted(a); });
        return each([this](Word high, Word low) { return converted(high) << 16 | converted(low); });
      default: break;
    }
    if (type_.kind != 'f') return on_integers();
    if (type_.bits == 16 && instruction_.opcode == Opcode::Neg) return each([](Word a) { return a ^ 0x8000; });
    if (type_.bits == 16 && instruction_.opcode == Opcode::Abs) return each([](Word a) { return a & 0x7FFF; });
    if (type_.bits == 16) refuse();
    return type_.bits == 32 ? on_floats<float>() : on_floats<double>();
  }

 private:
  [[noreturn]] void refuse() const { throw std::runtime_error("cannot simulate " + instruction_.text); }

  template <class Function>
  void each(Function function) {
    Lanes& output = registers_[instruction_.outputs.at(0)];
    const auto with = [&](auto... numbers) {
      if (instruction_.inputs.size() != sizeof...(numbers)) refuse();
      [&](const auto&... inputs) {
        for_each_lane(active_, [&](int lane) { output[lane] = static_cast<Word>(function(inputs[lane]...)); });
      }(registers_[instruction_.inputs[numbers]]...);
    };
    if constexpr (std::is_invocable_v<Function, Word>)
      with(0);
    else if constexpr (std::is_invocable_v<Function, Word, Word>)
      with(0, 1);
    else if constexpr (std::is_invocable_v<Function, Word, Word, Word>)
      with(0, 1, 2);
    else
      with(0, 1, 2, 3);
  }

  void repack() {
    const bool packs = instruction_.opcode == Opcode::Pack;
    const std::vector<int>& parts = packs ? instruction_.inputs : instruction_.outputs;
    const Word width = static_cast<Word>(type_.bits) / parts.size();
    for_each_lane(active_, [&](int lane) {
      Word whole = packs ? 0 : registers_[instruction_.inputs[0]][lane];
      for (std::size_t i = 0; i < parts.size(); ++i) {
        Word& part = registers_[parts[i]][lane];
        if (packs)
          whole |= (part & low_bits(width)) << (i * width);
        else
          part = whole >> (i * width);
      }
      if (packs) registers_[instruction_.outputs[0]][lane] = whole;
    });
  }

  template <class T>
  [[nodiscard]] Word as_float(T x) const {
    if (type_.bits == 16) return std::bit_cast<std::uint16_t>(float16(static_cast<double>(x)));
    return type_.bits == 32 ? bits_of(static_cast<float>(x)) : bits_of(static_cast<double>(x));
  }

  [[nodiscard]] Word converted(Word bits) const {
    const Type source = instruction_.source;
    if (type_.kind == 'h') return std::bit_cast<std::uint16_t>(bfloat16(as<float>(bits)));
    if (type_.kind == 't') return std::isnan(as<float>(bits)) ? 0x7FFFE000 : (bits + 0x1000) & 0xFFFFE000;
    if (source.kind != 'f')
      return type_.kind == 'f' ? as_float(value_of(bits, source)) : extended(extended(bits, source), type_);
    double x = source.bits == 16   ? static_cast<float>(std::bit_cast<float16>(static_cast<std::uint16_t>(bits)))
               : source.bits == 32 ? as<float>(bits)
                                   : as<double>(bits);
    if (!instruction_.mode.empty()) {
      const char way = instruction_.mode[1];
      x = way == 'n' ? std::nearbyint(x) : way == 'z' ? std::trunc(x) : way == 'm' ? std::floor(x) : std::ceil(x);
    }
    if (type_.kind == 'f') return as_float(x);
    const Wide highest = (Wide{1} << (type_.bits - (type_.kind == 's' ? 1 : 0))) - 1;
    const Wide whole = std::isnan(x) ? 0 : static_cast<Wide>(std::clamp(x, -0x1p70, 0x1p70));
    return static_cast<Word>(std::clamp(whole, type_.kind == 's' ? -highest - 1 : 0, highest));
  }

  template <class T>
  void on_floats() {
    // A GPU keeps no payload of a float's NaN, and no sign.
    const auto result = [](T x) { return sizeof(T) == 4 && std::isnan(x) ? Word{0x7FFFFFFF} : bits_of(x); };
    switch (instruction_.opcode) {
      case Opcode::Add: return each([=](Word a, Word b) { return result(as<T>(a) + as<T>(b)); });
      case Opcode::Sub: return each([=](Word a, Word b) { return result(as<T>(a) - as<T>(b)); });
      case Opcode::Mul: return each([=](Word a, Word b) { return result(as<T>(a) * as<T>(b)); });
      case Opcode::Div: return each([=](Word a, Word b) { return result(as<T>(a) / as<T>(b)); });
      case Opcode::Fma:
        return each([=](Word a, Word b, Word c) { return result(std::fma(as<T>(a), as<T>(b), as<T>(c))); });
      case Opcode::Rcp: return each([=](Word a) { return result(1 / as<T>(a)); });
      case Opcode::Sqrt: return each([=](Word a) { return result(std::sqrt(as<T>(a))); });
      case Opcode::Ex2: return each([=](Word a) { return result(as<T>(a) < -126 ? 0 : std::exp2(as<T>(a))); });
      case Opcode::Neg: return each([](Word a) { return bits_of(-as<T>(a)); });
      case Opcode::Abs: return each([](Word a) { return bits_of(std::abs(as<T>(a))); });
      case Opcode::CopySign: return each([](Word a, Word b) { return bits_of(std::copysign(as<T>(b), as<T>(a))); });
      case Opcode::Min:
        return each([](Word a, Word b) {
          return bits_of(as<T>(a) == as<T>(b) ? as<T>(a | b) : std::fmin(as<T>(a), as<T>(b)));
        });
      case Opcode::Max:
        return each([](Word a, Word b) {
          return bits_of(as<T>(a) == as<T>(b) ? as<T>(a & b) : std::fmax(as<T>(a), as<T>(b)));
        });
      case Opcode::Setp:
        return each([outcomes = outcomes_of(instruction_.mode)](Word a, Word b) {
          return compared(outcomes, as<T>(a), as<T>(b));
        });
      default: refuse();
    }
  }

  void on_integers() {
    const auto of = [type = type_](Word bits) { return value_of(bits, type); };
    const auto product = [=, shift = instruction_.mode == "hi" ? type_.bits : 0](Word a, Word b) {
      __extension__ using Unsigned = unsigned __int128;
      return static_cast<Word>(static_cast<Unsigned>(of(a)) * static_cast<Unsigned>(of(b)) >> shift);
    };
    const auto count = [bits = static_cast<std::uint32_t>(type_.bits)](Word a) {
      return std::min(static_cast<std::uint32_t>(a), bits);
    };
    switch (instruction_.opcode) {
      case Opcode::Add: return each([](Word a, Word b) { return a + b; });
      case Opcode::Sub: return each([](Word a, Word b) { return a - b; });
      case Opcode::Mul: return each(product);
      case Opcode::Mad: return each([=](Word a, Word b, Word c) { return product(a, b) + c; });
      case Opcode::Div: return each([=](Word a, Word b) { return of(b) == 0 ? -1 : of(a) / of(b); });
      case Opcode::Rem: return each([=](Word a, Word b) { return of(b) == 0 ? -1 : of(a) % of(b); });
      case Opcode::Neg: return each([](Word a) { return -a; });
      case Opcode::Abs: return each([=](Word a) { return std::max(of(a), -of(a)); });
      case Opcode::Min: return each([=](Word a, Word b) { return std::min(of(a), of(b)); });
      case Opcode::Max: return each([=](Word a, Word b) { return std::max(of(a), of(b)); });
      case Opcode::And: return each([](Word a, Word b) { return a & b; });
      case Opcode::Or: return each([](Word a, Word b) { return a | b; });
      case Opcode::Xor: return each([](Word a, Word b) { return a ^ b; });
      case Opcode::Not: return each([](Word a) { return ~a; });
      case Opcode::Shl: return each([=](Word a, Word b) { return count(b) == 64 ? 0 : a << count(b); });
      case Opcode::Shr: return each([=](Word a, Word b) { return of(a) >> count(b); });
      case Opcode::Shf:
        return each([is_left = instruction_.mode == "l"](Word low, Word high, Word c) {
          return ((low & UINT32_MAX) | high << 32) >> (is_left ? 32 - (c & 31) : c & 31);
        });
      case Opcode::Bfe: return each([this](Word a, Word b, Word c) { return field(a, b & 255, c & 255); });
      case Opcode::Bfi:
        return each([](Word a, Word b, Word c, Word d) {
          const Word mask = low_bits(d & 255) << (c & 63);
          return (b & ~mask) | (a << (c & 63) & mask);
        });
      case Opcode::Popc: return each([=](Word a) { return std::popcount(static_cast<Word>(of(a))); });
      case Opcode::Prmt: return each(permuted);
      case Opcode::Setp:
        return each([=, outcomes = outcomes_of(instruction_.mode)](Word a, Word b) {
          return compared(outcomes, of(a), of(b));
        });
      default: refuse();
    }
  }

  [[nodiscard]] Word field(Word bits, Word start, Word length) const {
    if (length == 0) return 0;
    const auto moved = static_cast<Word>(value_of(bits, type_) >> std::min<Word>(start, 64));
    return extended(moved, {type_.kind, static_cast<int>(std::min<Word>(length, 64))});
  }

  static Word permuted(Word low, Word high, Word selectors) {
    const Word bytes = (low & UINT32_MAX) | high << 32;
    Word result = 0;
    for (int i = 0; i < 4; ++i, selectors >>= 4) {
      const Word byte = bytes >> (8 * (selectors & 7)) & 255;
      result |= ((selectors & 8) == 0 ? byte : byte / 128 * 255) << (8 * i);
    }
    return result;
  }

  const Instruction& instruction_;
  Type type_;
  std::span<Lanes> registers_;
  std::uint32_t active_;
};

}  // namespace

void compute(const Instruction& instruction, std::span<Lanes> registers, std::uint32_t active) {
  Step(instruction, registers, active).run();
}

std::uint64_t atomic_result(const Instruction& instruction, std::uint64_t old, std::uint64_t operand) {
  const Type type = instruction.type;
  if (instruction.mode == "max") return value_of(old, type) > value_of(operand, type) ? old : operand;
  if (type.kind != 'f') return old + operand;
  if (type.bits == 64) return bits_of(as<double>(old) + as<double>(operand));
  const auto flushed = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; };
  return bits_of(flushed(flushed(as<float>(old)) + flushed(as<float>(operand))));
}

}  // namespace weft::simulator
