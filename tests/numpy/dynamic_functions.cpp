// Every operation for every dtype, through the functions that lie under the public templates.

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "runtime/expression/compose.hpp"
#include "runtime/io/file.hpp"
#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

using namespace detail;

DType dtype(const Value& value) {
  for (std::size_t i = 0; i < std::size(dtype_table); ++i) {
    if (dtype_table[i].name == word(value)) return static_cast<DType>(i);
  }
  throw std::invalid_argument("there is no dtype " + word(value));
}

bool is_number(const Value& value) { return std::holds_alternative<Number>(value); }
double real_number(const Value& value) { return std::bit_cast<double>(number(value).bits); }
Term term(const Value& value) { return is_number(value) ? Term(number(value)) : Term(node(value)); }
Bound bound(const Value& value) { return is_number(value) ? Bound(integer(value)) : Bound(); }
Shape shape(const Value& value) { return std::vector(list(value).begin(), list(value).end()); }
/// Null if the axes were left out.
const Axes* axes(const Values& v) { return v.size() > 1 ? std::get_if<Axes>(&v[1]) : nullptr; }

NodeRef apply(Op op, const Values& v) {
  if (info_of(op).rule == TypeRule::Conversion) return compose(op, {term(v.at(0))}, dtype(v.at(1)));
  if (op == Op::Pow && is_number(v.at(1))) {
    const DType result = infer(op, {{node(v[0])->dtype, false}, {number(v[1]).dtype, true}}).result;
    return scalar_power(node(v[0]), number(v[1]), result);
  }
  switch (info_of(op).arity) {
    case 1: return compose(op, {term(v.at(0))});
    case 2: return compose(op, {term(v.at(0)), term(v.at(1))});
    default: return compose(op, {term(v.at(0)), term(v.at(1)), term(v.at(2))});
  }
}

void add_elementwise(Functions& functions) {
  std::vector<std::string_view> names;
  for (const OpInfo& info : op_table) {
    if (info.op == Op::Bitcast) break;  // Users cannot name the rest.
    functions[std::string(info.name)] = [op = info.op](const Values& v) { return apply(op, v); };
    names.push_back(info.name);
  }
  std::ranges::sort(names);
  functions["op_names"] = [names](const Values&) { return fmt::to_string(fmt::join(names, " ")); };
}

void add_reductions(Functions& functions) {
  using enum Statistic;
  for (const auto& [name, statistic] : {std::pair{"sum", Sum},
                                        {"prod", Prod},
                                        {"mean", Mean},
                                        {"var", Var},
                                        {"stddev", StdDev},
                                        {"min", Min},
                                        {"max", Max},
                                        {"argmin", ArgMin},
                                        {"argmax", ArgMax},
                                        {"all", All},
                                        {"any", Any},
                                        {"count_nonzero", CountNonzero},
                                        {"norm", Norm},
                                        {"logsumexp", LogSumExp},
                                        {"softmax", Softmax}}) {
    // The operand, axes or `_`, keepdims, and the correction.
    functions[name] = [which = statistic](const Values& v) {
      return make_statistic(which, node(v.at(0)), {axes(v), integer(v.at(2)) != 0, real_number(v.at(3))});
    };
  }
}

Subscript to_subscript(const Value& value) {
  if (is_number(value)) return integer(value);
  if (const auto* const range = std::get_if<Slice>(&value)) return *range;
  if (word(value) == "newaxis") return newaxis;
  return word(value) == "ellipsis" ? Subscript(ellipsis) : Subscript(none);
}

/// Moves the indices into a parameter pack one by one, since an initializer list cannot be made at run time.
template <class... Indices>
NodeRef index(const Values& v, Indices... indices) {
  constexpr std::size_t next = 1 + sizeof...(Indices);
  if (next == v.size()) return subscript(node(v[0]), {indices...});
  if constexpr (next < 10) return index(v, indices..., to_subscript(v.at(next)));
  throw std::invalid_argument("too many indices for the driver");
}

void add_shape_operations(Functions& functions) {
  functions["slice"] = [](const Values& v) { return slice(bound(v.at(0)), bound(v.at(1)), bound(v.at(2))); };
  functions["index"] = [](const Values& v) { return index(v); };
  functions["transpose"] = [](const Values& v) { return permute_axes(node(v.at(0)), axes(v)); };
  functions["flip"] = [](const Values& v) { return flip_axes(node(v.at(0)), axes(v)); };
  functions["squeeze"] = [](const Values& v) { return squeeze_axes(node(v.at(0)), axes(v)); };
  functions["matrix_transpose"] = [](const Values& v) { return swap_last_axes(node(v.at(0))); };
  functions["moveaxis"] = [](const Values& v) { return move_axes(node(v.at(0)), list(v.at(1)), list(v.at(2))); };
  functions["expand_dims"] = [](const Values& v) { return insert_axes(node(v.at(0)), list(v.at(1))); };
  functions["broadcast_to"] = [](const Values& v) { return broadcast_node(node(v.at(0)), shape(v.at(1))); };
  functions["reshape"] = [](const Values& v) { return reshape_node(node(v.at(0)), shape(v.at(1))); };
}

void add_sequences(Functions& functions) {
  functions["arange"] = [](const Values& v) {
    return make_arange(dtype(v.at(0)), number(v.at(1)), number(v.at(2)), number(v.at(3)));
  };
  functions["linspace"] = [](const Values& v) {
    return make_linspace(dtype(v.at(0)), real_number(v.at(1)), real_number(v.at(2)), integer(v.at(3)),
                         integer(v.at(4)) != 0);
  };
  functions["eye"] = [](const Values& v) {
    return make_eye(dtype(v.at(0)), integer(v.at(1)), integer(v.at(2)), integer(v.at(3)));
  };
}

void add_input_and_output(Functions& functions) {
  functions["print"] = [](const Values& v) { return format_array(node(v.at(0)), Site::current()); };
  functions["load_as"] = [](const Values& v) {
    const DType requested = dtype(v.at(1));
    return load_array(word(v.at(0)) + ".npy", &requested, Site::current());
  };
  functions["saved_bytes"] = [](const Values& v) {
    save_array("saved.npy", node(v.at(0)), Site::current());
    return io::read_file("saved.npy");
  };
}

}  // namespace

void add_dynamic_functions(Functions& functions) {
  add_elementwise(functions);
  add_reductions(functions);
  add_shape_operations(functions);
  add_sequences(functions);
  add_input_and_output(functions);
}

}  // namespace weft::script
