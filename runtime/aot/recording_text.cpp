#include "runtime/aot/recording_text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "core/files/file.hpp"
#include "graph/parse.hpp"

namespace weft::runtime {
namespace {

constexpr int format_version = 1;
constexpr std::string_view opening = "weft recording ";
constexpr std::string_view closing = "end of recording";
constexpr std::string_view entry_opening = "expression ";
constexpr std::string_view entry_closing = "end ";
constexpr std::string_view slots_label = "slots ";
constexpr std::string_view white_space = " \t\r\n";

std::string id_of(std::string_view body) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : body) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// The number of a line that is `label` and then that number.
std::optional<int> number_after(std::string_view label, std::string_view line) {
  if (!line.starts_with(label)) return std::nullopt;
  int number = 0;
  const char* const last = line.data() + line.size();
  const auto [end, error] = std::from_chars(line.data() + label.size(), last, number);
  return error == std::errc() && end == last && number > 0 ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse(std::string_view path, std::size_t line, std::string_view cause) {
  io::throw_unreadable(path, fmt::format("line {}: {}", line, cause));
}

void put_in_order(std::vector<RecordingEntry>& entries) {
  const auto key = [](const RecordingEntry& entry) { return std::tie(entry.id, entry.body); };
  std::ranges::sort(entries, std::less(),
                    [](const RecordingEntry& entry) { return std::tie(entry.id, entry.body, entry.place); });
  entries.erase(std::ranges::unique(entries, {}, key).begin(), entries.end());
}

class Splitter {
 public:
  Splitter(std::string_view text, std::string_view path) : rest_(without_byte_order_mark(text)), path_(path) {}

  std::vector<RecordingEntry> run() {
    read_version();
    std::vector<RecordingEntry> entries;
    for (std::string_view line = next_inner_line(); line != closing; line = next_inner_line()) {
      if (!line.starts_with(entry_opening)) damaged("expected an expression, found " + io::excerpt(line));
      entries.push_back(read_entry(line.substr(entry_opening.size())));
    }
    if (!is_at_end()) damaged(fmt::format("{} follows the closing line", io::excerpt(next_line())));
    put_in_order(entries);
    return entries;
  }

  void read_version() {
    if (is_at_end()) io::throw_unreadable(path_, "the file is empty, so it is no recording");
    const std::string_view line = next_line();
    if (is_at_end() && opening.starts_with(line)) truncated();
    const std::optional<int> version = number_after(opening, line);
    if (!version) refuse(path_, line_number_, "this is not a weft recording: it starts with " + io::excerpt(line));
    if (*version <= format_version) return;
    refuse(path_, line_number_,
           fmt::format("the recording has format version {}, from a newer weft; this one reads up to version {}",
                       *version, format_version));
  }

 private:
  [[nodiscard]] bool is_at_end() const { return rest_.find_first_not_of(white_space) == std::string_view::npos; }

  [[noreturn]] void damaged(std::string_view cause) const {
    refuse(path_, line_number_, fmt::format("the recording is damaged: {}", cause));
  }

  [[noreturn]] void truncated() const {
    refuse(path_, line_number_, fmt::format("the recording is truncated: it lacks its last line, \"{}\"", closing));
  }

  /// The next line that is not blank. There is one.
  std::string_view next_line() {
    std::string_view line;
    for (; line.empty(); ++line_number_) line = trimmed(take_line(rest_));
    for (const std::string_view marker : {"<<<<<<<", "|||||||", "=======", ">>>>>>>"}) {
      if (!line.starts_with(marker)) continue;
      refuse(path_, line_number_, "the recording has a merge conflict; keep the whole expressions of both sides");
    }
    return line;
  }

  /// Only the closing line may be the last. Any other may have been cut short, so its faults are not reported.
  std::string_view next_inner_line() {
    if (is_at_end()) truncated();
    const std::string_view line = next_line();
    if (is_at_end() && line != closing) truncated();
    return line;
  }

  RecordingEntry read_entry(std::string_view id) {
    const std::size_t first_line = line_number_;
    RecordingEntry entry{std::string(id), {}, {}};
    std::string_view line = next_inner_line();
    // Merging two branches of a recording may leave an entry with two places. The least is kept.
    for (; line.starts_with(place_label); line = next_inner_line()) {
      const std::optional<Place> place = parse_place(line);
      if (!place) damaged("expected a file's name in quotes and a line, found " + io::excerpt(line));
      entry.place = std::min(entry.place, *place);
    }
    for (; !line.starts_with(entry_closing) && !line.starts_with(entry_opening); line = next_inner_line()) {
      entry.body.append(line) += '\n';
      entry.lines.push_back(line_number_);
    }
    if (line != std::string(entry_closing) + entry.id) {
      damaged(fmt::format("expected the end of expression {}, found {}", io::excerpt(id), io::excerpt(line)));
    }
    if (entry.lines.empty() || id_of(entry.body) != id) {
      refuse(path_, first_line,
             fmt::format("the recording is damaged: expression {} does not match its checksum", io::excerpt(id)));
    }
    return entry;
  }

  std::string_view rest_;
  std::string_view path_;
  std::size_t line_number_ = 0;
};

}  // namespace

RecordingEntry entry_of(const graph::Graph& graph, const Place& place) {
  std::string body = fmt::format("{}{}\n{}", slots_label, graph.slot_count, to_string(graph));
  return {id_of(body), std::move(body), {}, place};
}

graph::Graph graph_of(const RecordingEntry& entry, std::string_view path) {
  std::string_view rest = entry.body;
  std::size_t line = entry.lines.front();
  try {
    const std::string_view first = take_line(rest);
    const std::optional<int> slot_count = number_after(slots_label, first);
    if (!slot_count) throw graph::BadGraph("expected the number of slots, found " + io::excerpt(first));
    graph::Graph graph{{}, {}, *slot_count, 0};
    for (std::size_t index = 1; index < entry.lines.size(); ++index) {
      line = entry.lines[index];
      parse_line(take_line(rest), graph);
    }
    line = entry.lines.front();
    verify_exact(graph);
    return graph;
  } catch (const graph::BadGraph& error) {
    refuse(path, line, fmt::format("expression {} is not valid: {}", entry.id, error.what()));
  }
}

bool is_blank(std::string_view text) { return trimmed(without_byte_order_mark(text)).empty(); }

void check_opening(std::string_view start, std::string_view path) {
  const std::string_view text = trimmed(without_byte_order_mark(start));
  if (!text.starts_with(opening) && !opening.starts_with(text)) Splitter(start, path).read_version();
}

std::vector<RecordingEntry> split_recording(std::string_view text, std::string_view path) {
  return Splitter(text, path).run();
}

std::string join_recording(std::vector<RecordingEntry> entries) {
  put_in_order(entries);
  std::string text = fmt::format("{}{}\n\n", opening, format_version);
  for (const RecordingEntry& entry : entries) {
    text += fmt::format("{}{}\n", entry_opening, entry.id);
    if (entry.place.is_known()) text += fmt::format("  {}\n", to_string(entry.place));
    for (std::string_view rest = entry.body; !rest.empty();) text.append("  ").append(take_line(rest)) += '\n';
    text += fmt::format("{}{}\n\n", entry_closing, entry.id);
  }
  return text.append(closing) + '\n';
}

}  // namespace weft::runtime
