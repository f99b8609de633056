#include "codegen/aot/tool/progress_meter.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace weft::tool {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\x1B[K";

bool is_capable_terminal() {
  const char* const kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

}  // namespace

ProgressMeter::ProgressMeter(bool is_quiet)
    : next_report_(is_quiet ? Clock::time_point::max() : Clock::now() + 1s), redraws_(is_capable_terminal()) {}

ProgressMeter::~ProgressMeter() {
  if (has_drawn_) std::fputs(erase_line, stderr);
}

void ProgressMeter::operator()(std::size_t done, std::size_t total) {
  const Clock::time_point now = Clock::now();
  if (now < next_report_ || total == 0) return;
  next_report_ = now + (redraws_ ? 100ms : 3000ms);
  has_drawn_ = redraws_;
  std::fprintf(stderr, "%sweft-aot: compiled %zu of %zu functions (%zu%%)%s", redraws_ ? erase_line : "", done, total,
               100 * done / total, redraws_ ? "" : "\n");
}

}  // namespace weft::tool
