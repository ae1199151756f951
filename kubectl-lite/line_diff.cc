#include "kubectl-lite/line_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/text.h"

namespace skiff::lite {
namespace {

using Lines = std::span<const std::string_view>;

constexpr size_t kContextLines = 3;
// Past this the changed stretch is shown as replaced whole, which is still a true diff.
constexpr size_t kMaxDiffCells = 16 << 20;

struct DiffLine {
  char mark;
  std::string_view text;
};

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  if (text.ends_with('\n')) lines.pop_back();
  return lines;
}

void AppendMarked(std::vector<DiffLine>& script, char mark, Lines lines) {
  for (const std::string_view line : lines) script.push_back({mark, line});
}

// By the longest common subsequence.
void AppendEdits(std::vector<DiffLine>& script, Lines a, Lines b) {
  size_t i = 0;
  size_t j = 0;
  if (a.size() * b.size() <= kMaxDiffCells) {
    std::vector<uint16_t> cells((a.size() + 1) * (b.size() + 1));
    const auto common = [&](size_t x, size_t y) -> uint16_t& { return cells[x * (b.size() + 1) + y]; };
    for (size_t x = a.size(); x-- > 0;) {
      for (size_t y = b.size(); y-- > 0;) {
        common(x, y) = a[x] == b[y] ? common(x + 1, y + 1) + 1 : std::max(common(x + 1, y), common(x, y + 1));
      }
    }
    while (i < a.size() && j < b.size()) {
      const char mark = a[i] == b[j] ? ' ' : common(i + 1, j) >= common(i, j + 1) ? '-' : '+';
      script.push_back({mark, mark == '+' ? b[j] : a[i]});
      if (mark != '+') ++i;
      if (mark != '-') ++j;
    }
  }
  AppendMarked(script, '-', a.subspan(i));
  AppendMarked(script, '+', b.subspan(j));
}

std::vector<DiffLine> EditScript(Lines a, Lines b) {
  const size_t head = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  const Lines a_rest = a.subspan(head);
  const Lines b_rest = b.subspan(head);
  const size_t tail =
      std::mismatch(a_rest.rbegin(), a_rest.rend(), b_rest.rbegin(), b_rest.rend()).first - a_rest.rbegin();
  std::vector<DiffLine> script;
  AppendMarked(script, ' ', a.first(head));
  AppendEdits(script, a_rest.first(a_rest.size() - tail), b_rest.first(b_rest.size() - tail));
  AppendMarked(script, ' ', a.last(tail));
  return script;
}

// Which lines of the script are changes, or near one.
std::vector<bool> LinesToShow(const std::vector<DiffLine>& script) {
  std::vector<bool> shown(script.size());
  for (size_t i = 0; i < script.size(); ++i) {
    if (script[i].mark == ' ') continue;
    for (size_t near = i - std::min(i, kContextLines); near <= i + kContextLines && near < script.size(); ++near)
      shown[near] = true;
  }
  return shown;
}

std::string HunkRange(size_t lines_before, size_t count) {
  return count == 1 ? std::to_string(lines_before + 1)
                    : fmt::format("{},{}", lines_before + (count > 0 ? 1 : 0), count);
}

}  // namespace

std::string UnifiedDiff(std::string_view before, std::string_view after, bool color) {
  const std::vector<DiffLine> script = EditScript(LinesOf(before), LinesOf(after));
  const std::vector<bool> shown = LinesToShow(script);
  std::string text;
  size_t old_line = 0;
  size_t new_line = 0;
  for (size_t i = 0; i < script.size(); ++i, ++old_line, ++new_line) {
    const size_t old_start = old_line;
    const size_t new_start = new_line;
    std::string hunk;
    for (; i < script.size() && shown[i]; ++i) {
      const auto [mark, line] = script[i];
      if (mark != '+') ++old_line;
      if (mark != '-') ++new_line;
      const std::string safe = Printable(line);
      hunk += color && mark != ' ' ? fmt::format("\033[{}m{}{}\033[0m\n", mark == '-' ? 31 : 32, mark, safe)
                                   : fmt::format("{}{}\n", mark, safe);
    }
    if (hunk.empty()) continue;
    text += fmt::format("@@ -{} +{} @@\n{}", HunkRange(old_start, old_line - old_start),
                        HunkRange(new_start, new_line - new_start), hunk);
  }
  return text;
}

}  // namespace skiff::lite
