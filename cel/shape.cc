#include "cel/shape.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace skiff::cel {
namespace {

// The text with each escape sequence replaced by what it stands for, or the other way round.
std::string WithEscapesSwapped(std::string_view text, bool escape) {
  using Pair = std::pair<std::string_view, std::string_view>;
  static constexpr Pair kEscapes[] = {
      {"__underscores__", "__"}, {"__dot__", "."}, {"__dash__", "-"}, {"__slash__", "/"}};
  const auto from = escape ? &Pair::second : &Pair::first;
  const auto to = escape ? &Pair::first : &Pair::second;
  std::string swapped;
  while (!text.empty()) {
    const Pair* pair = std::ranges::find_if(kEscapes, [&](const Pair& each) { return text.starts_with(each.*from); });
    const bool found = pair != std::end(kEscapes);
    swapped += found ? pair->*to : text.substr(0, 1);
    text.remove_prefix(found ? (pair->*from).size() : 1);
  }
  return swapped;
}

}  // namespace

std::string_view KindName(Kind kind) {
  // clang-format off
  static constexpr std::string_view kNames[] = {
      "dyn", "null_type", "bool", "int", "uint", "double", "string", "bytes", "list", "map",
      "google.protobuf.Duration", "google.protobuf.Timestamp", "type", "optional_type", "kubernetes.Quantity",
      "net.IP", "net.CIDR", "kubernetes.URL", "kubernetes.Semver", "kubernetes.NamedFormat", "kubernetes.variables",
      "kubernetes.authorization.Authorizer", "kubernetes.authorization.PathCheck", "kubernetes.authorization.GroupCheck",
      "kubernetes.authorization.ResourceCheck", "kubernetes.authorization.Decision", "error"};
  // clang-format on
  static_assert(std::size(kNames) == static_cast<size_t>(Kind::kError) + 1);
  return kNames[static_cast<size_t>(kind)];
}

ShapePtr ShapeOf(Kind kind, ShapePtr items, double max_size) {
  return std::make_shared<const Shape>(Shape{.kind = kind, .items = std::move(items), .max_size = max_size});
}

const ShapePtr& DynShape() {
  static const auto* const dyn = new ShapePtr(ShapeOf(Kind::kAny));
  return *dyn;
}

bool IsReservedWord(std::string_view word) {
  static constexpr std::string_view kReserved[] = {
      "true", "false",  "null", "in",   "as",      "break",     "const",  "continue", "else", "for",  "function",
      "if",   "import", "let",  "loop", "package", "namespace", "return", "var",      "void", "while"};
  return Contains(kReserved, word);
}

std::string UnescapeProperty(std::string_view identifier) {
  if (identifier.size() > 4 && identifier.starts_with("__") && identifier.ends_with("__")) {
    const std::string_view word = identifier.substr(2, identifier.size() - 4);
    if (IsReservedWord(word)) return std::string(word);
  }
  return WithEscapesSwapped(identifier, false);
}

std::string EscapeProperty(std::string_view property) {
  return IsReservedWord(property) ? std::string("__").append(property).append("__")
                                  : WithEscapesSwapped(property, true);
}

}  // namespace skiff::cel
