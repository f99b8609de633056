#include "codegen/llvm/gpu/mend_ptx.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weft::codegen::gpu {

std::string mend_ptx(std::string_view ptx) {
  std::string mended;
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    const llvm::StringRef code = line.ltrim();
    if (code.starts_with("neg.s16") || code.starts_with("abs.s16")) {
      const auto [result, operand] = code.drop_front(std::size("neg.s16")).split(',');
      mended +=
          fmt::format("\t{{ .reg .s32 %wide; cvt.s32.s16 %wide, {} {}.s32 %wide, %wide; cvt.u16.u32 {}, %wide; }}",
                      operand.trim().str(), code.take_front(3).str(), result.trim().str());
    } else {
      mended += line;
    }
    mended += '\n';
  }
  return mended;
}

}  // namespace weft::codegen::gpu
