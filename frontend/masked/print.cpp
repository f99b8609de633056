#include <cstddef>
#include <ostream>

#include <weft/masked_lazy.hpp>

#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {

std::string format_masked(const MaskedNodes& operand, Site site, const PrintOptions& options) {
  MaskedNodes stored = evaluate_masked(operand, site);
  for (NodeRef* part : {&stored.values, &stored.mask}) *part = runtime::brought_to_host(*part);
  const DType dtype = stored.values->dtype;
  const auto* const values = static_cast<const std::byte*>(data_of(*stored.values));
  const auto* const mask = static_cast<const bool*>(data_of(*stored.mask));
  const auto text_at = [&](std::int64_t position) {
    return mask[position] ? std::string("--") : format_scalar(dtype, values + position * size_of(dtype));
  };
  return lay_out(stored.values->layout->shape, text_at, options);
}

std::ostream& print_text(std::ostream& out, const std::string& text) { return out << text; }

}  // namespace weft::detail
