#include "codegen/program.hpp"

#include <map>
#include <tuple>
#include <utility>

#include "runtime/process/check.hpp"

namespace weft::codegen {
namespace {

using runtime::SizeId;
using runtime::SizeStep;

class SizeWriter {
 public:
  SizeWriter(std::vector<SizeStep>& steps, int symbol_count) : steps_(steps), symbol_count_(symbol_count) {}

  SizeId add(const Index& index) {
    SizeId sum = add({SizeStep::Op::Constant, 0});
    for (const Index::Term& term : index.terms()) {
      SizeId product = add({SizeStep::Op::Constant, term.coefficient});
      for (const auto& factor : term.factors) product = add({SizeStep::Op::Multiply, product, add(*factor)});
      sum = &term == index.terms().data() ? product : add({SizeStep::Op::Add, sum, product});
    }
    return sum;
  }

 private:
  SizeId add(const SizeStep& step) {
    const auto [entry, is_new] = ids_.try_emplace({step.op, step.a, step.b}, symbol_count_ + std::ssize(steps_));
    if (is_new) steps_.push_back(step);
    return entry->second;
  }

  SizeId add(const Atom& atom) {
    if (atom.kind == Atom::Kind::Symbol) return atom.id;
    runtime::check(atom.depth > 0, "a size depends on a loop or on a slice's start");
    if (const auto found = atoms_.find(&atom); found != atoms_.end()) return found->second;
    const SizeStep::Op op = atom.kind == Atom::Kind::Divide ? SizeStep::Op::Divide
                            : atom.kind == Atom::Kind::Min  ? SizeStep::Op::Min
                                                            : SizeStep::Op::Max;
    return atoms_[&atom] = add({op, add(atom.a), add(atom.b)});
  }

  std::vector<SizeStep>& steps_;
  int symbol_count_;
  std::map<std::tuple<SizeStep::Op, std::int64_t, std::int64_t>, SizeId> ids_;
  std::map<const Atom*, SizeId> atoms_;  ///< The plan keeps every atom alive.
};

}  // namespace

runtime::Program program_of(const LoopPlan& plan) {
  runtime::Program program;
  SizeWriter sizes(program.size_steps, plan.symbol_count);
  for (const Array& array : plan.arrays) {
    if (array.home == Array::Home::Temporary) program.temporaries.push_back({sizes.add(array.bytes()), absent, absent});
  }
  for (int launch = 0; const Nest& nest : plan.nests) {
    program.launches.push_back({sizes.add(nest.tile_count()), sizes.add(nest.scratch_bytes), sizes.add(nest.work)});
    for_each_access(nest, [&](const Access& access) {
      const Array& array = plan.arrays[access.array];
      if (array.home != Array::Home::Temporary) return;
      runtime::Temporary& temporary = program.temporaries[array.slot - plan.slot_count];
      if (temporary.first_launch == absent) temporary.first_launch = launch;
      temporary.last_launch = launch;
    });
    ++launch;
  }
  return program;
}

}  // namespace weft::codegen
