// Answers differential.py. Each line of the input is an expression, and an empty line evaluates all since the last one
// together, as one plan. Each answer is a line "KIND SIZE" and SIZE bytes. KIND is "text", the type of an exception, or
// a dtype followed by extents.

#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

struct Answer {
  detail::NodeRef array;  ///< Null unless the answer is one.
  std::string kind;
  std::string text;
};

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
  } catch (const IoError& error) {
    answer = {{}, "IoError", error.what()};
  } catch (const std::exception& error) {
    answer = {{}, "exception", error.what()};
  }
}

void evaluate_together(std::vector<Answer>& answers) {
  std::vector<detail::Argument> sources;
  sources.reserve(answers.size());
  std::vector<detail::NodeRef> results(answers.size());
  std::vector<detail::Assignment> assignments;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].array.get() == nullptr) continue;
    assignments.push_back({&sources.emplace_back(answers[i].array), answers[i].array->dtype, nullptr, &results[i]});
  }
  if (assignments.empty()) return;
  detail::evaluate(assignments.data(), assignments.size(), detail::Site::current());
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i].array = results[i];
}

void send(const Answer& answer) {
  std::string kind = answer.kind;
  std::string_view bytes = answer.text;
  if (const detail::Node* const array = answer.array.get()) {
    kind = fmt::format("{} {}", name_of(array->dtype), fmt::join(array->layout->shape, " "));
    bytes = {static_cast<const char*>(array->data),
             static_cast<std::size_t>(array->layout->size * size_of(array->dtype))};
  }
  std::cout << kind << ' ' << bytes.size() << '\n' << bytes;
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
  add_public_functions(functions);
  std::vector<Answer> answers;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.empty()) {
      finish_batch(answers);
      continue;
    }
    Answer& answer = answers.emplace_back();
    record_errors(answer, [&] {
      const Value value = run(line, functions);
      answer =
          std::holds_alternative<std::string>(value) ? Answer{{}, "text", word(value)} : Answer{node(value), {}, {}};
    });
  }
}
