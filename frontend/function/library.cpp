#include <algorithm>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/function.hpp>

#include "core/files/file.hpp"
#include "core/process/lifetime.hpp"
#include "core/storage/overlap.hpp"
#include "frontend/function/c_header.hpp"
#include "frontend/function/compiled_function.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft {
namespace {

runtime::CapturedBytes copy_of(const detail::Node& node) {
  const runtime::AddressRange range(node);
  const std::int64_t first = reinterpret_cast<std::intptr_t>(data_of(node)) - range.begin;
  if (range.begin == range.end) return {};
  return {
      std::string(static_cast<const char*>(data_of(node)) - first, static_cast<std::size_t>(range.end - range.begin)),
      first};
}

}  // namespace

void Library::add(std::string_view name, const Function& function) {
  std::string_view fault = runtime::fault_in_name(name);
  if (std::ranges::any_of(functions_, [name](const auto& entry) { return entry.first == name; }))
    fault = "is in the library already";
  if (!fault.empty()) throw Error(fmt::format("Library::add: the name {} {}", io::excerpt(name), fault));
  functions_.emplace_back(name, function);
}

void Library::write(const detail::Path& stem, const std::vector<std::string>& targets) const {
  const std::string_view file_stem = stem.text.substr(stem.text.rfind('/') + 1);
  if (file_stem.empty())
    io::throw_unwritable(stem.text, "Library::write takes a file's name without its ending, such as out/kernels");
  std::vector<runtime::TracedFunction> functions;
  for (const auto& [name, function] : functions_) {
    const runtime::Trace trace = function.compiled_->formula_to_export(name);
    runtime::TracedFunction& traced =
        functions.emplace_back(runtime::TracedFunction{name, trace.interface, {}, trace.code->graph});
    for (const detail::NodeRef& captured : trace.captured) {
      if (runtime::record_of(*captured).is_function)
        throw Error(
            "Library: a function that calls vectorize cannot be exported, as its C++ is not in the library; define a "
            "Call");
      if (const Device device = device_of(*captured); !device.is_cpu())
        throw DeviceError(fmt::format("Library::write: {} holds a tensor on {}, and a library is for the CPU", name,
                                      to_string(device)));
      traced.captured.push_back(copy_of(*captured));
    }
  }
  auto held = lock(runtime::Lock::Compiler);
  const std::string archive =
      runtime::compiler_for("Library::write")
          .archive(functions, runtime::precompiled_targets(targets), std::string(file_stem) + ".a");
  held.unlock();
  io::write_file(std::string(stem.text) + ".a", {archive});
  io::write_file(std::string(stem.text) + ".h", {runtime::c_header(file_stem, functions)});
}

}  // namespace weft
