#include "codegen/ir/print.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/ir/print_index.hpp"
#include "codegen/ir/subscripts.hpp"

namespace weft::codegen {
namespace {

std::string constant_text(DType dtype, std::uint64_t bits) {
  if (is_half(dtype)) return fmt::format("{}({:#x})", name_of(dtype), bits);
  return visit_dtype(dtype, [bits]<class T>(T value) {
    std::memcpy(&value, &bits, sizeof value);
    return fmt::format("{}", value);
  });
}

class Printer {
 public:
  explicit Printer(const LoopPlan& plan) : plan_(plan) {}

  std::string print(const Nest& nest) {
    for (const ArrayId guard : nest.guards)
      line(fmt::format("if {} == 0: stop", name_of_array(plan_, guard)), "an index is bad");
    if (nest.rounds) open(*nest.rounds, "a launch each");
    for (const Loop& loop : nest.tiles) open(loop);
    for (const Block& block : nest.blocks) print(block);
    if (nest.repetition != nullptr) print(*nest.repetition);
    if (nest.call && nest.repetition == nullptr) print(*nest.call);
    return text_;
  }

 private:
  void line(const std::string& code, std::string_view note = "") {
    text_ += std::string(2 * scope_.size() + 2, ' ') + code + (note.empty() ? "" : fmt::format("  # {}", note)) + '\n';
  }

  /// A loop over pieces is printed as a loop over their first positions, with its variable in capitals.
  void open(const Loop& loop, std::string_view note = "") {
    const bool is_pieces = loop.covered != 0;
    const std::string_view letters = is_pieces ? "IJKLMNPQR" : "ijklmnpqr";
    const auto depth = static_cast<std::size_t>(
        std::ranges::count(scope_, is_pieces, [](const Loop* open) { return open->covered != 0; }));
    const std::string name =
        depth < letters.size() ? std::string(1, letters[depth]) : fmt::format("{}{}", letters[0], depth);
    const std::string range = loop.piece_length > 1 ? fmt::format("{} by {}", text_of(loop.covered), loop.piece_length)
                                                    : text_of(loop.extent);
    line(fmt::format("for {} in 0..{}:", name, range), note);
    names_[loop.variable] = {name, loop.piece_length};
    scope_.push_back(&loop);
  }

  std::string text_of(const Index& index) {
    return to_string(index, [this](Variable variable) { return names_[variable]; });
  }

  std::string text_of(const Access& access) {
    const std::string name = name_of_array(plan_, access.array);
    const std::optional<std::vector<Index>> position = subscripts_of(access.offset, plan_.arrays[access.array], scope_);
    bool has_table = false;
    access.offset.for_each_atom([&](const auto& atom) { has_table |= atom->is_from_a_table(); });
    if (!position || has_table) return fmt::format("{}.flat[{}]", name, text_of(access.offset));
    std::vector<std::string> texts;
    for (const Index& index : *position) texts.push_back(text_of(index));
    return texts.empty() ? name : fmt::format("{}[{}]", name, fmt::join(texts, ", "));
  }

  std::string applied(const Value& value, const std::vector<std::string>& texts) {
    const detail::OpInfo& info = info_of(value.op);
    std::vector<std::string> operands;
    for (int i = 0; i < info.arity; ++i) operands.push_back(texts[value.operands[i]]);
    if (info.symbol != nullptr && info.arity == 1) return info.symbol + operands[0];
    if (info.symbol != nullptr) return fmt::format("({} {} {})", operands[0], info.symbol, operands[1]);
    for (std::string& operand : operands) operand = bare(operand);
    if (value.op == Op::Cast) return fmt::format("{}({})", name_of(value.dtype), operands[0]);
    return fmt::format("{}({})", info.name, fmt::join(operands, ", "));
  }

  static std::string bare(const std::string& text) { return text[0] == '(' ? text.substr(1, text.size() - 2) : text; }

