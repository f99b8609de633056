// weft-fuzz: libFuzzer on the parser that WEFT_TEST_FUZZ names. It takes libFuzzer's arguments, such as a folder in
// which to keep the corpus, or -runs=1 and the file of a failure.

#include <cctype>
#include <random>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "tests/fuzz/cache_entries.hpp"
#include "tests/fuzz/einsum.hpp"
#include "tests/fuzz/recordings.hpp"
#include "tests/fuzz/tables.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/fuzz/tensor_files.hpp"
#include "tests/support/soak.hpp"

namespace weft::testing::fuzz {
namespace {

constexpr Target targets[] = {
    {"npy", check_npy, npy_seeds, npy_words},
    {"npz", check_npz, npz_seeds},
    {"safetensors", check_safetensors, safetensors_seeds, safetensors_words},
    {"csv", check_table, table_seeds, table_words},
    {"recording", check_recording, recording_seeds, recording_words},
    {"graph", check_graph, graph_seeds, graph_words, 3000},
    {"cache", check_cache_entry, cache_entry_seeds, nullptr, 1000},
    {"einsum", check_einsum, einsum_seeds, einsum_words, 3000},
};

const Target& chosen_target() {
  const char* const name = std::getenv("WEFT_TEST_FUZZ");
  Texts names;
  for (const Target& target : targets) {
    if (name != nullptr && target.name == name) return target;
    names.emplace_back(target.name);
  }
  fmt::print(stderr, "set WEFT_TEST_FUZZ to one of {}\n", fmt::join(names, ", "));
  std::exit(2);
}

const Target& target() {
  static const Target& chosen = chosen_target();
  return chosen;
}

Texts default_arguments() {
  Texts seeds;
  for (const std::string& seed : target().seeds()) {
    overwrite(seeds.emplace_back(scratch() / fmt::format("seed{}", seeds.size())), seed);
  }
  Texts arguments = {fmt::format("-seed_inputs={}", fmt::join(seeds, ",")),
                     fmt::format("-artifact_prefix=fuzz-{}-", target().name),
                     "-max_len=4096",
                     "-malloc_limit_mb=64",
                     "-rss_limit_mb=2048",
                     "-timeout=300",
                     "-print_final_stats=1",
                     "-verbosity=0",
                     "-print_funcs=0"};
  if (is_soak()) {
    arguments.emplace_back("-max_total_time=120");
  } else {
    // Compared values include addresses, which would make each run another.
    arguments.insert(arguments.end(), {"-seed=1", "-use_cmp=0", fmt::format("-runs={}", target().quick_runs)});
  }
  return arguments;
}

/// Runs of letters, digits and underscores, and the single characters between them.
Texts split_into_words(std::string_view text) {
  const auto is_in_word = [](unsigned char character) { return std::isalnum(character) != 0 || character == '_'; };
  Texts words;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at == 0 || !is_in_word(text[at]) || !is_in_word(text[at - 1])) words.emplace_back();
    words.back() += text[at];
  }
  return words;
}

/// Replaces a word, once or wherever it follows the same sort of mark. An extent or a dtype must change in many places
/// at once for the text to stay valid, which changes to bytes would never find.
std::string with_another_word(std::string_view text, std::minstd_rand& random) {
  static const Texts names = target().words();
  static const Texts numbers = {"0",  "1",    "2",     "3",       "4",          "7",          "9",
                                "33", "1000", "65536", "1000003", "2147483647", "4294967296", "4611686018427387903"};
  const auto any_of = [&](const Texts& choices) { return choices[random() % choices.size()]; };
  const auto is_name_mark = [](std::string_view before) { return before == "%" || before == "$"; };
  const Texts words = split_into_words(text);
  std::size_t picked = random() % words.size();
  while (picked > 0 && std::isalnum(static_cast<unsigned char>(words[picked][0])) == 0) --picked;
  const bool is_number = std::isdigit(static_cast<unsigned char>(words[picked][0])) != 0;
  const std::string replacement = any_of(is_number ? numbers : names);
  const bool is_everywhere = random() % 4 != 0;
  std::string changed;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool is_alike = is_everywhere && at > 0 && words[at] == words[picked] && !is_name_mark(words[at - 1]);
    changed += at == picked || is_alike ? replacement : words[at];
  }
  return changed;
}

}  // namespace
}  // namespace weft::testing::fuzz

using namespace weft::testing::fuzz;

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

/// Of two values for an argument, libFuzzer takes the later, so the caller's come last.
extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  weft::set_backend(weft::Backend::interpreter);
  weft::set_record_file("");
  static Texts defaults = default_arguments();
  static std::vector<char*> arguments = {**values};
  for (std::string& argument : defaults) arguments.push_back(argument.data());
  arguments.insert(arguments.end(), *values + 1, *values + *count + 1);
  *count = static_cast<int>(arguments.size()) - 1;
  *values = arguments.data();
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (target().words == nullptr || size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return with_another_word({data, size}, random).copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target().check({data, size});
  return 0;
}
