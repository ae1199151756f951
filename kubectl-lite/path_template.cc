#include "kubectl-lite/path_template.h"

#include <optional>
#include <span>
#include <vector>

#include "api/text/json_path.h"
#include "base/text.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

constexpr int kMaxRangeDepth = 16;

// Text, a path to print, or a range with the pieces to repeat for each match.
struct TemplatePiece {
  std::string text;
  std::optional<std::string_view> path;
  bool from_root = false;
  bool is_range = false;
  std::vector<TemplatePiece> body;
};

// Takes "{...}" off the front, and returns what is inside. A brace in quotes closes nothing.
Result<std::string_view> TakeAction(std::string_view& rest) {
  char quote = 0;
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '\\') {
      ++i;
    } else if (quote == 0 && rest[i] == '}') {
      return Trim(std::exchange(rest, rest.substr(i + 1)).substr(1, i - 1));
    } else if (quote == 0 ? rest[i] == '"' || rest[i] == '\'' : rest[i] == quote) {
      quote = quote == 0 ? rest[i] : '\0';
    }
  }
  return Misuse("jsonpath: \"{}\" has no closing brace", rest);
}

Result<TemplatePiece> ReadAction(std::string_view action) {
  TemplatePiece piece;
  if (action.size() >= 2 && (action[0] == '"' || action[0] == '\'')) {
    const Result<api::Json> text = api::ParseJson(fmt::format("\"{}\"", action.substr(1, action.size() - 2)));
    if (!text.ok() || action.back() != action[0]) return Misuse("jsonpath: {} is not a string", action);
    piece.text = CellText(*text);
    return piece;
  }
  piece.is_range = action.starts_with("range ");
  if (piece.is_range) action = Trim(Cut(action, ' ').second);
  piece.from_root = action.starts_with('$');
  if (piece.from_root || action.starts_with('@')) action.remove_prefix(1);
  piece.path = action == "." ? "" : action;
  return piece;
}

// Reads up to the {end} of the range at this depth; at depth 0, to the end of the text.
Result<std::vector<TemplatePiece>> ReadPieces(std::string_view& rest, int depth) {
  if (depth > kMaxRangeDepth) return Misuse("jsonpath: ranges are nested more than {} deep", kMaxRangeDepth);
  std::vector<TemplatePiece> pieces;
  while (!rest.empty()) {
    const std::string_view text = rest.substr(0, rest.find('{'));
    pieces.push_back({std::string(text)});
    rest.remove_prefix(text.size());
    if (rest.empty()) break;
    const std::string_view action = SKIFF_TRY(TakeAction(rest));
    if (action == "end" && depth == 0) return Misuse("jsonpath: an end has no range");
    if (action == "end") return pieces;
    pieces.push_back(SKIFF_TRY(ReadAction(action)));
    if (pieces.back().is_range) pieces.back().body = SKIFF_TRY(ReadPieces(rest, depth + 1));
  }
  if (depth > 0) return Misuse("jsonpath: a range has no end");
  return pieces;
}

Result<> FillPieces(std::string& out, std::span<const TemplatePiece> pieces, const api::Json& root,
                    const api::Json& current) {
  for (const TemplatePiece& piece : pieces) {
    out += piece.text;
    if (!piece.path) continue;
    std::string_view separator;
    const api::Json& start = piece.from_root ? root : current;
    const std::vector<const api::Json*> matches =
        piece.path->empty() ? std::vector{&start} : SKIFF_TRY(api::SelectJsonPath(start, *piece.path));
    for (const api::Json* match : matches) {
      if (piece.is_range) {
        SKIFF_TRY(FillPieces(out, piece.body, root, *match));
      } else {
        out += std::exchange(separator, " ");
        out += match->is_null() ? "null" : CellText(*match);
      }
    }
  }
  return {};
}

}  // namespace

Result<std::string> FillPathTemplate(std::string_view pattern, const api::Json& root) {
  const std::vector<TemplatePiece> pieces = SKIFF_TRY(ReadPieces(pattern, 0));
  std::string out;
  SKIFF_TRY(FillPieces(out, pieces, root, root));
  return out;
}

}  // namespace skiff::lite
