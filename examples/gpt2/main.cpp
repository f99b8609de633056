// Continues a prompt with GPT-2, always taking the likeliest token. The network is in model.cpp.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "../common/command_line.hpp"
#include "../common/device_option.hpp"
#include "../common/hub.hpp"
#include "model.hpp"
#include "tokenizer.hpp"

namespace gpt2 {
namespace {

using std::int64_t;
using Clock = std::chrono::steady_clock;

constexpr const char* usage = R"(usage: gpt2 [OPTION...] [--] PROMPT
       gpt2 [OPTION...] --perplexity FILE

  --model FOLDER   holds config.json, model.safetensors, vocab.json and merges.txt
                   (default: openai-community/gpt2, fetched once from the Hugging Face hub, 550 MB)
  --device DEVICE  cpu, cuda or cuda:N: where the weights and the cache live (default: cpu)
  --bits N         of each weight: 32, or 8 or 4, which are faster and less exact (default: 32)
  --tokens N       how many to add, unless the text or the context ends first (default: 40)
  --repeat N       run N times, to see the speed once everything is compiled (default: 1)
  --save FILE.npz  write all the tokens, and the logits from which each new one was chosen
)";

struct Options {
  std::string prompt, model, save, scored;
  int64_t tokens, repeat, bits;
  weft::Device device;
};

std::optional<Options> parse_options(std::span<char*> words) {
  const examples::CommandLine line(words,
                                   {"--model", "--device", "--bits", "--tokens", "--repeat", "--save", "--perplexity"});
  const std::string scored = line.text("--perplexity");
  if (!line.is_understood || line.arguments.size() != (scored.empty() ? 1 : 0)) return std::nullopt;
  const int64_t bits = line.count("--bits", 32);
  if (bits != 32 && bits != 8 && bits != 4) throw std::runtime_error("--bits takes 32, 8 or 4");
  return Options{.prompt = scored.empty() ? line.arguments[0] : "",
                 .model = line.text("--model"),
                 .save = line.text("--save"),
                 .scored = scored,
                 .tokens = line.count("--tokens", 40),
                 .repeat = line.count("--repeat", 1),
                 .bits = bits,
                 .device = open_device(line.text("--device", "cpu"))};
}

void print_now(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

double milliseconds(Clock::duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }

/// Prints the text as it comes, and then the speed.
void continue_text(Model& model, const Tokenizer& tokenizer, std::vector<int64_t> tokens, const Options& options) {
  print_now(options.prompt);
  model.reset();
  const std::size_t prompt_size = tokens.size();
  weft::Tensor<float> saved_logits;
  const auto start = Clock::now();
  weft::Tensor<float> logits = model.read(tokens);
  synchronize(options.device);  // A GPU has only queued the work so far.
  const auto prompt_end = Clock::now();

  int64_t steps = 0;
  for (;; ++steps) {
    if (!options.save.empty()) saved_logits.extend(logits);
    tokens.push_back(item(argmax(logits)));  // On a GPU, the only wait for each token.
    const std::string text = tokenizer.decode(tokens.back());
    if (text == end_of_text) break;
    print_now(text);
    if (steps + 1 == options.tokens) break;
    logits = model.read({&tokens.back(), 1});
  }
  const double decoding = milliseconds(Clock::now() - prompt_end);

  print_now("\n");
  fmt::print(stderr, "read {} tokens in {:.2f} ms, then {} more one at a time in {:.2f} ms, on {}\n", prompt_size,
             milliseconds(prompt_end - start), steps, decoding, to_string(logits.device()));
  if (options.save.empty()) return;
  weft::save(options.save, {{"tokens", weft::wrap(tokens)}, {"logits", saved_logits.view({-1, logits.size()})}});
}

/// The text is read in pieces of the context's length, each of which starts afresh.
void print_perplexity(Model& model, const Tokenizer& tokenizer, const std::string& path, std::size_t context) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("cannot read '{}'", path));
  const std::vector<int64_t> tokens = tokenizer.encode(std::string(std::istreambuf_iterator<char>(file), {}));
  if (tokens.size() < 2) throw std::runtime_error(fmt::format("'{}' needs two tokens at least", path));
  double surprise = 0;
  for (std::span rest(tokens); rest.size() > 1; rest = rest.subspan(std::min(context, rest.size()))) {
    model.reset();
    surprise += model.surprise_at(rest.first(std::min(context + 1, rest.size())));
  }
  fmt::print("perplexity {:.4f} over {} tokens\n", std::exp(surprise / static_cast<double>(tokens.size() - 1)),
             tokens.size() - 1);
}

void run(Options options) {
  const std::filesystem::path folder =
      options.model.empty() ? examples::fetch_model("openai-community/gpt2",
                                                    {"config.json", "vocab.json", "merges.txt", "model.safetensors"})
                            : std::filesystem::path(options.model);
  const Tokenizer tokenizer(folder);
  // With no prompt, the model starts a new document.
  const std::vector<int64_t> tokens = tokenizer.encode(options.prompt.empty() ? end_of_text : options.prompt);
  const Checkpoint checkpoint(folder, options.device);
  const int64_t context = checkpoint.config().context;
  if (std::ssize(tokens) > context) {
    throw std::runtime_error(fmt::format("the prompt has {} tokens, but the model takes {}", tokens.size(), context));
  }
  // The last token is never read, and so needs no room.
  options.tokens = std::min(options.tokens, context - std::ssize(tokens) + 1);

  Model model(checkpoint, static_cast<int>(options.bits));
  if (!options.scored.empty())
    return print_perplexity(model, tokenizer, options.scored, static_cast<std::size_t>(context));
  for (int64_t i = 0; i < options.repeat; ++i) continue_text(model, tokenizer, tokens, options);
  const weft::Stats stats = weft::stats();
  fmt::print(stderr, "model {}: {} plans compiled, {} loaded, {} precompiled, {} evaluations interpreted\n",
             folder.string(), stats.compiled, stats.loaded, stats.precompiled, stats.interpreted);
}

}  // namespace
}  // namespace gpt2

int main(int argc, char** argv) try {
  const auto options = gpt2::parse_options({argv + 1, argv + argc});
  if (!options) {
    std::fputs(gpt2::usage, stderr);
    return 2;
  }
  gpt2::run(*options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpt2: %s\n", error.what());
  return 1;
}