  /// The text of each value that `roots` need. One that is used twice, or is long, gets a line of its own.
  std::vector<std::string> print_values(const Body& body, const std::vector<ValueId>& roots, bool is_whole = true) {
    constexpr std::size_t longest_inline = 70;
    std::vector<int> uses(static_cast<std::size_t>(body.size()));
    for (const ValueId root : roots) ++uses[root];
    for (ValueId id = body.size(); id-- > 0;) {
      if (is_whole && (body[id].kind == Value::Kind::Subscript || body[id].kind == Value::Kind::Prefetch)) ++uses[id];
      for (const ValueId operand : body[id].operands) {
        if (operand != absent && uses[id] > 0) ++uses[operand];
      }
    }
    // The copies of an unrolled gather give their indices one name, so each is read before the next takes it.
    std::set<std::string> subscripts;
    const bool reuses_a_name = std::ranges::any_of(body, [&](const Value& value) {
      return value.kind == Value::Kind::Subscript && !subscripts.insert(text_of(value.access.offset)).second;
    });
    std::vector<std::string> texts(uses.size());
    for (ValueId id = 0; id < body.size(); ++id) {
      const Value& value = body[id];
      if (uses[id] == 0) continue;
      switch (value.kind) {
        case Value::Kind::Scalar: texts[id] = fmt::format("scalar{}", value.bits); continue;
        case Value::Kind::Constant: texts[id] = constant_text(value.dtype, value.bits); continue;
        case Value::Kind::State: texts[id] = fmt::format("acc{}", value.bits); continue;
        case Value::Kind::Position: texts[id] = fmt::format("({})", text_of(value.access.offset)); break;
        case Value::Kind::IsBelow: texts[id] = fmt::format("({} < 0)", text_of(value.access.offset)); break;
        case Value::Kind::Prefetch: line("prefetch " + text_of(value.access)); continue;
        case Value::Kind::Subscript:
          line(fmt::format("{} = {}", text_of(value.access.offset), bare(texts[value.operands[0]])));
          continue;
        case Value::Kind::Load: texts[id] = text_of(value.access); break;
        case Value::Kind::WordDot:
          texts[id] = fmt::format("dot{}({}, {}, {})", static_cast<WordParts>(value.bits) == WordParts::Halves ? 2 : 4,
                                  texts[value.operands[0]], texts[value.operands[1]], bare(texts[value.operands[2]]));
          break;
        case Value::Kind::Apply: texts[id] = applied(value, texts); break;
      }
      const bool cannot_wait = reuses_a_name && value.access.offset.is_gathered();
      if (uses[id] == 1 && texts[id].size() <= longest_inline && !cannot_wait) continue;
      const std::string name = fmt::format("v{}", named_values_++);
      line(fmt::format("{} = {}", name, bare(std::exchange(texts[id], name))));
    }
    return texts;
  }

  void print_stores(const Body& body, const std::vector<Store>& stores) {
    std::vector<ValueId> roots(stores.size());
    std::ranges::transform(stores, roots.begin(), &Store::value);
    for (const Store& store : stores) {
      if (store.guard != absent) roots.push_back(store.guard);
    }
    // Every load comes before the stores, so one that they overwrite gets a line of its own.
    for (ValueId id = 0; id < body.size() && stores.size() > 1; ++id) {
      const auto overwrites = [&](const Store& store) { return store.access.array == body[id].access.array; };
      if (body[id].kind == Value::Kind::Load && std::ranges::any_of(stores, overwrites)) roots.push_back(id);
    }
    const std::vector<std::string> texts = print_values(body, roots);
    for (const Store& store : stores) {
      const std::string guard = store.guard != absent ? fmt::format("if {}: ", bare(texts[store.guard])) : "";
      const char* const sign = store.atomic == Atomic::Max ? "max=" : store.update == graph::Update::Add ? "+=" : "=";
      line(fmt::format("{}{} {} {}", guard, text_of(store.access), sign, bare(texts[store.value])),
           store.atomic != Atomic::None   ? "atomically"
           : store.streams.estimate() > 0 ? "streamed past the caches"
                                          : "");
    }
  }

