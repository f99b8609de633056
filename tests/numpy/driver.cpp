// Answers differential.py. Each line of the input is an expression, and an empty line evaluates all since the last one
// together, as one plan. Each answer is a line "KIND SIZE" and SIZE bytes. KIND is "text", the type of an exception, a
// dtype followed by extents, or "list" and the number of arrays that follow. A masked array is the list of its values,
// with zeros for the masked ones, and its mask.

#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

struct Answer {
  Arrays arrays;
  std::string kind;  ///< Empty for a single array.
  std::string text;
};

Answer answer_with(const Value& value) {
  if (holds<std::string>(value)) return {{}, "text", word(value)};
  if (holds<AnyMasked>(value))
    return answer_with(Arrays{filled(masked_array(value), false), mask_of(masked_array(value))});
  if (holds<Arrays>(value)) return {arrays(value), fmt::format("list {}", arrays(value).size()), {}};
  return {{array(value)}, {}, {}};
}

template <class Action>
void record_errors(Answer& answer, Action action) {
  try {
    action();
  } catch (const TypeError& error) {
    answer = {{}, "TypeError", error.what()};
  } catch (const ShapeError& error) {
    answer = {{}, "ShapeError", error.what()};
  } catch (const IndexError& error) {
    answer = {{}, "IndexError", error.what()};
  } catch (const LinAlgError& error) {
    answer = {{}, "LinAlgError", error.what()};
  } catch (const IoError& error) {
    answer = {{}, "IoError", error.what()};
  } catch (const std::exception& error) {
    answer = {{}, "exception", error.what()};
  }
}

void evaluate_together(std::vector<Answer>& answers) {
  Arrays all;
  for (const Answer& answer : answers) all.insert(all.end(), answer.arrays.begin(), answer.arrays.end());
  const std::vector<AnyTensor> results = eval(all);
  auto next = results.begin();
  for (Answer& answer : answers) {
    for (AnyLazy& each : answer.arrays) each = *next++;
  }
}

void send(std::string_view kind, std::string_view bytes) { std::cout << kind << ' ' << bytes.size() << '\n' << bytes; }

void send(const Answer& answer) {
  if (!answer.kind.empty()) send(answer.kind, answer.text);
  for (const AnyLazy& each : answer.arrays) {
    const AnyTensor stored(node_of(each));
    send(fmt::format("{} {}", name_of(stored.dtype()), fmt::join(stored.shape(), " ")),
         {static_cast<const char*>(stored.data()), static_cast<std::size_t>(stored.nbytes())});
  }
}

void finish_batch(std::vector<Answer>& answers) {
  Answer failure;
  record_errors(failure, [&] { evaluate_together(answers); });
  for (const Answer& answer : answers) send(failure.kind.empty() ? answer : failure);
  std::cout.flush();
  answers.clear();
}

}  // namespace
}  // namespace weft::script

int main() {
  using namespace weft::script;
  Functions functions;
  add_dynamic_functions(functions);
  add_shape_functions(functions);
  add_window_functions(functions);
  add_index_functions(functions);
  add_science_functions(functions);
  add_gradient_functions(functions);
  add_public_functions(functions);
  std::vector<Answer> answers;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.empty()) {
      finish_batch(answers);
      continue;
    }
    Answer& answer = answers.emplace_back();
    record_errors(answer, [&] { answer = answer_with(run(line, functions)); });
  }
}
