// Ranks the lines of a text file by how near their meaning is to a query's. The network is in encoder.cpp.

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "../common/command_line.hpp"
#include "../common/hub.hpp"
#include "encoder.hpp"
#include "tokenizer.hpp"

namespace embed {
namespace {

using namespace weft;

constexpr const char* usage = R"(usage: embed [OPTION...] [--] FILE QUERY
  --model FOLDER   holds the config.json, model.safetensors and vocab.txt of an uncased BERT
                   (default: sentence-transformers/all-MiniLM-L6-v2, fetched once from the Hugging Face hub, 91 MB)
  --best N         how many lines to print, each with its cosine and its number (default: 5)
  --tokens N       how many to read from the start of each line, within the model's limit (default: 256)
  --save FILE.npz  write the vectors of the query and of the lines that are not blank
)";

struct Line {
  std::int64_t number;
  std::string text;
};

std::vector<Line> read_lines(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Line> lines;
  std::int64_t number = 1;
  for (std::string text; std::getline(file, text); ++number) {
    if (number == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    text.erase(text.find_last_not_of(" \t\r") + 1);
    if (!text.empty()) lines.push_back({number, text});
  }
  if (!file.eof()) throw std::runtime_error(fmt::format("cannot read '{}'", path));
  if (lines.empty()) throw std::runtime_error(fmt::format("'{}' has no text", path));
  return lines;
}

void run(const examples::CommandLine& command) {
  const std::vector<Line> lines = read_lines(command.arguments[0]);
  const std::int64_t wanted = std::min<std::int64_t>(command.count("--best", 5), std::ssize(lines));
  const std::filesystem::path folder = command.text("--model").empty()
                                           ? examples::fetch_model("sentence-transformers/all-MiniLM-L6-v2",
                                                                   {"config.json", "vocab.txt", "model.safetensors"})
                                           : std::filesystem::path(command.text("--model"));
  const Tokenizer tokenizer(folder);
  const Encoder encoder(folder);
  const auto most = static_cast<std::size_t>(std::min(command.count("--tokens", 256), encoder.context()));
  const auto vector_of = [&](const std::string& text, const std::string& name) {
    try {
      return encoder(tokenizer.encode(text, most));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("cannot use {}: {}", name, error.what()));
    }
  };
  const Tensor<float> query = vector_of(command.arguments[1], "the query");
  Tensor<float> vectors = empty<float>({lines.size(), query.size()});
  for (std::int64_t row = 0; const Line& line : lines)
    vectors[row++] = vector_of(line.text, fmt::format("line {}", line.number));
  const auto best = top_k(matmul(vectors, query), wanted);
  const auto [cosines, rows] = eval(best.values, best.indices);
  for (std::int64_t rank = 0; rank < wanted; ++rank)
    fmt::print("{:.3f} {:5}  {}\n", cosines(rank), lines[rows(rank)].number, lines[rows(rank)].text);
  if (!command.text("--save").empty()) save(command.text("--save"), {{"query", query}, {"lines", vectors}});
}

}  // namespace
}  // namespace embed

int main(int argc, char** argv) try {
  const examples::CommandLine command({argv + 1, argv + argc}, {"--model", "--best", "--tokens", "--save"});
  if (!command.is_understood || command.arguments.size() != 2) {
    std::fputs(embed::usage, stderr);
    return 2;
  }
  embed::run(command);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "embed: %s\n", error.what());
  return 1;
}
