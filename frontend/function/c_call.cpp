// What the functions of a written library call. frontend/function/c_header.cpp declares the same types and codes to C.

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/wrap.hpp>

#include "core/process/bytes.hpp"
#include "core/process/float_mode.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"
#include "core/storage/overlap.hpp"
#include "frontend/function/interface.hpp"
#include "runtime/aot/kernel_table.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::runtime {
namespace {

/// weft_input and weft_output.
struct CArray {
  void* data;
  std::int32_t dtype;
  std::int32_t rank;
  const std::int64_t* shape;
};

enum Code : std::uint8_t { ok, shape_error, type_error, memory_error, other_error, index_error };

struct LastError {
  std::string message;
};

struct LoadedFunction {
  TracedFunction traced;
  std::shared_ptr<const Plan> plan;
  std::vector<Block> captured;  ///< Aligned, which the decoded bytes need not be.
};

/// A word in the library, in which a function keeps what its first call decoded. It is never freed.
using LoadedSlot = std::atomic<const LoadedFunction*>;

const LoadedFunction& load(const KernelTable& table, std::uint64_t number, LoadedSlot& slot, const Target& target) {
  if (const LoadedFunction* const known = slot.load(std::memory_order_acquire)) return *known;
  if (const std::string refusal = refusal_of(table); !refusal.empty()) throw Error(refusal);
  const std::span entries(table.entries, table.entry_count);
  const auto entry =
      std::ranges::find_if(entries, [&](const KernelEntry& of) { return of.key == number && can_run(target, of); });
  if (entry == entries.end())
    throw DeviceError(fmt::format("the kernels in {:?} need a newer CPU than {}", table.name, target.name()));

  auto loaded = std::make_unique<LoadedFunction>();
  std::string_view rest;
  loaded->plan = plan_of(*entry, rest);
  from_bytes(rest, loaded->traced);
  for (CapturedBytes& captured : loaded->traced.captured) {
    const std::string bytes = std::move(captured.bytes);
    std::memcpy(loaded->captured.emplace_back(bytes.size()).data(), bytes.data(), bytes.size());
  }
  const LoadedFunction* earlier = nullptr;
  if (!slot.compare_exchange_strong(earlier, loaded.get())) return *earlier;
  ++counters.precompiled;
  return *loaded.release();
}

NodeRef borrow(const CArray* array, DType expected, const std::string& what) {
  if (array == nullptr) throw Error(what + " is null");
  if (array->dtype < 0 || std::cmp_greater_equal(array->dtype, std::size(detail::dtype_table))) {
    throw TypeError(fmt::format("{} has the unknown dtype {}", what, array->dtype));
  }
  if (array->rank < 0 || array->rank > max_rank)
    throw ShapeError(fmt::format("{} has rank {}, outside 0 to {}", what, array->rank, max_rank));
  if (array->rank > 0 && array->shape == nullptr) throw ShapeError(what + " has a null shape");
  const Shape shape = std::span(array->shape, static_cast<std::size_t>(array->rank));
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
    throw ShapeError(fmt::format("{} has the negative shape {}", what, to_string(shape)));
  if (array->data == nullptr && std::ranges::count(shape, 0) == 0) throw Error(what + " has null data");
  // Elements of the wrong dtype are refused for that, and may well be misaligned for it.
  const auto dtype = static_cast<DType>(array->dtype);
  if (dtype != expected) return unallocated_node(dtype, *row_major_layout(shape));
  return detail::borrow(dtype, array->data, shape, nullptr);
}

void check_output(const std::string& what, const Node& given, const Parameter& parameter, const Unknowns& unknowns) {
  const Shape shape = parameter.shape_at(unknowns);
  if (given.dtype == parameter.dtype && given.layout->shape == shape) return;
  const std::string message = fmt::format("{} is {} {}, and must be {} {}", what, name_of(given.dtype),
                                          to_string(given.layout->shape), name_of(parameter.dtype), to_string(shape));
  if (given.dtype != parameter.dtype) throw TypeError(message);
  throw ShapeError(message);
}

void call(const LoadedFunction& function, const CArray* const* arrays, int threads) {
  const std::string& name = function.traced.name;
  const Interface& interface = function.traced.interface;
  Unknowns unknowns(interface.least.size(), -1);
  Addresses addresses;
  std::vector<NodeRef> nodes;
  for (std::size_t i = 0; i < interface.inputs.size(); ++i) {
    const Node& input =
        *nodes.emplace_back(borrow(*arrays++, interface.inputs[i].dtype, fmt::format("{}: input {}", name, i)));
    interface.bind(name, i, input.dtype, input.layout->shape, unknowns);
    addresses.inputs.push_back(input.data);
  }
  interface.check_range(name, unknowns);

  // The plan was compiled for arrays that are apart, so an output that is not goes through a buffer.
  std::vector<std::pair<NodeRef, NodeRef>> copies;
  for (std::size_t i = 0; i < interface.outputs.size(); ++i) {
    const std::string what = fmt::format("{}: output {}", name, i);
    const NodeRef output = borrow(*arrays++, interface.outputs[i].dtype, what);
    check_output(what, *output, interface.outputs[i], unknowns);
    const bool overlaps =
        std::ranges::any_of(nodes, [&](const NodeRef& other) { return overlap_of(*output, *other) != Overlap::None; });
    addresses.outputs.push_back(
        overlaps ? copies.emplace_back(allocate_node(output->dtype, *output->layout), output).first->data
                 : output->data);
    nodes.push_back(output);
  }
  if (!interface.has_work(unknowns)) return;

  for (std::size_t i = 0; i < function.captured.size(); ++i)
    addresses.captured.push_back(function.captured[i].data() + function.traced.captured[i].first);
  BoundPlan bound{function.plan, interface.symbols_at(unknowns)};
  compute_sizes(function.plan->program, bound.sizes);
  std::vector<std::uint64_t> arguments = interface.arguments_at(unknowns, addresses);
  run(bound, arguments, {threads});
  for (const auto& [buffer, output] : copies) copy_in_order(*buffer, *output);
}

int fail_with(Code code, const char* message) noexcept try {
  per_thread<LastError>().message = message;
  return code;
} catch (const std::bad_alloc&) {
  return code;
}

}  // namespace

/// `arrays` holds the inputs and then the outputs. The parameters must not change, or a library from another release
/// would crash here before its version is checked.
extern "C" int weft_call_function(const KernelTable* table, std::uint64_t number, void* loaded,
                                  const void* arrays) noexcept try {
  const StandardFloatMode mode;
  const Settings settings = current_settings();
  call(load(*table, number, *static_cast<LoadedSlot*>(loaded), settings.target),
       static_cast<const CArray* const*>(arrays), settings.threads);
  return ok;
} catch (const ShapeError& error) {
  return fail_with(shape_error, error.what());
} catch (const TypeError& error) {
  return fail_with(type_error, error.what());
} catch (const IndexError& error) {
  return fail_with(index_error, error.what());
} catch (const std::bad_alloc&) {
  return fail_with(memory_error, "out of memory");
} catch (const std::exception& error) {
  return fail_with(other_error, error.what());
}

extern "C" const char* weft_last_error() try {
  return per_thread<LastError>().message.c_str();
} catch (const std::bad_alloc&) {
  return "out of memory";
}

}  // namespace weft::runtime
