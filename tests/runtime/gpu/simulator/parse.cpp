#include <algorithm>
#include <cctype>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include "tests/runtime/gpu/simulator/ptx.hpp"

namespace weft::simulator {
namespace {

using Words = std::vector<std::string>;

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    words.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return words;
}

/// `list` has a space between its words.
bool is_among(std::string_view word, std::string_view list) {
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

Opcode opcode_of(const std::string& name) {
  static const Words names = split(
      "mov - - cvt add sub mul mad fma div rem rcp sqrt neg abs min max copysign and or xor not shl shr shf bfe bfi "
      "prmt popc ex2 setp selp ld st atom cp shfl vote ldmatrix mma bar bra ret",
      " ");
  const auto found = std::ranges::find(names, name == "cvta" ? "mov" : name);
  if (found == names.end()) throw std::runtime_error("unknown instruction");
  return static_cast<Opcode>(found - names.begin());
}

/// A pair of 16-bit floats has the type of one.
std::optional<Type> type_of(const std::string& word) {
  if (is_among(word, "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f16 f16x2 f32 f64"))
    return Type{word[0], std::stoi(word.substr(1))};
  if (is_among(word, "bf16 bf16x2")) return Type{'h', 16};
  if (word == "tf32") return Type{'t', 32};
  return word == "pred" ? std::optional(Type{'b', 1}) : std::nullopt;
}

/// As in `name[48]`.
std::size_t size_in(const std::string& declaration) {
  return std::stoul(declaration.substr(declaration.find('[') + 1));
}

class KernelParser {
 public:
  Kernel parse(std::string_view text) && {
    const std::size_t open = text.find('(');
    const std::size_t close = text.find(')');
    kernel_.name = split(text.substr(0, open), " \t\n").back();
    kernel_.parameter_bytes = size_in(std::string(text.substr(open, close - open)));
    const std::size_t body = text.find('{', close);
    if (const Words bounds = split(text.substr(close + 1, body - close - 1), " \t\n,"); !bounds.empty())
      kernel_.most_threads = static_cast<unsigned>(std::stoul(bounds.at(1)));
    for (const std::string& statement : split(text.substr(body), ";")) {
      try {
        add(statement);
      } catch (const std::exception& error) {
        throw std::runtime_error(std::string(error.what()) + " in: " + statement);
      }
    }
    for (const auto& [position, label] : branches_) kernel_.code[position].offset = labels_.at(label);
    return std::move(kernel_);
  }

 private:
  void add(std::string statement) {
    for (std::size_t colon = 0; (colon = statement.find(':')) != std::string::npos; statement.erase(0, colon + 1))
      labels_[split(statement.substr(0, colon), " \t\n{}").back()] = std::ssize(kernel_.code);
    statement.erase(0, statement.find_first_not_of(" \t\n{}"));
    Words words = split(statement, " \t\n,{}[]");
    if (words.empty() || is_among(words[0], ".reg .pragma .visible")) return;

    Instruction& instruction = kernel_.code.emplace_back(Instruction{.text = statement});
    if (words[0][0] == '@') {
      instruction.is_guard_negated = words[0][1] == '!';
      instruction.guard = register_of(words[0].substr(instruction.is_guard_negated ? 2 : 1));
      words.erase(words.begin());
    }
    const int vector = read_name(instruction, words[0]);
    words.erase(words.begin());
    if (instruction.opcode == Opcode::Bra) return void(branches_.emplace_back(kernel_.code.size() - 1, words.at(0)));
    if (instruction.opcode == Opcode::Mov && words.size() > 2)
      instruction.opcode = statement.find('{') < statement.find(',') ? Opcode::Unpack : Opcode::Pack;
    constexpr Opcode without_outputs[] = {Opcode::St, Opcode::Bar, Opcode::Cp};
    const std::size_t outputs = instruction.opcode == Opcode::Unpack                          ? words.size() - 1
                                : std::ranges::count(without_outputs, instruction.opcode) > 0 ? 0
                                                                                              : vector;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (const std::size_t plus = words[i].find('+'); plus != std::string::npos) {
        if (instruction.opcode == Opcode::Cp) throw std::runtime_error("a copy with an offset");
        instruction.offset = std::stoll(words[i].substr(plus + 1));
        words[i].erase(plus);
      }
      (i < outputs ? instruction.outputs : instruction.inputs).push_back(register_of(words[i]));
    }
  }

  /// Returns the length of its vector.
  static int read_name(Instruction& instruction, const std::string& name) {
    const Words parts = split(name, ".");
    instruction.opcode = opcode_of(parts[0]);
    int vector = instruction.opcode == Opcode::Mma ? 4 : 1;
    bool is_rounded = false;
    for (const std::string& part : std::span(parts).subspan(1)) {
      if (const std::optional<Type> type = type_of(part)) {
        for (Type* const place : {&instruction.type, &instruction.source, &instruction.second_source}) {
          if (place->bits != 0) continue;
          *place = *type;
          break;
        }
      } else if (part == "nc") {
        instruction.is_read_only = true;
      } else if (is_among(part, "param global shared")) {
        instruction.space = part == "param" ? Space::Param : part == "global" ? Space::Global : Space::Shared;
      } else if (is_among(part, "v2 v4 x4")) {
        vector = part[1] - '0';
      } else if (is_among(part,
                          "lo hi wide eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan rni rzi rmi rpi up "
                          "down idx bfly add max l r trans commit_group wait_group m16n8k8 m16n8k16 m16n8k32") &&
                 instruction.mode.empty()) {
        instruction.mode = part;
      } else if (is_among(part, "rn rna to sync uni wrap volatile aligned m8n8 row col async cg ballot")) {
        is_rounded = is_rounded || part == "rn";
      } else if (instruction.opcode != Opcode::Ex2 || !is_among(part, "approx ftz")) {
        throw std::runtime_error("unknown modifier " + part);
      }
    }
    // Without a rounding, ptxas may fuse or approximate them.
    if (instruction.type.kind == 'f' && is_among(parts[0], "add sub mul mad fma div rcp sqrt") && !is_rounded)
      throw std::runtime_error("arithmetic whose rounding is left open");
    if (is_among(parts[0], "ld st atom") && instruction.space == Space::None)
      throw std::runtime_error("an access through a generic address");
    if (is_among(name, "neg.s16 abs.s16")) throw std::runtime_error("an instruction that ptxas does not let wrap");
    return vector;
  }

  int register_of(const std::string& word) {
    if (word == "%tid.x") return Kernel::thread_register;
    if (word == "%ctaid.x") return Kernel::block_register;
    // The parameter and the shared memory each start their space.
    if (word.find(kernel_.name) != std::string::npos || word == "weft_shared") return constant(0);
    if (word.starts_with("0f") || word.starts_with("0d")) return constant(std::stoull(word.substr(2), nullptr, 16));
    if (word[0] == '-' || std::isdigit(word[0]) != 0) return constant(std::stoull(word, nullptr, 0));
    if (word.find('.') != std::string::npos) throw std::runtime_error("unknown register " + word);
    return numbered(registers_, word);
  }

  int constant(std::uint64_t bits) { return numbered(kernel_.constants, bits); }

  template <class Key>
  int numbered(std::map<Key, int>& known, const Key& key) {
    const auto [entry, is_new] = known.try_emplace(key, kernel_.register_count);
    kernel_.register_count += is_new ? 1 : 0;
    return entry->second;
  }

  Kernel kernel_;
  std::map<std::string, int> registers_;
  std::map<std::string, std::int64_t> labels_;
  std::vector<std::pair<std::size_t, std::string>> branches_;
};

}  // namespace

std::map<std::string, Kernel> parse_module(std::string_view ptx) {
  std::string text;
  for (const std::string& line : split(ptx, "\n")) text += line.substr(0, line.find("//")) + '\n';
  std::map<std::string, Kernel> kernels;
  constexpr std::string_view entry = ".entry";
  for (std::size_t start = text.find(entry); start != std::string::npos;) {
    const std::size_t end = text.find(entry, start + 1);
    Kernel kernel = KernelParser().parse(std::string_view(text).substr(start, end - start));
    const std::string name = kernel.name;
    kernels[name] = std::move(kernel);
    start = end;
  }
  return kernels;
}

}  // namespace weft::simulator