  void print_fold(const Sweep& sweep, const Fold& fold, std::string_view vectors) {
    std::vector<std::size_t> carried;
    std::vector<ValueId> roots;
    for (std::size_t i = 0; i < fold.states.size(); ++i) {
      const Fold::State& state = fold.states[i];
      // One that only detects a rare case.
      if (sweep.body[state.exact_next].kind == Value::Kind::State && state.start == absent) continue;
      line(fmt::format("acc{} = {}", i,
                       state.start != absent ? bare(print_values(sweep.body, {state.start}, false)[state.start])
                                             : constant_text(state.dtype, state.initial)));
      carried.push_back(i);
      roots.push_back(state.exact_next);
    }
    const std::string guard =
        fold.guard != absent ? "if any " + bare(print_values(sweep.body, {fold.guard}, false)[fold.guard]) : "";
    open(fold.loop, fold.vectors > 0 ? std::string(vectors) : fold.has_condition ? "while any acc0" : guard);
    for (const Store& store : fold.stores) roots.push_back(store.value);
    const std::vector<std::string> texts = print_values(sweep.body, roots);
    for (const Store& store : fold.stores)
      line(fmt::format("{} = {}", text_of(store.access), bare(texts[store.value])));
    // All running values change at once, as in Python.
    std::vector<std::string> names;
    std::vector<std::string> updates;
    for (const std::size_t i : carried) {
      names.push_back(fmt::format("acc{}", i));
      updates.push_back(bare(texts[fold.states[i].exact_next]));
    }
    if (!names.empty()) line(fmt::format("{} = {}", fmt::join(names, ", "), fmt::join(updates, ", ")));
    scope_.pop_back();
  }

  static std::string sharing_of(const Sweep& sweep) {
    if (sweep.fold && sweep.fold->is_held) return fmt::format("{} threads, which hold it in registers", sweep.lanes);
    if (sweep.fold && sweep.fold->look_back)
      return fmt::format("{} threads, from the total of the blocks before", sweep.lanes);
    if (sweep.lanes > 1) return fmt::format("{} threads, {} apart", sweep.lanes, sweep.fold->spacing);
    if (!sweep.loops.empty() && sweep.loops.back().is_ordered) return "in order";
    return sweep.fold || sweep.unroll == 1 ? "a thread each" : fmt::format("{} for each thread", sweep.unroll);
  }

  void print(const SharedProduct& product) {
    const auto& [rows, columns] = product.sides;
    const std::size_t depth = scope_.size();
    open(product.slabs);
    for (const SharedProduct::Side& side : product.sides) print(side.copy);
    line(fmt::format("acc += transpose({}) @ {}", name_of_array(plan_, rows.factor),
                     name_of_array(plan_, columns.factor)),
         fmt::format("{} by {} for each thread", rows.patch, columns.patch));
    scope_.resize(depth);
    for (const SharedProduct::Side& side : product.sides) open(side.loop);
    line(text_of(product.result) + " = acc");
    scope_.resize(depth);
  }

  void print(const Collective& collective) {
    const CollectiveParts parts = parts_of(collective);
    const std::size_t depth = scope_.size();
    for (const Loop& loop : parts.loops) open(loop);
    const std::vector<std::string> texts = print_values(collective.body, parts.operands);
    std::vector<std::string> operands;
    for (const ValueId operand : parts.operands) operands.push_back(bare(texts[operand]));
    line(fmt::format("{} = {}({})", text_of(collective.result), parts.name, fmt::join(operands, ", ")), parts.note);
    scope_.resize(depth);
  }

