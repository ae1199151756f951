#include "api/text/json_path.h"

#include <algorithm>
#include <compare>
#include <unordered_set>

#include "base/text.h"

namespace skiff::api {
namespace {

using PathMatches = std::vector<const Json*>;

Error BadJsonPath(std::string_view rest) { return Fail(Reason::kBadRequest, "cannot read the JSONPath at {:?}", rest); }

void AddPathChildren(const Json& value, PathMatches& out) {
  if (value.is_array()) {
    for (const Json& item : value.get_array()) out.push_back(&item);
  } else if (value.is_object()) {
    for (const auto& member : value.get_object()) out.push_back(&member.value());
  }
}

PathMatches PathChildren(const PathMatches& values) {
  PathMatches children;
  for (const Json* value : values) AddPathChildren(*value, children);
  return children;
}

// Each value once, so that repeating ".." cannot multiply them.
PathMatches PathDescendants(PathMatches values) {
  std::unordered_set<const Json*> seen(values.begin(), values.end());
  for (size_t next = 0; next < values.size(); ++next) {
    for (const Json* child : PathChildren({values[next]})) {
      if (seen.insert(child).second) values.push_back(child);
    }
  }
  return values;
}

PathMatches PathMembers(const PathMatches& values, std::string_view name) {
  PathMatches members;
  for (const Json* value : values) {
    if (const Json* member = value->is_object() ? value->get_object().if_contains(name) : nullptr)
      members.push_back(member);
  }
  return members;
}

std::string TakePathName(std::string_view& rest) {
  std::string name;
  for (; !rest.empty() && rest.front() != '.' && rest.front() != '['; rest.remove_prefix(1)) {
    if (rest.front() == '\\' && rest.size() > 1) rest.remove_prefix(1);
    name += rest.front();
  }
  return name;
}

// The first of these characters that is outside quotes and brackets.
size_t FindUnnested(std::string_view text, std::string_view wanted) {
  char quote = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      quote = c == quote ? '\0' : quote;
    } else if (depth == 0 && Contains(wanted, c)) {
      return at;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      depth += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
    }
  }
  return std::string_view::npos;
}

bool IsQuotedInPath(std::string_view text) {
  return text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
}

bool PathComparisonHolds(const Json& value, std::string_view op, const Json& literal) {
  auto order = JsonEqual(value, literal) ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  if (value.is_number() && literal.is_number()) order = value.to_number<double>() <=> literal.to_number<double>();
  if (value.is_string() && literal.is_string())
    order = std::string_view(value.get_string()) <=> std::string_view(literal.get_string());
  if (op == "!=") return order != std::partial_ordering::equivalent;
  return (op.ends_with('=') && std::is_eq(order)) || (op.starts_with('<') && std::is_lt(order)) ||
         (op.starts_with('>') && std::is_gt(order));
}

// "@.a" keeps the elements that have an a; "@.a OP LITERAL" compares it.
Result<PathMatches> FilterPath(const PathMatches& lists, std::string_view test) {
  const size_t op_at = std::min(FindUnnested(test, "=!<>"), test.size());
  const size_t literal_at = std::min(test.find_first_not_of("=!<>", op_at), test.size());
  const std::string_view left = Trim(test.substr(0, op_at));
  const std::string_view op = test.substr(op_at, literal_at - op_at);
  const std::string_view right = Trim(test.substr(literal_at));
  if (!left.starts_with('@') || Contains(left, '?') || !(op.empty() || Contains(Split("== != < > <= >=", ' '), op)))
    return BadJsonPath(test);
  Json literal;
  if (!op.empty())
    literal = IsQuotedInPath(right) ? Json(right.substr(1, right.size() - 2)) : SKIFF_TRY(ParseJson(right));

  PathMatches kept;
  for (const Json* element : PathChildren(lists)) {
    const PathMatches found = SKIFF_TRY(SelectJsonPath(*element, left.substr(1)));
    if (!found.empty() && (op.empty() || PathComparisonHolds(*found.front(), op, literal))) kept.push_back(element);
  }
  return kept;
}

Result<PathMatches> SlicePath(const PathMatches& lists, std::string_view range) {
  const auto [from_text, to_text] = Cut(range, ':');
  const bool single = !Contains(range, ':');
  const std::optional<int32_t> from = from_text.empty() && !single ? 0 : ParseInteger<int32_t>(from_text);
  const std::optional<int32_t> to = to_text.empty() ? INT32_MAX : ParseInteger<int32_t>(to_text);
  if (!from || !to) return BadJsonPath(range);
  PathMatches items;
  for (const Json* list : lists) {
    if (!list->is_array()) continue;
    const int64_t size = std::ssize(list->get_array());
    const int64_t first = *from < 0 ? size + *from : *from;
    const int64_t end = single ? first + 1 : (*to < 0 ? size + *to : *to);
    for (int64_t i = std::max<int64_t>(first, 0); i < std::min(end, size); ++i)
      items.push_back(&list->get_array()[static_cast<size_t>(i)]);
  }
  return items;
}

// Kubernetes reads ['a.b'] as .a.b, so a dot needs its escape here too.
PathMatches QuotedPathMembers(PathMatches values, std::string_view names) {
  values = PathMembers(values, TakePathName(names));
  while (!names.empty()) {
    names.remove_prefix(1);
    values = PathMembers(values, TakePathName(names));
  }
  return values;
}

Result<PathMatches> SubscriptPath(const PathMatches& values, std::string_view subscript) {
  if (subscript == "*") return PathChildren(values);
  if (IsQuotedInPath(subscript)) return QuotedPathMembers(values, subscript.substr(1, subscript.size() - 2));
  if (subscript.starts_with("?(") && subscript.ends_with(')'))
    return FilterPath(values, subscript.substr(2, subscript.size() - 3));
  return SlicePath(values, subscript);
}

}  // namespace

Result<std::vector<const Json*>> SelectJsonPath(const Json& root, std::string_view path) {
  PathMatches values = {&root};
  while (!path.empty()) {
    if (path.starts_with('[')) {
      const size_t length = FindUnnested(path.substr(1), "]");
      if (length == std::string_view::npos) return BadJsonPath(path);
      values = SKIFF_TRY(SubscriptPath(values, Trim(path.substr(1, length))));
      path.remove_prefix(length + 2);
      continue;
    }
    if (!path.starts_with('.')) return BadJsonPath(path);
    const bool recursive = path.starts_with("..");
    if (recursive) values = PathDescendants(std::move(values));
    path.remove_prefix(recursive ? 2 : 1);
    const std::string name = TakePathName(path);
    if (!name.empty()) values = name == "*" ? PathChildren(values) : PathMembers(values, name);
  }
  return values;
}

}  // namespace skiff::api
