// Elementwise ops, reductions, new arrays, dtypes and files. The ops come from the table that lies under the public
// templates, so that the driver need not instantiate each for every type of scalar.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/dlpack.hpp>

#include "core/files/file.hpp"
#include "frontend/expression/compose.hpp"
#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

using namespace detail;

Term term(const Value& value) { return holds<Number>(value) ? Term(number(value)) : Term(node(value)); }

NodeRef apply(Op op, const Values& v) {
  if (info_of(op).rule == TypeRule::Conversion) return compose(op, {term(v.at(0))}, dtype(v.at(1)));
  if (op == Op::Pow && holds<Number>(v.at(1))) {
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
    if (info.reach != Reach::Public || info.op == Op::Detach) continue;  // NumPy has no gradients to detach from.
    functions[std::string(info.name)] = [op = info.op](const Values& v) { return apply(op, v); };
    names.push_back(info.name);
  }
  std::ranges::sort(names);
  functions["complex"] = [](const Values& v) {
    return Number(std::complex(real_number(v.at(0)), real_number(v.at(1))));
  };
  functions["op_names"] = [names](const Values&) { return fmt::to_string(fmt::join(names, " ")); };
}

// The operand, axes or `_`, keepdims, and the correction.
#define REDUCTION(name, ...) \
  MASKED_OR_NOT(name, is_given(v, 1) ? name(x, list(v[1]), __VA_ARGS__) : name(x, __VA_ARGS__))
#define PLAIN(name) REDUCTION(name, KeepDims(flag(v.at(2))))
#define CORRECTED(name) REDUCTION(name, KeepDims(flag(v.at(2))), Correction(real_number(v.at(3))))

Axes every_axis(int rank) {
  Axes axes;
  while (std::ssize(axes) < rank) axes.push_back(std::ssize(axes));
  return axes;
}

void add_reductions(Functions& functions) {
  functions.insert({
      // clang-format off
      PLAIN(sum), PLAIN(prod), PLAIN(mean), CORRECTED(var), CORRECTED(stddev), PLAIN(min), PLAIN(max), PLAIN(argmin),
      PLAIN(argmax), PLAIN(all), PLAIN(any), PLAIN(count_nonzero), PLAIN(norm), PLAIN(logsumexp), PLAIN(count),
      // clang-format on
      MASKED_OR_NOT(softmax, softmax(x, is_given(v, 1) ? list(v[1]) : every_axis(x.ndim()))),
  });
}

AnyTensor zeroed(const AnyTensor& uninitialised) {
  uninitialised.fill(false);
  return uninitialised;
}

void add_creation(Functions& functions) {
  functions.insert({
      FUNCTION(arange, arange(number(v.at(1)), number(v.at(2)), number(v.at(3)), dtype(v.at(0)))),
      FUNCTION(linspace, linspace(number(v.at(1)), number(v.at(2)), integer(v.at(3)), dtype(v.at(0)), {flag(v.at(4))})),
      FUNCTION(eye, eye(integer(v.at(1)), integer(v.at(2)), integer(v.at(3)), dtype(v.at(0)))),
      FUNCTION(empty, zeroed(weft::empty(shape(v.at(0)), dtype(v.at(1))))),
      FUNCTION(zeros, zeros(shape(v.at(0)), dtype(v.at(1)))),
      FUNCTION(ones, ones(shape(v.at(0)), dtype(v.at(1)))),
      FUNCTION(full, full(shape(v.at(0)), number(v.at(1)), dtype(v.at(2)))),
      FUNCTION(empty_like, zeroed(empty_like(array(v.at(0))))),
      FUNCTION(zeros_like, zeros_like(array(v.at(0)))),
      FUNCTION(ones_like, ones_like(array(v.at(0)))),
      FUNCTION(full_like, full_like(array(v.at(0)), integer(v.at(1)))),
      FUNCTION(asarray, asarray(array(v.at(0)), dtype(v.at(1)))),
      FUNCTION(from_dlpack, from_dlpack(to_dlpack(AnyTensor(node(v.at(0)))))),
      FUNCTION(eval, eval(array(v.at(0)))),
  });
}

AnyLazy limits(const FloatInfo& info) {
  return Tensor<double>{static_cast<double>(info.bits), info.eps, info.max, info.min, info.smallest_normal};
}

std::string limits(const IntegerInfo& info) { return fmt::format("{} {} {}", info.bits, info.min, info.max); }

void add_dtype_functions(Functions& functions) {
  functions.insert({
      FUNCTION(result_type, std::string(name_of(result_type(dtype(v.at(0)), dtype(v.at(1)))))),
      FUNCTION(can_cast, fmt::to_string(can_cast(dtype(v.at(0)), dtype(v.at(1))))),
      FUNCTION(isdtype, fmt::to_string(isdtype(dtype(v.at(0)), word(v.at(1)).c_str()))),
      FUNCTION(finfo, limits(finfo(dtype(v.at(0))))),
      FUNCTION(iinfo, limits(iinfo(dtype(v.at(0))))),
  });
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
  add_creation(functions);
  add_dtype_functions(functions);
  add_input_and_output(functions);
}

}  // namespace weft::script