  void print(const Sweep& sweep) {
    const std::size_t depth = scope_.size();
    std::string vectors = sweep.lanes > 1 ? fmt::format("{} lanes", sweep.lanes) : "";
    if (sweep.unroll > 1) vectors = fmt::format("{} vectors of {}", sweep.unroll, vectors);
    if (plan_.is_for_gpu) vectors = sharing_of(sweep);
    for (const Loop& loop : sweep.loops) {
      open(loop, &loop == &sweep.loops.back() && !sweep.has_lanes_along_fold() ? vectors : "");
    }
    if (sweep.fold) print_fold(sweep, *sweep.fold, vectors);
    print_stores(sweep.fold ? sweep.fold->finish : sweep.body, sweep.stores);
    scope_.resize(depth);
  }

  void print(const Block& block) {
    const std::size_t depth = scope_.size();
    for (const Loop& loop : block.loops) open(loop);
    for (const Statement& step : block.statements) std::visit([this](const auto& known) { print(known); }, step);
    scope_.resize(depth);
  }

  void print(const RoutineCall& call) {
    std::vector<std::string> inputs, results;
    for (const RoutineCall::Argument& argument : call.arguments) {
      (argument.role.result == absent ? inputs : results)
          .push_back(argument.array != absent ? name_of_array(plan_, argument.array)
                                              : fmt::format("scalar{}", argument.scalar));
    }
    line(fmt::format("{} = {}({})", fmt::join(results, ", "), call.callee.name(), fmt::join(inputs, ", ")),
         "a library routine, on one row");
  }

  void print(const Repetition& loop) {
    const LoopPlan& step = loop.step;
    const std::size_t axes = step.local_axes.size();
    line(fmt::format("for step in 0..{}{}:", text_of(loop.count),
                     loop.has_condition ? ", while its condition holds" : ""),
         axes == 0 ? "" : fmt::format("several steps at a time, in windows on {}", axes == 1 ? "1 axis" : "2 axes"));
    const auto name_in_step = [&](graph::Slot slot) {
      const auto found = std::ranges::find(step.arrays, slot, &Array::slot);
      return found != step.arrays.end() ? name_of_array(step, static_cast<ArrayId>(found - step.arrays.begin())) : "_";
    };
    for (const Repetition::State& state : loop.states) {
      line(fmt::format("  # {} is {} at first, and then {}{}; the last is {}", name_in_step(state.read),
                       name_of_array(plan_, state.initial), name_in_step(state.write),
                       state.spare == absent ? ", in place" : "", name_of_array(plan_, state.last)));
    }
    for (const Repetition::Stack& stack : loop.stacks)
      line(fmt::format("  # {} is stacked in {}", name_in_step(stack.write), name_of_array(plan_, stack.array)));
    for (const Nest& nest : step.nests) {
      const std::string text = Printer(step).print(nest);
      for (std::size_t start = 0; start < text.size(); start = text.find('\n', start) + 1)
        line(text.substr(start, text.find('\n', start) - start));
    }
  }

  void print(const Transpose& transpose) {
    line(fmt::format("{} = transpose({})", text_of(transpose.to), text_of(transpose.from)),
         fmt::format("a block of {} by {}, through registers", text_of(transpose.rows), text_of(transpose.columns)));
  }

  const LoopPlan& plan_;
  std::string text_;
  std::vector<const Loop*> scope_;
  std::map<Variable, VariableName> names_;
  int named_values_ = 0;
};

}  // namespace

std::string name_of_array(const LoopPlan& plan, ArrayId array) {
  constexpr std::array<std::string_view, 5> prefixes = {"in", "out", "temporary", "scratch", "report"};
  const Array::Home home = plan.arrays[array].home;
  return fmt::format("{}{}", prefixes[static_cast<std::size_t>(home)],
                     std::ranges::count(plan.arrays.begin(), plan.arrays.begin() + array, home, &Array::home));
}

std::string to_string(const LoopPlan& plan, const Nest& nest) { return Printer(plan).print(nest); }

}  // namespace weft::codegen
