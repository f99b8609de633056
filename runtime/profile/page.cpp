// The report as one page, with no script and no other file.

#include <fmt/format.h>

#include "runtime/profile/escape.hpp"
#include "runtime/profile/format.hpp"
#include "runtime/profile/page_roofline.hpp"
#include "runtime/profile/snapshot.hpp"

namespace weft::profile {
namespace {

// The classes b0 to b2 are the bottlenecks, and m0 to m3 the levels of memory.
constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>weft profile</title>
<style>
body{font:14px/1.45 system-ui,sans-serif;color:#1c2430;background:#f3f5f8;max-width:1240px;margin:auto;padding:20px}
h1{font-size:24px;margin:0 20px 0 0;display:inline}h2{font-size:15px;margin:0 0 8px}
header{margin-bottom:14px}header span{margin-right:20px;color:#5b6675}header b{color:#1c2430;font-size:17px}
section,figure{background:#fff;border:1px solid #dde2ea;border-radius:8px;padding:14px 16px;margin:0 0 12px}
section{overflow-x:auto}section:target{border-color:#2563c9}
.cards{display:flex;flex-wrap:wrap;column-gap:12px}.cards>*{flex:1 1 460px}
a{color:#2563c9;text-decoration:none}p{margin:6px 0}small,figcaption{color:#5b6675;font-size:12px}
code,pre{font:12px/1.45 ui-monospace,monospace}pre{background:#f6f8fa;padding:10px;overflow:auto;max-height:40em}
summary{cursor:pointer;color:#2563c9}.advice{border-left:3px solid #e0a020;padding-left:10px;margin:10px 0}
table{border-collapse:collapse;width:100%;font-size:13px}th{color:#5b6675;font-size:12px}
th,td{text-align:right;padding:5px 7px;white-space:nowrap}td{border-top:1px solid #e8ebf0}
tr>:is(:nth-child(2),:nth-child(7),:nth-child(12)){text-align:left}td:nth-child(2){white-space:normal}
.bar{display:inline-block;width:56px;height:7px;margin-left:6px;background:#e8ebf0}
.bar i{display:block;height:7px;background:currentColor}.b0{color:#2563c9}.b1{color:#c2500f}.b2{color:#6b7280}
svg{display:block;margin:auto;max-height:380px}circle{fill:currentColor;fill-opacity:.35;stroke:currentColor}
text{font-size:11px;text-anchor:middle;dominant-baseline:central;fill:#5b6675}.end{text-anchor:end}
.number{font-weight:700;fill:#1c2430;stroke:#fff;stroke-width:3;stroke-linejoin:round;paint-order:stroke}
.grid{stroke:#e8ebf0}.axis{stroke:#9aa4b2}.roof{color:#1c2430;stroke:currentColor;stroke-width:2}
.m0{color:#8fd3b6}.m1{color:#2fa89a}.m2{color:#9a7fd6}.m3{color:#c2417f}
figcaption{text-align:center}figcaption span{white-space:nowrap;margin:0 4px}
figcaption i{display:inline-block;width:12px;border-top:3px solid;margin:0 4px 3px 0}
</style>
)";

std::string place_of(std::string_view file, int line) { return escape_html(format_place(file, line)); }

std::string header_of(const Report& report) {
  const double running = total_of(report, &ProfileRow::total_seconds);
  const double compiling = total_of(report, &ProfileRow::compile_seconds);
  const std::int64_t calls = total_of(report, &ProfileRow::calls);
  return fmt::format(
      "<header><h1>weft profile</h1> <span><b>{}</b> in kernels</span> <span><b>{}</b> compiling</span> "
      "<span><b>{}</b> kernel call{}</span></header>\n",
      format_seconds(running), format_seconds(compiling), calls, calls == 1 ? "" : "s");
}

std::string advice_of(const Report& report) {
  std::string html = "<section><h2>Advice</h2>\n";
  for (const Advice& advice : report.advice) {
    std::size_t row = 0;
    while (row < report.rows.size() && (report.rows[row].line != advice.line || report.rows[row].file != advice.file))
      ++row;
    html += fmt::format("<p class=\"advice\"><a href=\"#k{}\">{}</a>: {}</p>\n", row + 1,
                        place_of(advice.file, advice.line), escape_html(advice.text));
  }
  html += report.advice.empty() ? "<p>None.</p></section>" : "</section>";
  return html;
}

std::string table_row(const ProfileRow& row, std::size_t number) {
  return fmt::format(
      "<tr><td>{0}<td><a href=\"#k{0}\">{1}</a><br><code>{2}</code><td>{3}<td>{4}<td>{5}<td>{6}<td>{7}<td>{8}<td>{9}"
      "<td>{10}<td>{11}<td class=\"b{12}\">{13}<td class=\"b{12}\">{14:.0f}%"
      "<span class=\"bar\"><i style=\"width:{14:.0f}%\"></i></span>\n",
      number, place_of(row.file, row.line), escape_html(format_kernel(row)), row.calls,
      format_seconds(row.total_seconds), format_seconds(row.median_seconds),
      row.compile_seconds > 0 ? format_seconds(row.compile_seconds) : "-", name_of(row.origin), format_threads(row),
      row.temporary_bytes > 0 ? format_bytes(static_cast<double>(row.temporary_bytes)) : "-",
      format_rate(row.gigabytes_per_second), format_rate(row.gigaflops), static_cast<int>(row.bottleneck),
      format_bottleneck(row), 100 * row.share_of_limit);
}

std::string table_of(const Report& report) {
  std::string html =
      "<section><table><tr><th>#<th>line<th>calls<th>total<th>median<th>compile<th>from<th>threads<th>temporaries"
      "<th>GB/s<th>GFLOP/s<th>bound by<th>of limit\n";
  for (std::size_t i = 0; i < report.rows.size(); ++i) html += table_row(report.rows[i], i + 1);
  html += "</table>";
  if (!report.counters_missing.empty())
    html += fmt::format("<small>No cycles, IPC or cache misses: {}.</small>", escape_html(report.counters_missing));
  html += "</section>\n";
  return html;
}

std::string details(std::string_view title, std::string_view code, bool is_open = false) {
  if (code.empty()) return {};
  return fmt::format("<details{}><summary>{}</summary><pre>{}</pre></details>\n", is_open ? " open" : "", title,
                     escape_html(code));
}

std::string_view why_missing(const ProfileRow& row, const Listing* listing) {
  if (listing == nullptr) return "No listing: only the hottest kernels have one.";
  if (listing->graph.empty()) return "No listing: the graph was too large to keep.";
  if (row.origin == Origin::mpi) return "It is no kernel, but time spent on other processes.";
  if (row.origin == Origin::interpreted) return "No loop nest or assembly: it was interpreted.";
  return listing->assembly.empty() ? "No loop nest or assembly: they need the compiler, weft::weft." : "";
}

std::string section_of(const ProfileRow& row, std::size_t number, const Listing* listing) {
  std::string html = fmt::format(
      "<section id=\"k{0}\"><h2 title=\"{1}\">{0}. {2}</h2><code>{3}<br>{4}</code>\n"
      "<p>A call moves {5} and does {6:.0f} floating-point operations{7}.",
      number, escape_html(row.file), place_of(row.file, row.line), escape_html(format_kernel(row)),
      escape_html(row.shapes), format_bytes(row.bytes), row.flops, row.is_generic ? ", in a generic kernel" : "");
  if (row.cycles > 0) {
    html += fmt::format(" It takes {:.0f} cycles at {:.2f} instructions a cycle, with {:.0f} cache misses.", row.cycles,
                        row.instructions_per_cycle, row.cache_misses);
  }
  html += "</p>\n";
  if (listing != nullptr) {
    html += details("Graph", listing->graph);
    html += details("Loop nest", listing->loops, true);
    html += details("Assembly", listing->assembly);
  }
  html += fmt::format("<small>{}</small></section>\n", why_missing(row, listing));
  return html;
}

}  // namespace

std::string to_html(const Snapshot& snapshot) {
  const Report& report = snapshot.report;
  if (report.rows.empty()) return fmt::format("{}<h1>weft profile</h1><p>No kernel ran.</p></html>\n", head);
  std::string html =
      fmt::format("{}{}<div class=\"cards\">{}{}{}</div>\n{}", head, header_of(report), roofline_of(report, true),
                  roofline_of(report, false), advice_of(report), table_of(report));
  for (std::size_t i = 0; i < report.rows.size(); ++i)
    html += section_of(report.rows[i], i + 1, i < snapshot.listings.size() ? &snapshot.listings[i] : nullptr);
  html += "</html>\n";
  return html;
}

}  // namespace weft::profile
